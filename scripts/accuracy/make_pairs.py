"""Build small folders of related files, each with the right outcome of a default clean-up.

Each folder holds `videos/` and `truth.json`: the files that may go, and the best copy where there
is one. Every other file must stay. Score it with score-pairs. Needs an ffmpeg with libflite.
"""

import argparse
import json
import os
import random
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scripts.accuracy.make_library import probe_seconds

X = "-c:v libx264 -preset veryfast -pix_fmt yuv420p -threads 1"
SHAPE = "scale=480:270:force_original_aspect_ratio=increase,crop=480:270,setsar=1,fps=25"
WORDS = [
    "harbour",
    "seven",
    "lantern",
    "copper",
    "window",
    "meadow",
    "tickets",
    "orange",
    "sudden",
    "bridge",
    "winter",
    "pocket",
    "silver",
]
TAGS = "-metadata location=+48.8577+002.2950/ -metadata creation_time=2019-07-04T10:00:00Z"
HLG = "-color_trc arib-std-b67 -color_primaries bt2020 -colorspace bt2020nc"


class Case:
    """One folder. `src.mkv`, outside `videos/`, is eight seconds of footage with speech."""

    def __init__(self, folder: Path, clips: list[Path], r: random.Random) -> None:
        self.folder, self.clips, self.r = folder, clips, r
        self.go: list[str] = []
        self.best: str | None = None
        (folder / "videos").mkdir(parents=True)
        self.say("speech.wav", 26)
        self.ff(f"-i {shlex.quote(str(clips[0]))} -i ../speech.wav -map 0:v -map 1:a -t 8 -vf {SHAPE} "
                f"{X} -crf 12 -af apad -ac 2 -c:a flac ../src.mkv")  # fmt: skip

    def ff(self, words: str) -> None:
        command = ["ffmpeg", "-v", "error", "-nostdin", "-y", *shlex.split(words)]
        subprocess.run(command, cwd=self.folder / "videos", check=True)

    def path(self, name: str) -> Path:
        path = self.folder / "videos" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def say(self, name: str, words: int) -> None:
        text = " ".join(self.r.choices(WORDS, k=words))
        self.ff(f"-f lavfi -i \"flite=text='{text}':voice=slt\" -ar 48000 ../{name}")

    def encode(
        self,
        name: str,
        graph: str = "null",
        crf: int = 18,
        more: str = "",
        source: str = "../src.mkv",
    ) -> None:
        self.path(name)
        self.ff(f"-i {source} -vf {shlex.quote(graph)} {X} -crf {crf} {more} {shlex.quote(name)}")

    def original(self, name: str = "a.mp4", more: str = "") -> None:
        self.encode(name, crf=17, more=more)
        self.best = name

    def copy(self, source: str, name: str) -> None:
        shutil.copy(self.path(source), self.path(name))
        os.utime(self.path(source), (1.5e9, 1.5e9))


Kind = Callable[[Case], None]
KINDS: dict[str, Kind] = {}


def kind(function: Kind) -> Kind:
    KINDS[function.__name__.replace("_", "-")] = function
    return function


def text(words: object, size: int, place: str = "x=(w-tw)/2:y=110", when: str = "1") -> str:
    return f"drawtext=text='{words}':fontsize={size}:fontcolor=white:box=1:boxcolor=black:{place}:enable='{when}'"


def waste(name: str, options: str, suffix: str = ".mp4") -> None:
    """A plain re-encode of an original that has capture tags. It should go."""

    def make(c: Case) -> None:
        c.original(more=TAGS)
        c.ff(f"-i a.mp4 -map_metadata -1 {options} b{suffix}")
        c.go = [f"b{suffix}"]

    KINDS[f"waste-{name}"] = make


