"""Tests whether a primary has information that no filter could have derived from a copy.

Sharpening and scaling are close to linear. If the primary was made from the copy, a linear filter
predicts it from the copy, to within the primary's own quantization error. If the copy was made from
the primary, the detail that its coarser quantizer discarded remains in the residual.
"""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from colorstrip.model.arrays import Floats

TILE_SIZE = 16  # pixels
GAIN_WINDOW = (15, 15)  # DCT coefficients that share one filter gain
FLAT_QUANTILE, TEXTURED_QUANTILE = 0.25, 0.85  # of the tiles, by their energy
# Multiples of the primary's quantizer step. Its own error stays under the first. Above the second,
# frames were paired wrongly, unless that share of the copy's step explains the residual.
MAX_OWN_ERROR, MAX_RESIDUAL, MAX_COPY_STEP_SHARE = 0.8, 2.2, 0.5
# Flat tiles' share of the textured tiles' residual: grain is uniform, and detail is not.
MAX_DETAIL_FLAT_SHARE, MIN_NOISE_FLAT_SHARE = 0.7, 0.9


class Residual(NamedTuple):
    """The RMS error of the prediction, in levels, scaled from the band to all frequencies."""

    flat: float
    textured: float

    def is_discarded_detail(self, primary_step: float, copy_step: float) -> bool:
        """The arguments are the quantizer steps, or 0 where the decoder does not give one."""
        upper_bound = max(MAX_RESIDUAL * primary_step, MAX_COPY_STEP_SHARE * copy_step)
        is_in_range = 0 < MAX_OWN_ERROR * primary_step < self.textured < upper_bound
        return is_in_range and self.flat < MAX_DETAIL_FLAT_SHARE * self.textured

    def is_added_noise(self, primary_step: float) -> bool:
        is_uniform = self.flat > MIN_NOISE_FLAT_SHARE * self.textured
        return is_uniform and self.flat > MAX_OWN_ERROR / 2 * primary_step > 0


def measure_residual(spectra: Iterable[tuple[Floats, Floats]], band: Floats) -> Residual:
    """Predict each frame of the primary from the copy's, within the frequency mask `band`.

    `spectra` are pairs of DCTs, the primary's first, divided by the root of their pixel count.
    """
    rows, columns = band.shape
    grid = max(columns // TILE_SIZE, 1), max(rows // TILE_SIZE, 1)
    tiles = []
    for primary, copy in spectra:
        covariance = cv2.blur(primary * copy * band, GAIN_WINDOW)
        gain = covariance / (cv2.blur(copy * copy * band, GAIN_WINDOW) + 1e-9)
        images = (cv2.idct(spectrum * band) for spectrum in (primary - gain * copy, copy))
        energies = (cv2.resize(image**2, grid, interpolation=cv2.INTER_AREA) for image in images)
        tiles.append([energy.ravel() for energy in energies])
    residual, texture = np.hstack(tiles) * (band.size / band.mean())
    flat, textured = np.quantile(texture, (FLAT_QUANTILE, TEXTURED_QUANTILE))
    return Residual(
        float(np.sqrt(np.median(residual[texture <= flat]))),
        float(np.sqrt(np.median(residual[texture >= textured]))),
    )
