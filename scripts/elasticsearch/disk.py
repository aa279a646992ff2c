"""A server whose data lies on a nearly full disk: with the default settings, and with Compose's.

python -m scripts.elasticsearch.disk    It needs root, to mount a disk image.
"""

import os
import re
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from scripts.elasticsearch.commands import findings, make_videos, require, run
from scripts.elasticsearch.server import Server

COMPOSE = Path(__file__).parents[2] / "docker-compose.yml"
DISK_MB, FREE_MB = 10_000, 400


@contextmanager
def nearly_full_disk(work: Path):
    """The image is sparse, and its filling is only reserved, so it takes little real space."""
    image, folder = work / "disk.img", work / "disk"
    folder.mkdir()
    with image.open("wb") as stream:
        stream.truncate(DISK_MB << 20)
    subprocess.run(["mkfs.ext4", "-q", "-m0", "-E", "lazy_journal_init=1", image], check=True)
    subprocess.run(["mount", "-o", "loop,noinit_itable", image, folder], check=True)
    try:
        with (folder / "videos").open("wb") as filling:
            free = os.statvfs(folder)
            os.posix_fallocate(filling.fileno(), 0, free.f_bavail * free.f_frsize - (FREE_MB << 20))
        folder.chmod(0o777)
        yield folder
    finally:
        subprocess.run(["umount", folder], check=True)


def main(work: Path) -> None:
    work.chmod(0o755)
    videos = make_videos(work / "videos", 2)
    watermarks = dict(re.findall(r"(cluster\.routing\S+): (\S+)", COMPOSE.read_text()))
    with nearly_full_disk(work) as disk:
        usual = {
            "discovery.type": "single-node",
            "path.data": str(disk / "data"),
            "cluster.routing.allocation.disk.threshold_enabled": "true",
        }
        with Server(port=9268, settings=usual) as server:
            server.start()
            for turn in ("first", "second"):
                began = time.monotonic()
                done = run("scan", videos, "--store", f"{server.url}/films")
                named = done.returncode == 1 and "disk is nearly full" in done.stderr
                seconds = time.monotonic() - began
                require(f"the {turn} scan names the disk, in {seconds:.0f} s", named, done.stderr)
        with Server(port=9268, settings=usual | watermarks) as server:
            server.start()
            groups = findings(f"{server.url}/films", videos)["groups"]
            require("with Compose's settings the same store works", len(groups) == 2)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
