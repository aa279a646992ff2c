"""Turns packets into frames, doing no more work than a plan needs."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import batched

import av
from av.video.frame import PictureType

from colorstrip.media.limits import MAX_PIXELS
from colorstrip.media.packets import Packet, require_clear, stamp_of
from colorstrip.runtime.worker import beat

type Stamped = tuple[int | None, av.VideoFrame]

KEYS_PER_THREAD = 4  # key frames handed over together, so that every thread has one
KEYS_ON_TRIAL = 4  # when this many have failed, and over half, key frames cannot stand alone

_WHOLE_PICTURES = (PictureType.NONE, PictureType.I, PictureType.SI, PictureType.BI)


class KeysFailedError(Exception):
    """The marked key frames are none: the film refreshes gradually, or its index is wrong."""


class Decoder:
    def __init__(self, stream: av.VideoStream, exact: bool, threads: int) -> None:
        self.errors = 0
        self._codec, self._threads = stream.codec_context, threads
        self._codec.thread_count = threads
        self._codec.thread_type = "AUTO"
        # Deblocking and film grain change nothing that shows in a small picture.
        shortcuts = {} if exact else {"skip_loop_filter": "all", "export_side_data": "film_grain"}
        self._codec.options = {"max_pixels": str(MAX_PIXELS), **shortcuts}

    def set_options(self, **options: str) -> None:
        """Before the first packet."""
        self._codec.options = {**self._codec.options, **options}

    def every(self, packets: Iterable[Packet], by_decode_time: bool) -> Iterator[Stamped]:
        """`by_decode_time` is for containers that keep no display times."""
        for packet in packets:
            for frame in self._decode(packet):
                yield frame.dts if by_decode_time or frame.pts is None else frame.pts, frame
        for frame in self._decode(None):
            yield None if by_decode_time else frame.pts, frame

    def reference(
        self,
        packets: Iterable[Packet],
        by_decode_time: bool,
        gap: float,
        plenty: bool,
        start: float = -math.inf,
    ) -> Iterator[Stamped]:
        """The frames that others depend on, and any that is `gap` ticks from the nearest one.

        Before the stamp `start` it gives only the former. The AV1 decoder is told only once, as it
        opens, so it skips only if frames are `plenty`.
        """
        self._codec.skip_frame = "NONREF" if plenty else "DEFAULT"
        self._codec.open(strict=False)
        return self.every(self._steer(packets, gap, start), by_decode_time)

    def keys(self, packets: Iterable[Packet]) -> Iterator[Stamped]:
        """Nothing stays in the decoder while `packets` is read, because a seek would flush it."""
        tried, failed = 0, 0
        together = 1 if self._threads == 1 else KEYS_PER_THREAD * self._threads
        for batch in batched(packets, together):
            done = set()
            # Fed together, the key frames of open groups may be dropped or come out of order.
            if len(batch) > 1:
                errors = self.errors
                for packet, frame in zip(batch, self._alone(batch), strict=False):
                    if frame.pts != packet.pts or not _is_whole(frame):
                        break
                    done.add(id(packet))
                    yield stamp_of(packet), frame
                self.errors = errors
            for packet in batch:
                tried += 1
                if id(packet) in done or packet.is_discard:
                    continue
                if frames := [frame for frame in self._alone([packet]) if _is_whole(frame)]:
                    yield stamp_of(packet), frames[0]
                else:
                    failed += 1
            if failed > tried / 2 and failed >= KEYS_ON_TRIAL:
                raise KeysFailedError
        if failed > tried / 2:
            raise KeysFailedError

    def _alone(self, packets: Iterable[Packet]) -> Iterator[av.VideoFrame]:
        self._codec.flush_buffers()
        for packet in (*packets, None):
            yield from self._decode(packet)

    def _steer(self, packets: Iterable[Packet], gap: float, start: float) -> Iterator[Packet]:
        sure: deque[int] = deque(maxlen=8)  # stamps of frames that will come out
        codec, skipping = self._codec, None
        for packet in packets:
            stamp, near = stamp_of(packet), False
            for other in reversed(sure):
                if near := -gap < stamp - other < gap:
                    break
            else:
                sure.append(stamp)
            if (needless := near or stamp < start) is not skipping:
                skipping = needless
                codec.skip_frame = "NONREF" if needless else "DEFAULT"
            yield packet

    def _decode(self, packet: Packet | None) -> list[av.VideoFrame]:
        beat()
        try:
            return self._codec.decode(packet)
        except MemoryError:
            raise
        except av.EOFError:
            return []
        except av.FFmpegError:
            if not self._codec.is_open:
                raise
            if packet is not None:
                require_clear(packet)
            self.errors += 1
            return []


def _is_whole(frame: av.VideoFrame) -> bool:
    return (
        frame.key_frame and frame.pict_type in _WHOLE_PICTURES
    ) or frame.pict_type == PictureType.I
