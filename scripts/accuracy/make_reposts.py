"""Build a yardstick library of reposts: edits at random strengths, alone and in chains of three.

It is scored like any other. A few of the clips serve only as other footage, behind or beside the
reposted film. Needs ffmpeg and ffprobe on PATH.
"""

# ruff: noqa: E501 (ffmpeg recipes read best on one line)

import itertools
import math
import random
from collections.abc import Callable
from pathlib import Path

from scripts.accuracy.make_library import (
    EVEN,
    Film,
    Job,
    crop,
    grade,
    halves,
    main,
    make_masters,
    overlay,
    whole,
    write_library,
)

SECONDS = 14.0
BACKDROPS = 5
FAST = "-c:v libx264 -preset superfast -crf 27"
COLOURS = ["white", "black", "navy", "orange", "teal", "gray", "0xf0e6d2", "crimson"]
WORDS = [
    "watch",
    "later",
    "share",
    "comments",
    "subscribe",
    "trending",
    "today",
    "more",
    "from",
    "this",
    "channel",
    "next",
]


class Repost:
    """A filter graph under construction, and the footage that it shows."""

    def __init__(self, film: Film, backdrops: list[Film], r: random.Random) -> None:
        self.r, self.seconds, self.backdrops = r, film.seconds, backdrops
        self.inputs, self.graph = [film.path], "[0:v]fps=25"
        self.spans = [(film.name, 0.0, film.seconds, 0.0, film.seconds)]
        self._labels = (f"[s{number}]" for number in itertools.count())

    def then(self, filters: str) -> None:
        self.graph += f",{filters},{EVEN},setsar=1"

    def beside(self, other: str, joining: str, first: bool = False) -> None:
        """Join another chain to this one, which is the joining filter's second input as a rule."""
        mine, its = next(self._labels), next(self._labels)
        order = mine + its if first else its + mine
        self.graph += f"{mine};{other}{its};{order}{joining}"
        self.then(f"trim=duration={self.seconds}")

    def backdrop(self, width: int, height: int, still: bool = False) -> str:
        film = self.r.choice(self.backdrops)
        self.inputs.append(film.path)
        shown = 0.04 if still else min(film.seconds, self.seconds)
        self.spans.append((film.name, 0.0, shown, 0.0, self.seconds if still else shown))
        return (
            f"[{len(self.inputs) - 1}:v]fps=25,trim=duration={shown},{filling(width, height)},"
            f"tpad=stop_mode=clone:stop_duration={self.seconds}"
        )

    def retime(self, pieces: list[tuple[float, float, float]]) -> None:
        """Each piece is a start and an end, as shares of the film, and a speed."""
        labels = [(next(self._labels), next(self._labels)) for _ in pieces]
        self.graph += f",split={len(pieces)}{''.join(source for source, _ in labels)};"
        spans, at = [], 0.0
        for (start, end, speed), (source, made) in zip(pieces, labels, strict=True):
            start, end = start * self.seconds, end * self.seconds
            self.graph += f"{source}trim={start}:{end},setpts=(PTS-STARTPTS)/{speed},fps=25{made};"
            for name, first, last, here, there in self.spans:
                if (low := max(here, start)) < (high := min(there, end)):
                    rate = (last - first) / (there - here)
                    shown = first + (low - here) * rate, first + (high - here) * rate
                    spans.append(
                        (name, *shown, at + (low - start) / speed, at + (high - start) / speed)
                    )
            at += (end - start) / speed
        self.graph += f"{''.join(made for _, made in labels)}concat=n={len(pieces)},fps=25"
        self.spans, self.seconds = spans, at


def filling(width: int, height: int) -> str:
    return f"scale={width}:{height}:force_original_aspect_ratio=increase,crop={width}:{height},setsar=1"


def fitting(width: float, height: float) -> str:
    return f"scale={width:.0f}:{height:.0f}:force_original_aspect_ratio=decrease"


