"""URLs as paths. A stored URL holds no credentials: those that were typed stay in memory."""

import hashlib
import re
from urllib.parse import quote, unquote

from colorstrip.model.errors import UsageError
from colorstrip.runtime.credentials import credentials

WEB = ("http", "https")
HIDDEN = "***"

_URL = re.compile(r"(?:\w+::)*[A-Za-z][\w+.-]+://")  # one letter is a drive of Windows
_CACHES = re.compile(r"\A(?:(?:simple|file|block)cache::)+")
_CHAIN = re.compile(r"(tar|zip|libarchive)://(.*?)::(.+)", re.DOTALL)
# A password may hold "/" or "@". Digits and a slash after the colon are a port.
_PASSWORD = r"[^/:\[]*:(?!\d+/)[^@]*@(?:[^/@]*@)*"
_LOGIN, _WEB_LOGIN = re.compile(_PASSWORD), re.compile(rf"{_PASSWORD}|[^/?#]*@")
_KEYS = re.compile(r"[^/:]*:.*?@(?:[^/@]*@)*")  # a bucket has no port
_SIGNED = re.compile(r"(?:\A|&)[\w-]*(?:sig|signature|token|credential|password|secret)=", re.I)
_NEEDLESS_ESCAPE = re.compile(r"%(?:2[146789AC]|3D|40|7E)", re.IGNORECASE)
_QUERY_MARK = re.compile(r"#query-[0-9a-f]{12}\Z")
_IN_TEXT = re.compile(
    rf"(?<=://)(?:(?=\S*@){_PASSWORD}|(?<=http://)[^/\s]*@|(?<=https://)[^/\s]*@)"
)
_QUERY_IN_TEXT = re.compile(r"(://[^\s?]*\?)[^\s'\")]*=[^\s'\")]*")


def is_url(path: str) -> bool:
    return "://" in path and _URL.match(path) is not None


def origin_of(url: str) -> str:
    """The scheme, and the bucket or server."""
    scheme, _, rest = url.partition("://")
    return f"{scheme}://{rest.partition('/')[0]}"


def stored_url(typed: str) -> str:
    """One spelling for each object. A URL of this machine's own disk gives a plain path."""
    url = _CACHES.sub("", typed)
    if chain := _CHAIN.fullmatch(url):
        form, member, archive = chain.groups()
        if form != "tar":
            raise UsageError(f"{form}:// is not read; of archives, only an uncompressed tar is")
        return f"{stored_url(archive) if is_url(archive) else archive}/{member}".rstrip("/")
    scheme, _, rest = url.partition("://")
    if "::" in (scheme := scheme.lower()):
        raise UsageError(f"{scheme.partition('::')[0]}:: is not read; name the URL after it")
    if scheme in ("file", "local"):
        from urllib.request import url2pathname

        return url2pathname(rest.removeprefix("localhost"))
    pattern = _WEB_LOGIN if scheme in WEB else _KEYS if scheme in ("s3", "s3a") else _LOGIN
    login = found[0] if (found := pattern.match(rest)) else ""
    place, mark, query = rest.removeprefix(login), "", ""
    if scheme in WEB and not _QUERY_MARK.search(place):
        place, _, query = web_spelling(place.partition("#")[0]).partition("?")
        # A signature changes from day to day. Any other query may choose the file.
        if query and not _SIGNED.search(query):
            mark = f"#query-{hashlib.sha256(query.encode()).hexdigest()[:12]}"
    elif _SIGNED.search(place.partition("?")[2]):
        place, _, query = place.partition("?")
    if not (place := place.rstrip("/")):
        raise UsageError(f"{scheme}:// names no bucket or server")
    stored = f"{'s3' if scheme == 's3a' else scheme}://{place}{mark}"
    if login:
        credentials[origin_of(stored)] = login[:-1], credentials_of(origin_of(stored))[1]
    if query:
        credentials[stored] = credentials_of(stored)[0], query
    return stored


def credentials_of(url: str) -> tuple[str, str]:
    """The login that was typed for its server, and the query for it or for a folder above it."""
    above, query = url, ""
    while "://" in above and not query:
        above, query = above.rpartition("/")[0], credentials.get(above, ("", ""))[1]
    return credentials.get(origin_of(url), ("", ""))[0], query


def user_and_password(login: str) -> tuple[str, str]:
    user, _, password = login.partition(":")
    return unquote(user), unquote(password)


def web_spelling(text: str) -> str:
    """With what cannot stand in a URL escaped, and what can left plain.

    A signature holds only for the URL as it was typed, so with a query no escape is undone.
    """
    text = quote(text, safe="%/:?#[]@!$&'()*+,;=", errors="surrogateescape")
    return text if "?" in text else _NEEDLESS_ESCAPE.sub(lambda found: unquote(found[0]), text)


def readable(path: str) -> str:
    """With the names as people know them, which a web server's URL has escaped."""
    return unquote(path) if path.partition("://")[0] in WEB else path


def with_query(url: str) -> str:
    """As a web server is asked for it."""
    query = credentials_of(url)[1]
    return _QUERY_MARK.sub("", url) + (f"?{query}" if query else "")


def redact(text: str) -> str:
    """Without the login or the query of any URL in it."""
    return _QUERY_IN_TEXT.sub(rf"\1{HIDDEN}", _IN_TEXT.sub(f"{HIDDEN}@", text))
