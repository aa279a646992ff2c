"""Which of two files of one picture was made from the other.

Every encoder and scaler takes a little texture, so a copy has less than its source. But grain and
sharpening add texture, so that is only one sign. The others are how finely each file is coded,
whether that coding can explain how far the two are apart, and clipped levels.
"""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from colorstrip.containment.generation import Residual, measure_residual
from colorstrip.model.arrays import Floats, Pixels
from colorstrip.model.records import Facts
from colorstrip.quality.framing import Framing
from colorstrip.quality.merits import Descent
from colorstrip.quality.samples import Sample, Samples

LONGEST_SIDE = 640  # pixels of the smaller picture; of a larger one only the middle is weighed
TILE = 16  # pixels
# Bands, as shares of the finest detail that the smaller picture can hold.
TONAL, LOW, MIDDLE = 0.035, 0.1, 0.4
OVERLAID = 12.0  # times the usual error in a tile
SAME_SIZE = 1.06
REGRADED = 0.08  # log of a change in the tonal band's energy that no codec makes
# Leads in texture, as logs of a ratio of energies.
SLIGHTEST_LEAD, CLEAR_LEAD, GRADED_LEAD = 0.003, 0.15, 0.3
SCALING_LEAD = 0.08  # in the high band, which scaling either way takes from
SHARPENED_LEAD = 0.06  # at the strongest edges, which compression leaves alone
LINEAR = 4.0  # times the error's energy; a filter changes energy far more than it adds error
LIKELY_SHARPENED, SURELY_SHARPENED = 6.0, 9.0  # the same, however coarse the other quantizer is
SHARPENED_TILT = 2.0  # times the lead at the edges, that sharpening gives the high band
UNFILTERED = 0.75  # share of the error that remains after the best filter, if none was applied
REAL_DETAIL = 0.5  # of that lead, which a larger source has in detail of its own
GRAIN_LEAD = 0.1  # in the high band, with none at the edges
EXPLAINED_ERROR = (0.13, 0.8)  # of a quantiser's step, that coding with it leaves
USUAL_ERROR = 0.3  # of that step
SAME_PICTURE = 0.02  # levels
UPSCALE_ERROR = 3.6  # levels by which an upscale, scaled back, differs from its source
FINER_CODING = 0.12  # log of the ratio between two quantisers, and half that of two bit rates
MORE_CLIPPED = 0.03  # share of the pixels
# How many bits older codecs need for what H.264 does with one. Newer ones vary too much to count.
BITS_NEEDED = {
    **dict.fromkeys(("mpeg4", "msmpeg4v3", "wmv2", "wmv3", "vp8", "h263", "flv1", "theora"), 2.0),
    **dict.fromkeys(("mpeg1video", "mpeg2video"), 3.0),
    **dict.fromkeys(("mjpeg", "dvvideo", "prores", "dnxhd"), 10.0),
}


class Texture(NamedTuple):
    """Each lead is positive where a has more."""

    middle: float
    high: float
    edges: float
    linear: float  # the lead at the edges over the error there, both as energies
    finer: float  # what only the larger picture has pixels for, over the high band
    error: float  # levels, where there is texture
    larger: int  # 1 if a has more pixels, -1 if b has, and otherwise 0
    regraded: bool

    def reversed(self) -> Texture:
        return Texture(
            -self.middle,
            -self.high,
            -self.edges,
            -self.linear,
            self.finer,
            self.error,
            -self.larger,
            self.regraded,
        )


def find_descent(samples: Samples, facts: tuple[Facts, Facts], sizes: tuple[int, int]) -> Descent:
    """`sizes` are the files', in bytes."""
    texture = measure_texture(samples)
    steps = [_mean_step([twin[side] for twin in samples.twins]) for side in (0, 1)]
    coding = bits = _sign(_more_bits(facts, sizes), 2 * FINER_CODING)
    if all(steps) and not texture.larger:
        coding = _sign(float(np.log(steps[1] / steps[0])), FINER_CODING)
    if texture.regraded or facts[0].hdr != facts[1].hdr:
        clipping = -_sign(_more_clipped(samples), MORE_CLIPPED)
        detail = _sign(texture.middle + texture.high, GRADED_LEAD) if texture.larger else 0
        source = (detail == texture.larger and detail) or clipping or coding
        descent = Descent(source, -source not in (clipping, detail), False, regraded=True)
    elif texture.error < SAME_PICTURE and not texture.larger:
        return Descent(0, True, False)
    else:
        descent = _weigh_texture(texture, steps, coding, bits)
    if facts[0].hdr != facts[1].hdr:  # tone mapping is far from linear
        return descent
    is_settled = descent.sure and not descent.regraded
    side = descent.source if is_settled else _sign(texture.middle + texture.edges, 0)
    own = texture if side > 0 else texture.reversed()
    if not side or own.larger < 0:
        return descent
    # The likely source may still be the other file with a filter or grain applied.
    residual = _measure_residual(samples, side)
    source_step, copy_step = steps[::side]
    # A sharpening filter adds far more energy than error, and most of it at high frequencies.
    is_tilted = own.high > SHARPENED_TILT * own.edges > SLIGHTEST_LEAD
    sharpening = own.linear * (is_tilted and (own.high > CLEAR_LEAD or own.larger > 0))
    is_filtered = sharpening >= SURELY_SHARPENED or residual.textured < UNFILTERED * own.error
    if not is_filtered and residual.is_discarded_detail(source_step, copy_step):
        return descent if is_settled else Descent(side, True, False)
    if is_settled and sharpening > LIKELY_SHARPENED:
        return Descent(-side, False, False, altered=True)
    if is_settled and residual.is_added_noise(source_step):  # or real grain that the other lost
        return descent._replace(sure=False)
    return descent