def page(post: Repost) -> None:
    r, (width, height) = post.r, post.r.choice([(640, 360), (640, 480), (360, 640)])
    paper, ink = r.choice([("white", "0x303030"), ("0x181818", "0xdddddd"), ("0xe9ebee", "navy")])
    drawn = [f"color={paper}:s={width}x{height}:r=25:d=0.04"]
    drawn.append(f"drawbox=0:0:iw:{r.randint(20, 40)}:{r.choice(COLOURS)}:fill")
    for top in range(50, height, 56):
        left = width - r.choice([130, 150])
        drawn.append(f"drawbox={left}:{top}:70:42:{r.choice(COLOURS)}:fill")
        text = " ".join(r.sample(WORDS, 6))
        drawn.append(f"drawtext=text='{text}':fontcolor={ink}:fontsize=13:x=12:y={top + 20}")
    share = r.uniform(0.4, 0.7) if width > height else r.uniform(0.7, 1)
    post.then(fitting(width * share, height * min(share, 0.7)))
    place = f"overlay=(W-w)*{r.uniform(0.05, 0.5):.2f}:(H-h)*{r.uniform(0.3, 0.8):.2f}"
    post.beside(f"{','.join(drawn)},tpad=stop_mode=clone:stop_duration={post.seconds}", place)


def card(post: Repost) -> None:
    """Pushed off centre, so that a part is lost."""
    r, across, down = post.r, post.r.uniform(0.08, 0.35), post.r.uniform(0.08, 0.35)
    x, y = r.choice([0, 1]), r.choice([0, 1])
    post.then(
        f"pad=iw*{1 + across:.2f}:ih*{1 + down:.2f}:(ow-iw)*{x}:(oh-ih)*{y}:{r.choice(COLOURS)},"
        f"crop=iw/{1 + across:.2f}:ih/{1 + down:.2f}:(iw-ow)*{1 - x}:(ih-oh)*{1 - y}"
    )


def turned(post: Repost) -> None:
    angle = math.radians(post.r.uniform(8, 40) * post.r.choice([-1, 1]))
    whole_frame = f":ow=rotw({angle:.3f}):oh=roth({angle:.3f})" * (post.r.random() < 0.3)
    post.then(f"rotate={angle:.3f}{whole_frame}:c={post.r.choice(['black', 'black', 'white'])}")


def slanted(post: Repost) -> None:
    post.then(f"pad=iw+8:ih+8:4:4,{perspective(post.r, 0.0, 0.16)}")


def perspective(r: random.Random, least: float, most: float) -> str:
    corners = [
        f"{side}*{abs(at - r.uniform(least, most)):.3f}"
        for corner in ((0, 0), (1, 0), (0, 1), (1, 1))
        for side, at in zip("WH", corner, strict=True)
    ]
    return f"perspective={':'.join(corners)}:sense=destination"


def on_video(post: Repost) -> None:
    r, share = post.r, post.r.uniform(0.35, 0.7)
    post.then(fitting(640 * share, 360 * share))
    post.beside(post.backdrop(640, 360), f"overlay=(W-w)*{r.random():.2f}:(H-h)*{r.random():.2f}")


def split(post: Repost) -> None:
    stack, size = post.r.choice(
        [("hstack", (400, 226)), ("vstack", (400, 226)), ("hstack", (320, 240))]
    )
    post.then(f"scale={size[0]}:{size[1]}")
    post.beside(post.backdrop(*size), stack, first=post.r.random() < 0.5)


def blend(post: Repost) -> None:
    post.then("scale=480:270")
    mixing = f"blend=all_mode=normal:all_opacity={post.r.uniform(0.5, 0.8):.2f}"
    post.beside(f"{post.backdrop(480, 270)},format=yuv420p", mixing, first=True)


def stickers(post: Repost) -> None:
    r = post.r
    boxes = [
        f"drawbox=iw*{r.uniform(0, 0.8):.2f}:ih*{r.uniform(0, 0.8):.2f}:iw*{size:.2f}:ih*{size:.2f}"
        f":{r.choice(COLOURS)}:fill"
        for size in (r.uniform(0.1, 0.25) for _ in range(r.randint(1, 3)))
    ]
    text = f"drawtext=text='{' '.join(r.sample(WORDS, 2))}':fontsize=h/8:fontcolor=yellow"
    post.then(f"{','.join(boxes)},{text}:x=w*0.1:y=h*{r.random() * 0.8:.2f}")


def meme(post: Repost) -> None:
    r = post.r
    text = f"drawtext=text='{' '.join(r.sample(WORDS, 3))}':fontsize=w/16:fontcolor=gray:x=9:y=9"
    post.then(f"pad=iw:ih*{r.uniform(1.25, 1.8):.2f}:0:oh-ih:{r.choice(COLOURS[:3])},{text}")


