"""The videos to time, made once from a folder of footage. Needs ffmpeg on PATH."""

import random
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import av

YARDSTICK = Path(__file__).parents[1] / "accuracy"
SHOT_SECONDS = 5

H264 = "-c:v libx264 -preset veryfast -b:v 6M -pix_fmt yuv420p"
PHONE = "-c:v libx264 -preset superfast -b:v 14M -bf 0 -g 30 -sc_threshold 0 -pix_fmt yuv420p"
HEVC = "-c:v libx265 -preset ultrafast -x265-params log-level=none -tag:v hvc1"


class Inputs:
    def __init__(self, footage: Path, work: Path, seed: int) -> None:
        self.footage = footage
        self.seed = seed
        self._root = work / f"inputs-{seed}"

    def folder(self, name: str) -> Path:
        """One set of videos, by a name in `RECIPES`."""
        done = self._root / name
        if not done.exists():
            print(f"making {done}", file=sys.stderr)
            draft = done.with_suffix(".partial")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(parents=True)
            RECIPES[name](self, draft, random.Random(f"{name} {self.seed}"))
            draft.rename(done)
        return done

    @cached_property
    def clips(self) -> dict[Path, float]:
        """The length in seconds of each clip in the footage."""
        clips = {}
        for path in sorted(self.footage.glob("*.mp4")):
            with av.open(str(path)) as container:
                clips[path] = container.duration / av.time_base
        return clips


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *map(str, arguments)], check=True)


def montage(
    inputs: Inputs, rng: random.Random, out: Path, seconds: int, size: str, rate: int, codec: str
) -> None:
    """Shots from several clips, enlarged, with grain so that the bit rate is really spent."""
    usable = [clip for clip, length in inputs.clips.items() if length > SHOT_SECONDS + 1]
    shots = rng.choices(usable, k=seconds // SHOT_SECONDS)
    sources, graph = [], ""
    for index, clip in enumerate(shots):
        start = rng.uniform(0, inputs.clips[clip] - SHOT_SECONDS - 0.5)
        sources += ["-ss", f"{start:.2f}", "-t", SHOT_SECONDS, "-i", clip]
        graph += f"[{index}:v]scale=960:540,setsar=1,fps={rate}[shot{index}];"
    graph += "".join(f"[shot{index}]" for index in range(len(shots)))
    graph += f"concat=n={len(shots)},noise=c0s=5:c0f=t,scale={size}:flags=bilinear"
    ffmpeg(*sources, "-filter_complex", graph, "-an", *codec.split(), out)


def make_short(inputs: Inputs, out: Path, rng: random.Random) -> None:
    for number in range(2):
        montage(inputs, rng, out / f"advert-{number}.mp4", 30, "1920:1080", 25, H264)
        montage(inputs, rng, out / f"phone-{number}.mp4", 30, "1920:1080", 30, PHONE)
        montage(inputs, rng, out / f"hevc-{number}.mp4", 30, "1920:1080", 25, f"{HEVC} -b:v 4M")


def join_adverts(inputs: Inputs, rng: random.Random, out: Path, minutes: int) -> None:
    adverts = sorted(inputs.folder("short").glob("advert-*"))
    # The list lies beside the adverts, so that it holds no name that needs quoting.
    playlist = adverts[0].parents[1] / "playlist.txt"
    chosen = rng.choices(adverts, k=2 * minutes)
    playlist.write_text("".join(f"file short/{advert.name}\n" for advert in chosen))
    ffmpeg("-f", "concat", "-i", playlist, "-c", "copy", out)
    playlist.unlink()


def make_long(inputs: Inputs, out: Path, rng: random.Random) -> None:
    for name in ("film-0.mp4", "film-1.mkv"):
        join_adverts(inputs, rng, out / name, 20)


def make_feature(inputs: Inputs, out: Path, rng: random.Random) -> None:
    join_adverts(inputs, rng, out / "two-hours.mp4", 120)


def make_4k(inputs: Inputs, out: Path, rng: random.Random) -> None:
    codec = f"{HEVC} -b:v 30M -g 30 -pix_fmt yuv420p10le"
    for number in range(2):
        montage(inputs, rng, out / f"4k-{number}.mov", 5, "3840:2160", 30, codec)


def make_prores(inputs: Inputs, out: Path, rng: random.Random) -> None:
    for number in range(2):
        montage(inputs, rng, out / f"master-{number}.mov", 15, "1920:1080", 25, "-c:v prores")


def make_tiny(inputs: Inputs, out: Path, rng: random.Random) -> None:
    """Every second of the footage as a file of its own."""
    options = "-an -vf scale=160:90,fps=25 -c:v libx264 -preset ultrafast -g 25 -pix_fmt yuv420p"
    pieces = "-f segment -segment_time 1 -reset_timestamps 1"
    for number, clip in enumerate(inputs.clips):
        ffmpeg("-i", clip, *options.split(), *pieces.split(), out / f"{number}-%d.mp4")


def make_copies(inputs: Inputs, out: Path, rng: random.Random) -> None:
    """A 1080p master with sound, a copy at half its bit rate and a remux; the first two longer."""
    for prefix, seconds in (("", 30), ("long-", 180)):
        silent, master = out / "silent.mp4", out / f"{prefix}master.mp4"
        montage(inputs, rng, silent, seconds, "1920:1080", 25, H264)
        sound = f"anoisesrc=c=pink:d={seconds}:seed={inputs.seed},tremolo=f=3"
        ffmpeg("-i", silent, "-f", "lavfi", "-i", sound, "-ac", 2, "-c:v", "copy", master)
        ffmpeg("-i", master, *H264.replace("6M", "3M").split(), out / f"{prefix}copy.mp4")
        silent.unlink()
    ffmpeg("-i", out / "master.mp4", "-c", "copy", out / "remux.mkv")


def make_yardstick(inputs: Inputs, out: Path, rng: random.Random) -> None:
    script = YARDSTICK / "make_library.py"
    command = [sys.executable, script, inputs.footage, out, "--seed", str(inputs.seed)]
    subprocess.run(command, check=True, stdout=sys.stderr)


RECIPES: dict[str, Callable[[Inputs, Path, random.Random], None]] = {
    "short": make_short,
    "long": make_long,
    "feature": make_feature,
    "4k": make_4k,
    "prores": make_prores,
    "tiny": make_tiny,
    "copies": make_copies,
    "yardstick": make_yardstick,
}
