"""Which frames of a file are worth decoding."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from colorstrip.fingerprint.track import track_spacing

# A brief film has few samples to be judged by. With no frame skipped, two encodes of it are
# sampled at the same instants, however each orders its frames.
BRIEF_SECONDS = 5.0
CHEAP_PIXELS = 8e9  # a film with fewer in all its frames decodes in seconds: 2 minutes of 1080p
LARGE_FRAME = 900_000  # pixels; from 720p up, decoding between key frames is what a scan costs
PHONE_GAP = 1.1  # seconds; key frames this close follow the motion well enough
MIN_PHONE_KEYS = 15
LONGEST_KEY_GAP = 10.5  # seconds; the common encoders' default is 250 frames
MIN_SPARSE_KEYS = 96  # under this a strip's 64 bins are guesswork
SPARSE_SAMPLES = 256
SPARSE_SPACING = 3.5  # seconds; key frames are thinned to no further apart than about this


@dataclass(frozen=True)
class Plan:
    frames: Literal["every", "reference", "key"]
    spacing: float  # least seconds between samples


EXACT = Plan("every", 0.0)


def dense_plan(duration: float) -> Plan:
    return Plan("reference", track_spacing(duration))


def choose_plan(
    duration: float, rate: float, pixels: int, intra_only: bool, key_gap: Callable[[], float]
) -> Plan:
    """`pixels` is the size of one frame. `key_gap` is asked only if it matters: it may read."""
    dense = dense_plan(duration)
    costly = duration * rate * pixels > CHEAP_PIXELS
    if not (costly or intra_only or pixels >= LARGE_FRAME):
        return dense
    gap = key_gap()
    sparse = Plan("key", max(dense.spacing, min(duration / SPARSE_SAMPLES, SPARSE_SPACING)))
    if gap <= dense.spacing or intra_only:
        return sparse if costly else Plan("key", dense.spacing)
    phone = pixels >= LARGE_FRAME and gap <= PHONE_GAP and duration >= MIN_PHONE_KEYS * gap
    long = costly and gap <= LONGEST_KEY_GAP and duration >= MIN_SPARSE_KEYS * gap
    return sparse if phone or long else dense
