"""Two films' pictures, cut to the region that both show and made comparable."""

from dataclasses import dataclass

import numpy as np

from colorstrip.align.footage import Footage
from colorstrip.align.geometry import cut_out
from colorstrip.fingerprint.resample import resampler
from colorstrip.model.arrays import Flags, Floats, Ints

CELLS = 14
STEP_SECONDS = 0.55  # motion is the change over about this long
PRODUCTS_AT_ONCE = 2_000_000

_SMOOTH = resampler(0, 1, CELLS, CELLS, blur=4.0)
_SHARPEN = (np.eye(CELLS**2) - np.kron(_SMOOTH, _SMOOTH)).T.astype(np.float32)
_FADE = np.sin((np.arange(CELLS) + 0.5) * np.pi / CELLS) ** 0.6
_TAPER = np.outer(_FADE, _FADE).ravel().astype(np.float32)
_TAPER /= np.linalg.norm(_TAPER)


@dataclass(frozen=True)
class Signal:
    """A stretch of one film. Rows are samples."""

    times: Floats
    flat: Flags
    detail: Floats  # (n, cells²) local contrast; a row's length is in levels of 255
    look: Floats  # (n, cells²) unit rows in which no one bright patch, such as a logo, dominates

    @classmethod
    def of(cls, footage: Footage, samples: slice | Ints, placement: Floats) -> Signal:
        cells = cut_out(footage.track.luma[samples], placement, CELLS).reshape(-1, CELLS**2)
        detail = cells @ _SHARPEN
        sizes = np.abs(detail)
        usual = np.sqrt(sizes).mean(axis=1, keepdims=True) ** 2
        look = detail / (sizes + 1.5 * usual + 0.2) * _TAPER
        return cls(footage.times[samples], footage.flat[samples], detail * _TAPER, unit(look))

    def motion(self, times: Floats) -> Floats:
        """(n, cells²) the change across each time."""
        before, after = (self.detail_at(times + side * STEP_SECONDS / 2) for side in (-1, 1))
        return after - before

    def detail_at(self, times: Floats) -> Floats:
        earlier, later, part = self.bracket(times)
        return mix(self.detail[earlier], self.detail[later], part)

    def bracket(self, times: Floats) -> tuple[Ints, Ints, Floats]:
        """The samples before and after each time, and how far it is from the first."""
        place = np.interp(times, self.times, np.arange(len(self.times)))
        earlier = place.astype(int)
        later = np.minimum(earlier + 1, len(self.times) - 1)
        return earlier, later, (place - earlier).astype(np.float32)


def nearest_rows(asked: Floats, among: Floats, count: int = 1) -> tuple[Ints, Floats]:
    """For each unit row, (n, count) places of the likest among others, and their cosines."""
    places, cosines = [], []
    for part in np.array_split(asked, len(asked) * len(among) // PRODUCTS_AT_ONCE + 1):
        products = part @ among.T
        best = products.argmax(axis=1)[:, None] if count == 1 else np.argsort(-products)[:, :count]
        places.append(np.array(best))
        cosines.append(np.take_along_axis(products, best, axis=1))
    return np.concatenate(places), np.concatenate(cosines)


def mix(first: Floats, second: Floats, part: Floats) -> Floats:
    return first + (second - first) * part[:, None]


def dots(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.vecdot(first, second))


def unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.sqrt(dots(rows, rows))[:, None] + 1e-6))
