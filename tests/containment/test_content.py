"""A copy stays if its audio, frames, parameters or subtitles have anything of their own."""

import math
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image, ImageFilter

from colorstrip.containment.audio import AudioComparer
from colorstrip.containment.intervals import MappedInterval
from colorstrip.containment.inventory import read_inventory
from colorstrip.model.time_map import TimeMap
from tests.cleanup.media import SOUND_RATE, film, grainy, remux, scaled, voice, write

LOCATION = {"location": "+51.5000-000.1200/"}
FRAMES = film(1, (160, 96), seconds=3)
WORD_LEVELS_DBFS = range(-45, -9, 5)


def create_transients(rng, seconds):
    """Return full-scale bangs about 1.5 seconds apart, over room noise at -66 dBFS."""
    times = np.arange(seconds * SOUND_RATE) / SOUND_RATE
    samples = rng.normal(0, 10 ** (-66 / 20), len(times))
    for start in np.arange(0.2, seconds, 1.5) + rng.uniform(0, 0.3):
        envelope = np.exp(-rng.uniform(25, 60) * np.abs(times - start)) * (times >= start)
        thud = np.sin(2 * np.pi * rng.uniform(60, 200) * times)
        samples += envelope * (rng.uniform(-0.45, 0.45, len(times)) + 0.45 * thud)
    return samples


def mix_word(samples, rng, peak_dbfs):
    """Add a word of 0.6 seconds at a random time, and return the mix and that time."""
    word = voice(int(rng.integers(1000)), 0.6)
    start = int(rng.integers(SOUND_RATE // 2, len(samples) - 2 * len(word)))
    mixed = samples.copy()
    mixed[start : start + len(word)] += word / np.abs(word).max() * 10 ** (peak_dbfs / 20)
    return mixed, start / SOUND_RATE


def find_audio_differences(directory, primary_samples, copy_samples):
    frames = np.zeros((2, 16, 16, 3), np.uint8)
    primary = write(directory / "primary.mkv", frames, sounds=[primary_samples], sound_codec="flac")
    copy = write(directory / "copy.mkv", frames, sounds=[copy_samples])
    inventories = read_inventory(str(primary)), read_inventory(str(copy))
    whole = [MappedInterval((-math.inf, math.inf), TimeMap())]
    return AudioComparer(*inventories, whole, is_exact=True).compare_tracks(False).intervals


def is_word_found(directory, seed, peak_dbfs):
    rng = np.random.default_rng([seed, -peak_dbfs])
    transients = create_transients(rng, 5)
    mixed, time = mix_word(transients, rng, peak_dbfs)
    differences = find_audio_differences(directory, transients, mixed)
    return any(start < time + 0.6 and end > time for start, end in differences)


@pytest.mark.parametrize("peak_dbfs", WORD_LEVELS_DBFS)
def test_quiet_word_among_loud_transients_is_found(tmp_path, peak_dbfs):
    assert [seed for seed in range(6) if not is_word_found(tmp_path, seed, peak_dbfs)] == []


@pytest.mark.parametrize("seed", range(6))
def test_reencoded_transients_have_no_difference(tmp_path, seed):
    transients = create_transients(np.random.default_rng(seed), 5)
    assert find_audio_differences(tmp_path, transients, transients) == []


def test_speech_after_a_bang_stays_beside_a_muted_file_with_a_location(videos, list_moves):
    muted = create_transients(np.random.default_rng(0), 3)
    muted[SOUND_RATE:] = 0
    speech = muted + np.pad(voice(1, 1.6), (22_400, 0)) / 30
    write(videos / "speech.mp4", FRAMES, sounds=[speech])
    primary = write(videos / "muted.mp4", FRAMES, sounds=[muted], tags=LOCATION)
    assert "speech.mp4" not in list_moves()
    assert list_moves(primary=primary) == []


def write_encoded(path, frames=FRAMES, pixel_format="yuv420p", crf=16, tags=None, **options):
    with av.open(str(path), "w") as container:
        container.metadata.update(tags or {})
        stream = container.add_stream("libx264", 25, {"crf": str(crf), "threads": "1", **options})
        stream.codec_context.height, stream.codec_context.width = frames.shape[1:3]
        stream.codec_context.pix_fmt = pixel_format
        for pixels in frames:
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(format=pixel_format)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def decode_frames(path):
    with av.open(str(path)) as container:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])


