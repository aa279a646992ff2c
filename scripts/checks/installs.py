#!/usr/bin/env python3
"""Check each way of getting colorstrip, from a fresh clone of the last commit.

The README's run command, a wheel, and `pip install git+file://...` must each find the duplicates
of the demo library, the last two from outside the checkout. A plain install has no extra.
"""

import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DEMO_GROUPS = 3


def call(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def require(holds, complaint):
    if not holds:
        sys.exit(f"FAILED: {complaint}")


def check_wheel_contents(wheel, clone):
    wanted = {
        name if name.startswith("colorstrip/") else f"colorstrip/{name}"
        for name in call("git", "ls-files", "colorstrip", "es_mappings", cwd=clone).splitlines()
    }
    with zipfile.ZipFile(wheel) as archive:
        missing = wanted - set(archive.namelist())
    require(not missing, f"the wheel lacks {sorted(missing)}")


def check_missing_extras(home, videos):
    uses = {"cluster": (videos, "--cluster", "auto"), "remote": ("s3://films/",)}
    for module in ("ray", "fsspec"):
        imported = subprocess.run(
            [home / "bin/python", "-c", f"import {module}"], capture_output=True
        )
        require(imported.returncode, f"the plain install has {module}")
    for extra, arguments in uses.items():
        command = [home / "bin/colorstrip", "scan", *arguments, "--store", home / "store.db"]
        done = subprocess.run(command, capture_output=True, text=True)
        one_line = done.stderr.count("\n") == 1 and f"[{extra}]" in done.stderr
        require(done.returncode and one_line, f"without {extra}:\n{done.stderr}")
    print("missing extras: ok")


def check_installation(name, requirement, pip, scratch, videos):
    home = scratch / name
    call(sys.executable, "-m", "venv", "--without-pip", home, cwd=scratch)
    options = ("--quiet", "--no-compile")
    call(*pip, "--python", home / "bin/python", "install", *options, requirement, cwd=scratch)
    report = (home / "bin/colorstrip", "report", videos, "--store", home / "store.db", "--format")
    groups = json.loads(call(*report, "json", cwd=scratch))["groups"]
    require(len(groups) == DEMO_GROUPS, f"{name}: {len(groups)} groups")
    require("data:image/jpeg" in call(*report, "html", cwd=scratch), f"{name}: no thumbnails")
    print(f"{name}: ok")


def main(scratch):
    clone, users_store = scratch / "clone", scratch / "users.db"
    os.environ.pop("PYTHONPATH", None)
    os.environ |= {"COLORSTRIP_STORE": str(users_store), "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    call("git", "clone", "--quiet", ROOT, clone, cwd=scratch)

    text = call(sys.executable, "scripts/run.py", cwd=clone)
    require(f"{DEMO_GROUPS} groups with" in text, f"the demo reported:\n{text}")
    require(not users_store.exists(), "the demo wrote to the user's store")
    print("scripts/run.py: ok")

    pip, videos = (clone / ".venv/bin/python", "-m", "pip"), clone / ".demo/videos"
    call(*pip, "wheel", "--quiet", "--no-deps", "--wheel-dir", scratch, clone, cwd=scratch)
    [wheel] = scratch.glob("colorstrip-*.whl")
    check_wheel_contents(wheel, clone)
    check_installation("wheel", wheel, pip, scratch, videos)
    check_missing_extras(scratch / "wheel", videos)
    check_installation("git", f"git+{clone.as_uri()}", pip, scratch, videos)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
