"""Measures two copies of one film for ranking: their tracks first, and a few frames if need be."""

from typing import NamedTuple

import numpy as np

from colorstrip.files.identity import reading
from colorstrip.fingerprint.packing import unpack_track
from colorstrip.model.errors import UnreadableError
from colorstrip.model.records import Facts, File
from colorstrip.quality.alignment import Alignment
from colorstrip.quality.logos import change_between, overlaid
from colorstrip.quality.looks import CopyLooks, compare_looks
from colorstrip.quality.margins import shows_picture
from colorstrip.quality.merits import BY_FRAMES, BY_MARGINS, FrameComparison, QualityComparison

SKETCH_SIDE = 128  # pixels; too few to show what a codec did
HIGHLIGHT = 0.1  # of the HDR signal, above where standard white is put
WHITE_SIGNAL = {"pq": 0.58, "hlg": 0.75}


class ComparisonJob(NamedTuple):
    files: tuple[File, File]
    facts: tuple[Facts, Facts]
    tracks: tuple[bytes, bytes]
    alignment: Alignment
    reach: int


def compare_quality(job: ComparisonJob) -> QualityComparison:
    """It may open both files, so it belongs in a worker. A fault that may pass is raised."""
    looks = compare_looks(unpack_track(job.tracks[0]), unpack_track(job.tracks[1]), job.alignment)
    more_a, more_b = (
        _shows_more(file, side, job.reach >= BY_MARGINS)
        for file, side in zip(job.files, (looks.a, looks.b), strict=True)
    )
    found = QualityComparison(looks, (more_a, more_b), None, job.reach)
    if job.reach == BY_FRAMES:
        try:
            return found._replace(frames=_compare_frames(job, looks.a.moments))
        except UnreadableError as error:
            if error.passing:
                raise
    return found


def _shows_more(file: File, looks: CopyLooks, open_file: bool) -> bool:
    """Whether it has picture outside the other's. In doubt, it has."""
    if looks.margin == "doubtful" and open_file:
        try:
            with reading(file):
                return any(shows_picture(file.path, time, looks.inner) for time in looks.moments)
        except UnreadableError as error:
            if error.passing:  # a guess must not be stored as a measurement
                raise
    return looks.margin != "padding"


def _compare_frames(job: ComparisonJob, moments: list[float]) -> FrameComparison:
    from colorstrip.quality.descent import find_descent
    from colorstrip.quality.framing import scaled
    from colorstrip.quality.samples import take_samples

    a, b = job.files
    with reading(a, b):
        samples = take_samples((a.path, b.path), job.facts, job.alignment, moments)
    twins = [(mine.planes, theirs.planes) for mine, theirs in samples.twins]
    size = samples.framing.common_size(*twins[0])
    size = scaled(size, min(SKETCH_SIDE / max(size), 0.5))
    sketches = np.array([samples.framing.cut(*twin, size) for twin in twins], np.float32)
    ours, theirs = sketches.swapaxes(0, 1)
    bright_a, bright_b = (
        bool(planes.hdr)
        and float(np.quantile(levels - 16, 0.999)) / 219 > WHITE_SIGNAL[planes.hdr] + HIGHLIGHT
        for planes, levels in zip(twins[0], (ours, theirs), strict=True)
    )
    return FrameComparison(
        find_descent(samples, job.facts, (a.size, b.size)),
        overlaid(ours, theirs, change_between(ours, theirs).patch),
        samples.changing,
        bright_a - bright_b,
    )
