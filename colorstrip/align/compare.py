"""Finds the footage that two films share. The answer depends on their two tracks alone."""

from dataclasses import replace

from colorstrip.align.covers import uncovered
from colorstrip.align.embedding import View, in_frames, likely_views
from colorstrip.align.ends import carried_on
from colorstrip.align.footage import Footage
from colorstrip.align.key_frames import straighten
from colorstrip.align.search import Comparison as Comparison
from colorstrip.align.search import search
from colorstrip.model.time_map import TimeMap


def compare(a: Footage, b: Footage) -> Comparison:
    """Whole frames first. Panes are tried unless the frames fit each other well."""
    if a.flat.all() or b.flat.all():
        return Comparison([], [])
    views, best = (View(a), View(b)), _in_time(a, b)
    for pair in [] if best.fits else likely_views(a, b):
        rival = _in_time(pair[0].footage, pair[1].footage)
        if rival.beats(best):
            views, best = pair, rival
        if best.fits:
            break
    if not best.segments and (bare := uncovered(a, b)):
        # What is left of the picture cannot show that two still films are the same.
        found = [
            each
            for each in _in_time(*bare).segments
            if not (each.evidence.still or each.evidence.twin)
        ]
        if found:
            return Comparison([replace(each, changed=(each.a,)) for each in found], [])
    segments, rejected = (
        [in_frames(each, views, (a, b)) for each in kind] for kind in (best.segments, best.rejected)
    )
    return Comparison(segments, rejected)


def _in_time(a: Footage, b: Footage) -> Comparison:
    # Samples of x are looked up between samples of y, so y is the denser or else the longer.
    if (a.gap < b.gap) if a.sparse or b.sparse else (a.duration > b.duration):
        return _in_time(b, a).reversed()
    found = _forward(a, b)
    if found.seems_backward:
        rival = _forward(a, Footage(b.track.backward()))
        if rival.segments and rival.beats(found):
            back = TimeMap(-1.0, b.duration)
            segments = [
                replace(each, b=back.span(each.b), evidence=replace(each.evidence, backward=True))
                for each in rival.segments
            ]
            return Comparison(segments, [])
    return found


def _forward(x: Footage, y: Footage) -> Comparison:
    found = search(x, y)
    return replace(found, segments=carried_on(x, y, straighten(x, y, found.segments)))
