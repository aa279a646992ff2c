"""Where the server is and how to log in, from a store URL and the environment."""

import os
import re
from base64 import b64encode
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from colorstrip.model.errors import StoreError

API_KEY = "COLORSTRIP_ES_API_KEY"
USER = "COLORSTRIP_ES_USER"
PASSWORD = "COLORSTRIP_ES_PASSWORD"
CA_FILE = "COLORSTRIP_ES_CA_FILE"
TIMEOUT = "COLORSTRIP_ES_TIMEOUT"
LOCAL_MOMENTS = "COLORSTRIP_ES_LOCAL_MOMENTS"

DEFAULT_INDEX = "colorstrip"
DEFAULT_USER = "elastic"
_PORTS = {"http": 80, "https": 443}
_INDEX = re.compile(r"[a-z0-9][a-z0-9._-]{0,199}")  # nothing that could name several indices
_FORM = "write it as http(s)://host:port[/prefix]/index"


@dataclass(frozen=True)
class Address:
    location: str  # the URL, free of secrets
    nodes: tuple[str, ...]  # each with its port and the proxy's prefix
    index: str
    authorization: str = field(repr=False)  # the header's value, or ""
    secrets: tuple[str, ...] = field(repr=False)

    def hide_secrets(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, "***")
        return text


def parse_address(url: str) -> Address:
    """No message quotes the URL, because a mistyped one may have a password anywhere."""
    scheme, _, rest = url.strip().partition("://")
    scheme = scheme.lower()
    login, _, rest = rest.rpartition("@")  # the last one: a password may hold "/", "#" or "@"
    hosts, _, path = rest.partition("/")
    if scheme not in _PORTS or not re.fullmatch(r"[^?#\s]+", rest):
        raise StoreError(f"the store URL is malformed; {_FORM}")
    *prefix, index = [part for part in path.split("/") if part] or [DEFAULT_INDEX]
    if not _INDEX.fullmatch(index):
        raise StoreError(
            "the store URL must end in an index name: lower-case letters, digits, '.', '_' or '-'"
        )
    nodes = tuple("/".join([_origin(scheme, host), *prefix]) for host in hosts.split(","))
    location = "/".join([f"{scheme}://{hosts}", *prefix, index])
    return Address(location, nodes, index, *_authorization(login))


def number_from_environment(name: str, default: int, least: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not re.fullmatch(r"[0-9]{1,9}", text) or int(text) < least:
        raise StoreError(f"{name} must be a whole number, {least} or more")
    return int(text)


def _origin(scheme: str, host: str) -> str:
    try:
        parts = urlsplit(f"//{host}")
        if parts.hostname:
            return f"{scheme}://{host}" + ("" if parts.port else f":{_PORTS[scheme]}")
    except ValueError:
        pass
    raise StoreError(f"the store URL has no valid host and port; {_FORM}")


def _authorization(login: str) -> tuple[str, tuple[str, ...]]:
    """The Authorization header, and the strings that must never be shown."""
    user, _, password = (unquote(part) for part in login.partition(":"))
    if not login and (key := os.environ.get(API_KEY, "").strip()):
        if ":" in key:  # "id:api_key", the form that Beats and Logstash use
            return f"ApiKey {_encoded(key)}", (_encoded(key), key)
        if not re.fullmatch(r"[A-Za-z0-9+/=_-]+", key):
            raise StoreError(f"{API_KEY} must hold the key's 'encoded' value, or 'id:api_key'")
        return f"ApiKey {key}", (key,)
    user = user or os.environ.get(USER, "")
    password = password or os.environ.get(PASSWORD, "")
    if password:
        token = _encoded(f"{user or DEFAULT_USER}:{password}")
        return f"Basic {token}", (token, password)
    if user:
        raise StoreError(f"a user name is given for the store, but no password; set {PASSWORD}")
    return "", ()


def _encoded(text: str) -> str:
    return b64encode(os.fsencode(text)).decode()
