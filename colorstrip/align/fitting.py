"""Refines a placement until pairs of pictures coincide, by robust Gauss-Newton steps."""

from functools import cache
from typing import NamedTuple

import numpy as np

from colorstrip.align.geometry import cut_out, inverse, onto, shared_region
from colorstrip.fingerprint.descriptor import Box
from colorstrip.model.arrays import Floats


class Grid(NamedTuple):
    cells: int  # across
    blur: float
    max_steps: int
    settled: float  # share of the region; a smaller step is the last


ROUGH = Grid(12, 1.6, 3, 0.012)  # reaches far
FINE = Grid(20, 1.0, 6, 0.003)
LONGEST_STEP = 0.12  # of the region
OVERSHOOT = 1.15  # damping and blur make each step fall short
DAMPING = 0.02  # for each cell


def fit(
    pictures: tuple[Floats, Floats],
    placement: Floats,
    boxes: tuple[Box, Box],
    grid: Grid,
    tilted: bool,
) -> Floats:
    if (region := shared_region(placement, *boxes)) is None:
        return placement
    framing, cells = onto(region), grid.cells
    both = np.empty((2, len(pictures[0]), cells * cells), np.float32)
    both[0] = cut_out(pictures[0], framing, cells, grid.blur).reshape(-1, cells * cells)
    placement = placement @ framing
    for _ in range(grid.max_steps):
        both[1] = cut_out(pictures[1], placement, cells, grid.blur).reshape(-1, cells * cells)
        across, down, wider, taller, lean, tilt = _step(both, cells, tilted)
        left, top = across - (wider + lean) / 2, down - (taller + tilt) / 2
        placement = placement @ [[1 + wider, lean, left], [tilt, 1 + taller, top], [0, 0, 1]]
        if max(map(abs, (left, top, wider, taller, lean, tilt))) < grid.settled:
            break
    return np.asarray(placement @ inverse(framing))


def _step(both: Floats, cells: int, tilted: bool) -> list[float]:
    """From (2, n, cells²) pictures: the shifts, stretches and shears that bring them closer."""
    taper, inner, factors = _tables(cells)
    here, there = _standardised(both, taper)
    # A logo or subtitle must not set the brightness scale, nor pull the fit toward itself.
    here, there = _standardised(both, _trust(here - there) * taper)
    error, mean = here - there, (here + there).ravel() * 0.5
    moves = 6 if tilted else 4
    slopes = np.zeros((moves + 3, *here.shape), np.float32)
    flat = slopes.reshape(len(slopes), -1)
    # Where these reach into the next row or picture, `inner` gives them no weight.
    np.subtract(mean[2:], mean[:-2], out=flat[0, 1:-1])
    np.subtract(mean[2 * cells :], mean[: -2 * cells], out=flat[1, cells:-cells])
    slopes[:moves].reshape(-1, 2, *here.shape)[:] = slopes[:2] * factors[: moves // 2]
    # The rest soak up a difference in brightness, contrast and gamma.
    flat[-3], flat[-2], flat[-1] = 1, mean, mean * mean
    weighted = flat * (_trust(error) * inner).ravel()
    normal = weighted @ flat.T
    normal.ravel()[:: len(normal) + 1] += DAMPING * error.size
    step = np.linalg.solve(normal, weighted @ error.ravel())[:moves].tolist()
    limited = [min(max(each, -LONGEST_STEP), LONGEST_STEP) * OVERSHOOT for each in step]
    return limited + [0.0] * (6 - moves)


def _trust(error: Floats) -> Floats:
    sizes = np.abs(error)
    sizes /= np.add.reduce(sizes, axis=1, keepdims=True) * (2 / error.shape[1]) + 2e-3
    return np.asarray(1 / (1 + sizes * sizes))


def _standardised(pictures: Floats, weights: Floats) -> Floats:
    weights = weights / np.add.reduce(weights, axis=-1, keepdims=True)
    centred = pictures - np.vecdot(pictures, weights)[..., None]
    return np.asarray(centred / (np.vecdot(np.abs(centred), weights)[..., None] + 1e-3))


@cache
def _tables(cells: int) -> tuple[Floats, Floats, Floats]:
    """Weights that fade toward the edges, the same less the rim, and what turns the differences
    across and down into the slopes of a shift, a stretch and a shear."""
    y, x = (np.indices((cells, cells), np.float32).reshape(2, -1) + 0.5) / cells - 0.5
    taper = np.cos(x * np.pi) * np.cos(y * np.pi)
    inner = taper * (np.maximum(np.abs(x), np.abs(y)) < 0.5 - 1 / cells)
    factors = np.array([[np.ones_like(x)] * 2, [x, y], [y, x]]) * (cells / 2)
    return taper, inner, factors[:, :, None]
