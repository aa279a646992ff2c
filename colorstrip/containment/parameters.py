"""Compares the stream parameters that a comparison of 8-bit frames and spectrograms ignores."""

from typing import TYPE_CHECKING

from colorstrip.model.records import SoundFormat

if TYPE_CHECKING:  # the ranking imports this module, and must not load the decoders
    from colorstrip.media.demuxer import AudioParameters, VideoParameters

COMPARED_SAMPLE_RATE = 48_000  # audio is resampled to this rate for the comparison
MIN_BIT_RATE_RATIO = 1.6  # two encoders of one codec differ by less
DOUBLE_RATE_RATIO = 1.5  # a deinterlace that keeps each field has more than this frame rate
_EFFICIENCY_RELATIVE_TO_AAC = {
    **{"mp3": 0.7, "mp2": 0.5, "ac3": 0.5},
    **{"eac3": 0.7, "dts": 0.25, "wmav2": 0.7},
}


def describe_video_advantage(
    primary: VideoParameters, copy: VideoParameters, frame_rates: tuple[float, float]
) -> str:
    """Return what `copy` has over `primary`, or "". `frame_rates` has the primary's first."""
    if copy.bit_depth > primary.bit_depth:
        return "a higher bit depth"
    if copy.chroma_ratio > primary.chroma_ratio:
        return "a higher chroma resolution"
    keeps_fields = primary.is_interlaced or frame_rates[0] > DOUBLE_RATE_RATIO * frame_rates[1]
    return "more interlaced fields" if copy.is_interlaced and not keeps_fields else ""


def describe_audio_advantage(primary: AudioParameters, copy: AudioParameters) -> str:
    """Return what `copy` has over `primary`, or "", for two tracks with the same content."""
    if has_better_encoding(copy.format, primary.format):
        return "better sound"
    if copy.format.channels > max(primary.format.channels, 2):
        return "more audio channels"
    # A lossy track at up to the compared rate was checked over its whole band.
    compared_rate = 0 if copy.format.lossless else COMPARED_SAMPLE_RATE
    if copy.format.sample_rate > max(primary.format.sample_rate, compared_rate):
        return "a higher audio sample rate"
    is_deeper = copy.format.lossless and copy.bit_depth > primary.bit_depth
    return "a higher audio bit depth" if is_deeper else ""


def has_better_encoding(track: SoundFormat, reference: SoundFormat) -> bool:
    if track.lossless or reference.lossless:
        return not reference.lossless
    bit_rate, reference_bit_rate = (
        audio.bit_rate * _EFFICIENCY_RELATIVE_TO_AAC.get(audio.codec, 1)
        for audio in (track, reference)
    )
    return bit_rate > MIN_BIT_RATE_RATIO * reference_bit_rate > 0