@pytest.mark.parametrize(
    ("options", "advantage"),
    [
        ({"pixel_format": "yuv420p10le"}, "bit depth"),
        ({"pixel_format": "yuv422p"}, "chroma resolution"),
        ({"flags": "+ildct+ilme", "x264-params": "tff=1"}, "interlaced fields"),
    ],
)
def test_copy_with_better_video_parameters_stays(
    videos, list_moves, get_stay_reason, options, advantage
):
    write_encoded(videos / "export.mp4", grainy(FRAMES), crf=10, tags=LOCATION)
    original = write_encoded(videos / "original.mp4", grainy(FRAMES), crf=27, **options)
    assert list_moves() == []
    assert advantage in get_stay_reason(original)


@pytest.mark.parametrize(("scale", "crf"), [(1, 14), (1, 23), (0.75, 20)])
def test_location_tag_never_makes_an_original_move(videos, list_moves, scale, crf):
    original = write_encoded(videos / "original.mp4", grainy(FRAMES), crf=20)
    frames = scaled(decode_frames(original), scale)
    write_encoded(videos / "derived.mp4", frames, crf=crf, tags=LOCATION)
    assert "original.mp4" not in list_moves()


@pytest.mark.parametrize("percent", [30, 60])
def test_coarse_original_stays_beside_a_finely_encoded_sharpened_copy(videos, list_moves, percent):
    original = write_encoded(videos / "original.mp4", grainy(FRAMES), crf=30)
    sharpen = ImageFilter.UnsharpMask(1, percent, 0)
    frames = [Image.fromarray(frame).filter(sharpen) for frame in decode_frames(original)]
    write_encoded(videos / "sharpened.mp4", np.stack(frames), crf=12)
    assert "original.mp4" not in list_moves()


def test_original_stays_beside_a_better_encode_with_a_blurred_number_plate(videos, list_moves):
    sharp, blurred = FRAMES.copy(), FRAMES.copy()
    sharp[:, 60:70, 60:100] = 187
    characters = np.random.default_rng(0).choice([51, 187], (3, 18, 1))
    sharp[:, 62:68, 62:98] = characters.repeat(2, axis=0).repeat(2, axis=1)
    blurred[:, 60:70, 60:100] = sharp[0, 60:70, 60:100].mean()
    write_encoded(videos / "original.mp4", sharp, crf=26)
    write_encoded(videos / "blurred.mp4", blurred, crf=20)
    assert list_moves() == []


def mux_video(source, writer, stream):
    with av.open(str(source)) as reader:
        for packet in filter(lambda packet: packet.size, reader.demux(video=0)):
            packet.stream = stream
            writer.mux(packet)


def write_with_audio(source, path, codec, rate=48_000, edit_packet=bytes):
    times = np.arange(3 * rate) / rate
    samples = 0.2 * np.sin(2 * np.pi * np.array([[300], [500]]) * times * (1 + times / 9))
    frame = av.AudioFrame.from_ndarray(samples.astype(np.float32), "fltp", "stereo")
    frame.sample_rate, frame.pts = rate, 0
    with av.open(str(source)) as reader, av.open(str(path), "w") as writer:
        video = writer.add_stream_from_template(reader.streams[0])
        audio = writer.add_stream(codec, rate, layout="stereo")
        for packet in [*audio.encode(frame), *audio.encode()]:
            edited = av.Packet(edit_packet(packet))
            edited.stream, edited.time_base = audio, Fraction(1, rate)
            edited.pts, edited.dts, edited.duration = packet.pts, packet.dts, packet.duration
            writer.mux(edited)
        mux_video(source, writer, video)
    return path


