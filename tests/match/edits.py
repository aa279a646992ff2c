"""Edits of made-up footage, and a quick way to put it in a store."""

import hashlib

import numpy as np
from PIL import Image, ImageDraw

from colorstrip.fingerprint.builder import FilmBuilder
from colorstrip.fingerprint.resample import resampler
from colorstrip.fingerprint.track import SIDE
from colorstrip.media.demo.scenes import footage
from colorstrip.model.records import Facts, File

RATE = 25
WIDTH, HEIGHT = 160, 90


def part(frames, start, end):
    return frames[round(start * RATE) : round(end * RATE)]


def join(*parts):
    return np.concatenate(parts)


def flat(seconds, colour=0):
    return np.full((round(seconds * RATE), HEIGHT, WIDTH, 3), colour, np.uint8)


def resized(frames, width, height):
    return np.stack([Image.fromarray(frame).resize((width, height)) for frame in frames])


def padded(frames, width, height, colour=0, left=None, top=None):
    card = np.full((len(frames), height, width, 3), colour, np.uint8)
    rows, columns = frames.shape[1:3]
    left = (width - columns) // 2 if left is None else left
    top = (height - rows) // 2 if top is None else top
    card[:, top : top + rows, left : left + columns] = frames
    return card


def darkened(frames, gain):
    return np.rint(frames * gain).astype(np.uint8)


def with_logo(frames):
    marked = frames.copy()
    marked[:, 5:16, -30:-6] = (250, 240, 30)
    return marked


def with_text(frames, text, start, end):
    card = Image.new("RGB", (44, 22), "white")
    ImageDraw.Draw(card).text((2, 0), text, "black", font_size=19)
    marked = frames.copy()
    part(marked, start, end)[:, 34:56, 58:102] = card
    return marked


def slides(seed, count=4, seconds=3):
    """A deck on one template: a title bar, a side panel, and lines of words."""
    rng = np.random.default_rng(seed)
    deck = []
    for _ in range(count):
        slide = flat(seconds, 245)
        slide[:, :16], slide[:, :, :14] = (20, 50, 120), (200, 120, 20)
        for row in range(24, 80, 9):
            column = 22
            for length in rng.integers(5, 18, rng.integers(5, 9)):
                slide[:, row : row + 3, column : column + length] = 60
                column += length + 3
        deck.append(slide)
    return join(*deck)


def drifting_shapes(seed, seconds):
    """Black, but for two small squares."""
    rng, frames = np.random.default_rng(seed), flat(seconds)
    times = np.arange(len(frames))[:, None] / RATE
    for _ in range(2):
        swings = np.sin(times * rng.uniform(0.7, 2.5, 2) + rng.uniform(0, 6, 2))
        for frame, (x, y) in zip(frames, (swings * (50, 25) + (74, 39)).astype(int), strict=True):
            frame[y : y + 10, x : x + 10] = 230
    return frames


def one_shot(seed, seconds, take=0):
    """From a camera on a tripod."""
    return footage(seed, seconds, shot_seconds=seconds, take=take, camera=0)


def fingerprint(frames, every=5, first=0, name=""):
    """Straight from the frames, with no codec between."""
    height, width = frames.shape[1:3]
    taken = frames[first::every].astype(np.float32).transpose(0, 3, 1, 2)
    small = resampler(0, 1, SIDE, height) @ taken @ resampler(0, 1, SIDE, width).T
    pictures = np.rint(small.transpose(0, 2, 3, 1)).astype(np.uint8)
    builder = FilmBuilder()
    builder.add(((first + index * every) / RATE, each) for index, each in enumerate(pictures))
    film_id = hashlib.sha256(name.encode() + pictures.tobytes()).hexdigest()[:32]
    return builder.finish(film_id, Facts(len(frames) / RATE, width, height), b"")


def put(store, films):
    """Store {name: film} as offline files called /films/name."""
    store.put_films(list(films.values()))
    store.put_files(
        [
            File("archive", f"/films/{name}", film.id, 1000, 0, offline=True)
            for name, film in films.items()
        ]
    )


def name_of(entry):
    return entry.file.path.replace("\\", "/").rpartition("/")[2].removesuffix(".mp4")


def groups_of(report):
    return sorted(
        sorted(map(name_of, [group.keep, *(copy.entry for copy in group.copies)]))
        for group in report.groups
    )


def links_of(report):
    return {(name_of(match.a), name_of(match.b)): match.relation for match in report.matches}