def derived(name: str, graph: str, crf: int = 23, more: str = "", may_go: bool = False) -> None:
    """An original and an edit of it. The original is the best copy, and never goes."""

    def make(c: Case) -> None:
        c.original()
        c.encode("b.mp4", graph, crf, more, source="a.mp4")
        c.go = ["?b.mp4"] if may_go else []  # with a question mark, either outcome is right

    KINDS[f"derived-{name}"] = make


def versions(name: str, a: str, b: str) -> None:
    """Two exports of one project. Both stay."""

    def make(c: Case) -> None:
        c.encode("a.mp4", a, 18, "-an")
        c.encode("b.mp4", b, 22, "-an")

    KINDS[f"versions-{name}"] = make


def richer(name: str, rich: str, poor: str, suffix: str = ".mkv") -> None:
    """The same picture, and one file has more with it. That one stays."""

    def make(c: Case) -> None:
        c.encode("../picture.mkv", more="-c:a copy")
        (c.folder / "chapters.txt").write_text(
            ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=4\ntitle=One\n"
        )
        (c.folder / "lines.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello\n")
        c.ff(f"-i ../picture.mkv {rich} -c:v copy a{suffix}")
        c.ff(f"-i ../picture.mkv {poor} -c:v copy b{suffix}")
        c.best, c.go = f"a{suffix}", [f"?b{suffix}"]

    KINDS[f"richer-{name}"] = make


def owned(name: str, inside: str, *companions: str) -> None:
    """A file that belongs to a structure, and an older loose copy. The first stays."""

    def make(c: Case) -> None:
        loose = "a" + Path(inside).suffix
        c.encode(loose)
        c.copy(loose, inside)
        for companion in companions:
            c.path(companion).write_bytes(b"\0" * 64)
        c.go = [f"?{loose}"]

    KINDS[f"owned-{name}"] = make


waste("smaller", f"-vf scale=320:-2 {X} -crf 27")
waste("recompressed", f"{X} -crf 30 -b:a 64k")
waste("messenger", f"-vf scale=352:-2 {X} -profile:v baseline -crf 30 -ar 44100 -b:a 48k")
waste(
    "hevc", "-c:v libx265 -preset ultrafast -crf 30 -x265-params log-level=none -c:a copy", ".mkv"
)
waste("vp9", "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -crf 42 -b:v 0 -c:a libopus", ".webm")
waste("xvid", "-c:v mpeg4 -q:v 8 -c:a libmp3lame", ".avi")
waste("remux", "-c copy", ".mkv")
waste("upscaled", f"-vf scale=960:-2 {X} -crf 22 -c:a copy")
waste("bars", f"-vf pad=iw:360:-1:-1 {X} -crf 26 -c:a copy")
waste("fewer-frames", f"-vf fps=15 {X} -crf 26 -c:a copy")
waste("mute", f"-an {X} -crf 26")

derived("grain", "noise=alls=15:allf=t", may_go=True)
derived("sharpened", "unsharp=5:5:1.0", 28, may_go=True)
derived("hlg", "zscale=tin=bt709:pin=bt709:min=bt709:t=arib-std-b67:p=bt2020:m=bt2020nc:npl=203", 26, f"-pix_fmt yuv420p10le {HLG}", True)  # fmt: skip
derived(
    "telecine",
    "scale=400:224,telecine",
    more="-c:v mpeg2video -q:v 4 -flags +ilme+ildct",
    may_go=True,
)
derived("graded", "eq=contrast=1.5:saturation=2:brightness=0.1", 16)
derived(
    "face-blurred", "split[a][b];[b]crop=110:130:185:50,gblur=sigma=12[f];[a][f]overlay=185:50", 17
)

