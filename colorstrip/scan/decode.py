"""One file to one fingerprint."""

import gc
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

from colorstrip.fingerprint.builder import FilmBuilder
from colorstrip.fingerprint.track import DETAIL_SIDE
from colorstrip.media import hardware as gpu
from colorstrip.media.container import open_video
from colorstrip.media.decoder import KeysFailedError
from colorstrip.media.picture import Shrinker
from colorstrip.media.sampler import Sampler
from colorstrip.media.thumbnail import Thumbnail
from colorstrip.model.arrays import Pixels
from colorstrip.model.errors import UnreadableError
from colorstrip.model.records import Film

_OPTIONAL = ("scipy", "matplotlib", "pandas", "networkx", "imageio", "tqdm")


@cache
def import_colour() -> None:
    """For workers. With SciPy in sight `import colour` takes five times as long, to no end."""
    hidden = [name for name in _OPTIONAL if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    gc.disable()  # its tables are many small objects, and none is garbage
    try:
        with warnings.catch_warnings(action="ignore"):
            import colour  # noqa: F401
    finally:
        gc.freeze()
        gc.enable()
        for name in hidden:
            del sys.modules[name]


def fingerprint_video(
    path: str, film_id: str, exact: bool = False, threads: int = 1, hardware: bool = False
) -> Film:
    fingerprint = partial(_fingerprint, path, film_id, exact=exact, threads=threads)
    for kind, accelerator in gpu.accelerators() if hardware else ():
        film = None
        with suppress(UnreadableError, RuntimeError):
            film = fingerprint(accelerator, kind)
        gpu.record(kind, worked=film is not None)
        if (
            film and not film.facts.damaged
        ):  # only the software decoder's word counts against a file
            return film
    return fingerprint(None, "")


def _fingerprint(path: str, film_id: str, accelerator: Any, kind: str, **choices: Any) -> Film:
    """Starts again if the file misled the plan, which it can do in two ways, once each."""
    while True:
        with open_video(path, accelerator) as (container, stream):
            sampler = Sampler(container, stream, **choices)
            builder = FilmBuilder(sampler.expected_duration)
            thumbnail = Thumbnail(sampler.expected_duration)
            try:
                builder.add(_pictures(sampler, thumbnail))
            except KeysFailedError:
                choices["use_keys"] = False
                continue
            facts = sampler.facts()
            if "duration" not in choices and sampler.was_misled(facts.duration):
                choices["duration"] = facts.duration
                continue
            cuts = sampler.cuts()
            decoder = kind if stream.codec_context.is_hwaccel else ""  # FFmpeg may fall back
        break
    del sampler, container, stream  # the decoder's frames and the index are not needed now
    return replace(builder.finish(film_id, facts, thumbnail.jpeg(), cuts), decoder=decoder)


def _pictures(sampler: Sampler, thumbnail: Thumbnail) -> Iterator[tuple[float, Pixels]]:
    shrink = Shrinker(DETAIL_SIDE, DETAIL_SIDE)
    for time, frame in sampler:
        small = shrink(frame)
        thumbnail.offer(time, frame, small, sampler.size)
        yield time, small
