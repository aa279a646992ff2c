"""A quick look for a changed price or caption. What it finds is for a proof to confirm."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing
from itertools import batched

import cv2

from colorstrip.align.segments import merge
from colorstrip.fingerprint.descriptor import WHOLE
from colorstrip.media.frames import Planes, WholeFilm, reference_frames
from colorstrip.model.records import Facts
from colorstrip.model.time_map import Span
from colorstrip.quality.blocks import CHROMA_LIMITS, LUMA_LIMITS, BlockJudge
from colorstrip.quality.framing import View
from colorstrip.quality.pairing import IN_STEP, Frame, luma_of, reduce, reduced_size
from colorstrip.quality.picture import RUN_FRAMES

SPACING = 0.25  # seconds between the frames that are compared, at the least
MAX_TWINS = 8  # whatever the timestamps claim


def suspect_spans(paths: tuple[str, str], facts: tuple[Facts, Facts]) -> list[Span]:
    """Where a copy seems to differ from a keep of the same length and framing."""
    luma, chroma, spans = BlockJudge(LUMA_LIMITS), BlockJudge(CHROMA_LIMITS), []
    for run in batched(_with_twins(paths, facts), RUN_FRAMES):
        edited = luma.edited([copy.luma for copy, _ in run], [[twin.luma] for _, twin in run])
        edited |= chroma.edited(
            [copy.chroma for copy, _ in run], [[twin.chroma] for _, twin in run]
        )
        spans += [
            (copy.time - SPACING, copy.time + SPACING)
            for (copy, _), flag in zip(run, edited, strict=True)
            if flag
        ]
    return [
        (round(max(start, 0), 3), round(min(end, facts[1].duration), 3))
        for start, end in merge(spans)
    ]


def _with_twins(
    paths: tuple[str, str], facts: tuple[Facts, Facts]
) -> Iterator[tuple[Frame, Frame]]:
    """Some frames of the copy, each with the closest of the keep's frames around its time."""
    view, due = View(WHOLE), 0.0
    reach = IN_STEP / max(min(facts[0].frame_rate, facts[1].frame_rate), 1)
    size = reduced_size((min(each.width for each in facts), min(each.height for each in facts)))
    near: deque[tuple[float, Planes]] = deque(maxlen=MAX_TWINS)
    with closing(iter(WholeFilm(paths[0]))) as kept:
        for time, planes in reference_frames(paths[1]):
            if time < due:
                continue
            while (not near or near[-1][0] < time + reach) and (later := next(kept, None)):
                near.append(later)
            while len(near) > 1 and near[1][0] <= time - reach / 2:
                near.popleft()
            copy, due = reduce(time, planes, view, size), time + SPACING
            lumas = (luma_of(planes, view, size) for _, planes in near)
            errors = [cv2.norm(luma, copy.luma, cv2.NORM_L2SQR) for luma in lumas]
            yield copy, reduce(*near[errors.index(min(errors))], view, size)
