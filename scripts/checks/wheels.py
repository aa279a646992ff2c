#!/usr/bin/env python3
"""Resolve the dependencies from wheels alone, for each platform that we name.

Nothing is installed. It needs uv, which the extra `lint` puts in .venv.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PYTHON = (ROOT / ".python-version").read_text().strip()
EXTRAS = ("remote", "parquet", "cluster")  # `edl` is compiled as it is installed
# By name: uv's target, the oldest macOS, and the extras that have no wheels there.
PLATFORMS = {
    "Windows, x86-64": ("x86_64-pc-windows-msvc", "", ()),
    "Windows, Arm": ("aarch64-pc-windows-msvc", "", ("cluster", "parquet")),
    "macOS 13, Intel": ("x86_64-apple-darwin", "13.0", ("cluster",)),
    "macOS 14, Arm": ("aarch64-apple-darwin", "14.0", ()),
    "Linux, x86-64": ("x86_64-manylinux_2_28", "", ()),
    "Linux, Arm": ("aarch64-manylinux_2_28", "", ()),
}


def complaint(platform):
    target, macos, lacking = PLATFORMS[platform]
    command = [ROOT / ".venv/bin/uv", "pip", "compile", "pyproject.toml", "--quiet"]
    command += ["--only-binary=:all:", f"--python-platform={target}", f"--python-version={PYTHON}"]
    command += [f"--extra={extra}" for extra in EXTRAS if extra not in lacking]
    settings = os.environ | ({"MACOSX_DEPLOYMENT_TARGET": macos} if macos else {})
    done = subprocess.run(command, cwd=ROOT, env=settings, capture_output=True, text=True)
    return f"FAILED: {platform}\n{done.stderr}" if done.returncode else ""


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as threads:
        complaints = "".join(threads.map(complaint, PLATFORMS))
    if complaints:
        sys.exit(complaints)
    print(f"wheels: ok on {len(PLATFORMS)} platforms")
