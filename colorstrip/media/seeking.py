"""Decodes a film from any of its times."""

import math
from bisect import bisect_right
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from functools import cached_property
from itertools import chain, dropwhile
from typing import Any, Self

import av

from colorstrip.media.clock import Clock
from colorstrip.media.container import format_of, open_video
from colorstrip.media.cuts import is_out_of_turn
from colorstrip.media.decoder import Decoder
from colorstrip.media.packets import Packet, Packets, demux_all, stamp_of
from colorstrip.media.sampler import BROADCAST, BROADCAST_PAUSE, Sampler
from colorstrip.runtime.worker import beat

type Frames = Iterator[tuple[float, av.VideoFrame]]  # with seconds from the first frame

# Seconds. In a file without an index, a seek may land past its key frame.
RUN_UPS = (0.0, 2.0, 12.0, 40.0)
LATE = 0.2  # seconds after the start at which a first frame shows that the seek missed
ROUNDING = 0.002  # seconds, of a stored time or a Matroska stamp
LONGEST_GROUP = 2000  # packets that are held while a later key frame is looked for
NEAR_THE_START = 3.0  # seconds; reading on costs no more than a seek


class Seeker:
    """It keeps the file open. Asking for frames ends those that were asked for before."""

    def __init__(self, path: str, rough: bool = False, threads: int = 1, duration: float = 0.0):
        """`rough` frames are not deblocked. The scan's `duration` shows whether stamps jump."""
        self._path, self._rough, self._threads, self._duration = path, rough, threads, duration
        self._opened, self._reading = ExitStack(), ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *fault: Any) -> None:
        """The file's own exit names the cause of a fault."""
        self._opened.push(self._reading)
        self._opened.__exit__(*fault)

    def frames_from(
        self, start: float, spacing: float = 0.0
    ) -> Generator[tuple[float, av.VideoFrame]]:
        """With a `spacing`, it may skip frames that are closer together than that."""
        self._reading.close()
        frames = None
        if start > NEAR_THE_START:
            frames = self._by_bytes(start) if self._key_places else self._by_stamps(start, spacing)
        yield from dropwhile(lambda each: each[0] < start, frames or self._from_the_start())

    def key_at_a_cut(self, start: float, end: float) -> float | None:
        """The time of a key frame in that stretch that came out of turn. Nothing is decoded.

        Encoders put key frames at even steps, and besides at the first frame of a new shot.
        """
        self._reading.close()
        origin, packets = self._origin, self._parts[1]
        if origin is None or packets.format == "avi" or not (keys := packets.listed_keys()):
            return None
        last = origin + (end + ROUNDING) / packets.tick
        key = next(_from_key_before(packets.seek(round(last)), last) or iter(()), None)
        if key is None or (time := (stamp_of(key) - origin) * packets.tick) <= start + ROUNDING:
            return None
        return time if is_out_of_turn(keys, stamp_of(key), ROUNDING / packets.tick) else None

    def _from_the_start(self) -> Frames:
        container, stream = self._reading.enter_context(open_video(self._path))
        sampler = Sampler(container, stream, exact=True, threads=self._threads)
        self._prepare(sampler.decoder)
        return sampler.timed_frames()

    def _by_stamps(self, start: float, spacing: float) -> Frames | None:
        """None where seeking fails, as in raw streams."""
        origin, (container, packets, decoder) = self._origin, self._parts
        for run_up in () if origin is None else RUN_UPS:
            assert origin is not None
            wanted = origin + start / packets.tick
            after = _from_key_before(packets.seek(round(wanted - run_up / packets.tick)), wanted)
            if after is None:
                continue
            stamped = (
                decoder.every(after, True)
                if format_of(container) == "avi"
                else decoder.reference(
                    after, False, spacing / packets.tick, False, wanted - LATE / packets.tick
                )
            )
            frames = (
                ((at - origin) * packets.tick, each) for at, each in stamped if at is not None
            )
            if (landed := next(frames, None)) and 0 <= landed[0] <= start + LATE + spacing:
                return chain([landed], frames)
        return None

    def _by_bytes(self, start: float) -> Frames:
        container, packets, decoder = self._parts
        time, place = self._key_places[max(bisect_right(self._key_places, (start, 0)) - 1, 0)]
        container.seek(place, unsupported_byte_offset=True)
        after = dropwhile(lambda each: not each.is_keyframe, demux_all(container, [], self._stream))
        clock = Clock(1 / float(self._stream.guessed_rate or 25), BROADCAST_PAUSE, math.inf)
        for stamp, frame in decoder.every(after, False):
            yield time + clock.tell(None if stamp is None else stamp * packets.tick), frame

    @cached_property
    def _parts(self) -> tuple[av.container.InputContainer, Packets, Decoder]:
        container, self._stream = self._opened.enter_context(open_video(self._path))
        # Threads would change which decode time a frame comes out with.
        decoder = Decoder(self._stream, True, 1 if format_of(container) == "avi" else self._threads)
        self._prepare(decoder)
        return container, Packets(container, self._stream, 25.0), decoder

    @cached_property
    def _origin(self) -> int | None:
        """The stamp of the first frame."""
        container, packets, decoder = self._parts
        by_decode_time = format_of(container) == "avi"
        if (first := packets.first()) is None or (first.pts is None and not by_decode_time):
            return None
        return next(decoder.every(packets.every(), by_decode_time), (None, None))[0]

    @cached_property
    def _key_places(self) -> list[tuple[float, int]]:
        """Only of a recording whose stamps jump, so that they cannot be sought."""
        container = self._parts[0]
        jumps = abs((container.duration or 0) / av.time_base - self._duration) > BROADCAST_PAUSE
        if not (self._duration and jumps and format_of(container) in BROADCAST):
            return []
        with open_video(self._path) as (container, stream):
            return list(Sampler(container, stream, duration=self._duration).key_places())

    def _prepare(self, decoder: Decoder) -> None:
        if self._rough:
            decoder.set_options(skip_loop_filter="all")
        else:
            decoder.set_options(export_side_data="venc_params")


def _from_key_before(packets: Iterator[Packet], stamp: float) -> Iterator[Packet] | None:
    """From the last key frame at or before a stamp, if they have one. Nothing is decoded."""
    group: list[Packet] = []
    for packet in packets:
        beat()
        late = stamp_of(packet) > stamp
        if packet.is_keyframe and not late:
            group = [packet]
        elif group:
            group.append(packet)
        if late or len(group) > LONGEST_GROUP:
            break
    return chain(group, packets) if group else None
