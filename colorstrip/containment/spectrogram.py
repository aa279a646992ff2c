"""Spectrograms, and a masking model that tells other audio from codec error.

A spectrogram has shape (channels, columns, bands), in dB relative to a full-scale sine.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from colorstrip.containment.parameters import COMPARED_SAMPLE_RATE
from colorstrip.model.arrays import Flags, Floats

WINDOW_SIZE, HOP_SIZE = 3072, 768  # samples
COLUMNS_PER_SECOND = COMPARED_SAMPLE_RATE / HOP_SIZE
DIGITAL_SILENCE_DB = -130
# FFT bins, in pairs from 47 Hz to 3.5 kHz and in sixteens above that.
_BAND_STARTS = np.hstack([np.arange(3, 227, 2), np.arange(227, WINDOW_SIZE // 2 - 16, 16)])
SPEECH_BANDS = slice(0, 112)

AUDIBLE_DB = -66  # codecs discard a quieter band
MIN_ADDED_DB = -80  # but they do not add one, so the copy's own audio counts from this level
MASKING_DB = 40  # a band this far under the loudest band at that time is masked
MASKING_HOLD_COLUMNS = 6  # either side of a masker; a codec smears a transient this far
MASKING_DECAY_DB = 4  # for each further column
MASKING_COLUMNS = 20
SPREAD_BANDS, SPREAD_DB = 3, 15  # a codec's noise lies beside a loud band, and this far under it
SPEECH_ERROR_DB, TREBLE_ERROR_DB = 7, 11  # the largest level error that a codec makes in a band
MIN_DIFFERENT_SHARE = 0.08  # of the loudness in a window; a voice over the same music has more
WORD_COLUMNS = round(0.3 * COLUMNS_PER_SECOND)
MAX_TONE_MODULATION = 0.15  # relative variation of the loudness of a steady tone
MIN_ENVELOPE_CORRELATION = 0.3  # one recording has more, and two recordings have none


def compute_spectrogram(samples: Floats) -> Floats:
    """`samples` has shape (channels, n). Column i starts at sample `i * HOP_SIZE`."""
    frames = sliding_window_view(samples, WINDOW_SIZE, axis=1)[:, ::HOP_SIZE]
    spectrum = np.fft.rfft(frames * _get_window())
    power = np.add.reduceat(spectrum.real**2 + spectrum.imag**2, _BAND_STARTS, axis=2)
    return np.asarray(10 * np.log10(power + 10 ** (DIGITAL_SILENCE_DB / 10)))


def is_audible(levels: Floats) -> bool:
    return bool(levels.max() >= MIN_ADDED_DB)


def find_lag(copy: Floats, primary: Floats) -> int:
    """Return the column of the longer `primary` at which it correlates best with `copy`."""
    query, reference = (
        10 ** (levels[..., SPEECH_BANDS].max(axis=0) / 60) for levels in (copy, primary)
    )
    products = query @ reference.T
    lags = np.arange(len(reference) - len(query) + 1)
    rows = np.arange(len(query))[:, None]
    energy = sliding_window_view((reference * reference).sum(axis=1), len(query)).sum(axis=1)
    correlation = products[rows, rows + lags].sum(axis=0) / np.sqrt(energy)
    # A steady tone correlates at every lag, so prefer the centre, where the frames align.
    return int(np.argmax(correlation * (1 - 1e-3 * np.abs(2 * lags / lags[-1] - 1))))


def estimate_gain(primary: Floats, copy: Floats) -> float | None:
    """Return by how many dB `copy` is louder, or None if they have no loud band in common."""
    is_loud = (np.minimum(copy, primary) > AUDIBLE_DB) & (copy > copy.max() - MASKING_DB / 2)
    return float(np.median((copy - primary)[is_loud])) if is_loud.any() else None


def compute_masker_levels(primary: Floats, copy: Floats) -> Floats:
    """Return, for each column, the loudest level in any channel, decayed over nearby columns."""
    peaks = np.maximum(primary.max(axis=(0, 2)), copy.max(axis=(0, 2)))
    windows = sliding_window_view(np.pad(peaks, MASKING_COLUMNS, "edge"), 2 * MASKING_COLUMNS + 1)
    distances = np.abs(np.arange(-MASKING_COLUMNS, MASKING_COLUMNS + 1))
    decay = MASKING_DECAY_DB * np.maximum(distances - MASKING_HOLD_COLUMNS, 0)
    return np.asarray((windows - decay).max(axis=1), np.float32)


def find_different_columns(
    primary: Floats, copy: Floats, masker_levels: Floats, is_additive_only: Flags
) -> Flags:
    """Flag the columns around which one channel, of shape (columns, bands), has other audio.

    Where `is_additive_only` is set, and always above the speech bands, audio that the copy lacks
    is ignored, since codecs and fades remove it.
    """
    is_checked = ~is_additive_only
    block_floor = max(AUDIBLE_DB, float(masker_levels.max()) - MASKING_DB)
    envelopes = (
        _convert_to_loudness(levels[is_checked, SPEECH_BANDS], block_floor)
        for levels in (primary, copy)
    )
    if _are_uncorrelated(*envelopes):
        return np.ones(len(copy), bool)

    floor = np.maximum(masker_levels - MASKING_DB, MIN_ADDED_DB)[:, None]
    added = copy - np.maximum(_spread_masking(primary), floor)
    removed = primary - np.maximum(_spread_masking(copy), np.maximum(floor, AUDIBLE_DB))
    is_different = (added > TREBLE_ERROR_DB) & (copy > AUDIBLE_DB + TREBLE_ERROR_DB)
    is_different[:, SPEECH_BANDS] = (added[:, SPEECH_BANDS] > SPEECH_ERROR_DB) | (
        (removed[:, SPEECH_BANDS] > SPEECH_ERROR_DB) & is_checked[:, None]
    )

    def sum_over_word(values: Floats | Flags) -> Floats:
        return np.convolve(values, np.ones(min(WORD_COLUMNS, len(copy))), "same")

    loudness = _convert_to_loudness(np.maximum(primary, copy), floor)
    different_loudness = loudness * is_different
    in_speech = sum_over_word(different_loudness[:, SPEECH_BANDS].sum(axis=1))
    in_all_bands = sum_over_word(different_loudness.sum(axis=1))
    total = sum_over_word(loudness[:, SPEECH_BANDS].sum(axis=1))
    # A quiet channel is judged against the loud ones, and the ends of a block against a whole word.
    min_total = sum_over_word(_convert_to_loudness(masker_levels, floor[:, 0]) + 1) / 2
    coverage = sum_over_word(np.ones(len(copy)))
    share = np.maximum(in_speech, in_all_bands / 2) / np.maximum(total, min_total)
    share *= coverage / coverage.max()
    treble_columns = sum_over_word(is_different[:, SPEECH_BANDS.stop :].any(axis=1))
    has_other_treble = treble_columns > 0.6 * min(WORD_COLUMNS, len(copy))
    return np.asarray((share > MIN_DIFFERENT_SHARE) | has_other_treble)


def _convert_to_loudness(levels: Floats, floor: Floats | float) -> Floats:
    excess: Floats = np.maximum(levels - floor, 0)
    return np.asarray(10 ** (excess / 40) - 1)


def _are_uncorrelated(primary: Floats, copy: Floats) -> bool:
    """Two recordings of rain or applause have equal mean levels, but unrelated fluctuations."""
    if len(copy) < 2 * WORD_COLUMNS or not (copy.any() and primary.any()):
        return False
    copy_variation, primary_variation = copy - copy.mean(axis=0), primary - primary.mean(axis=0)
    copy_norm, primary_norm = np.linalg.norm(copy_variation), np.linalg.norm(primary_variation)
    if copy_norm <= MAX_TONE_MODULATION * np.linalg.norm(copy):
        return False
    covariance = (copy_variation * primary_variation).sum()
    return bool(covariance < MIN_ENVELOPE_CORRELATION * copy_norm * primary_norm)


def _spread_masking(levels: Floats) -> Floats:
    """Return the level that each cell may have in another encoding of the same audio.

    Tracks align only to half a hop, so the neighbouring columns count in full.
    """
    padded: Floats = np.pad(levels, ((1, 1), (SPREAD_BANDS, SPREAD_BANDS)), "edge")
    neighbours: Floats = np.maximum(padded[:-2], padded[2:])
    in_time: Floats = np.maximum(neighbours, padded[1:-1])
    shifts = range(-SPREAD_BANDS, SPREAD_BANDS + 1)
    in_frequency = np.max([np.roll(in_time, shift, axis=1) for shift in shifts], axis=0)
    return np.asarray(np.maximum(in_time, in_frequency - SPREAD_DB)[:, SPREAD_BANDS:-SPREAD_BANDS])


@cache
def _get_window() -> Floats:
    return (np.hanning(WINDOW_SIZE) * 4 / WINDOW_SIZE).astype(np.float32)
