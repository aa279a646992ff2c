"""Objects behind a URL, through fsspec: their status, their listing, and ranges of their bytes.

Every failure is an `OSError`, as on a disk.
"""

import errno
import logging
import re
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import batched
from typing import Any
from urllib.parse import urljoin

from colorstrip.files import urls
from colorstrip.files.retries import RefusedRequestError, attempt, awaited, in_background
from colorstrip.files.status import OBJECT, Stamp, short_digest
from colorstrip.model.errors import ColorstripError

type Listing = dict[str, Stamp | OSError]

REQUESTS_AT_ONCE = 16
MAX_DEPTH = 32  # folders; pages that link to one another may have no end
_CHILD = re.compile(r"(?!\.\.?/?\Z)[^/?#]+/?")
_ABSOLUTE = re.compile(r"/|\w+://")
_TAGS = ("ETag", "etag", "generation", "md5Hash", "Content-MD5", "sha", "blob_id")
_DATES = ("LastModified", "last_modified", "Last-Modified", "mtime", "updated", "modify")
_PACKAGES = {"gs": "gcsfs", "gcs": "gcsfs", "az": "adlfs", "abfs": "adlfs", "abfss": "adlfs"}
_NEEDS_EXTRA = (
    "a URL needs the extra 'remote'; in colorstrip's folder, run: pip install \".[remote]\""
)

_servers: dict[tuple[str, str], _Server] = {}


def require_package(url: str) -> None:
    try:
        _file_system(url.partition("://")[0])
    except RefusedRequestError as refusal:
        raise ColorstripError(str(refusal)) from None


def object_status(url: str) -> Stamp:
    """Raises `IsADirectoryError` for a folder."""
    if isinstance(status := object_statuses([url])[url], OSError):
        raise status
    return status


def object_statuses(several: Iterable[str]) -> Listing:
    found: Listing = {}
    for some in batched(several, REQUESTS_AT_ONCE):
        for url, answer in [(url, _ask(url, partial(_Server.status, url=url))) for url in some]:
            try:
                found[url] = awaited(answer) or IsADirectoryError(errno.EISDIR, "it is a folder")
            except OSError as error:
                found[url] = error
    return found


def list_objects(folder: str, depth: int = MAX_DEPTH) -> Listing:
    """All that is below a URL. If a part cannot be listed, all of it fails."""
    if folder.partition("://")[0] in urls.WEB:
        links = awaited(_ask(folder, partial(_Server.links, folder=folder)))
        found = object_statuses(url for url in links if not url.endswith("/"))
        folders = [url[:-1] for url in links if url.endswith("/")]
    else:
        files, folders = awaited(_ask(folder, partial(_Server.entries, folder=folder), timed=False))
        found = dict(files)
    for inner in folders if depth else ():
        with suppress(FileNotFoundError):
            found |= list_objects(inner, depth - 1)
    return {url: each for url, each in found.items() if not isinstance(each, IsADirectoryError)}


def fetch(url: str, start: int, end: int) -> Future[bytes]:
    """That range of an object, or all of it from a server that has no ranges."""

    def request(server: _Server) -> bytes:
        data = server.read(url, start, end)
        if len(data) != end - start and len(data) < end:
            raise RefusedRequestError("it changed while it was being read")
        return data

    return _ask(url, request)


def _ask[Answer](
    url: str, request: Callable[[_Server], Answer], timed: bool = True
) -> Future[Answer]:
    key = urls.origin_of(url), urls.credentials_of(url)[0]

    def ask() -> Answer:
        server = _servers.get(key) or _servers.setdefault(key, _Server(*key))
        if server.files.async_impl:
            return request(server)
        try:
            with server.turn:  # these have one connection each
                return request(server)
        except Exception:
            _servers.pop(key, None)  # which may be broken now
            raise

    return in_background(lambda: attempt(key[0], ask, timed))


