"""Reads the packets of one video stream: all of them, or only some of the key frames."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise
from typing import Any

import av
from av.container import InputContainer
from av.stream import Discard

from colorstrip.media.container import PROTECTED, expect_reads, format_of
from colorstrip.media.limits import MAX_SECONDS, require_animation_size, too_long
from colorstrip.model.errors import UnreadableError
from colorstrip.runtime.worker import beat

type Packet = av.Packet[Any]

INDEXED = ("mov", "matroska", "avi")  # their key frames are listed
ANIMATED = ("gif", "apng")
SEEKABLE = ("mxf", "dv")  # not listed, but a seek by time is exact and cheap
DECLARING = ("mov", "matroska", "flv", "asf", "mxf")  # the header gives the length
MAX_ERRORS = 200  # in a row, before the rest of a file is given up
MAX_PACKETS = MAX_SECONDS * 120
PROBE_SECONDS = 32.0  # read ahead to count key frames where none are listed
PROBE_BYTES = 32 << 20
SEEK_WORTH = 200  # packets after a seek; if no key frame is among them, the index is wrong
FRAMING_BYTES = {"avi": 16, "matroska": 4096}  # read around a key frame
SHORTFALL = 1.0  # seconds by which a whole file may end before its header says
SOUND_BYTES_PER_SECOND = 100_000  # the most that one compressed track takes


class Packets:
    def __init__(self, container: InputContainer, stream: av.VideoStream, rate: float) -> None:
        self.damaged = False
        self.format = format_of(container)
        self.tick = float(stream.time_base or 1 / rate) or 1 / rate  # seconds in a timestamp unit
        self._container, self._stream = container, stream
        self._frame_ticks = max(round(1 / (rate * self.tick)), 1)
        self._recent: deque[Packet] = deque(maxlen=16)  # enough to hold the last frame shown
        self._keys: list[int] = []
        self._extents: dict[int, tuple[int, int]] = {}  # by listed key frame: position and size
        self._key_sizes: deque[int] = deque(maxlen=8)
        for other in container.streams:
            if other.index != stream.index:
                other.discard = Discard.all
        self._ahead: deque[Packet] = deque()
        self._flow = self._demux()
        if self.format in ANIMATED:
            self._read_ahead(math.inf)
            codec = stream.codec_context
            require_animation_size(codec.width, codec.height, stream.frames or len(self._ahead))

    def first(self) -> Packet | None:
        if not self._ahead:
            self._ahead.extend(islice(self._flow, 1))
        return self._ahead[0] if self._ahead else None

    def key_gap(self) -> float:
        """Mean seconds between key frames. Call it before taking packets."""
        keys = self.listed_keys()
        keys = keys if len(keys) > 2 else self._probe()
        if len(keys) <= 2:
            return math.inf
        gaps = [later - key for key, later in pairwise(keys) if later > key]
        return sum(gaps) / len(gaps) * self.tick if gaps else math.inf

    def listed_keys(self) -> list[int]:
        """The stamps in the index, if there is one. They may be decode times."""
        if self.format in INDEXED and not self._keys:
            self._read_index()
        return self._keys

    def every(self) -> Iterator[Packet]:
        while self._ahead:
            yield self._ahead.popleft()
        yield from self._flow

    def keys(self, spacing: float, duration: float) -> Iterator[Packet]:
        """Key frames at least `spacing` seconds apart. Where it can, it reads nothing else."""
        ticks, last = spacing / self.tick, None
        targets = self._targets(ticks, duration)
        if targets:
            ticks *= 0.9  # they were chosen by their decode times, which differ a little
        for packet in self._seek_each(targets) if targets else self.every():
            if not packet.is_keyframe:
                continue
            stamp = stamp_of(packet)
            # Stamps that go back have jumped, unless we sought them.
            if last is None or stamp >= last + ticks or (stamp < last and not targets):
                last = stamp
                yield packet

    def end_stamp(self) -> float:
        """In seconds: where the packets read last end."""
        return self.tick * max(
            (stamp_of(packet) + (packet.duration or self._frame_ticks) for packet in self._recent),
            default=0,
        )

    def ends_early(self) -> bool:
        """Whether every stream stops short of the length in the header. Call it last."""
        container, end = self._container, self.end_stamp()
        declared = (container.duration or 0) / av.time_base
        if self.format == "avi":  # FFmpeg shortens the duration of a cut file, but not the count
            return self._stream.frames * self.tick > end + SHORTFALL
        if self.format not in DECLARING or end + SHORTFALL >= declared:
            return False
        for stream in container.streams:
            stream.discard = Discard.default
        with suppress(av.FFmpegError, IndexError):
            container.seek(int(end / self.tick) - self._frame_ticks, stream=self._stream)
            for packet in islice(container.demux(), MAX_PACKETS):
                beat()
                if packet.size and packet.pts is not None and packet.time_base:
                    end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        return end + SHORTFALL < declared

    def _demux(self) -> Iterator[Packet]:
        """From wherever the container stands to its end, stepping over what cannot be parsed."""
        before, faults = None, list[str]()
        watch_holes = self.format == "matroska" and len(self._container.streams.video) == 1
        for number, packet in enumerate(_packets(self._container, faults, self._stream)):
            if number > MAX_PACKETS:
                raise too_long()
            if not packet.size:
                continue
            if packet.pts is None and packet.dts is None:
                step = packet.duration or self._frame_ticks
                packet.dts = 0 if before is None else stamp_of(before) + step
            if faults or packet.is_corrupt or (watch_holes and self._is_hole(before, packet)):
                self.damaged = True
                faults.clear()  # only errors in a row end the reading
            before = packet
            self._recent.append(packet)
            yield packet
        self.damaged |= bool(faults)

    def _is_hole(self, before: Packet | None, packet: Packet) -> bool:
        """Matroska steps over ruined bytes in silence. Time is lost, and so are the bytes."""
        if before is None or (gap := (stamp_of(packet) - stamp_of(before)) * self.tick) < 0.5:
            return False
        skipped = (packet.pos or 0) - (before.pos or 0) - before.size
        others = len(self._container.streams) - 1
        return skipped > 1000 + (gap + 1) * others * SOUND_BYTES_PER_SECOND

    def _read_index(self) -> None:
        if self.format == "matroska" and (first := self.first()):
            with suppress(av.FFmpegError):
                self._container.seek(stamp_of(first), stream=self._stream)  # loads the cues
                self._ahead.clear()
                self._flow = self._demux()
        listed = [entry for entry in self._stream.index_entries if entry.is_keyframe]
        self._keys = [entry.timestamp for entry in listed]
        self._extents = {entry.timestamp: (entry.pos, entry.size) for entry in listed}

    def _probe(self) -> list[int]:
        self._keys = []
        if (first := self.first()) is None:
            return []
        self._read_ahead(stamp_of(first) + PROBE_SECONDS / self.tick)
        return [stamp_of(packet) for packet in self._ahead if packet.is_keyframe]

    def _read_ahead(self, until: float) -> None:
        """Buffer packets up to the timestamp `until`, or `PROBE_BYTES` of them."""
        size = 0
        for packet in self._flow:
            self._ahead.append(packet)
            size += packet.size
            if size > PROBE_BYTES or stamp_of(packet) > until:
                break

    def _targets(self, ticks: float, duration: float) -> list[int]:
        """Where to seek. The index has decode times and a seek takes display times, so a target
        lies midway between its key frame and the next."""
        if self.format in SEEKABLE:
            start, step = self._stream.start_time or 0, math.ceil(ticks)
            return list(range(start, start + int(duration / self.tick), step))
        targets, due = {}, -math.inf
        for key, later in pairwise(
            chain(self._keys, [k + 2 * int(1 / self.tick) for k in self._keys[-1:]])
        ):
            if key >= due:
                due = key + ticks
                targets[key] = (key + later) // 2
        expect_reads(self._container, map(self._extent, targets))
        return list(targets.values())

    def _extent(self, key: int) -> tuple[int, int]:
        """Matroska lists no sizes, so those of the key frames read lately stand in."""
        position, size = self._extents[key]
        size = size or max(self._key_sizes, default=0) * 5 // 4
        return position, size + FRAMING_BYTES.get(self.format, 0)

    def _seek_each(self, targets: Iterable[int]) -> Iterator[Packet]:
        """A key frame for each target, and then all that follows the last, to learn the end."""
        reached = None
        yield from filter(None, [self.first()])
        self._ahead.clear()
        for target in targets:
            found = next((p for p in islice(self.seek(target), SEEK_WORTH) if p.is_keyframe), None)
            if found is None:
                self.damaged = True
            else:
                reached = target
                self._key_sizes.append(found.size)
                yield found
        if reached is not None:
            self._recent.clear()
            yield from self.seek(reached)

    def seek(self, target: int) -> Iterator[Packet]:
        """The packets from the key frame at or before a timestamp."""
        try:
            self._container.seek(target, stream=self._stream)
        except av.FFmpegError, OverflowError:
            return iter(())
        return self._demux()


def demux_all(
    container: InputContainer, faults: list[str], *streams: av.stream.Stream
) -> Iterator[Packet]:
    """The packets of these streams, or of all. What cannot be parsed is added to `faults`."""
    for packet in _packets(container, faults, *streams):
        beat()
        if packet.size:
            yield packet


def _packets(
    container: InputContainer, faults: list[str], *streams: av.stream.Stream
) -> Iterator[Packet]:
    while len(faults) < MAX_ERRORS:
        try:
            yield from container.demux(*streams)
            return
        except MemoryError:
            raise
        except av.FFmpegError as error:
            faults.append(str(error))


def stamp_of(packet: Packet) -> int:
    return packet.pts if packet.pts is not None else packet.dts or 0


def require_clear(packet: Packet) -> None:
    if packet.has_sidedata("encryption_info"):
        raise UnreadableError(PROTECTED)
