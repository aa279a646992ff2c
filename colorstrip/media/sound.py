"""Decodes sound onto the film's clock."""

from collections.abc import Generator, Iterator

import av
import numpy as np

from colorstrip.media.container import open_video
from colorstrip.media.packets import demux_all
from colorstrip.model.arrays import Floats
from colorstrip.model.errors import UnreadableError

CHUNK = 32_768  # samples
LONGEST_GAP = 60.0  # seconds; a longer jump in the timestamps is not a silence
SHORTEST_GAP = 0.1
KEPT_SECONDS = 2  # before the stretch last read, since the next may overlap it


class Mixer:
    """Brings one track to one layout and rate, with silence where its timestamps leave a gap."""

    def __init__(self, start: float, rate: int, layout: str = "stereo") -> None:
        """The first sample that it gives is the one at the timestamp `start`, in seconds."""
        self._clock, self._rate, self._layout = start, rate, av.AudioLayout(layout)
        self._first = True
        self._form: tuple[str, str, int] | None = None
        self._resampler: av.AudioResampler | None = None
        self._skip = 0

    def add(self, frame: av.AudioFrame) -> Iterator[Floats]:
        """(channels, n) samples in -1..1."""
        form = (frame.format.name, frame.layout.name, frame.sample_rate)
        gap = 0.0 if frame.time is None else frame.time - self._clock
        silent = (0 if self._first else SHORTEST_GAP) < gap < LONGEST_GAP
        if form != self._form or silent:
            yield from self.flush()
            self._form = form
            self._resampler = av.AudioResampler("fltp", self._layout, self._rate, CHUNK)
        if silent:
            yield np.zeros((self._layout.nb_channels, round(gap * self._rate)), np.float32)
        elif self._first and -LONGEST_GAP < gap < 0:
            self._skip = round(-gap * self._rate)
        if self._first or abs(gap) > SHORTEST_GAP:
            self._clock += gap
        self._first = False
        self._clock += frame.samples / frame.sample_rate
        frame.pts = None
        yield from self._resample(frame)

    def flush(self) -> Iterator[Floats]:
        yield from self._resample(None)
        self._resampler = None

    def _resample(self, frame: av.AudioFrame | None) -> Iterator[Floats]:
        for mixed in self._resampler.resample(frame) if self._resampler else ():
            planes = np.asarray(mixed.to_ndarray(), np.float32)
            yield np.nan_to_num(planes, posinf=0, neginf=0)[:, self._skip :]
            self._skip = max(self._skip - mixed.samples, 0)


class SoundReader:
    """Gives any stretch of one track, and holds little more than that. Going back starts again."""

    length: int | None  # known once the end is reached
    _held: Floats
    _held_from: int
    _chunks: Iterator[Floats]

    def __init__(self, path: str, track: int, start: float, rate: int, layout: str = "") -> None:
        """Sample 0 has the timestamp `start`. By default the layout is the track's own."""
        self._path, self._track, self._start, self._rate = path, track, start, rate
        self.layout = layout or self._own_layout()
        self.channels = av.AudioLayout(self.layout).nb_channels
        self.widest = 0  # the most channels that any frame had
        self.errors = 0
        self._begin()

    def read(self, first: int, count: int) -> Floats:
        """(channels, count) from sample `first` on. It is silent before the track and after it."""
        if max(first, 0) < self._held_from:
            self._begin()
        while self._held_from + self._held.shape[1] < first + count and self.length is None:
            self._drop_before(first)
            if (more := next(self._chunks, None)) is None:
                self.length = self._held_from + self._held.shape[1]
            else:
                self._held = np.hstack([self._held, more])
        samples = np.zeros((self.channels, count), np.float32)
        skip, lead = max(first - self._held_from, 0), max(self._held_from - first, 0)
        held = self._held[:, skip : skip + max(count - lead, 0)]
        samples[:, lead : lead + held.shape[1]] = held
        return samples

    def finish(self) -> None:
        """Decode the rest, so that `errors` counts all of the track."""
        for _ in self._chunks:
            pass

    def _drop_before(self, first: int) -> None:
        spent = min(
            max(first - KEPT_SECONDS * self._rate - self._held_from, 0), self._held.shape[1]
        )
        self._held, self._held_from = self._held[:, spent:], self._held_from + spent

    def _begin(self) -> None:
        self.length = None
        self._held = np.zeros((self.channels, 0), np.float32)
        self._held_from, self._chunks = 0, self._decode()

    def _own_layout(self) -> str:
        with open_video(self._path) as (container, _):
            codec = container.streams.audio[self._track].codec_context
            if codec is None or not codec.layout.nb_channels:
                raise UnreadableError("its sound is in an unknown codec")
            named = not codec.layout.name.endswith("channels")
            return codec.layout.name if named else f"{codec.layout.nb_channels}c"

    def _decode(self) -> Generator[Floats]:
        mixer, faults = Mixer(self._start, self._rate, self.layout), list[str]()
        with open_video(self._path) as (container, _):
            stream = container.streams.audio[self._track]
            if (codec := stream.codec_context) is None:
                return
            codec.options = {"err_detect": "crccheck+explode"}
            for other in container.streams:
                if other is not stream:
                    other.discard = av.stream.Discard.all
            begun = False  # a recording starts and ends in the middle of a packet
            for packet in demux_all(container, faults, stream):
                try:
                    frames = codec.decode(packet)
                except av.FFmpegError:
                    faults += ["undecodable"] * begun
                    continue
                begun, self.errors = True, len(faults)
                for frame in frames:
                    self.widest = max(self.widest, frame.layout.nb_channels)
                    yield from mixer.add(frame)
            self.errors = max(self.errors, len(faults) - 1, not begun and bool(stream.frames))
        yield from mixer.flush()