class _Server:
    """It is chosen by the origin alone: fsspec would read "::" in an object's name as a URL."""

    def __init__(self, origin: str, login: str) -> None:
        scheme, _, host = origin.partition("://")
        kind = _file_system(scheme)
        self._is_web = scheme in urls.WEB
        if self._is_web:
            options = _web_options(scheme, login)
        elif scheme == "s3":
            options = dict(zip(("key", "secret"), urls.user_and_password(login), strict=True))
            options = options if login else {}
        else:
            options = kind._get_kwargs_from_urls(f"{scheme}://{login}@{host}" if login else origin)
        self.files = kind(**options, use_listings_cache=False, skip_instance_cache=True)
        self.turn = threading.Lock()

    def address(self, url: str) -> str:
        if self._is_web:
            return urls.with_query(url)
        return str(self.files._strip_protocol(url))

    def read(self, url: str, start: int, end: int) -> bytes:
        wanted: dict[str, Any] = {"start": start, "end": end}
        if self._is_web:
            # Given `start`, fsspec throws away the whole file that a server without ranges sends.
            headers = self.files.kwargs["headers"] | {"Range": f"bytes={start}-{end - 1}"}
            wanted = {"headers": headers}
        data: bytes = self.files.cat_file(self.address(url), **wanted)
        return data

    def status(self, url: str) -> Stamp | None:
        info = self.files.info(self.address(url))
        if info["type"] == "directory" or (self._is_web and info.get("mimetype") == "text/html"):
            return None
        return _stamp(url, info)

    def entries(self, folder: str) -> tuple[dict[str, Stamp], list[str]]:
        """Its files, and the folders in it that are still to be listed."""
        address = self.address(folder)
        find = getattr(type(self.files), "_find" if self.files.async_impl else "find")
        # Object stores list a whole tree at once. fsspec's own walk hides the folders that fail.
        if find.__module__ in ("fsspec.spec", "fsspec.asyn"):
            listed = self.files.ls(address, detail=True)
        else:
            listed = self.files.find(address, detail=True).values()
        files, folders = {}, []
        for info in listed:
            name = info["name"].lstrip("/").removeprefix(address.strip("/")).lstrip("/")
            if name and info["type"] == "directory":
                folders.append(f"{folder}/{name.rstrip('/')}")
            elif name and info["type"] == "file" and not name.endswith("/"):
                files[f"{folder}/{name}"] = _stamp(f"{folder}/{name}", info)
        return files, folders

    def links(self, folder: str) -> list[str]:
        """A web server lists a folder as a page. Only the links to its children count."""
        from bs4 import BeautifulSoup

        top = self.address(folder).partition("?")[0] + "/"
        # fsspec's own listing ends a link at an apostrophe, and leaves HTML escapes in it.
        page = BeautifulSoup(self.files.cat_file(top), "html.parser")
        targets = (str(anchor["href"]).strip() for anchor in page.find_all("a", href=True))
        # With "./", a colon in a file name is not read as the end of a scheme.
        links = (
            urljoin(top, target if _ABSOLUTE.match(target) else f"./{target}") for target in targets
        )
        names = {
            link.removeprefix(top) for link in map(urls.web_spelling, links) if link.startswith(top)
        }
        return [f"{folder}/{name}" for name in sorted(names) if _CHILD.fullmatch(name)]


def _file_system(scheme: str) -> Any:
    try:
        import fsspec
    except ImportError:
        raise RefusedRequestError(_NEEDS_EXTRA) from None
    try:
        return fsspec.get_filesystem_class(scheme)
    except ValueError:
        raise RefusedRequestError(f"fsspec knows no URLs that start with {scheme}://") from None
    except ImportError as error:
        if scheme == "s3" or scheme in urls.WEB:
            raise RefusedRequestError(_NEEDS_EXTRA) from None
        package = _PACKAGES.get(scheme) or getattr(error.__cause__, "name", None) or "its package"
        raise RefusedRequestError(f"reading {scheme}:// needs {package}; install it") from None


def _web_options(scheme: str, login: str) -> dict[str, Any]:
    from base64 import b64encode

    from fsspec.config import conf

    from colorstrip.files.trust import tls_context

    logging.getLogger("fsspec.http").addFilter(_holds_no_query)
    own = conf.get(scheme) or conf.get("http", {})
    headers = {"Accept-Encoding": "identity", **own.get("headers", {})}
    if login:
        token = b64encode(":".join(urls.user_and_password(login)).encode()).decode()
        headers["Authorization"] = f"Basic {token}"
    return {
        "ssl": tls_context(),
        "client_kwargs": {"trust_env": not login},  # proxies, and the logins in .netrc
        "retries": 0,  # `attempt` does that, for every kind of server
        **own,
        "headers": headers,
        "encoded": True,  # a signature holds only for the URL as it was typed
    }


def _holds_no_query(record: logging.LogRecord) -> bool:
    return "?" not in record.getMessage() and not record.exc_info


def _stamp(url: str, info: Mapping[str, Any]) -> Stamp:
    if info.get("size") is None:
        raise RefusedRequestError("the server does not say how large it is")
    tag = str(next(filter(None, map(info.get, _TAGS)), "")).removeprefix("W/").strip('"')
    modified = _seconds(next(filter(None, map(info.get, _DATES)), 0)) * 10**9
    inode = f"{OBJECT}{short_digest(urls.origin_of(url))}:{short_digest(url, tag)}"
    # With neither a tag nor a date, only its bytes can tell a scan whether it has changed.
    return Stamp(int(info["size"]), modified, 0 if tag or modified else time.time_ns(), inode)


def _seconds(date: Any) -> int:
    """Whole ones, since a listing may give fractions that the object's own header lacks."""
    if isinstance(date, str):
        from email.utils import parsedate_to_datetime

        if date[:14].isdigit():  # FTP's
            date = f"{date[:8]}T{date[8:14]}"
        for parse in (datetime.fromisoformat, parsedate_to_datetime):
            with suppress(ValueError):
                return _seconds(parse(date))
        return 0
    if isinstance(date, datetime):
        return int(date.replace(tzinfo=date.tzinfo or UTC).timestamp())
    return int(date)