CORNER = "x=w-tw-8:y=h-th-8"
versions("corner-text", text("555-0134", 20, CORNER), text("555-0987", 20, CORNER))
versions("added-text", "null", text("Call 555-0134", 18, CORNER))
versions(
    "brief-text",
    text("SAVE 20", 40, when="between(t,4.1,4.5)"),
    text("SAVE 75", 40, when="between(t,4.1,4.5)"),
)
versions("colour", "drawbox=170:90:140:90:0xD03030:fill", "drawbox=170:90:140:90:0x3058F0:fill")
versions("portrait", "null", "crop=152:270")
versions("shorter-cut", "null", "select='not(between(t,3,4.2))',setpts=N/25/TB")
versions("burst", "trim=0:7.5", "trim=0.5:8,setpts=PTS-STARTPTS")
versions(
    "stereo",
    "crop=472:270:0:0",
    "split[a][b];[a]crop=472:270:0:0[l];[b]crop=472:270:6:0[r];[l][r]hstack",
)

richer("capture-tags", f"-c:a aac {TAGS}", "-c:a aac -map_metadata -1", ".mov")
richer("timecode", "-c:a aac -timecode 10:00:00:00", "-c:a aac", ".mov")
richer("chapters", "-i ../chapters.txt -map 0 -map_chapters 1 -c:a copy", "-c:a copy")
richer(
    "attachment", "-attach ../lines.srt -metadata:s:t mimetype=text/plain -c:a copy", "-c:a copy"
)
richer("lossless-sound", "-c:a copy", "-ar 8000 -c:a aac -b:a 16k")
richer("opposed-channels", "-af 'pan=stereo|c0=c0|c1=-1*c0' -c:a flac", "-af volume=0 -c:a aac")
richer("high-sound", "-f lavfi -i aevalsrc=0.3*sin(37700*t+120*sin(44*t)):s=48000:d=8 -filter_complex amix=normalize=0 -c:a aac", "-c:a aac -b:a 48k")  # fmt: skip
richer("sound-after-picture", "-i ../speech.wav -map 0:v -map 1:a -c:a aac", "-c:a aac")

owned(
    "photos",
    "Photos Library.photoslibrary/originals/4/4A01.mov",
    "Photos Library.photoslibrary/database/Photos.sqlite",
)
owned("editor", "Trip.fcpbundle/Day 1/Original Media/clip.mov", "Trip.fcpbundle/Settings.plist")
owned("blu-ray", "Disc/BDMV/STREAM/00001.m2ts", "Disc/BDMV/index.bdmv")
owned("live-photo", "Camera/IMG_0412.MOV", "Camera/IMG_0412.HEIC")


@kind
def waste_identical(c: Case) -> None:
    c.original()
    c.copy("a.mp4", "backup/b.mp4")
    c.go = ["backup/b.mp4"]


@kind
def waste_twin_of_a_version(c: Case) -> None:
    c.encode("a.mp4", crf=17)
    c.say("other.wav", 20)
    c.ff(f"-i a.mp4 -i ../other.wav -map 0:v -map 1:a -t 8 {X} -crf 24 dub.mp4")
    c.copy("dub.mp4", "backup/dub.mp4")
    c.go = ["backup/dub.mp4"]


@kind
def richer_transparency(c: Case) -> None:
    circle = "format=yuva420p,geq='lum(X,Y)':'cb(X,Y)':'cr(X,Y)':'255*lt(hypot(X-W/2,Y-H/2),H/2.1)'"
    c.ff(f'-i ../src.mkv -t 4 -an -vf "scale=320:-2,{circle}" -c:v ffv1 a.mkv')
    c.ff("-i a.mkv -pix_fmt yuv420p -c:v ffv1 b.mkv")
    c.best, c.go = "a.mkv", ["?b.mkv"]


