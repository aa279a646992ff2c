"""Small films with sound and subtitles, and a way to see what is on disk."""

from fractions import Fraction
from functools import cache

import av
import numpy as np
from PIL import Image

from colorstrip.files.walk import QUARANTINE
from colorstrip.media.demo.scenes import footage

SECONDS = 6
SOUND_RATE = 16_000
SUBTITLE_HEADER = b"[Script Info]\nScriptType: v4.00+\n"


@cache
def film(seed=1, size=(160, 90), rate=25, seconds=SECONDS):
    return footage(seed, seconds, size, rate)


def grainy(frames, seed=0):
    """With the fine texture that a camera records and an upscale lacks."""
    grain = np.random.default_rng(seed).normal(0, 6, (*frames.shape[1:3], 1))
    return (frames + grain.astype(np.float32)).clip(0, 255).astype(np.uint8)


def scaled(frames, factor):
    size = [int(side * factor) // 2 * 2 for side in frames.shape[2:0:-1]]
    return np.stack([Image.fromarray(frame).resize(size, Image.BICUBIC) for frame in frames])


def voice(seed, seconds=SECONDS):
    """Syllables: harmonics of a gliding pitch, under formants that change."""
    rng, times = np.random.default_rng(seed), np.arange(SOUND_RATE // 5) / SOUND_RATE
    syllables = []
    for _ in range(round(seconds * 5)):
        pitch, formants = rng.uniform(110, 220), rng.uniform((300, 900), (800, 2600))
        harmonics = pitch * np.arange(1, 16)[:, None]
        strengths = np.exp(-(((harmonics - formants) / 200) ** 2)).sum(axis=1) + 0.02
        phase = 2 * np.pi * times * (1 + rng.uniform(-0.5, 0.5) * times)
        syllables.append(0.1 * strengths @ np.sin(harmonics * phase) * np.hanning(len(times)))
    return np.hstack(syllables)


def tune(seed, seconds=SECONDS):
    times = np.arange(SOUND_RATE // 2) / SOUND_RATE
    chords = 220 * 2 ** (np.random.default_rng(seed).integers(0, 24, (seconds * 2, 3, 1)) / 12)
    return (0.08 * np.sin(2 * np.pi * chords * times).sum(axis=1) * np.exp(-3 * times)).ravel()


def write(
    path,
    frames,
    crf=20,
    rate=25,
    sounds=(),
    subtitles=(),
    sound_codec="aac",
    hdr=False,
    tags=None,
    gop=250,
):
    """`sounds` are mono or (2, n) arrays, and each of `subtitles` is a list of lines."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        container.metadata.update(tags or {})
        video = container.add_stream(
            "libx264", rate, {"preset": "veryfast", "crf": str(crf), "g": str(gop)}
        )
        video.codec_context.height, video.codec_context.width = frames.shape[1:3]
        video.codec_context.thread_count = 1
        if hdr:
            video.codec_context.color_trc = 18
        sounds = [np.atleast_2d(sound).astype(np.float32) for sound in sounds]
        layouts = [("mono", "stereo")[len(sound) - 1] for sound in sounds]
        audio = [container.add_stream(sound_codec, SOUND_RATE, layout=each) for each in layouts]
        for stream in audio:
            stream.codec_context.options = {"aac_coder": "fast"} if sound_codec == "aac" else {}
        texts = [_subtitle_stream(container) for _ in subtitles]
        for pixels in frames:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame = frame.reformat(format="yuv420p", threads=1)
            if hdr:
                frame.color_trc = 18
            container.mux(video.encode(frame))
        container.mux(video.encode())
        for stream, sound, layout in zip(audio, sounds, layouts, strict=True):
            frame = av.AudioFrame.from_ndarray(sound, "fltp", layout)
            frame.sample_rate, frame.pts = SOUND_RATE, 0
            container.mux([*stream.encode(frame), *stream.encode()])
        for stream, lines in zip(texts, subtitles, strict=True):
            for second, line in enumerate(lines):
                packet = av.Packet(line.encode())
                packet.stream, packet.time_base = stream, Fraction(1, 1000)
                packet.pts = packet.dts = second * 1000
                packet.duration = 900
                container.mux(packet)
    return path


def _subtitle_stream(container):
    stream = container.add_stream("subrip")
    stream.codec_context.subtitle_header = SUBTITLE_HEADER
    return stream


def on_disk(folder):
    """Every name under a folder, with a file's bytes or a link's target."""
    return {
        path.relative_to(folder).as_posix(): (
            path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()
        )
        for path in folder.rglob("*")
    }


def in_library(folder):
    """The names of the files outside quarantine."""
    return sorted(name for name, held in on_disk(folder).items() if held and QUARANTINE not in name)


def remux(source, target, tags=None, extra=None):
    """The same packets in another file. `extra` may first add to the container."""
    with av.open(str(source)) as given, av.open(str(target), "w") as out:
        out.metadata.update(tags or {})
        streams = {each.index: out.add_stream_from_template(each) for each in given.streams}
        if extra:
            extra(out)
        for packet in filter(lambda packet: packet.size, given.demux()):
            packet.stream = streams[packet.stream.index]
            out.mux(packet)
    return target
