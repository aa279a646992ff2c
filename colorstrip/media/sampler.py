"""Decodes as little of a film as its plan allows."""

import math
from collections.abc import Iterator
from functools import cache

import av
from av.container import InputContainer

from colorstrip.media.clock import Clock
from colorstrip.media.container import REWRAPPED
from colorstrip.media.cuts import place_cuts
from colorstrip.media.decoder import Decoder, Stamped
from colorstrip.media.header import capture_of, list_extras, read_tags, sound_format
from colorstrip.media.limits import MAX_SECONDS, require_size, too_long
from colorstrip.media.packets import INDEXED, Packets, require_clear, stamp_of
from colorstrip.media.picture import displayed_size, is_hdr
from colorstrip.media.plan import BRIEF_SECONDS, EXACT, Plan, choose_plan, dense_plan
from colorstrip.model.arrays import Floats
from colorstrip.model.errors import UnreadableError
from colorstrip.model.records import Facts
from colorstrip.runtime.worker import beat

BROADCAST = ("mpegts", "mpeg", "wtv")  # cut and joined at any byte, so their timestamps jump
BROADCAST_PAUSE = 2.0  # seconds without a frame that are a jump in those formats
SILENT_PAUSE = 60.0  # and in others; but with sound to fill it, any pause is real
KEY_PAUSE = 30.0  # added where only key frames are seen
MIN_BYTES_PER_SECOND = 500  # a file with fewer cannot be as long as it says
TOO_SPARSE = 1.5  # times the spacing that a film's real length calls for
PLENTY_RATE = 20.0  # frames a second that leave enough when the dispensable ones are skipped
REORDERING_CODECS = ("h264", "hevc", "vvc")  # decode times place their frames only if all are seen


