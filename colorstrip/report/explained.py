"""An explanation as JSON, as text and as a picture."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from colorstrip.align.segments import length
from colorstrip.fingerprint.strip import draw_strip
from colorstrip.model.arrays import Pixels
from colorstrip.report.document import SCHEMA, contrast_keys, file_keys, file_label, segment_keys
from colorstrip.report.text import how_it_differs
from colorstrip.report.words import percent, span
from colorstrip.results import Explanation, Segment

NOTICEABLE = 0.04  # of the frame; a smaller shift or zoom goes unmentioned
NOTICEABLE_SPEED = 0.015
BAND_HEIGHT = 90
BAND_COLOURS = ((0, 114, 178), (230, 159, 0), (0, 158, 115), (204, 121, 167), (86, 180, 233))

# By whether rows and columns are swapped, and whether x and y then run backward.
_TURNS = {
    (False, True, False): "mirrored",
    (False, False, True): "flipped",
    (False, True, True): "turned upside down",
    (True, True, False): "turned right",
    (True, False, True): "turned left",
    (True, False, False): "turned right and mirrored",
    (True, True, True): "turned left and mirrored",
}


def explanation_document(explanation: Explanation) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        **file_keys(explanation.a.file, "a"),
        **file_keys(explanation.b.file, "b"),
        "relation": explanation.relation,
        "confidence": explanation.confidence,
        "reason": explanation.reason,
        **contrast_keys(explanation.edits, explanation.differences),
        "segments": [segment_keys(each) | {"edits": edits(each)} for each in explanation.segments],
        "rejected": [segment_keys(each) for each in explanation.rejected],
        "similarity": explanation.similarity,
    }


def explanation_lines(explanation: Explanation) -> Iterator[str]:
    yield f"A  {file_label(explanation.a.file)}"
    yield f"B  {file_label(explanation.b.file)}"
    yield ""
    relation = explanation.relation
    yield f"{relation.capitalize()}: {percent(explanation.confidence)}" if relation else "No match"
    yield f"  {explanation.reason}"
    if differs := how_it_differs(explanation.edits, explanation.differences):
        yield f"  B differs: {'; '.join(differs)}."
    for title, segments in (("Shared", explanation.segments), ("Alike", explanation.rejected)):
        for segment in segments:
            evidence = segment.evidence
            yield f"{title}: A {span(segment.a)} = B {span(segment.b)}"
            yield f"  in B it is {', '.join(edits(segment)) or 'framed the same'}"
            yield (
                f"  picture {evidence.picture:.2f}, motion {evidence.motion:.2f}, "
                f"timing {evidence.timing:.2f} over {evidence.moving_seconds:.1f} s of movement; "
                f"confidence {percent(evidence.confidence)}"
            )
    measures = (f"{name} {value:.3f}" for name, value in explanation.similarity.items())
    yield f"Colour similarity: {', '.join(measures)}"


def edits(segment: Segment) -> list[str]:
    """What was done to a's picture to give b's, in words."""
    xx, xy, x0, yx, yy, y0 = segment.transform
    swapped = abs(xy * yx) > abs(xx * yy)
    across, down, leans = (xy, yx, (xx, yy)) if swapped else (xx, yy, (xy, yx))
    found = [turn] if (turn := _TURNS.get((swapped, across < 0, down < 0))) else []
    if (tilt := math.sqrt(abs(leans[0] * leans[1] / (across * down)))) > NOTICEABLE / 2:
        found.append(f"tilted by {math.degrees(math.atan(tilt)):.0f} degrees")
    for size, side in ((abs(across), "width"), (abs(down), "height")):
        if size > 1 + NOTICEABLE:
            found.append(f"cropped to {1 / size:.0%} of its {side}")
        elif size < 1 - NOTICEABLE:
            found.append(f"inset at {size:.0%} of the {side}")
    if math.hypot(x0 + (xx + xy - 1) / 2, y0 + (yx + yy - 1) / 2) > NOTICEABLE:
        found.append("off centre")
    if abs((speed := length(segment.a) / (length(segment.b) or 1)) - 1) > NOTICEABLE_SPEED:
        found.append(f"played at {speed:.2f} times the speed")
    return found + ["played backward"] * segment.evidence.backward


def draw_explanation(explanation: Explanation) -> Pixels:
    """A's strip above B's, with a band between each pair of matching ranges."""
    from colorstrip.media.encoding import with_bands

    upper, lower = map(draw_strip, explanation.strips)
    width = upper.shape[1]
    bands = []
    a, b = explanation.a.facts, explanation.b.facts
    for number, segment in enumerate(explanation.segments):
        assert a and b
        corners = [(time / a.duration * width, 0.0) for time in segment.a]
        corners += [(time / b.duration * width, BAND_HEIGHT) for time in reversed(segment.b)]
        bands.append((corners, BAND_COLOURS[number % len(BAND_COLOURS)]))
    paper = np.full((BAND_HEIGHT, width, 3), 255, np.uint8)
    return np.vstack([upper, with_bands(paper, bands), lower])
