import io
from fractions import Fraction

import av
import numpy as np
import pytest

from colorstrip.media.preview import SAMPLE_RATE, Piece, make_preview
from colorstrip.media.writer import write_video
from tests.review.ramps import ramp, write_cut_recording

SIZE = (64, 48)


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("film.avi", "mpeg4", 10),
        ("film.ts", "mpeg2video", 25),
        ("film.mkv", "libx264", 50),
        ("film.h264", "libx264", 25),
    ],
)
@pytest.mark.parametrize(("start", "seconds"), [(0, 10), (10, 4)])
def test_a_piece_shows_its_own_stretch(tmp_path, name, codec, rate, start, seconds):
    write_video(tmp_path / name, ramp(14, rate), rate, codec)
    preview = make_preview(Piece(str(tmp_path / name), start, seconds, SIZE))
    with av.open(io.BytesIO(preview)) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        frames = [(f.time, f.to_ndarray(format="rgb24").mean()) for f in container.decode(video=0)]
    times, greys = np.transpose(frames)
    assert times[-1] == pytest.approx(seconds, abs=0.15)
    assert (greys - 20) / 16 == pytest.approx(start + times, abs=0.5)


@pytest.mark.parametrize("start", [0, 10, 20])
def test_a_recording_counts_from_its_first_whole_frame(tmp_path, start):
    first = write_cut_recording(tmp_path / "film.ts")
    preview = make_preview(Piece(str(tmp_path / "film.ts"), start, 4, SIZE))
    with av.open(io.BytesIO(preview)) as container:
        frames = [(f.time, f.to_ndarray(format="rgb24").mean()) for f in container.decode(video=0)]
    times, greys = np.transpose(frames)
    assert (greys - 20) / 6 == pytest.approx(first + start + times, abs=0.6)


def test_a_slide_is_shown_for_as_long_as_it_lasts(tmp_path):
    write_video(tmp_path / "slides.mkv", ramp(3, 1), Fraction(1, 25))
    preview = make_preview(Piece(str(tmp_path / "slides.mkv"), 30, 10, SIZE))
    with av.open(io.BytesIO(preview)) as container:
        greys = [frame.to_ndarray(format="rgb24").mean() for frame in container.decode(video=0)]
    assert greys == pytest.approx([36] * 250, abs=4)


def test_sound_keeps_its_place(tmp_path):
    with av.open(tmp_path / "film.mkv", "w") as container:
        picture, voice = container.add_stream("mpeg4", 5), container.add_stream("ac3", 48000)
        picture.codec_context.width, picture.codec_context.height = SIZE
        times = np.arange(14 * 48000) / 48000
        beep = np.sin(2 * np.pi * 440 * times) * ((times > 12) & (times < 13))
        sound = av.AudioFrame.from_ndarray(np.float32([beep, beep]) / 2, "fltp", "stereo")
        sound.sample_rate, sound.pts = 48000, 0
        packets = [*voice.encode(sound), *voice.encode()]
        for pixels in ramp(14, 5):
            packets += picture.encode(av.VideoFrame.from_ndarray(pixels, "rgb24"))
        packets += picture.encode()
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    preview = make_preview(Piece(str(tmp_path / "film.mkv"), 10, 4, SIZE))
    with av.open(io.BytesIO(preview)) as container:
        left = np.hstack([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    loud = np.flatnonzero(np.abs(left) > 0.25) / SAMPLE_RATE
    assert (loud[0], loud[-1]) == pytest.approx((2, 3), abs=0.1)
