"""Plans, timestamps and damage."""

import io
import struct

import av
import numpy as np
import pytest

from colorstrip.fingerprint.packing import unpack_track
from colorstrip.media import limits, plan, source
from colorstrip.media.container import open_video
from colorstrip.media.plan import choose_plan
from colorstrip.media.sampler import Sampler
from colorstrip.model.errors import UnreadableError
from colorstrip.scan.decode import fingerprint_video
from tests.scan.media import RATE, encode, frames, remux

HD = 1920 * 1080
X265 = {"preset": "ultrafast", "x265-params": "log-level=none:keyint=25:pools=none:scenecut=0"}
GOP = {"g": "25", "sc_threshold": "0"}


def numbered(count):
    """Frames that show their own number in binary."""
    bits = (np.arange(count)[:, None] >> np.arange(12)) & 1
    return np.broadcast_to(
        (bits.repeat(8, 1) * 200 + 20).astype("u1")[:, None, :, None], (count, 64, 96, 3)
    )


def number_of(frame):
    return int((frame.to_ndarray(format="gray")[32, 4:96:8] > 120) @ (1 << np.arange(12)))


def sample(path, **options):
    with open_video(path) as opened:
        sampler = Sampler(*opened, **options)
        times, numbers = np.array([(time, number_of(frame)) for time, frame in sampler]).T
        return times, numbers, sampler.facts()


@pytest.fixture
def as_if_long(monkeypatch):
    monkeypatch.setattr(plan, "CHEAP_PIXELS", 0)
    monkeypatch.setattr(plan, "MIN_SPARSE_KEYS", 3)


@pytest.mark.parametrize(
    ("duration", "pixels", "gap", "expected"),
    [
        (30, HD, 10, "reference"),
        (30, HD, 1, "key"),
        (8, HD, 1, "reference"),
        (30, 640 * 360, 1, "reference"),
        (1200, HD, 10, "key"),
        (1200, HD, 60, "reference"),
        (200, HD, 10, "reference"),
    ],
)
def test_plan(duration, pixels, gap, expected):
    assert choose_plan(duration, 25, pixels, False, lambda: gap).frames == expected


KINDS = {
    "h264.mp4": ("libx264", GOP),
    "h264.mkv": ("libx264", GOP),
    "h264.ts": ("libx264", GOP),
    "h264.flv": ("libx264", GOP),
    "h264.avi": ("libx264", GOP),
    "raw.h264": ("libx264", GOP),
    "open-groups.mp4": ("libx264", GOP | {"x264-params": "open-gop=1:b-adapt=0"}),
    "many-b.mp4": ("libx264", {"g": "50", "x264-params": "bframes=16:b-adapt=0:b-pyramid=none"}),
    "hevc.mp4": ("libx265", X265),
    "hevc.mkv": ("libx265", X265),
    "vp9.webm": ("libvpx-vp9", {"g": "25", "deadline": "realtime", "cpu-used": "8"}),
    "mpeg2.mpg": ("mpeg2video", {"g": "12", "bf": "2", "sc_threshold": "1000000000"}),
    "mpeg2.mxf": ("mpeg2video", {"g": "12", "bf": "2", "sc_threshold": "1000000000"}),
    "mpeg4.avi": ("mpeg4", {"g": "25", "bf": "2", "sc_threshold": "1000000000"}),
}


@pytest.fixture(scope="module", params=KINDS)
def counted(request, tmp_path_factory):
    codec, options = KINDS[request.param]
    path = tmp_path_factory.mktemp("counted") / request.param
    return encode(path, numbered(8 * RATE), codec, options=options)


def test_dense_samples_carry_their_own_times(counted):
    times, numbers, facts = sample(counted)
    assert facts.plan == "reference"
    assert times == pytest.approx(numbers / RATE, abs=0.002)
    assert 0.19 <= np.diff(times).min() <= np.diff(times).max() <= 0.45
    assert facts.duration == pytest.approx(8, abs=0.05)
    assert not facts.damaged


@pytest.mark.parametrize("threads", [1, 2])
def test_key_frames_carry_their_own_times(counted, threads, as_if_long):
    times, numbers, facts = sample(counted, threads=threads)
    with av.open(str(counted)) as container:
        keys = sum(packet.is_keyframe for packet in container.demux())
    if counted.suffix != ".h264":  # which has no length to plan by
        assert (facts.plan, len(times)) == ("key", keys)
    # AVI keeps no display times.
    assert times == pytest.approx(numbers / RATE, abs=0.09 if counted.suffix == ".avi" else 0.002)
    assert facts.duration == pytest.approx(8, abs=0.05)
    assert not facts.damaged


