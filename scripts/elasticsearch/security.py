"""Check passwords, TLS and the role in the manual on a real server.

python -m scripts.elasticsearch.security
"""

import json
import re
import secrets
import tempfile
import zipfile
from pathlib import Path

from scripts.elasticsearch.commands import findings, make_videos, require, result, run
from scripts.elasticsearch.server import Server

MANUAL = Path(__file__).parents[2] / "docs" / "elasticsearch.md"
SETTINGS = {
    "discovery.type": "single-node",
    "xpack.security.enabled": "true",
    "xpack.security.http.ssl.enabled": "true",
    "xpack.security.http.ssl.key": "instance/instance.key",
    "xpack.security.http.ssl.certificate": "instance/instance.crt",
}


def secure(server: Server, password: str) -> Path:
    """Make certificates, a role from the manual and two narrower ones, and a user for each role."""
    config = server.home / "config"
    ca = config / "ca" / "ca.crt"
    signed = ["--ca-cert", str(ca), "--ca-key", str(ca.with_suffix(".key")), "--ip", "127.0.0.1"]
    for kind, *options in (["ca"], ["cert", *signed]):
        archive = config / f"{kind}.zip"
        server.run("elasticsearch-certutil", kind, "--pem", "--out", str(archive), *options)
        with zipfile.ZipFile(archive) as made:
            made.extractall(config)
    (documented,) = re.findall(r"```json\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    (indices,) = json.loads(documented)["indices"]
    roles = {
        name: {"indices": [indices | {"privileges": sorted({*indices["privileges"]} - without)}]}
        for name, without in (
            ("creator", set()),
            ("writer", {"manage"}),
            ("reader", {"manage", "write"}),
        )
    }
    (config / "roles.yml").write_text("".join(f"{n}: {json.dumps(r)}\n" for n, r in roles.items()))
    for name in roles:
        server.run("elasticsearch-users", "useradd", name, "-p", password, "-r", name)
    return ca


def check(server: Server, work: Path) -> None:
    password = f"p@ss/{secrets.token_hex(8)}#"
    ca = secure(server, password)
    server.start()
    videos, url = make_videos(work / "videos", 2), f"https://127.0.0.1:{server.port}/films"

    def login(user: str, **changes: object) -> dict[str, object]:
        settings = {"USER": user, "PASSWORD": password, "CA_FILE": ca} | changes
        return {f"COLORSTRIP_ES_{name}": value for name, value in settings.items()}

    def refused(what: str, cause: str, location: str, variables: dict[str, object]) -> None:
        done = run("scan", videos, "--store", location, **variables)
        printed = done.stdout + done.stderr
        plain = done.returncode == 1 and printed.count("\n") == 1 and cause in printed
        require(f"{what}: {printed.strip()}", plain and password not in printed)

    refused("no CA file", "not trusted", url, login("creator", CA_FILE=""))
    refused("another name", "not trusted", url.replace("127.0.0.1", "localhost"), login("creator"))
    refused("http", "https://", url.replace("https", "http"), login("creator"))
    refused("no login", "valid login", url, login("", PASSWORD=""))
    refused("wrong password", "valid login", url, login("creator", PASSWORD=password + "x"))
    refused("no manage", "lacks a privilege", url, login("writer"))
    result("scan", videos / "0.mp4", "--store", url, **login("creator"))
    refused("no write", "lacks a privilege", url, login("reader"))
    report = findings(url, videos, **login("writer"))
    require("the report is the embedded store's", report == findings(work / "store.db", videos))
    found = result("find", videos / "0.mp4", "--store", url, **login("reader"))
    require("a reader can find", any("0-copy" in match["path"] for match in found["matches"]))
    export = run("export", "--store", url, **login("reader"))
    require("a reader can export", export.returncode == 0 and bool(export.stdout), export.stderr)
    spelled = url.replace("//", f"//reader:{password}@")
    status = json.dumps(result("status", "--store", spelled, COLORSTRIP_ES_CA_FILE=ca))
    require("a password in the URL works and is not shown", url in status and "p@ss" not in status)


if __name__ == "__main__":
    with Server(port=9262, settings=SETTINGS) as node, tempfile.TemporaryDirectory() as folder:
        check(node, Path(folder))