class Sampler:
    """Iterate for (seconds from the first frame, frame); then ask for `facts`."""

    def __init__(
        self,
        container: InputContainer,
        stream: av.VideoStream,
        exact: bool = False,
        threads: int = 1,
        duration: float | None = None,
        use_keys: bool = True,
    ) -> None:
        """A `duration` takes the place of the one that the file claims."""
        self._container, self._stream = container, stream
        self._exact, self._use_keys = exact, use_keys
        self._rate = _frame_rate(stream)
        self._packets = Packets(container, stream, self._rate)
        self._key_gap = cache(self._packets.key_gap)
        self.expected_duration = duration or _claimed_duration(container, stream)
        self.plan = self._plan_for(self.expected_duration)
        self._brief = _is_brief(self.expected_duration)
        if (first := self._packets.first()) is None:
            raise UnreadableError("it has no frames; the copy may be incomplete")
        require_clear(first)
        self._by_decode_time = first.pts is None or self._packets.format == "avi"
        # Threads would change which decode time a frame comes out with.
        self.decoder = Decoder(stream, exact, 1 if self._by_decode_time else threads)
        start = (stream.start_time or 0) * self._packets.tick
        self._clock = Clock(
            1 / self._rate,
            self._longest_pause(),
            start + container.duration / av.time_base if container.duration else math.inf,
            # After a cut without re-encoding, the first frame shown is one that we may skip.
            origin=start if first.is_discard else None,
        )
        self.size = (0, 0)  # as displayed; known from the first frame on
        self._begun = self._hdr = self._damaged = False
        self._stamp = 0  # of the latest frame
        self._key_stamps: list[int] = []
        self._extras: list[str] = []

    def was_misled(self, duration: float) -> bool:
        """Whether the length that the film claimed had it sampled in another way than is right."""
        if self.plan.frames == "reference" and _is_brief(duration) != self._brief:
            return True
        if duration * TOO_SPARSE >= self.expected_duration:
            return False
        right = self._plan_for(duration)
        return (
            right.frames != self.plan.frames
            or right.spacing * TOO_SPARSE < self.plan.spacing
            or dense_plan(self.expected_duration).spacing
            > TOO_SPARSE * max(right.spacing, dense_plan(duration).spacing)
        )

    def _plan_for(self, duration: float) -> Plan:
        if self._exact or not self._use_keys:
            return EXACT if self._exact else dense_plan(duration)
        codec = self._stream.codec_context
        pixels = codec.width * codec.height
        return choose_plan(duration, self._rate, pixels, codec.codec.intra_only, self._key_gap)

    def __iter__(self) -> Iterator[tuple[float, av.VideoFrame]]:
        due = 0.0
        # Key frames are thinned before they are decoded.
        spacing = max(self.plan.spacing if self.plan.frames == "reference" else 0.0, 1e-4)
        for time, frame in self.timed_frames():
            if time >= due:
                due = time + spacing
                beat(min(time / (self.expected_duration or math.inf), 1.0))
                if self.plan.frames == "key":
                    self._key_stamps.append(self._stamp)
                yield time, frame

    def timed_frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """Every frame that the plan decodes, however close to the one before."""
        tick, tell = self._packets.tick, self._clock.tell
        for stamp, frame in self._frames():
            time, self._stamp = tell(None if stamp is None else stamp * tick), stamp or 0
            if not self._begun:
                self._begin(frame)
            if frame.is_corrupt:
                self._damaged = True
            yield time, frame

    def key_places(self) -> Iterator[tuple[float, int]]:
        """In place of iterating: each key frame's time by the scan's clock, and its first byte."""
        packets, keyed = self._packets, self.plan.frames == "key"
        for packet in packets.keys(self.plan.spacing, 0) if keyed else packets.every():
            stamp = stamp_of(packet) if keyed or packet.dts is None else packet.dts
            time = self._clock.tell(stamp * packets.tick)
            beat()
            if packet.is_keyframe and packet.pos is not None:
                yield time, packet.pos

    def cuts(self) -> Floats | float:
        """The share of each gap between samples that looks like the sample before it."""
        indexed = self._packets.format in INDEXED
        if self._key_stamps and indexed and not self._stream.codec_context.codec.intra_only:
            return place_cuts(self._stream, self._key_stamps)
        return 0.5

    def facts(self) -> Facts:
        if not self._begun:
            raise UnreadableError("no frame of it can be decoded")
        width, height = self.size
        duration = self._clock.duration(self._packets.end_stamp())
        damaged = self._damaged or self.decoder.errors > 0 or self._packets.damaged
        streams, capture = self._container.streams, capture_of(read_tags(self._container))
        return Facts(
            duration=duration,
            width=width,
            height=height,
            frame_rate=self._rate,
            codec=self._container.metadata.get(REWRAPPED)
            or self._stream.codec_context.codec.canonical_name,
            hdr=self._hdr,
            sound=[track.language or "" for track in streams.audio],
            subtitles=[track.language or "" for track in streams.subtitles],
            plan=self.plan.frames,
            damaged=damaged or self._packets.ends_early(),
            captured=capture.date,
            place=capture.place,
            camera=capture.camera,
            sound_formats=list(map(sound_format, streams.audio)),
            extras=self._extras,
        )

    def _frames(self) -> Iterator[Stamped]:
        plan, packets, decoder = self.plan, self._packets, self.decoder
        if plan.frames == "key":
            return decoder.keys(packets.keys(plan.spacing, self.expected_duration))
        reordering = self._stream.codec_context.name in REORDERING_CODECS
        if plan.frames == "every" or self._brief or (self._by_decode_time and reordering):
            return decoder.every(packets.every(), self._by_decode_time)
        gap = plan.spacing / packets.tick
        return decoder.reference(
            packets.every(), self._by_decode_time, gap, self._rate >= PLENTY_RATE
        )

    def _begin(self, frame: av.VideoFrame) -> None:
        require_size(frame.width, frame.height)
        self.size = displayed_size(frame, self._stream.sample_aspect_ratio)
        self._extras = list_extras(self._container, self._stream, frame)
        self._begun, self._hdr = True, is_hdr(frame)
        if self._packets.format in BROADCAST:  # a recording starts in the middle of a group
            self.decoder.errors = 0

    def _longest_pause(self) -> float:
        if self._packets.format in BROADCAST:
            pause = BROADCAST_PAUSE
        else:
            pause = math.inf if self._container.streams.audio else SILENT_PAUSE
        return pause + (KEY_PAUSE + self.plan.spacing if self.plan.frames == "key" else 0)


def _is_brief(duration: float) -> bool:
    return 0 < duration < BRIEF_SECONDS


def _frame_rate(stream: av.VideoStream) -> float:
    rates = (float(rate) for rate in (stream.guessed_rate, stream.average_rate) if rate)
    return next((rate for rate in rates if 1e-4 < rate < 1000), 25.0)


def _claimed_duration(container: InputContainer, stream: av.VideoStream) -> float:
    """0 if it is missing or past belief."""
    own = float(stream.duration * stream.time_base) if stream.duration and stream.time_base else 0
    claimed = own if own > 0 else max((container.duration or 0) / av.time_base, 0)
    if claimed <= MAX_SECONDS:
        return claimed
    believable = (container.size or 0) > claimed * MIN_BYTES_PER_SECOND
    if believable and container.format.name not in BROADCAST:
        raise too_long()
    return 0.0
