"""Seeded footage: shots of a textured set, a wandering camera and a few moving figures."""

import numpy as np

from colorstrip.fingerprint.resample import resampler
from colorstrip.model.arrays import Floats, Pixels

FIGURES = 4


def footage(
    seed: int,
    seconds: float,
    size: tuple[int, int] = (160, 90),
    rate: int = 25,
    shot_seconds: float = 3.0,
    take: int = 0,
    camera: float = 1.0,
) -> Pixels:
    """(frames, height, width, 3) sRGB. Different seeds give unrelated films.

    Another `take` has the same sets and figures, moving differently. `camera` 0 is a tripod.
    """
    times = np.arange(round(seconds * rate)) / rate
    shots = (times // shot_seconds).astype(int)
    return np.concatenate(
        [
            _shot((seed, shot), take, times[shots == shot], size, camera)
            for shot in range(shots[-1] + 1)
        ]
    )


def _shot(
    seed: tuple[int, int], take: int, times: Floats, size: tuple[int, int], camera: float
) -> Pixels:
    width, height = size
    staging, acting = np.random.default_rng(seed), np.random.default_rng((*seed, take + 1))
    slack = width // 8
    backdrop = _backdrop(staging, height + 2 * slack, width + 2 * slack)
    corners = np.rint(slack * (1 + camera * _wander(acting, times, 0.25))).astype(int)
    frames = np.stack([backdrop[y : y + height, x : x + width] for x, y in corners])
    for _ in range(FIGURES):
        colour, radius = staging.integers(0, 256, 3), int(height * staging.uniform(0.07, 0.17))
        disc = np.hypot(*(np.indices((2 * radius, 2 * radius)) - radius + 0.5)) < radius
        places = staging.uniform(0.3, 0.7, 2) + 0.3 * _wander(acting, times, 0.6)
        places *= (width - 2 * radius, height - 2 * radius)
        for frame, (x, y) in zip(frames, places.astype(int), strict=True):
            frame[y : y + 2 * radius, x : x + 2 * radius][disc] = colour
    return frames


def _backdrop(rng: np.random.Generator, height: int, width: int) -> Pixels:
    planes = np.zeros((3, height, width)) + rng.uniform(60, 190, (3, 1, 1))
    for cells, strength in ((3, 40), (7, 32), (16, 22), (40, 12)):
        noise = rng.normal(size=(cells, cells)) + 0.5 * rng.normal(size=(3, cells, cells))
        planes += (
            strength * resampler(0, 1, height, cells) @ noise @ resampler(0, 1, width, cells).T
        )
    return np.ascontiguousarray(planes.clip(0, 255).transpose(1, 2, 0), np.uint8)


def _wander(rng: np.random.Generator, times: Floats, fastest_hz: float) -> Floats:
    """(n, 2) in -1..1, smooth and never repeating."""
    hertz, phases = rng.uniform(0.05, fastest_hz, (2, 4)), rng.uniform(0, 1, (2, 4))
    return np.asarray(np.sin(2 * np.pi * (times[:, None, None] * hertz + phases)).mean(axis=2))