def test_threads_change_nothing(counted):
    one, three = (fingerprint_video(str(counted), "a", threads=threads) for threads in (1, 3))
    assert (one.track, one.facts) == (three.track, three.facts)


def test_exact_takes_every_frame(counted):
    assert sample(counted, exact=True)[1].tolist() == list(range(8 * RATE))


def test_intra_only_films_are_thinned_before_decoding(tmp_path):
    path = encode(tmp_path / "a.mov", numbered(100), "prores", pixel_format="yuv422p10le")
    _, numbers, facts = sample(path)
    assert (facts.plan, numbers.tolist()) == ("key", list(range(0, 100, 5)))
    assert facts.duration == pytest.approx(4)


@pytest.mark.parametrize("b_frames", ["0", "2", "3"])
def test_encodes_of_a_brief_film_are_sampled_alike(tmp_path, b_frames):
    options = {"x264-params": f"b-adapt=0:b-pyramid=none:bframes={b_frames}"}
    path = encode(tmp_path / "a.mp4", numbered(75), options=options)
    assert sample(path)[1].tolist() == list(range(0, 75, 5))


def test_a_slow_frame_rate_loses_no_frame(tmp_path):
    path = encode(tmp_path / "a.mp4", numbered(30), rate=2, options={"x264-params": "b-adapt=0"})
    assert sample(path)[1].tolist() == list(range(30))


def test_false_key_frames_fall_back_to_a_dense_plan(tmp_path, as_if_long):
    options = {"x264-params": "intra-refresh=1:keyint=25:scenecut=0"}
    film = fingerprint_video(str(encode(tmp_path / "a.mp4", frames(1, 8), options=options)), "a")
    assert film.facts.plan == "reference"
    assert len(unpack_track(film.track).times) >= 30


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_long_film_is_mostly_left_unread(tmp_path, monkeypatch, as_if_long, name):
    noise = np.random.default_rng(1).integers(0, 256, (1500, 64, 96, 3), np.uint8)
    path = encode(
        tmp_path / name,
        noise,
        "mpeg4",
        options={"g": "50", "sc_threshold": "1000000000", "b": "20M"},
    )
    counts, read = [], source.Source.read
    monkeypatch.setattr(
        source.Source, "read", lambda *a: counts.append(len(data := read(*a))) or data
    )
    _, _, facts = sample(path)
    assert facts.duration == pytest.approx(60)
    assert sum(counts) < path.stat().st_size / 4


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("plain") / "a.mp4", numbered(200), options=GOP)


@pytest.mark.parametrize(
    ("name", "shift"),
    [
        ("late.mp4", lambda number: 100),
        ("late.ts", lambda number: 5000),
        ("jump.ts", lambda number: 8 * (number >= 100)),
        ("far-jump.ts", lambda number: 9000 * (number >= 100)),
        ("far-jump.mkv", lambda number: 9000 * (number >= 100)),
    ],
)
def test_late_starts_and_jumps_are_closed_up(plain, tmp_path, name, shift):
    path = remux(plain, tmp_path / name, shift=shift)
    times, numbers, facts = sample(path, duration=8)
    assert times == pytest.approx(numbers / RATE, abs=0.17)
    assert facts.duration == pytest.approx(8, abs=0.17)
    assert len(unpack_track(fingerprint_video(str(path), "a").track).times) >= 30


def test_timestamps_that_start_again_run_on(plain, tmp_path):
    (path := tmp_path / "twice.ts").write_bytes(remux(plain, tmp_path / "a.ts").read_bytes() * 2)
    times, _, facts = sample(path)
    assert facts.duration == pytest.approx(16, abs=0.17)
    assert np.diff(times).max() < 0.45


def test_a_pause_that_sound_fills_is_kept(tmp_path):
    stamps = np.arange(50) + 70 * RATE * (np.arange(50) >= 25)
    path = encode(tmp_path / "a.mkv", numbered(50), stamps=stamps, sound_seconds=72)
    assert sample(path)[2].duration == pytest.approx(72, abs=0.05)


def test_a_cut_without_reencoding_starts_at_its_first_shown_frame(plain, tmp_path):
    times, numbers, facts = sample(remux(plain, tmp_path / "a.mp4", shift=lambda number: -0.44))
    assert times == pytest.approx((numbers - 11) / RATE, abs=0.002)
    assert facts.duration == pytest.approx(8 - 0.44, abs=0.002)


