"""A track as bytes.

Each picture is kept as its change from the one before, in 8 x 8 DCT blocks. Every sample gets its
own quantiser step, chosen to fit an allowance of terms. Faint motion is thus kept finely and
strong motion coarsely, which is what comparing motion needs. A negative step marks a picture that
starts afresh, so that no ghost of the last shot lingers after a cut. A long film is a row
of reels, each packed as a film of its own is. The panes of a film of one reel follow it.
"""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from colorstrip.fingerprint.resample import dct_basis
from colorstrip.fingerprint.track import CHROMA_SIDE, SIDE, Pane, Track
from colorstrip.model.arrays import Floats, Ints
from colorstrip.model.errors import reading_record

BYTES_PER_SECOND = 590
BYTES_PER_TRACK = (17_700, 550_000)  # so that short films are kept finely and long ones stay small
PANE_ROOM = 0.55  # of those, for each pane
BYTES_PER_TERM = 1.1  # as a rule; a track that needs more is packed again with fewer terms
MAX_TERMS_PER_SAMPLE = 600
MAX_SAVED_TERMS = 900  # what still samples leave over goes to the next cut
FINEST_STEP = 0.5  # finer would store the video codec's noise
FRESH_START = 0.85  # of its change from the last, under which a picture is cheaper on its own
ROUNDING = 0.25  # under a half, so that marginal terms cost nothing

