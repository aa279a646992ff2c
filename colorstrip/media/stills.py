"""Single frames, for people to look at."""

import io
import math
from contextlib import closing
from typing import NamedTuple

from PIL import Image

from colorstrip.media.frames import decode_between
from colorstrip.media.picture import Shrinker
from colorstrip.model.errors import UnreadableError


class StillJob(NamedTuple):
    path: str
    time: float
    size: tuple[int, int]  # as it is to be shown


def take_still(job: StillJob) -> bytes:
    """The first frame from that time on, as JPEG. It decodes, so it belongs in a worker."""
    with closing(decode_between(job.path, job.time, math.inf)) as frames:
        for _, frame in frames:
            written = io.BytesIO()
            Image.fromarray(Shrinker(*job.size)(frame)).save(written, "JPEG", quality=82)
            return written.getvalue()
    raise UnreadableError("it has no frame at that time")
