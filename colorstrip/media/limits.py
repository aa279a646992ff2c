"""What is refused at once. Each limit lies well above real use."""

from colorstrip.model.errors import UnreadableError

MAX_PIXELS = 8192 * 8192  # in a frame; 8K has half as many
MAX_STREAMS = 512  # subtitled films carry dozens of fonts, each a stream
MAX_ANIMATION_PIXELS = 10**10  # in all frames of a GIF or PNG; 4,800 frames of 1080p
MAX_HOURS = 48
MAX_SECONDS = MAX_HOURS * 3600


def too_long() -> UnreadableError:
    return UnreadableError(f"it is longer than the limit of {MAX_HOURS} hours")


def require_animation_size(width: int, height: int, frame_count: int) -> None:
    """Each frame costs a whole canvas to decode, however few bytes it has in the file."""
    if width * height * frame_count > MAX_ANIMATION_PIXELS:
        raise UnreadableError(
            f"its {frame_count:,} frames of {width} x {height} are over the limit of "
            f"{MAX_ANIMATION_PIXELS:,} pixels in one animation"
        )


def require_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UnreadableError(
            f"its picture of {width} x {height} is over the limit of {MAX_PIXELS:,} pixels"
        )