def ramp(post: Repost) -> None:
    r, start = post.r, post.r.uniform(0.15, 0.45)
    slow = [(0, start, 1), (start, start + 0.25, r.choice([0.25, 0.4])), (start + 0.25, 1, 1)]
    rising = [(step / 5, (step + 1) / 5, 0.6 * 1.35**step) for step in range(5)]
    post.retime(r.choice([slow, rising, [(start, start + 0.4, r.choice([0.25, 0.33]))]]))


def backward(post: Repost) -> None:
    post.then("reverse")
    post.spans = [
        (*span[:3], post.seconds - span[4], post.seconds - span[3]) for span in post.spans
    ]


def loop(post: Repost) -> None:
    start = post.r.uniform(0, 0.5)
    post.retime([(start, start + post.r.uniform(0.35, 0.5), 1)] * 3)


def filmed(post: Repost) -> None:
    """A screen in a room, filmed by hand: slant, shake, glare and flicker."""
    r, share = post.r, post.r.uniform(0.55, 0.8)
    glare = (
        f"drawbox=iw*{r.random() * 0.7:.2f}:0:iw*0.3:ih*0.5:white@{r.uniform(0.1, 0.25):.2f}:fill"
    )
    flicker = f"eq=brightness='0.03*sin(t*{r.uniform(5, 40):.1f})':gamma={r.uniform(0.9, 1.3):.2f}:eval=frame"
    post.then(f"{fitting(640 * share, 360 * share)},{glare},{flicker},pad=iw+16:ih+16:8:8:0x101010")
    room = f"{post.backdrop(640, 360, still=True)},eq=brightness=-0.2:contrast=0.6"
    post.beside(room, f"overlay=(W-w)*{r.uniform(0.3, 0.7):.2f}:(H-h)*{r.uniform(0.3, 0.7):.2f}")
    x, y = (
        f"0.5+{r.uniform(0.1, 0.3):.2f}*sin(t*{r.uniform(0.5, 1.5):.2f})+0.08*sin(t*{r.uniform(4, 9):.2f})"
        for _ in "xy"
    )
    shake = f"crop=iw*0.92:ih*0.92:'(iw-ow)*({x})':'(ih-oh)*({y})'"
    post.then(f"{perspective(r, -0.0, 0.09)},{shake},boxblur=1:1,noise=alls=5:allf=t")


Step = Callable[[Repost], None]
EDITS: dict[str, Step] = {
    step.__name__.replace("_", "-"): step
    for step in (
        page,
        card,
        turned,
        slanted,
        on_video,
        split,
        blend,
        stickers,
        meme,
        ramp,
        backward,
        loop,
    )
}
ORDINARY: list[Step] = [
    lambda post: post.then(crop(post.r)),
    lambda post: post.then(grade(post.r)),
    lambda post: post.then(overlay(post.r)),
    lambda post: post.then("hflip"),
    lambda post: post.then("scale=iw/3:-2,scale=iw*3:-2:flags=neighbor"),
    lambda post: post.retime([(post.r.uniform(0, 0.2), post.r.uniform(0.8, 1), 1)]),
    lambda post: post.retime([(0, 1, post.r.uniform(0.7, 1.5))]),
]


def repost(
    edit: str, steps: list[Step], film: Film, backdrops: list[Film], r: random.Random
) -> Job:
    post = Repost(film, backdrops, r)
    for step in steps:
        step(post)
    graph = f"{post.graph},scale='min(640,iw)':'min(640,ih)':force_original_aspect_ratio=decrease"
    return Job(edit, post.inputs, graph, post.spans, FAST)


def build(footage: Path, out: Path, seed: int, per_film: int) -> None:
    r = random.Random(seed)
    films = make_masters(footage, out, SECONDS)
    backdrops = r.sample([film for film in films if film.seconds > SECONDS - 1], BACKDROPS)
    films = [film for film in r.sample(films, len(films)) if film not in backdrops]
    order, jobs = itertools.cycle(EDITS), halves(films)
    for number, film in enumerate(films):
        jobs.append(whole("original", film, "null"))
        for edit in itertools.islice(order, per_film):
            jobs.append(repost(edit, [EDITS[edit]], film, backdrops, r))
        chain = r.sample([*EDITS.values(), *ORDINARY], 3)
        jobs.append(repost("hard-chain", chain, film, backdrops, r))
        if number % 2:
            jobs.append(repost("hard-filmed", [filmed], film, backdrops, r))
    write_library(jobs, out, seed)


if __name__ == "__main__":
    main(build, __doc__)