def add_atmos_flag(packet):
    """Lengthen a stereo E-AC-3 frame by a word, and set flag_ec3_extension_type_a in addbsi."""
    data = bytes(packet)
    bits = "".join(f"{byte:08b}" for byte in data[:-2])
    frame_size, addbsi = f"{len(data) // 2 + 1:011b}", "10000010000000100010000"
    bits = bits[:21] + frame_size + bits[32:53] + addbsi + bits[54:] + "0" * 10
    frame, crc = int(bits, 2).to_bytes(len(bits) // 8), 0
    for byte in frame[2:]:
        crc ^= byte << 8
        for _ in range(8):
            crc = (crc << 1 ^ 0x8005 * (crc >> 15)) & 0xFFFF
    return frame + crc.to_bytes(2)


@pytest.mark.parametrize(("edit_packet", "is_moved"), [(bytes, True), (add_atmos_flag, False)])
def test_object_audio_stays_beside_its_lossless_decode(
    source, videos, list_moves, edit_packet, is_moved
):
    write_with_audio(source, videos / "own.mkv", "eac3", edit_packet=edit_packet)
    write_with_audio(source, videos / "decoded.mkv", "pcm_s16le")
    assert list_moves() == ["own.mkv"] * is_moved


@pytest.mark.parametrize(
    ("codec", "rate", "advantage"),
    [("pcm_s24le", 48_000, "audio bit depth"), ("pcm_s16le", 96_000, "sample rate")],
)
def test_copy_with_better_audio_parameters_stays(
    source, videos, list_moves, get_stay_reason, codec, rate, advantage
):
    tagged = write_with_audio(source, videos.parent / "plain.mkv", "pcm_s16le")
    remux(tagged, videos / "tagged.mkv", LOCATION)
    copy = write_with_audio(source, videos / "copy.mkv", codec, rate)
    assert list_moves() == []
    assert advantage in get_stay_reason(copy)


def write_with_ass(source, path, header, event):
    with av.open(str(source)) as reader, av.open(str(path), "w") as writer:
        video = writer.add_stream_from_template(reader.streams[0])
        subtitles = writer.add_stream("ass")
        subtitles.codec_context.subtitle_header = header
        cue = av.Packet(event)
        cue.stream, cue.time_base = subtitles, Fraction(1, 1000)
        cue.pts, cue.dts, cue.duration = 0, 0, 900
        writer.mux(cue)
        mux_video(source, writer, video)


@pytest.mark.parametrize(
    ("style", "event", "is_moved"),
    [
        (b"", b"0,0,Default,,0,0,0,,Hello", True),
        (b"", rb"0,0,Default,,0,0,0,,{\pos(10,10)\c&H00FFFF&}Hello", False),
        (b"", b"0,0,Default,Narrator,0,0,0,,Hello", False),
        (b"Style: Default,Papyrus,30,&H00FFFF\n", b"0,0,Default,,0,0,0,,Hello", False),
    ],
)
def test_styled_subtitles_stay_beside_plain_ones(videos, list_moves, style, event, is_moved):
    primary = write(videos / "plain.mkv", FRAMES, subtitles=[["Hello"]])
    header = b"[Script Info]\nScriptType: v4.00+\n[V4+ Styles]\n" + style
    write_with_ass(primary, videos / "styled.mkv", header, event)
    assert list_moves(primary=primary) == ["styled.mkv"] * is_moved


def create_fixed_camera_frames():
    """Return 12 seconds of a still room, in which a small textured figure wanders."""
    frames = np.repeat(grainy(film(2, (160, 96)))[:1], 300, axis=0)
    figure, times = film(3, (32, 48), seconds=12), np.arange(300) / 25
    lefts = 64 + 40 * np.sin(0.9 * times) + 20 * np.sin(2.3 * times)
    for frame, pixels, left in zip(frames, figure, lefts.astype(int), strict=True):
        frame[30:78, left : left + 32] = pixels
    return frames


@pytest.mark.parametrize("primary_index", [0, 1])
@pytest.mark.parametrize(
    "omitted", [(slice(270, 300), slice(0, 30)), (slice(100, 112), slice(130, 142))]
)
def test_own_seconds_of_a_fixed_camera_are_footage(library, videos, omitted, primary_index):
    frames = create_fixed_camera_frames()
    paths = [
        write(videos / f"event-{index}.mp4", np.delete(frames, frame_range, axis=0))
        for index, frame_range in enumerate(omitted)
    ]
    library.scan(videos)
    library.mark_keep(paths[primary_index])
    plan = library.resolve(videos, also="cut,speed,grade,overlay")
    assert (plan.moves, [stay.also for stay in plan.stays]) == ([], [("footage",)])
    assert {"speed", "grade"}.isdisjoint(library.match().groups[0].copies[0].kinds)