@kind
def richer_captions(c: Case) -> None:
    """Broadcast captions ride inside the video stream."""
    c.encode("a.mp4", crf=17, more="-an")
    c.encode("../plain.h264", crf=26, more="-bf 0")
    line = b"CAPTION NUMBER 1"
    pairs = [(0x14, 0x20), (0x14, 0x70), *zip(line[::2], line[1::2], strict=True), (0x14, 0x2F)]
    stream = b""
    for unit in re.split(b"\0\0\0?\1", (c.folder / "plain.h264").read_bytes())[1:]:
        if unit[0] & 31 in (1, 5):
            pair = bytes(
                v | (0 if v.bit_count() % 2 else 128) for v in (pairs.pop(0) if pairs else (0, 0))
            )
            stream += b"\0\0\0\1\6\4\x0e\xb5\0\x31GA94\3\x41\xff\xfc" + pair + b"\xff\x80"
        stream += b"\0\0\0\1" + unit
    (c.folder / "captioned.h264").write_bytes(stream)
    c.ff("-r 25 -i ../captioned.h264 -c copy b.mp4")


@kind
def versions_without_timestamps(c: Case) -> None:
    c.encode("a.mp4", text("19.99", 30, when="between(t,3,7)"), 17, "-an")
    c.encode("b.h264", text("24.49", 30, when="between(t,3,7)"), 24)


@kind
def versions_long(c: Case) -> None:
    """Six minutes, and another number on screen for twenty seconds."""
    inputs = " ".join(f"-t 8 -i {shlex.quote(str(clip))}" for clip in c.clips[:15])
    graph = "".join(
        f"[{i}:v]{SHAPE},scale=320:180,setpts=3*(PTS-STARTPTS),fps=8[p{i}];" for i in range(15)
    )
    c.ff(
        f"{inputs} -filter_complex {graph}{''.join(f'[p{i}]' for i in range(15))}concat=15 -an {X} -crf 14 ../long.mkv"
    )
    for name, number in (("a.mp4", 4471), ("b.mp4", 9026)):
        c.encode(
            name, text(f"Pay to {number}", 20, when="between(t,150,170)"), 22, source="../long.mkv"
        )


@kind
def damaged_keeper(c: Case) -> None:
    """The sharper file lacks a piece, as an unfinished download does."""
    c.encode("a.mkv", crf=18, more="-g 12 -c:a aac")
    c.encode("b.mp4", crf=27, more="-c:a copy", source="a.mkv")
    size = c.path("a.mkv").stat().st_size
    with c.path("a.mkv").open("r+b") as file:
        file.seek(int(size * c.r.uniform(0.3, 0.7)))
        file.write(bytes(size // 25))
    c.go = ["?a.mkv"]


@kind
def owned_chapters(c: Case) -> None:
    """A camera's two chapter files, and an export that joins them."""
    c.encode("GX010042.MP4", more="-t 7")
    c.encode("GX020042.MP4", more="-ss 7")
    c.encode("joined.mp4", crf=20)
    c.go = ["?joined.mp4"]


@kind
def owned_link(c: Case) -> None:
    c.encode("a.mp4")
    c.copy("a.mp4", "downloads/film/b.mp4")
    c.path("shelf/Film.mp4").symlink_to("../downloads/film/b.mp4")
    c.go = ["?a.mp4"]


def build(footage: Path, out: Path, seed: int, rounds: int, kinds: dict[str, Kind]) -> None:
    clips = [p.resolve() for p in sorted(footage.glob("*.mp4")) if probe_seconds(p) >= 8.2]

    def make(job: tuple[str, int]) -> None:
        name, round_ = job
        r = random.Random(f"{seed}/{name}/{round_}")
        case = Case(out / f"{name}.{round_}", r.sample(clips, len(clips)), r)
        kinds[name](case)
        for scrap in [p for p in case.folder.iterdir() if p.is_file()]:
            scrap.unlink()
        (case.folder / "truth.json").write_text(
            json.dumps({"kind": name, "go": case.go, "best": case.best})
        )

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(make, [(name, round_) for name in kinds for round_ in range(rounds)]))


def main(description: str | None) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("footage", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--only", nargs="+", default=KINDS, choices=KINDS, metavar="KIND")
    args = parser.parse_args()
    build(args.footage, args.out, args.seed, args.rounds, {name: KINDS[name] for name in args.only})


if __name__ == "__main__":
    main(__doc__)