@pytest.mark.parametrize("claimed_ms", [500, 36_000_000, 1e12, None])
def test_a_wrong_or_missing_duration_changes_nothing(plain, tmp_path, claimed_ms):
    right = remux(plain, tmp_path / "a.mkv")
    if claimed_ms:
        data = bytearray(right.read_bytes())
        at = data.index(b"\x44\x89\x88") + 3
        data[at : at + 8] = struct.pack(">d", claimed_ms)
        (wrong := tmp_path / "b.mkv").write_bytes(data)
    else:
        wrong = remux(plain, tmp_path / "b.mkv", muxing={"live": "1"})
    assert fingerprint_video(str(wrong), "a").track == fingerprint_video(str(right), "a").track


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_sound_may_outlast_the_picture(tmp_path, name):
    facts = sample(encode(tmp_path / name, numbered(50), sound_seconds=9))[2]
    assert (facts.duration, facts.damaged, len(facts.sound)) == (pytest.approx(2), False, 1)


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_cut_off_file_gives_what_it_has(tmp_path, request, name, long):
    if long:
        request.getfixturevalue("as_if_long")
    index_first = {"movflags": "faststart"} if name.endswith(".mp4") else {}
    path = encode(tmp_path / name, frames(1, 8), options=GOP, muxing=index_first)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    facts = fingerprint_video(str(path), "a").facts
    assert facts.damaged
    assert 3.5 < facts.duration < 6


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_ruined_bytes_are_stepped_over(tmp_path, name):
    data = bytearray(encode(tmp_path / name, frames(1, 8), options=GOP).read_bytes())
    data[len(data) // 2 : len(data) // 2 + 3000] = bytes(3000)
    (tmp_path / name).write_bytes(data)
    facts = fingerprint_video(str(tmp_path / name), "a").facts
    assert facts.damaged
    assert facts.duration == pytest.approx(8, abs=0.1)


def test_a_stream_may_change_size_midway(tmp_path):
    parts = [
        encode(tmp_path / "part.ts", frames(1, 2, size)).read_bytes()
        for size in ((160, 90), (96, 64))
    ]
    (path := tmp_path / "a.ts").write_bytes(b"".join(parts))
    assert fingerprint_video(str(path), "a").facts.duration == pytest.approx(4, abs=0.17)


@pytest.mark.parametrize("count", [1, 12, 200])
def test_one_key_frame_is_enough(tmp_path, count, as_if_long):
    path = encode(
        tmp_path / "a.mp4", frames(1, 8)[:count], options={"g": "999", "sc_threshold": "0"}
    )
    film = fingerprint_video(str(path), "a")
    assert film.facts.duration == pytest.approx(count / RATE)
    assert len(unpack_track(film.track).times) >= max(count // 8, 1)


def test_a_failing_disk_is_not_a_bad_file(plain, monkeypatch):
    class Dropping(io.FileIO):
        def read(self, count):
            if self.tell() > 2000:
                raise OSError(5, "Input/output error")
            return super().read(min(count, 1000))

    monkeypatch.setattr(io, "FileIO", Dropping)
    with pytest.raises(UnreadableError, match="Input/output error") as raised:
        fingerprint_video(str(plain), "a")
    assert raised.value.passing


def test_too_long_a_film_is_refused(tmp_path):
    path = encode(
        tmp_path / "a.mkv", numbered(60), stamps=np.arange(60) * 3600, rate=1, sound_seconds=1
    )
    with pytest.raises(UnreadableError, match=f"{limits.MAX_HOURS} hours"):
        fingerprint_video(str(path), "a")


def test_too_large_a_picture_is_refused(tmp_path):
    (path := tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W16000 H16000 F25:1 C420\nFRAME\n")
    with pytest.raises(UnreadableError, match="16000 x 16000 is over the limit"):
        fingerprint_video(str(path), "a")


@pytest.mark.parametrize("extra", [1, 50])
def test_too_many_streams_are_refused(plain, tmp_path, extra):
    def attach(stream):
        for number in range(limits.MAX_STREAMS - 1 + extra):
            stream.container.add_attachment(f"{number}.ttf", "font/ttf", b"font")

    with pytest.raises(UnreadableError, match=f"{limits.MAX_STREAMS} streams"):
        fingerprint_video(str(remux(plain, tmp_path / "a.mkv", prepare=attach)), "a")


def test_hardware_decoding_gives_a_film_with_or_without_a_gpu(plain):
    usual, hardware = (
        fingerprint_video(str(plain), "a", hardware=asked) for asked in (False, True)
    )
    assert hardware.facts == usual.facts
    assert np.abs(hardware.strip.astype(int) - usual.strip).mean() < 2
