"""The nine fields: a strip in 64 bins, described three ways."""

import warnings
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from colorstrip.model.arrays import Floats, Pixels
from colorstrip.model.errors import UsageError

BINS = 64
MEASURES = {
    "duplicate": ("r", "g", "b"),
    "perception": ("ol", "oa", "ob"),
    "distance": ("ref0", "ref1", "ref2"),
}
FIELDS = tuple(name for names in MEASURES.values() for name in names)
TONES = "tones"
MEAN = "mean"  # the mean r, g and b over and over, so that every stored vector has one length
VECTORS = (*FIELDS, TONES, MEAN)

REFERENCE_COLOURS = ((1.0, 0.0, 1.0), (0.0, 1.0, 1.0), (1.0, 1.0, 0.0))  # magenta, cyan, yellow
# These bring all of sRGB, pure blue included, into 0..1.
OKLAB_OFFSET = (0.0, 0.24, 0.32)
OKLAB_RANGE = (1.0, 0.52, 0.52)


def make_vectors(strip: Pixels, pixels: Floats) -> dict[str, Floats]:
    """All of `VECTORS`, from a film's strip and (n, 3) of its sRGB pixels in 0..255."""
    mean = np.resize(strip.mean(axis=0) / 255, BINS).astype(np.float32)
    return make_fields(strip) | {TONES: make_tones(pixels), MEAN: mean}


def make_fields(strip: Pixels) -> dict[str, Floats]:
    """The nine 64-value fields, each in 0..1, of a (256, 3) strip."""
    with warnings.catch_warnings(action="ignore"):  # about optional packages that we do not use
        import colour

    rgb = strip.reshape(BINS, -1, 3).mean(axis=1) / 255
    colours = np.vstack([rgb, REFERENCE_COLOURS])  # together, since each call is costly
    xyz = colour.sRGB_to_XYZ(colours, chromatic_adaptation_transform=None)  # both are D65
    oklab = (colour.XYZ_to_Oklab(xyz[:BINS]) + OKLAB_OFFSET) / OKLAB_RANGE
    lab = colour.XYZ_to_Lab(xyz)
    distances = colour.difference.delta_E_CIE2000(lab[:BINS, None], lab[BINS:])
    values = np.clip(np.hstack([rgb, oklab, np.asarray(distances) / 100]), 0, 1)
    return dict(zip(FIELDS, np.ascontiguousarray(values.T, np.float32), strict=True))


def make_tones(pixels: Floats) -> Floats:
    """Which colours occur among (n, 3) sRGB pixels in 0..255, for shortlisting by colour.

    The square roots of a 4 x 4 x 4 histogram in which a pixel is shared between nearby cells.
    """
    levels = np.ascontiguousarray(pixels.T, np.float32)[:, None] / 85
    red, green, blue = np.maximum(1 - np.abs(levels - np.arange(4, dtype=np.float32)[:, None]), 0)
    shares = (red[:, None] * green).reshape(16, -1) @ blue.T / len(pixels)
    return np.asarray(np.sqrt(shares.ravel()), np.float32)


def choose_fields(names: Iterable[str] | None) -> tuple[str, ...]:
    """Expand measures and fields into fields. No choice means all nine."""
    chosen = {field for name in names or FIELDS for field in MEASURES.get(name, (name,))}
    if unknown := sorted(chosen - set(FIELDS)):
        known = ", ".join([*MEASURES, *FIELDS])
        raise UsageError(f"unknown field {unknown[0]!r}; choose from {known}")
    return tuple(field for field in FIELDS if field in chosen)


def likeness(a: Mapping[str, Floats], b: Mapping[str, Floats], fields: Sequence[str]) -> float:
    """How alike two colour stories are, from 0 to 1: the mean of 1 / (1 + d²) over the fields."""
    gaps = np.array([a[name] for name in fields]) - np.array([b[name] for name in fields])
    return float((1 / (1 + np.vecdot(gaps, gaps))).sum() / len(gaps))


def similarities(a: Mapping[str, Floats], b: Mapping[str, Floats]) -> dict[str, float]:
    """`likeness` by each measure."""
    return {measure: round(likeness(a, b, fields), 4) for measure, fields in MEASURES.items()}
