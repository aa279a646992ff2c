"""A virtual environment in `.venv` that holds this checkout and what it needs.

The scripts that use it must start on a bare Python, so it imports only the standard library.
"""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = ROOT / ".venv"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
VERSION = (ROOT / ".python-version").read_text().strip()


def install(extra=""):
    """Install the project, with one optional set of dependencies, unless that is done already."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = HOME / f"installed-{extra or 'base'}"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {HOME}; this is needed only once.", file=sys.stderr)
    pip = _make_environment()
    target = f".[{extra}]" if extra else "."
    options = ["--quiet", "--disable-pip-version-check", "--editable", target]
    # Standard output is kept for the result, which may be JSON.
    if subprocess.call([*pip, "install", *options], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed; pip says why above.")
    stamp.write_text(wanted)


def _make_environment():
    """Gives the command that runs pip for it."""
    if not _is_right([PYTHON]):
        subprocess.run(
            [*_find_python(), "-m", "venv", "--clear", "--without-pip", HOME], cwd=ROOT, check=True
        )
    # Debian and Ubuntu ship Python without `ensurepip`; a system pip can then stand in.
    own, system = [PYTHON, "-m", "pip"], [sys.executable, "-m", "pip", "--python", PYTHON]
    _succeeds([PYTHON, "-m", "ensurepip"])
    for pip in (own, system):
        if _succeeds([*pip, "--version"]):
            return pip
    sys.exit("This Python has no pip. On Debian or Ubuntu: sudo apt install python3-venv")


def _find_python():
    """The Python that runs this script may be another version than the project's."""
    for command in ([sys.executable], [f"python{VERSION}"], ["py", f"-{VERSION}"]):
        if _is_right(command):
            return command
    running = sys.version.split()[0]
    sys.exit(
        f"colorstrip needs Python {VERSION}. This is {running}, and python{VERSION} was not found."
    )


def _is_right(command):
    check = f"import sys; sys.exit(not sys.version.startswith('{VERSION}.'))"
    return bool(shutil.which(command[0])) and _succeeds([*command, "-c", check])


def _succeeds(command):
    return subprocess.run(command, cwd=ROOT, capture_output=True).returncode == 0


def python(*arguments, cwd=None):
    """Run the environment's Python and give its exit status."""
    with subprocess.Popen([PYTHON, *arguments], cwd=cwd) as process:
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        while True:
            try:
                return process.wait()
            except KeyboardInterrupt:  # it got the Ctrl-C too, and is finishing
                continue


if __name__ == "__main__":
    install(*sys.argv[1:])
