"""Compares the extended attributes, resource forks and alternate data streams of two files."""

import re

from colorstrip.files.attributes import FINDER_INFO, read_attributes
from colorstrip.results import Difference

# Linux and Samba prefix the names that other systems use.
_NAMESPACE = re.compile(r"^user\.(DosStream\.)?|:\$DATA$")
# What an operating system, a file server or a sync client writes for itself.
_SYSTEM_ATTRIBUTE = re.compile(
    r"(security|system|trusted|btrfs|bcachefs(_effective)?)\..*"
    r"|com\.apple\.(quarantine|provenance|macl|lastuseddate#PS|TextEncoding|fileprovider\..*"
    r"|metadata[:\uf022]kMDItem(WhereFroms|DownloadedDate)|metadata[:\uf022]kMDLabel_\w+)"
    r"|xdg\.(origin|referrer)\.url|mime_type|Zone\.Identifier|SmartScreen|DOSATTRIB|SAMBA_PAI"
    r"|com\.dropbox\.(attrs|attributes)|org\.netatalk\.Metadata|rsync\.%stat|shatag\..*"
)
_FINDER_LABEL_OFFSET, _FINDER_LABEL_MASK = 9, 0x0E


def read_user_attributes(path: str) -> dict[str, bytes]:
    """Return the attributes that may hold a user's data. Raises `OSError`."""
    attributes = {}
    for stored_name, value in read_attributes(path).items():
        name = _NAMESPACE.sub("", stored_name)
        if name == FINDER_INFO:  # only the colour label is the user's
            flags = int.from_bytes(value[_FINDER_LABEL_OFFSET : _FINDER_LABEL_OFFSET + 1])
            value = bytes([flags & _FINDER_LABEL_MASK]).strip(b"\0")
        # An empty attribute can be a flag, but an empty fork or label is nothing.
        if not _SYSTEM_ATTRIBUTE.fullmatch(name) and (value or not name.startswith("com.apple.")):
            attributes[name] = value
    return attributes


def find_missing_attributes(primary_path: str, copy_path: str) -> list[Difference]:
    """Return each attribute of the copy that the primary lacks. Raises `OSError`."""
    if not (attributes := read_user_attributes(copy_path)):
        return []
    missing = attributes.items() - read_user_attributes(primary_path).items()
    return [
        Difference("metadata", what=f"extended attribute {name}") for name, _ in sorted(missing)
    ]
