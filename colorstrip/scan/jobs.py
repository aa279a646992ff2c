"""What a worker does with one file."""

from collections.abc import Callable
from typing import NamedTuple

from colorstrip.files.identity import reading
from colorstrip.files.kinds import IMAGE_SUFFIXES, VIDEO_SUFFIXES, Sieve
from colorstrip.files.sources import assuming
from colorstrip.files.status import Stamp
from colorstrip.model.errors import UnreadableError
from colorstrip.model.records import File, Film


class Job(NamedTuple):
    file: File
    kind: str = "video"  # as in `Facts`; an "image" that turns out to move is a video
    exact: bool = False
    threads: int = 1
    hardware: bool = False


def sieve_for(images: bool) -> Sieve:
    return Sieve(VIDEO_SUFFIXES | IMAGE_SUFFIXES if images else VIDEO_SUFFIXES, is_animated)


def is_animated(path: str) -> bool:
    """A picture that cannot be read just now raises `OSError`, so that no answer is remembered."""
    from colorstrip.media.images import shows_movement  # few libraries need Pillow for a scan

    try:
        return shows_movement(path)
    except UnreadableError as error:
        if isinstance(error.__cause__, OSError) and error.passing:
            raise error.__cause__ from None
        return False


def as_listed[Result](
    function: Callable[[str], Result], listed: tuple[str, Stamp | None]
) -> Result:
    """Calls a function on a path whose status a listing has given, which saves asking again."""
    with assuming(dict([listed])):
        return function(listed[0])


def claimed_seconds(path: str) -> float:
    """The length that a video's header gives, or 0."""
    from colorstrip.media.container import open_video

    with open_video(path) as (container, _):
        return (container.duration or 0) / 1e6


def make_film(job: Job) -> Film:
    try:
        with reading(job.file):
            return _decode(job)
    except UnreadableError, MemoryError, ImportError:
        raise
    except OSError as error:
        raise UnreadableError.from_system(error) from error
    except Exception as error:  # no file may stop a scan, whatever it trips over
        raise UnreadableError(f"it caused an unexpected {error!r}", passing=True) from error


def _decode(job: Job) -> Film:
    from colorstrip.scan.decode import fingerprint_video, import_colour

    import_colour()
    path, film_id = job.file.path, job.file.film
    if job.kind == "video" or is_animated(path):
        return fingerprint_video(path, film_id, job.exact, job.threads, job.hardware)
    from colorstrip.scan.images import fingerprint_image, fingerprint_strip

    return (fingerprint_strip if job.kind == "strip" else fingerprint_image)(path, film_id)
