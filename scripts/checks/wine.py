#!/usr/bin/env python3
"""Run colorstrip on Windows' Python, under Wine.

scripts/checks/wine.py commands              report, resolve --apply and undo on the demo library
scripts/checks/wine.py tests [ARGUMENT...]   the test suite; the arguments go to pytest

It needs Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32, micromamba, and the extra `lint`
in .venv. What it sets up is kept in .wine, and used again.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[2]
HOME = ROOT / ".wine"
PYTHON, PREFIX = HOME / "python", HOME / "prefix"
VERSION = (ROOT / ".python-version").read_text().strip()
COMPILER = "x86_64-w64-mingw32-gcc"
DEMO_GROUPS = 3

# Libraries written in Rust ask for this function, which Wine 8 lacks.
PROCESS_PRNG = """
unsigned char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *to, unsigned long long count)
{ return SystemFunction036(to, count); }
"""


def on_drive(path):
    return "Z:" + str(path).replace("/", "\\")


def wine(*command, **options):
    settings = {
        "WINEPREFIX": str(PREFIX),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "ucrtbase,vcomp140=n,b;mscoree,mshtml,winemenubuilder.exe,winedbg.exe=",
        "WINEPATH": on_drive(PYTHON / "Library/bin"),
        "PYTHONPATH": on_drive(ROOT),
        "LC_ALL": "C.UTF-8",  # or Wine cannot name every file
    }
    # With CI set, a test would fail for want of a Linux program.
    inherited = {name: value for name, value in os.environ.items() if name != "CI"}
    return subprocess.run(["wine", *command], env=inherited | settings, input=b"", **options)


def set_up(extras):
    for program in ("wine", COMPILER, "micromamba"):
        if not shutil.which(program):
            sys.exit(f"{program} is not installed\n\n{__doc__}")
    if not (PYTHON / "python.exe").exists():
        where = ("--prefix", PYTHON, "--platform", "win-64", "--channel", "conda-forge")
        subprocess.run(["micromamba", "create", "-qy", *where, f"python={VERSION}"], check=True)
    (PYTHON / "DLLs/_wmi.pyd").unlink(missing_ok=True)  # Wine 8 crashes on its queries
    # It lacks CopyFile2 too, which `shutil` can do without.
    (PYTHON / "Lib/sitecustomize.py").write_text("import _winapi\ndel _winapi.CopyFile2\n")
    if not (library := PREFIX / "drive_c/windows/system32/bcryptprimitives.dll").exists():
        wine("winecfg", "-v", "win10", check=True, capture_output=True)
        build = [COMPILER, "-shared", "-o", library, "-x", "c", "-", "-ladvapi32"]
        subprocess.run(build, input=PROCESS_PRNG, text=True, check=True)
    stamp, wanted = HOME / "".join(["installed", *extras]), (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    install = [ROOT / ".venv/bin/uv", "pip", "install", "--quiet", "--only-binary", ":all:"]
    install += ["--python-platform", "windows", "--python-version", VERSION]
    install += ["--target", PYTHON / "Lib/site-packages", "--requirements", "pyproject.toml"]
    subprocess.run([*install, *extras], cwd=ROOT, check=True)
    stamp.write_bytes(wanted)


def colorstrip(*arguments):
    done = wine(PYTHON / "python.exe", "-m", "colorstrip", *arguments, capture_output=True)
    if done.returncode:
        sys.exit(f"FAILED: {arguments[0]} ended with {done.returncode}\n{done.stderr.decode()}")
    return done.stdout


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def check_commands(scratch):
    """The folder's name reads as a pattern that matches its neighbour, which must be left alone."""
    videos, neighbour = scratch / "Season [1]", scratch / "Season 1"
    subprocess.run([ROOT / ".venv/bin/colorstrip", "demo", videos], check=True, capture_output=True)
    shutil.copytree(videos, neighbour)
    before, beside = contents(videos), contents(neighbour)
    store = ("--store", on_drive(scratch / "store.db"))

    report = json.loads(colorstrip("report", on_drive(videos), *store, "--format", "json"))
    if len(report["groups"]) != DEMO_GROUPS:
        sys.exit(f"FAILED: report found {len(report['groups'])} groups")
    colorstrip("resolve", on_drive(videos), "--apply", *store)
    moved = [path for path in before if not path.exists()]
    if not moved or contents(neighbour) != beside:
        sys.exit(f"FAILED: resolve moved {len(moved)} files, or changed another folder")
    colorstrip("undo", *store)
    if not before.items() <= contents(videos).items():
        sys.exit("FAILED: undo did not put every file back")
    print(f"Wine: {DEMO_GROUPS} groups, {len(moved)} files moved and put back")


def main(action="", *arguments):
    if action == "commands":
        set_up([])
        with TemporaryDirectory() as scratch:
            check_commands(Path(scratch))
    elif action == "tests":
        set_up(["--extra=test"])
        # Python does not start under Wine if its output goes straight to a file.
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as relay:
            output = {"stdout": relay.stdin, "stderr": relay.stdin}
            pytest = wine(PYTHON / "python.exe", "-m", "pytest", *arguments, cwd=ROOT, **output)
        sys.exit(pytest.returncode)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