_HEADER = struct.Struct("<Idd")  # samples, duration, aspect
_PANE = struct.Struct("<I?9f")  # no samples, which tells it from a header; alone; placement
_BLOCK = 8
_LUMA_BLOCKS = (SIDE // _BLOCK) ** 2
_BLOCKS = _LUMA_BLOCKS + 2 * (CHROMA_SIDE // _BLOCK) ** 2
_BASIS = np.kron(dct_basis(_BLOCK, _BLOCK), dct_basis(_BLOCK, _BLOCK))
# Motion is compared at a third of this size, so the low terms get most of the allowance.
_COARSENESS = (1 + np.hypot(*np.indices((_BLOCK, _BLOCK))).ravel() ** 2.5 / 6).astype(np.float32)
_SCALED_BASIS = _BASIS * _COARSENESS[:, None]


def pack_track(track: Track) -> bytes:
    parts = [_pack_reel(track, 1.0)]
    for pane in track.panes:
        parts += [
            _PANE.pack(0, pane.alone, *pane.placement.ravel()),
            _pack_reel(pane.track, PANE_ROOM),
        ]
    return b"".join(parts)


def _pack_reel(track: Track, share: float) -> bytes:
    count = len(track.times)
    blocks = np.hstack([_to_blocks(track.luma), _to_blocks(track.chroma)])
    terms = (blocks.reshape(-1, _BLOCK**2) @ (_BASIS.T / _COARSENESS)).reshape(count, -1)
    del blocks
    room = share * np.clip((track.duration - track.times[0]) * BYTES_PER_SECOND, *BYTES_PER_TRACK)
    allowance = min(room / BYTES_PER_TERM / count, MAX_TERMS_PER_SAMPLE)
    packed = _pack(track, terms, int(allowance))
    if len(packed) > 1.05 * room:
        packed = _pack(track, terms, int(allowance * (room / len(packed)) ** 1.4))
    return packed


def _pack(track: Track, terms: Floats, allowance: int) -> bytes:
    steps, levels = _quantise(terms, allowance)
    gaps = np.diff(np.rint(track.times * 1000), prepend=0).astype("<u4")
    # Like terms side by side make long runs of zeros. Only a block's mean needs a second byte.
    by_term = levels.reshape(-1, _BLOCK**2).T
    low = by_term.astype(np.int8)
    high = ((by_term[0] - low[0]) // 256).astype(np.int8)
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    body = packer.compress(
        b"".join(part.tobytes() for part in (gaps, steps, track.bars, high, low))
    )
    return _HEADER.pack(len(gaps), track.duration, track.aspect) + body + packer.flush()


class _Reel(NamedTuple):
    """Inflated, but not yet pictures. Its times, and its duration, count from the film's start."""

    duration: float
    aspect: float
    parts: list[Ints]  # the bytes of gaps, steps, bars, high and low, as `_pack` joins them
    pane: tuple[Floats, bool] | None  # its placement and whether it is alone, if it is a pane's


@reading_record("the track of a film")
def check_track(packed: bytes) -> None:
    """Fails where `unpack_track` would, in a fraction of the time."""
    for _ in _reels(packed):
        pass


@reading_record("the track of a film")
def unpack_track(packed: bytes) -> Track:
    """A long film's reels are joined, at half the precision, so that a day takes 120 MB."""
    reels: list[Track] = []
    panes = []
    for reel in _reels(packed):
        if reel.pane:
            panes.append(Pane(*reel.pane, _pictures(reel)))
        elif reels:
            reels[-1:] = _halved(reels[-1]), _halved(_pictures(reel))
        else:
            reels.append(_pictures(reel))
    if len(reels) == 1:
        return replace(reels[0], panes=tuple(panes))
    times, luma, chroma, bars, blur = (
        np.concatenate([getattr(each, name) for each in reels])
        for name in ("times", "luma", "chroma", "bars", "blur")
    )
    return Track(reels[-1].duration, reels[-1].aspect, times, luma, chroma, bars, blur)


def _halved(reel: Track) -> Track:
    luma, chroma = (planes.astype(np.float16, copy=False) for planes in (reel.luma, reel.chroma))
    return replace(reel, luma=luma, chroma=chroma)


def _reels(packed: bytes) -> Iterator[_Reel]:
    pane = None
    while True:
        count, duration, aspect = _HEADER.unpack_from(packed)
        sizes = (np.cumsum([0, 4, 2, 2, _BLOCKS, _BLOCKS * _BLOCK**2]) * count).tolist()
        unpacker = zlib.decompressobj()
        body = np.frombuffer(unpacker.decompress(packed[_HEADER.size :]), np.uint8)
        if not (unpacker.eof and count and len(body) == sizes[-1]):
            raise ValueError("it is cut short")
        yield _Reel(duration, aspect, [body[start:end] for start, end in pairwise(sizes)], pane)
        if not (packed := unpacker.unused_data):
            return
        pane = None
        if packed.startswith(bytes(4)):
            _, alone, *placement = _PANE.unpack_from(packed)
            pane, packed = (np.reshape(placement, (3, 3)), alone), packed[_PANE.size :]


def _pictures(reel: _Reel) -> Track:
    gaps, packed_steps, bars, high, low = reel.parts
    signed_steps = packed_steps.view("<f2").astype(np.float32)
    steps, count = np.abs(signed_steps), len(signed_steps)
    levels = low.view(np.int8).reshape(_BLOCK**2, -1).astype(np.float32)
    levels[0] += high.view(np.int8) * np.float32(256)
    blocks = (levels.T @ _SCALED_BASIS).reshape(count, _BLOCKS, -1)
    blocks *= steps[:, None, None]
    for index in np.flatnonzero(signed_steps > 0).tolist():  # several times faster than cumsum
        blocks[index] += blocks[index - 1]
    return Track(
        reel.duration,
        reel.aspect,
        np.cumsum(gaps.view("<u4")) / 1000,
        _from_blocks(blocks[:, :_LUMA_BLOCKS], SIDE),
        _from_blocks(blocks[:, _LUMA_BLOCKS:], CHROMA_SIDE).reshape(count, 2, CHROMA_SIDE, -1),
        bars.view(np.uint8).reshape(count, 2),
        steps,
    )


def _quantise(terms: Floats, allowance: int) -> tuple[Floats, Ints]:
    """Steps (n,) and levels such that the running sum of their products follows `terms`."""
    steps = np.empty(len(terms), "<f2")
    levels = np.empty(terms.shape, np.int16)
    shown = np.zeros_like(terms[0])
    spare = MAX_SAVED_TERMS
    for index, wanted in enumerate(terms):
        change = wanted - shown
        sizes = np.abs(change)
        alone = np.abs(wanted)
        afresh = not index or _details(alone).sum() < FRESH_START * _details(sizes).sum()
        if afresh:
            change, sizes, shown = wanted, alone, np.zeros_like(shown)
        first_dropped, largest = np.partition(sizes, -spare)[-spare], _details(sizes).max()
        step = np.float16(max(FINEST_STEP, first_dropped / (1 - ROUNDING), largest / 126))
        steps[index] = -step if afresh else step
        rounded = np.copysign(np.floor(sizes / step + ROUNDING), change)
        levels[index] = rounded
        shown += rounded * step
        spare = min(max(spare - int(np.count_nonzero(rounded)), 1) + allowance, MAX_SAVED_TERMS)
    return steps, levels


def _details(terms: Floats) -> Floats:
    """One picture's terms, less the means of its blocks."""
    return terms.reshape(_BLOCKS, -1)[:, 1:]


def _to_blocks(planes: Floats) -> Floats:
    across = planes.shape[-1] // _BLOCK
    blocks = planes.reshape(-1, across, _BLOCK, across, _BLOCK).swapaxes(2, 3)
    return blocks.reshape(len(planes), -1, _BLOCK**2)


def _from_blocks(blocks: Floats, side: int) -> Floats:
    across = side // _BLOCK
    return blocks.reshape(-1, across, across, _BLOCK, _BLOCK).swapaxes(2, 3).reshape(-1, side, side)
