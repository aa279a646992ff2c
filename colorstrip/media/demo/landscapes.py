"""Seeded footage that is pleasant to look at: painted landscapes passing a train window."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFilter

from colorstrip.model.arrays import Floats, Pixels

WIDTH, HEIGHT, RATE = 480, 270, 25
SHOT_FRAMES = 60
RIDGES = 4
FASTEST_PAN = 3  # pixels a frame, of the nearest ridge


class Mood(NamedTuple):
    zenith: str
    horizon: str
    sun: str
    far: str
    near: str


MOODS = {
    "dusk": Mood("#3b2a6b", "#ff9966", "#fff1c9", "#c7607a", "#2b1638"),
    "ember": Mood("#8c1c3f", "#ffc15e", "#fffbe0", "#e2683c", "#3d1020"),
    "night": Mood("#060b26", "#2f4f8f", "#f2f4ff", "#3a5796", "#070d20"),
    "alpine": Mood("#2f7fd8", "#d8f0ff", "#ffffff", "#8fb4dc", "#16395c"),
    "meadow": Mood("#58b7e8", "#f4fbd0", "#fffde8", "#9ccf7a", "#17502f"),
    "forest": Mood("#1f6f6b", "#d9f2c4", "#ffffe8", "#63ad8c", "#082b27"),
    "desert": Mood("#f2a65a", "#fff0c7", "#ffffff", "#eab06b", "#8a3b1c"),
    "lagoon": Mood("#0aa6c2", "#ffe9d1", "#fffaf0", "#5cc8c2", "#06485c"),
    "blossom": Mood("#8f7fe0", "#ffd6e0", "#fffafa", "#e59ac4", "#52306e"),
}
BALLOON_COLOURS = ("#e4572e", "#f3a712", "#d7263d", "#2e86de", "#f7f3e8")


def landscapes(seed: int, moods: Sequence[str]) -> Iterator[Pixels]:
    """(HEIGHT, WIDTH, 3) sRGB frames, one shot for each mood."""
    for shot, mood in enumerate(moods):
        yield from _shot(np.random.default_rng((seed, shot)), MOODS[mood])


def _shot(rng: np.random.Generator, mood: Mood) -> Iterator[Pixels]:
    horizon = rng.uniform(0.35, 0.6)
    sky = _sky(rng, mood, horizon)
    ridges = [_ridge(rng, mood, horizon, index / (RIDGES - 1)) for index in range(RIDGES)]
    balloons = [_balloon(rng) for _ in range(rng.integers(1, 4))]
    starts = rng.uniform((0.05, 0.05), (0.8, 0.4), (len(balloons), 2)) * (WIDTH, HEIGHT)
    drifts = rng.uniform((-1.6, -0.6), (1.6, 0.6), (len(balloons), 2))
    backwards = rng.random() < 0.5
    for frame in range(SHOT_FRAMES):
        picture = sky.copy()
        travelled = FASTEST_PAN * (SHOT_FRAMES - frame if backwards else frame)
        for index, ridge in enumerate(ridges, 1):
            picture.paste(ridge, (-round(travelled * (index / RIDGES) ** 1.5), 0), ridge)
        for balloon, (x, y) in zip(balloons, starts + drifts * frame, strict=True):
            picture.paste(balloon, (round(x), round(y)), balloon)
        yield np.asarray(picture)


def _blend(first: str, second: str, share: Floats | float) -> Floats:
    start, end = (np.array(ImageColor.getrgb(colour), float) for colour in (first, second))
    return np.asarray(start + (end - start) * np.asarray(share)[..., None])


def _sky(rng: np.random.Generator, mood: Mood, horizon: float) -> Image.Image:
    y, x = np.indices((HEIGHT, WIDTH))
    sky = _blend(mood.zenith, mood.horizon, (y / (HEIGHT * horizon)).clip(0, 1) ** 1.3)
    distance = np.hypot(x - rng.uniform(0.1, 0.9) * WIDTH, y - rng.uniform(0.1, 0.3) * HEIGHT)
    radius = rng.uniform(14, 34)
    glow = np.maximum((radius - distance).clip(0, 1), 0.6 * np.exp(-distance / (2.5 * radius)))
    sky += (ImageColor.getrgb(mood.sun) - sky) * glow[..., None]
    picture = Image.fromarray(sky.astype(np.uint8))
    clouds = Image.new("L", picture.size)
    for left, top, length in rng.uniform((-60, 10, 70), (WIDTH, HEIGHT * horizon, 190), (6, 3)):
        ImageDraw.Draw(clouds).ellipse((left, top, left + length, top + length / 11), 90)
    picture.paste(mood.sun, mask=clouds.filter(ImageFilter.GaussianBlur(4)))
    return picture


def _ridge(rng: np.random.Generator, mood: Mood, horizon: float, nearness: float) -> Image.Image:
    x = np.arange(WIDTH + FASTEST_PAN * SHOT_FRAMES)
    crest = np.full(len(x), HEIGHT * (horizon + (0.86 - horizon) * nearness))
    for length, height in ((170, 58), (70, 24), (24, 8), (9, 2)):
        knots = np.arange(0, len(x) + length, length)
        crest += np.interp(x, knots, rng.uniform(-height, height, len(knots))) * (1 - nearness / 3)
    if nearness > 0.5:
        ground = crest.copy()
        for place, height in rng.uniform((0, 18), (len(x), 75 * nearness), (rng.integers(30), 2)):
            crest = np.minimum(crest, ground[int(place)] - height + 3.6 * np.abs(x - place))
    depth = np.arange(HEIGHT)[:, None] - crest
    haze = (depth / 420).clip(0, 0.3) * (1 - nearness)
    colour = _blend(mood.far, mood.near, nearness) * (1 - haze[..., None])
    colour += np.multiply.outer(haze, ImageColor.getrgb(mood.horizon))
    return Image.fromarray(np.dstack([colour, 255 * depth.clip(0, 1)]).astype(np.uint8))


def _balloon(rng: np.random.Generator) -> Image.Image:
    """Drawn large and shrunk, for smooth edges."""
    first, second = (BALLOON_COLOURS[index] for index in rng.permutation(5)[:2])
    picture = Image.new("RGBA", (200, 280))
    pen = ImageDraw.Draw(picture)
    pen.line((80, 220, 88, 256, 112, 256, 120, 220), "#3a2a22", 3)
    pen.rectangle((86, 252, 114, 276), "#4a3326")
    pen.polygon((22, 162, 178, 162, 120, 228, 80, 228), first)
    pen.ellipse((0, 0, 199, 199), first)
    pen.ellipse((36, 0, 163, 222), second)
    pen.ellipse((76, 0, 123, 226), first)
    width = int(rng.integers(26, 72))
    return picture.resize((width, width * 7 // 5), Image.Resampling.LANCZOS)
