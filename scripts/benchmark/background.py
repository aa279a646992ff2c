"""Synthetic films for large stores: unrelated to each other, with copies planted among them.

Pictures are made as tracks, so no video is encoded or decoded. From there on they go through the
same code as real films. A film depends only on its number.
"""

import hashlib
import io
import math
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
from PIL import Image

from colorstrip.fingerprint import METHOD
from colorstrip.fingerprint.fields import make_vectors
from colorstrip.fingerprint.moments import make_moments
from colorstrip.fingerprint.packing import pack_track
from colorstrip.fingerprint.resample import dct_basis
from colorstrip.fingerprint.strip import make_strip
from colorstrip.fingerprint.track import CHROMA_SIDE, SIDE, Track
from colorstrip.model.arrays import Floats
from colorstrip.model.records import Facts, File, Film
from colorstrip.runtime.pool import Pool
from colorstrip.store import Store

HOST = "background"
COPY_EVERY = 100  # one film in so many is an edited copy of an earlier one
SPACING = 0.2
FILMS_PER_BATCH = 200

_TERMS = 14
_COMPOSITIONS = 30  # real shots are not spread evenly: many are laid out alike
_FREQUENCY = np.hypot(*np.indices((_TERMS, _TERMS))).ravel()
_LUMA = dct_basis(_TERMS, SIDE).astype(np.float32)
_CHROMA = dct_basis(4, CHROMA_SIDE).astype(np.float32)


def source_of(number: int) -> int | None:
    """The film of which this one is a planted copy, if it is one."""
    if number % COPY_EVERY != COPY_EVERY - 1:
        return None
    return number - 1 - int(np.random.default_rng(number).integers(COPY_EVERY - 1))


def film_id(number: int) -> str:
    return hashlib.sha256(f"background {number}".encode()).hexdigest()[:32]


def background_file(number: int) -> File:
    path = f"/background/{number // 1000}/{number}.mp4"
    return File(HOST, path, film_id(number), 10_000_000 + number, 1_700_000_000 * 10**9)


def background_film(number: int) -> Film:
    source = source_of(number)
    track = _original(number) if source is None else _edited(_original(source), number)
    brightness, (blue, red) = track.luma.mean(axis=(1, 2)), track.chroma.mean(axis=(2, 3)).T
    colours = brightness + np.array([1.402 * red, -0.344 * blue - 0.714 * red, 1.772 * blue])
    strip = make_strip(track.times, colours.T.clip(0, 255), track.duration)
    pictures = np.stack([track.rgb(index) for index in range(0, len(track.times), 16)])
    thumbnail = io.BytesIO()
    Image.fromarray(pictures[0].astype(np.uint8)).resize((96, 54)).save(thumbnail, "JPEG")
    return Film(
        film_id(number),
        Facts(
            track.duration,
            1280,
            720,
            frame_rate=25.0,
            codec="h264",
            plan="synthetic",
            method=METHOD,
        ),
        strip,
        make_vectors(strip, pictures[:, ::3, ::3].reshape(-1, 3).astype(np.float32)),
        pack_track(track),
        make_moments(track),
        thumbnail.getvalue(),
    )


def fill(store: Store, count: int, jobs: int | None = None) -> None:
    """Add whichever of the first `count` films the store lacks."""
    held = {file.film for file in store.files(HOST)}
    missing = [number for number in range(count) if film_id(number) not in held]
    batches = [missing[at : at + FILMS_PER_BATCH] for at in range(0, len(missing), FILMS_PER_BATCH)]
    with Pool(jobs) as pool:
        for numbers, films in pool.run(_background_films, batches, patience=math.inf):
            store.put_films(films)
            store.put_files([background_file(number) for number in numbers])


def _background_films(numbers: list[int]) -> list[Film]:
    return [background_film(number) for number in numbers]


def _original(number: int) -> Track:
    rng = np.random.default_rng((1, number))
    count = int(np.clip(rng.lognormal(np.log(60), 0.35), 30, 300))
    cuts = np.cumsum(rng.integers(5, 25, count))
    colour = np.array([rng.uniform(25, 230), *rng.laplace((-3, 3), 7)])
    variety = rng.lognormal(0, 0.8) * np.array([10, 1.5, 1.5])
    shots = [
        _shot(rng, end - start, rng.normal(colour, variety))
        for start, end in pairwise([0, *cuts[cuts < count], count])
    ]
    luma, chroma = (np.concatenate(planes) for planes in zip(*shots, strict=True))
    times = np.arange(count) * SPACING
    return Track(count * SPACING, 16 / 9, times, luma, chroma, np.zeros((count, 2), np.uint8))


def _shot(rng: np.random.Generator, count: int, colour: Floats) -> tuple[Floats, Floats]:
    """A random picture with the spectrum of a real one, which drifts at an uneven pace."""
    pace = rng.lognormal(np.log(0.5), 0.4) * rng.lognormal(0, 0.4, (count, 1))
    drift = np.cumsum(pace * rng.standard_normal((count, _TERMS**2), np.float32), axis=0)
    layout = rng.uniform(0, 2.35) * _compositions()[rng.integers(_COMPOSITIONS)]
    terms = layout + rng.standard_normal(_TERMS**2) + drift
    terms *= (_FREQUENCY > 0) / np.maximum(_FREQUENCY, 1) ** rng.uniform(1.0, 1.6)
    level = float(np.clip(colour[0], 20, 235))
    contrast = rng.uniform(0.2, 0.5) * min(level, 255 - level)
    terms *= contrast * SIDE / np.linalg.norm(terms, axis=1, keepdims=True)
    luma = _LUMA.T @ terms.astype(np.float32).reshape(count, _TERMS, _TERMS) @ _LUMA + level
    patches = _CHROMA.T @ rng.normal(0, 20, (2, 4, 4)) @ _CHROMA
    patches -= patches.mean(axis=(1, 2), keepdims=True)
    chroma = (patches + colour[1:, None, None]).astype(np.float32)
    return luma.clip(0, 255), np.broadcast_to(chroma, (count, *chroma.shape))


@cache
def _compositions() -> Floats:
    return np.random.default_rng(0).standard_normal((_COMPOSITIONS, _TERMS**2))


def _edited(track: Track, number: int) -> Track:
    """Trimmed, graded and noisy. Every other copy is mirrored too."""
    rng = np.random.default_rng((2, number))
    kept = slice(int(rng.integers(3)), len(track.times) - int(rng.integers(3)))
    across = -1 if number // COPY_EVERY % 2 else 1
    luma = track.luma[kept, :, ::across] * rng.uniform(0.92, 1.08) + rng.uniform(-6, 6)
    return replace(
        track,
        duration=len(luma) * SPACING,
        times=track.times[: len(luma)],
        luma=(luma + rng.normal(0, 2, luma.shape)).clip(0, 255).astype(np.float32),
        chroma=track.chroma[kept, :, :, ::across],
        bars=track.bars[kept],
    )
