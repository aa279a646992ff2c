"""The one robust fit of a tone curve between two pictures of the same thing."""

from typing import NamedTuple

import numpy as np

from colorstrip.model.arrays import Floats

STEADYING = (0.0, 0.01, 0.3, 0.3)  # pull toward no change, for each power of the level


class ToneCurve(NamedTuple):
    """What to add to a level, as a polynomial. Beyond the levels that were seen it stays level."""

    weights: Floats  # lowest power first, of `level / 128 - 1`
    darkest: float
    lightest: float

    def __call__(self, levels: Floats) -> Floats:
        scaled = levels.clip(self.darkest, self.lightest) / 128 - 1
        shift: Floats | float = 0.0
        for weight in self.weights[::-1].tolist():
            shift = shift * scaled + weight
        return np.asarray(levels + shift)


def fit_tones(given: Floats, wanted: Floats, degree: int = 3, noise: float = 0.6) -> ToneCurve:
    """From levels of 0..255 to their counterparts. Outliers, such as a logo, count for little.

    `noise` is the error in levels that is never taken for an outlier.
    """
    given, shift = given.ravel(), (wanted - given).ravel()
    powers = np.vander(given / 128 - 1, degree + 1, increasing=True).astype(np.float64)
    error, pull = shift - np.median(shift), np.diag(STEADYING[: degree + 1])
    for _ in range(3):
        weighted = powers.T / (1 + (error / (2 * np.median(np.abs(error)) + noise)) ** 2)
        weights = np.linalg.solve(weighted @ powers + pull, weighted @ shift)
        error = shift - powers @ weights
    return ToneCurve(weights, float(given.min()), float(given.max()))