def _measure_residual(samples: Samples, side: int) -> Residual:
    """Predict a from b, or b from a for `side` -1."""
    spectra = [_transform(a, b, samples.framing)[::side] for a, b in samples.twins]
    rows, columns = (
        min(terms.shape[axis] for pair in spectra for terms in pair) for axis in (0, 1)
    )
    cropped = ((source[:rows, :columns], copy[:rows, :columns]) for source, copy in spectra)
    return measure_residual(cropped, _masks(rows, columns)[1])


def _weigh_texture(texture: Texture, steps: list[float], coding: int, bits: int) -> Descent:
    """`coding` and `bits` are 1 if a has the finer quantizer and the higher bit rate."""
    lead = _lead(texture)
    if not (side := _sign(lead, SLIGHTEST_LEAD)):
        return Descent(_sign(lead, 0), False, False)
    own, step = (texture, steps[1]) if side > 0 else (texture.reversed(), steps[0])
    if _is_enhanced(own, step):
        if own.larger > 0 and own.finer > REAL_DETAIL * own.edges:  # or the other was scaled softly
            return Descent(side, False, False)
        return Descent(-side, False, False, altered=True)
    if own.larger < 0:  # then the other must be a mere upscale, however it is coded
        if own.error > UPSCALE_ERROR:  # as aliasing makes it, which adds texture to the smaller
            return Descent(-side, False, False)
        return Descent(side, own.high > SCALING_LEAD and own.middle > -SLIGHTEST_LEAD, False)
    if coding == -side:
        # A coarser file cannot have kept much more texture: it was given it.
        given = own.middle + own.high > CLEAR_LEAD * (1 if bits == coding else 3) and not own.larger
        return Descent(-side if given else side, False, False, altered=given)
    too_close = own.error < EXPLAINED_ERROR[0] * step and abs(lead) < 0.02
    return Descent(side, not too_close, own.middle + own.high > 2 * CLEAR_LEAD)


def measure_texture(samples: Samples) -> Texture:
    measured = [_bands(a, b, samples.framing) for a, b in samples.twins]
    low_a, low_b, finer, larger = np.mean([totals for totals, _ in measured], axis=0).tolist()
    middle_a, middle_b, apart, high_a, high_b = np.hstack([tiles for _, tiles in measured])
    contrast = float(np.log((low_a + 1) / (low_b + 1)))
    if regraded := abs(contrast) > REGRADED:
        middle_b, high_b = middle_b * np.exp(contrast), high_b * np.exp(contrast)
    # What is laid over one of them says nothing of how either was coded.
    same = apart <= np.maximum(
        OVERLAID * np.quantile(apart, 0.7), np.minimum(middle_a, middle_b) / 4 + 1
    )
    middle_a, middle_b, apart, high_a, high_b = (
        each[same] for each in (middle_a, middle_b, apart, high_a, high_b)
    )
    shared = np.minimum(middle_a, middle_b)
    edges, textured = shared >= np.quantile(shared, 0.9), shared >= np.median(shared)
    return Texture(
        _mean_lead(middle_a, middle_b, np.sqrt(shared)),
        _mean_lead(high_a, high_b, np.sqrt(np.minimum(high_a, high_b))),
        _mean_lead(middle_a[edges], middle_b[edges], shared[edges]),
        float((middle_a - middle_b)[edges].sum() / (apart[edges].sum() + 1e-6)),
        finer / float((high_a + high_b).mean() / 2 + 0.05),
        float(np.sqrt(apart[textured].mean() / (MIDDLE**2 - LOW**2))),
        round(larger),
        regraded,
    )


def _lead(texture: Texture) -> float:
    """At one size, a codec's own noise lands in the high band and makes it no guide."""
    if texture.larger:
        soft = (
            texture.larger * (texture.middle + texture.edges) > SHARPENED_LEAD
        )  # whatever its blocks add
        return texture.middle + texture.edges + (0 if soft else texture.high / 2)
    return (texture.middle + texture.edges) / 2 + (
        texture.high / 20 if abs(texture.high) > SCALING_LEAD else 0
    )


