"""The main colours of a picture or a film."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from colorstrip.fingerprint.track import CHROMA_SIDE, SIDE, Track
from colorstrip.media.images import Picture
from colorstrip.model.arrays import Floats, Ints, Pixels
from colorstrip.search.results import Swatch
from colorstrip.search.shortlist import spread

MAX_COLOURS = 8
FILM_SAMPLES = 200
COUNTED_PIXELS = 50_000
FITTED_PIXELS = 3000
JUDGED_PIXELS = 1000  # a silhouette takes the square of this
NEAREST_COLOURS = 32  # levels; two centres closer than this are one colour and its noise
WEAKEST_SILHOUETTE = 0.3  # one noisy colour, cut in pieces, scores about 0.25
NEARLY_BEST = 0.92  # of the best silhouette, which alone favours two colours for any picture
SMALLEST_SHARE = 0.01
WIDEST_BORDER = 0.08  # share; a smaller colour that is a mix of two others is their border
DRAWN_SIZE = (768, 128)


def picture_pixels(picture: Picture) -> Floats:
    """Single pixels, since scaling would mix new colours; transparent ones are left out."""
    rng = np.random.default_rng(0)
    pixels = np.asarray(picture.image).reshape(-1, 4)
    drawn = pixels[rng.integers(len(pixels), size=20 * COUNTED_PIXELS)]
    return drawn[drawn[:, 3] >= drawn[:, 3].max() / 2, :3].astype(np.float32)


def track_pixels(track: Track) -> Floats:
    """At the track's colour resolution: finer pixels pair one colour with another's light."""
    samples, grow = spread(track, FILM_SAMPLES), SIDE // CHROMA_SIDE
    luma = track.luma[samples].reshape(-1, CHROMA_SIDE, grow, CHROMA_SIDE, grow).mean(axis=(2, 4))
    coarse = replace(
        track,
        luma=luma.repeat(grow, axis=1).repeat(grow, axis=2),
        chroma=track.chroma[samples],
        bars=-(-track.bars[samples].astype(int) // grow) * grow,
    )
    return np.vstack([coarse.rgb(n)[::grow, ::grow].reshape(-1, 3) for n in range(len(samples))])


def make_palette(pixels: Floats) -> list[Swatch]:
    """From (n, 3) sRGB in 0..255, largest share first."""
    import cv2

    pixels = pixels[np.random.default_rng(0).integers(len(pixels), size=COUNTED_PIXELS)]
    fitted = pixels[:FITTED_PIXELS].astype(np.float32)
    distances = _distances(fitted[:JUDGED_PIXELS], fitted[:JUDGED_PIXELS])
    most = min(MAX_COLOURS, len(np.unique(fitted.round(), axis=0)))
    until, tried = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_MAX_ITER, 100, 0.1), []
    for count in range(2, most + 1):
        cv2.setRNGSeed(0)
        _, found, centres = cv2.kmeans(fitted, count, np.empty(0), until, 3, cv2.KMEANS_PP_CENTERS)
        judged = np.asarray(found, int).ravel()[:JUDGED_PIXELS]
        if _are_colours(np.asarray(centres), np.bincount(judged, minlength=count) / len(judged)):
            tried.append((_silhouette(distances, judged), np.asarray(centres, np.float32)))
    labels = np.zeros(len(pixels), int)
    if (best := max((silhouette for silhouette, _ in tried), default=0)) >= WEAKEST_SILHOUETTE:
        good = [centres for silhouette, centres in tried if silhouette >= NEARLY_BEST * best]
        labels = _distances(pixels, good[-1]).argmin(axis=1)
    swatches = [
        Swatch(_hex(pixels[labels == label].mean(axis=0)), float(np.mean(labels == label)))
        for label in np.unique(labels)
    ]
    return sorted(swatches, key=lambda swatch: (-swatch.share, swatch.hex))


def _distances(colours: Floats, others: Floats) -> Floats:
    return np.asarray(np.linalg.norm(colours[:, None] - others, axis=2))


def _silhouette(distances: Floats, labels: Ints) -> float:
    """How much nearer a pixel is to its own colour than to the next, from -1 to 1, on average."""
    members = np.eye(labels.max() + 1)[labels]
    means = distances @ members / (members.sum(axis=0) - members).clip(1)
    own, nearest = (means * members).sum(axis=1), np.where(members, np.inf, means).min(axis=1)
    return float(np.mean((nearest - own) / np.maximum(own, nearest)))


def _are_colours(centres: Floats, shares: Floats) -> bool:
    """Not if one of them is a speck, another's noise, or the blurred border between two others."""
    for first, second in combinations(range(len(centres)), 2):
        line = centres[second] - centres[first]
        if np.linalg.norm(line) < NEAREST_COLOURS:
            return False
        others = np.delete(centres - centres[first], [first, second], axis=0)
        off_line = others - np.outer((others @ line / (line @ line)).clip(0, 1), line)
        between = np.linalg.norm(off_line, axis=1) < NEAREST_COLOURS / 3
        if (between & (np.delete(shares, [first, second]) < WIDEST_BORDER)).any():
            return False
    return bool(shares.min() >= SMALLEST_SHARE)


def draw_palette(swatches: Sequence[Swatch]) -> Pixels:
    """Swatches side by side, each as wide as its share."""
    width, height = DRAWN_SIZE
    picture, start = np.zeros((height, width, 3), np.uint8), 0.0
    for swatch in swatches:
        picture[:, round(start * width) :] = list(bytes.fromhex(swatch.hex[1:]))
        start += swatch.share
    return picture


def _hex(colour: Floats) -> str:
    return "#" + np.rint(colour).astype(np.uint8).tobytes().hex()
