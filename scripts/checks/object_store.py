#!/usr/bin/env python3
"""Compares reading videos from a real S3 server with reading them from disk. Linux, as root.

    micromamba create -p TOOLS -c conda-forge seaweedfs
    scripts/checks/object_store.py TOOLS/bin/weed --library FOLDER --long FILM.mp4...

SeaweedFS and its clients run in a network namespace of their own, which has no route out. Requests
pass through a proxy that counts them, and that can delay or fail them.
"""

import argparse
import http.client
import json
import os
import signal
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import s3fs

S3_PORT, PROXY_PORT = 8333, 8334
KEY, SECRET = "check-key", "check/secret+0123456789"
ODD_NAME = "a::b c+é?#[1]%20.mp4"
DELAY = 0.03  # seconds
MAX_SHARE = 0.1  # of a long film's bytes
ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": KEY,
    "AWS_SECRET_ACCESS_KEY": SECRET,
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_ENDPOINT_URL": f"http://127.0.0.1:{PROXY_PORT}",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "COLORSTRIP_CONFIG": os.devnull,
}


class Proxy(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    delay, fail_every, log = 0.0, 0, []

    def relay(self):
        kind = "LIST" if "list-type" in self.path else self.command
        self.log.append(entry := [kind, 0])
        if self.fail_every and len(self.log) % self.fail_every == 0:
            self.send_error(503)
            return
        time.sleep(self.delay)
        server = http.client.HTTPConnection("127.0.0.1", S3_PORT)
        server.request(self.command, self.path, headers=dict(self.headers))
        answer = server.getresponse()
        entry[1] = len(body := answer.read())
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            if name.lower() not in ("transfer-encoding", "content-length"):
                self.send_header(name, value)
        self.send_header("Content-Length", answer.getheader("Content-Length", str(len(body))))
        self.end_headers()
        self.wfile.write(body)
        server.close()

    do_GET = do_HEAD = relay

    def handle(self):
        with suppress(ConnectionError):  # a worker's connections end with it
            super().handle()

    def log_message(self, *_):
        pass


@contextmanager
def bucket(weed, work):
    """A client that goes past the proxy, once the bucket `films` takes objects."""
    identity = {"credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (work / "s3.json").write_text(json.dumps({"identities": [{"name": "check", **identity}]}))
    options = ["-ip=127.0.0.1", f"-dir={work}", "-master.telemetry=false", "-volume.max=30"]
    options += ["-s3", f"-s3.port={S3_PORT}", f"-s3.config={work}/s3.json", "-s3.port.iceberg=0"]
    with (work / "weed.log").open("wb") as log:
        server = subprocess.Popen([weed, "server", *options], cwd=work, stdout=log, stderr=log)
    try:
        files = s3fs.S3FileSystem(endpoint_url=f"http://127.0.0.1:{S3_PORT}")
        deadline = time.monotonic() + 90
        while True:
            try:
                files.mkdirs("films", exist_ok=True)
                files.pipe("films/ready.txt", b"ready")
                break
            except Exception:
                if time.monotonic() > deadline or server.poll() is not None:
                    raise
                time.sleep(1)
        yield files
    finally:
        server.kill()
        server.wait()


def colorstrip(work, store, *words, delay=0.0, fail_every=0, status=0, **environment):
    """The JSON that a command prints, and a line on what it cost."""
    Proxy.delay, Proxy.fail_every, start = delay, fail_every, time.perf_counter()
    Proxy.log.clear()
    done = subprocess.run(
        [sys.executable, "-m", "colorstrip", *words, "--store", work / store, "--format", "json"],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stderr
    kept = (work / store).read_bytes().decode("latin-1") if (work / store).exists() else ""
    assert not any(each in done.stdout + done.stderr + kept for each in (KEY, SECRET))
    kinds = [kind for kind, _ in Proxy.log]
    counts = ", ".join(f"{kinds.count(kind)} {kind}" for kind in sorted(set(kinds)))
    cost = f"{time.perf_counter() - start:.1f} s, {counts or 'no request'}"
    return json.loads(done.stdout or "null"), cost


def links(report):
    """By file name. Which of several identical files is the keep depends on their dates."""
    name = os.path.basename
    groups = {
        frozenset([name(group["keep"]), *(name(copy["path"]) for copy in group["copies"])])
        for group in report["groups"]
    }
    members = {each: group for group in groups for each in group}
    sides = [
        [members.get(name(m[side]), name(m[side])) for side in "ab"] for m in report["matches"]
    ]
    verdicts = [(m["relation"], m["confidence"]) for m in report["matches"]]
    return groups | set(zip(map(frozenset, sides), verdicts, strict=True))


def check_library(files, work, folder, forms):
    videos = sorted(path for path in folder.iterdir() if path.is_file())
    wanted, cost = colorstrip(work, "disk.db", "report", folder)
    print(f"{len(videos)} films from disk: {len(links(wanted))} groups and matches; {cost}")
    files.put(list(map(str, videos)), [f"films/objects/{path.name}" for path in videos])
    with tarfile.open(work / "shard.tar", "w") as shard:
        for path in videos:
            shard.add(path, path.name)
    files.put(str(work / "shard.tar"), "films/shards/shard.tar")
    for form in forms:
        root = "s3://films/shards" if form == "shard" else "s3://films/objects"
        fault = {"slow": {"delay": DELAY}, "failing": {"fail_every": 7}}.get(form, {})
        _, cost = colorstrip(work, f"{form}.db", "scan", root, **fault)
        print(f"{form}: scan {cost}; {len(Proxy.log) / len(videos):.1f} requests a film")
        report, cost = colorstrip(work, f"{form}.db", "report", root, **fault)
        assert links(report) == links(wanted), links(report) ^ links(wanted)
        print(f"{form}: the same links; report {cost}")
        _, cost = colorstrip(work, f"{form}.db", "report", root)
        assert "GET" not in cost, cost
        print(f"{form}: report again {cost}")


def check_long(files, work, film):
    url, size = f"s3://films/long/{film.name}", film.stat().st_size
    files.put(str(film), url)
    _, cost = colorstrip(work, f"{film.name}.db", "scan", film)
    wanted, _ = colorstrip(work, f"{film.name}.db", "strip", film)
    print(f"{film.name}, {size / 1e6:.0f} MB, {wanted['duration'] / 60:.0f} min: from disk {cost}")
    for delay in (0.0, DELAY):
        _, cost = colorstrip(work, f"{film.name}-{delay}.db", "scan", url, delay=delay)
        share = sum(sent for _, sent in Proxy.log) / size
        print(f"  with {delay * 1000:.0f} ms added: {share:.1%} of its bytes; {cost}")
        assert colorstrip(work, f"{film.name}-{delay}.db", "strip", url)[0] == wanted
    return share < MAX_SHARE or film.suffix != ".mp4"


def check_credentials(files, work, film):
    files.pipe(f"films/secret/{ODD_NAME}", film.read_bytes())
    wrong = {"AWS_SECRET_ACCESS_KEY": "wrong"}
    colorstrip(work, "secret.db", "scan", "s3://films/secret", status=1, **wrong)
    found, _ = colorstrip(work, "secret.db", "scan", f"s3://{KEY}:{SECRET}@films/secret", **wrong)
    assert found["fingerprinted"] == 1
    signed = s3fs.S3FileSystem(config_kwargs={"signature_version": "s3v4"}).sign(
        f"films/secret/{ODD_NAME}"
    )
    found, _ = colorstrip(work, "secret.db", "scan", signed)
    assert (found["unchanged"], found["errors"]) == (1, [])
    print("keys in a URL, a signed URL and a wrong key: none is printed or stored")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("weed", type=Path)
    parser.add_argument("--library", type=Path, help="a folder of videos")
    forms = ["objects", "slow", "failing", "shard"]
    parser.add_argument("--forms", nargs="+", choices=forms, default=forms)
    parser.add_argument("--long", type=Path, nargs="+", default=[], help="long films")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not arguments.inside:
        os.execvp("unshare", ["unshare", "--net", sys.executable, "-u", *sys.argv, "--inside"])
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server ends with us
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        del os.environ[name]
    os.environ |= ENVIRONMENT
    ThreadingHTTPServer.request_queue_size = 64
    proxy = ThreadingHTTPServer(("127.0.0.1", PROXY_PORT), Proxy)
    threading.Thread(target=proxy.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder, bucket(arguments.weed, Path(folder)) as files:
        if library := arguments.library:
            check_credentials(files, Path(folder), min(library.glob("*.mp4")))
            check_library(files, Path(folder), library.resolve(), arguments.forms)
        passed = [check_long(files, Path(folder), film.resolve()) for film in arguments.long]
    raise SystemExit(not all(passed))


if __name__ == "__main__":
    main()