def _is_enhanced(own: Texture, other_step: float) -> bool:
    """Whether a's lead is of a kind that compressing it into b would not leave."""
    compressed = own.error < USUAL_ERROR * other_step and not own.larger
    filtered = own.edges > SHARPENED_LEAD and own.linear > LINEAR and not compressed
    if own.larger > 0:  # scaling down softens too, but then the larger has real detail
        return filtered and (own.finer < 0.8 * own.edges or own.high < 5 * own.edges)
    grain = (
        own.high > GRAIN_LEAD
        and own.edges < max(SLIGHTEST_LEAD, 0.035 * own.high - 0.01)
        and not own.larger
    )
    too_far = bool(other_step) and own.error > EXPLAINED_ERROR[1] * other_step and not own.larger
    return (filtered and own.edges > 0.8 * own.middle) or grain or too_far


def _more_bits(facts: tuple[Facts, Facts], sizes: tuple[int, int]) -> float:
    a, b = (
        max(size / each.duration - sum(form.bit_rate for form in each.sound_formats) / 8, 1)
        / BITS_NEEDED.get(each.codec, 1)
        for size, each in zip(sizes, facts, strict=True)
    )
    return float(np.log(a / b))


def _mean_step(samples: list[Sample]) -> float:
    steps = [sample.quantiser() for sample in samples]
    return float(np.exp(np.log(steps).mean())) if all(steps) else 0.0


def _more_clipped(samples: Samples) -> float:
    """The share of a's pixels that lie at its ends or past the legal range, less b's."""
    shares = np.zeros(2)
    for a, b in samples.twins:
        for side, levels in enumerate(samples.framing.cut(a.planes, b.planes, (160, 90))):
            darkest, lightest = np.quantile(levels, (0.002, 0.998))
            if not (a, b)[side].planes.full_range:
                darkest, lightest = max(darkest, 14), min(lightest, 237)
            shares[side] += np.mean((levels <= darkest + 1) | (levels >= lightest - 1))
    return float(shares[0] - shares[1]) / len(samples.twins)


def _transform(a: Sample, b: Sample, framing: Framing) -> list[Floats]:
    """Return the DCT of the middle of each frame, divided by the root of its pixel count."""
    share = min(LONGEST_SIDE / max(framing.common_size(a.planes, b.planes)), 1)
    pictures = (
        _middle(view.crop(sample.planes.y, sample.planes.upright), share, sample.planes.full_range)
        for view, sample in zip(framing.views, (a, b), strict=True)
    )
    return [np.asarray(cv2.dct(image) / np.float32(np.sqrt(image.size))) for image in pictures]


def _bands(a: Sample, b: Sample, framing: Framing) -> tuple[list[float], Floats]:
    """Totals, and for each tile the energy of a, b and their difference in the middle band, and
    of a and b in the high one."""
    terms = _transform(a, b, framing)
    rows, columns = np.minimum(terms[0].shape, terms[1].shape).tolist()
    ours, theirs = (each[:rows, :columns] for each in terms)
    low, middle, high = _masks(rows, columns)
    finer = sum(
        float(np.square(each[rows:]).sum() + np.square(each[:rows, columns:]).sum())
        for each in terms
    )
    ratio = np.sqrt(terms[0].size / terms[1].size)
    totals = [float(np.square(each * low).sum()) for each in (ours, theirs)]
    middles = [np.asarray(cv2.idct(each * middle)) for each in (ours, theirs)]
    bands = [*middles, middles[0] - middles[1], *(cv2.idct(each * high) for each in (ours, theirs))]
    tiles = max(columns // TILE, 1), max(rows // TILE, 1)
    energies = [
        cv2.resize(band * band, tiles, interpolation=cv2.INTER_AREA).ravel() for band in bands
    ]
    larger = _sign(float(np.log(ratio)), float(np.log(SAME_SIZE)))
    return [*totals, finer, larger], np.array(energies) * (rows * columns)


def _middle(picture: Pixels, share: float, full_range: bool) -> Floats:
    """With even sides, as the transform needs."""
    down, across = (round(side * (1 - share) / 2) for side in picture.shape)
    part = picture[down : len(picture) - down, across : picture.shape[1] - across]
    levels = np.pad(part, [(0, side % 2) for side in part.shape], "edge").astype(np.float32)
    return levels * np.float32(219 / 255) if full_range else levels


@lru_cache(maxsize=4)
def _masks(rows: int, columns: int) -> list[Floats]:
    fineness = np.maximum.outer(np.arange(rows) / rows, np.arange(columns) / columns)
    bands = (
        (fineness > 0) & (fineness < TONAL),
        (fineness >= LOW) & (fineness < MIDDLE),
        fineness >= MIDDLE,
    )
    return [band.astype(np.float32) for band in bands]


def _mean_lead(a: Floats, b: Floats, weights: Floats) -> float:
    return float(np.average(np.log((a + 0.05) / (b + 0.05)), weights=weights + 1e-9))


def _sign(value: float, least: float) -> int:
    return (value > least) - (value < -least)
