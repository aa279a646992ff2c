"""Users' stores hold these names. To rename one in the code, pin it with `msgspec.field`."""

import msgspec.inspect

from colorstrip.model.records import Facts
from colorstrip.scan.inside import CONTENTS
from colorstrip.store.machines import MACHINES
from colorstrip.store.tables import LASTING

FILE = "host path film size modified_ns inode digest failure catalogue_id offline changed_ns"
CHOICE = {"": "place inode when stamp"}
# By kind of record, and by the path to a nested record. A path ending in [] is stored by position.
EXPECTED_FIELDS = {
    "facts": {
        "": "duration width height kind frame_rate codec hdr sound subtitles plan damaged method"
        " captured place camera sound_formats extras",
        ".sound_formats": "codec channels sample_rate bit_rate lossless seconds",
    },
    "chosen": CHOICE,
    "discarded": CHOICE,
    "distinct": {"": "places"},
    "journal": {
        "": "run when file keeper gifts grounds deleting",
        ".file": FILE,
        ".keeper": FILE,
        ".gifts[]": "source target",
        ".grounds": "checked also keep_chosen discarded linked verifier_version primary_preferred",
    },
    "gone": {"": "time file", ".file": FILE},
    "machine": {"": "name network_name system hardware"},
    "contents": {
        "": "version is_video members fault is_foreign",
        ".members[]": "name offset size modified_ns",
    },
    **{
        kind: {}
        for kind in (
            *("protected", "told", "root", "folder", "symlink"),
            *("variant", "strike", "unproven", "replaced", "outdated"),
        )
    },
}


def list_fields(type_info, path=""):
    if item_type := getattr(type_info, "item_type", None):
        return list_fields(item_type, path)
    if not (fields := getattr(type_info, "fields", ())):
        return {}
    suffix = "[]" * isinstance(type_info, msgspec.inspect.NamedTupleType)
    names = {path + suffix: " ".join(field.encode_name for field in fields)}
    for field in fields:
        names |= list_fields(field.type, f"{path}.{field.encode_name}")
    return names


def test_stored_kinds_and_field_names_are_unchanged():
    shapes = {table.name: table.shape for table in (*LASTING.values(), MACHINES, CONTENTS)}
    assert {
        kind: list_fields(msgspec.inspect.type_info(shape))
        for kind, shape in (shapes | {"facts": Facts}).items()
    } == EXPECTED_FIELDS
