"""Follows one seed after another, and keeps what is proven between two pictures of any framing."""

from dataclasses import dataclass, replace

import numpy as np

from colorstrip.align.confidence import PROVEN, weigh
from colorstrip.align.extent import segment_of, trace
from colorstrip.align.footage import Footage
from colorstrip.align.geometry import apart
from colorstrip.align.placing import place
from colorstrip.align.residual import find_residual
from colorstrip.align.seeds import Seed, Seeder
from colorstrip.align.segments import length, reverse
from colorstrip.align.window import MAX_MISSES, SHORTEST_REST, AlignedRun, AlignmentWindow
from colorstrip.model.arrays import Flags
from colorstrip.results import Segment

SAME_PLACE = 0.015  # of the frame; placements this close give the same answer
FITTING_LOOK = 0.87  # from which no other framing is tried
CLEARLY_MORE = 1.1  # times as much, that another framing must prove
SURE_REPEAT = 0.95  # confidence
CLEAN_TIMING = 0.8  # agreement that a better placement would add little to
PROMISING_MOTION = 0.3  # agreement that a better placement may turn into proof
ABOUT_AS_LONG = 0.85  # the shorter over the longer

WHOLE_SHARE = 0.95  # of the shorter film, that a match with little motion must fill
TWIN_SLACK = 0.1  # seconds
FROZEN_SECONDS = 0.05  # of motion; with less, not even noise moves
ONE_PICTURE = 0.5  # levels
FAINT_AGREEMENT = 0.5  # what little does move must agree this well
STILL_LOOK = 0.97
STILL_DOUBT = -0.2  # the most that any faint motion may speak against it


@dataclass(frozen=True)
class Comparison:
    segments: list[Segment]  # in the order of `a`
    rejected: list[Segment]  # stretches that look alike without proof, likeliest first
    seems_backward: bool = False

    @property
    def fits(self) -> bool:
        return any(segment.evidence.picture >= FITTING_LOOK for segment in self.segments)

    def beats(self, other: Comparison) -> bool:
        if other.segments:
            return self._proven() > CLEARLY_MORE * other._proven()
        return bool(self.segments) or self._likeliest() > other._likeliest()

    def reversed(self) -> Comparison:
        rejected = [reverse([one])[0] for one in self.rejected]
        return replace(self, segments=reverse(self.segments), rejected=rejected)

    def _proven(self) -> float:
        return sum(length(each.a) * each.evidence.motion for each in self.segments)

    def _likeliest(self) -> float:
        return max((each.evidence.confidence for each in self.rejected), default=0)


def search(x: Footage, y: Footage) -> Comparison:
    """Of two films about as long, the other may give the framing that the first did not."""
    if x.flat.all() or y.flat.all():
        return Comparison([], [])
    found = _best_search(x, y)
    as_long = x.duration >= ABOUT_AS_LONG * y.duration and not (x.sparse or y.sparse)
    if found.segments or not (as_long and found.rejected):
        return found
    if found.rejected[0].evidence.picture >= FITTING_LOOK:  # well framed, and yet not the same
        return found
    other_way = _best_search(y, x).reversed()
    return other_way if other_way.segments else found


def _best_search(x: Footage, y: Footage) -> Comparison:
    """Whole pictures first. A wrong framing can prove a little, so a poor fit is tried cropped."""
    seeder, whole = Seeder(x, y), _Search(x, y)
    whole.follow_all(seeder)
    best = whole.result()
    for seed in [] if best.fits else seeder.cropped():
        rival = _Search(x, y, whole.tried)
        rival.follow(seed)
        best = found if (found := rival.result()).beats(best) else best
        if best.fits:
            break
    return replace(best, seems_backward=any(window.seems_backward for window in whole.tried))


class _Search:
    def __init__(self, x: Footage, y: Footage, tried: list[AlignmentWindow] | None = None) -> None:
        self._x, self._y = x, y
        self._free: Flags = np.ones(len(x.times), bool)
        self.tried = [] if tried is None else tried
        self._unproven: list[AlignedRun] = []
        self._segments: list[Segment] = []

    def result(self) -> Comparison:
        likeliest = sorted(self._unproven, key=lambda proof: -proof.evidence.confidence)
        return Comparison(
            sorted(self._segments, key=lambda segment: segment.a),
            [segment_of(proof, proof.run) for proof in likeliest],
        )

    def follow_all(self, seeder: Seeder) -> None:
        misses = 0
        while misses < MAX_MISSES and (seed := seeder.whole_picture(self._free)):
            misses += not self.follow(seed)
            if (self._free & ~self._x.flat).sum() * self._x.gap < SHORTEST_REST:
                break

    def follow(self, seed: Seed) -> bool:
        """Align the films around a seed, and keep what is proven."""
        if (window := self._window(seed)) is None:
            return False
        # A seed's pictures may be of slightly different moments, so fit again along the line.
        best = window.best
        if (
            best
            and best.evidence.timing < CLEAN_TIMING
            and best.evidence.motion >= PROMISING_MOTION
        ):
            again = window.seed_along(best.agreement.line, best.run)
            if again and (other := self._window(again)) and other.score > window.score:
                window = other
        self._unproven += window.unproven
        known = len(self._segments)
        if window.best and not known and (whole := self._as_whole(window.best)):
            self._keep(whole)
            return True
        for proof in window.proven:
            self._free[proof.run] = False
        for proof in window.proven:
            self._keep(trace(proof, find_residual(proof), self._free))
        return len(self._segments) > known

    def _keep(self, pieces: list[tuple[slice, Segment]]) -> None:
        for samples, segment in pieces:
            self._free[samples] = False
            self._segments.append(segment)

    def _window(self, seed: Seed) -> AlignmentWindow | None:
        if (placed := place(self._x, self._y, seed)) is None:
            return None
        for tried in self.tried:
            if tried.holds(seed) and apart(tried.placed.placement, placed.placement) < SAME_PLACE:
                return None
        self.tried.append(AlignmentWindow(self._x, self._y, seed, placed, self._free))
        return self.tried[-1]

    def _as_whole(self, proof: AlignedRun) -> list[tuple[slice, Segment]]:
        """With too little motion for proof, every cell must be the same, from end to end."""
        frozen, confidence = (
            self._x.frozen and proof.evidence.picture >= STILL_LOOK,
            proof.evidence.confidence,
        )
        still = frozen if confidence >= PROVEN or proof.evidence.sparse else _is_still(proof)
        twin = confidence < SURE_REPEAT and not still and self._is_twin(proof)
        if not (still or twin):
            return []
        evidence = weigh(replace(proof.evidence, twin=twin, still=still))
        residual = find_residual(proof)
        if residual.stamped or residual.in_body.any():
            return []
        proof = replace(proof, evidence=evidence)
        pieces = trace(proof, residual, self._free)
        seconds = sum(segment.a[1] - segment.a[0] for _, segment in pieces)
        if seconds < WHOLE_SHARE * min(self._x.duration, self._y.duration):
            return []
        self._unproven += [proof] * (evidence.confidence < PROVEN)
        return pieces if evidence.confidence >= PROVEN else []

    def _is_twin(self, proof: AlignedRun) -> bool:
        """Two films of one length, laid end to end, left chance no place to try."""
        evidence, line = proof.evidence, proof.agreement.line
        return (
            line.rate == 1
            and max(abs(line.offset), abs(self._x.duration - self._y.duration)) <= TWIN_SLACK
            and not (evidence.sparse or evidence.reframed)
            and evidence.moving_seconds >= FROZEN_SECONDS
        )


def _is_still(proof: AlignedRun) -> bool:
    evidence = proof.evidence
    if evidence.picture < STILL_LOOK:
        return False
    # While packing settles on one picture it seems to move, and seldom alike in two films.
    one_picture = min(proof.window.x.stir, proof.window.y.stir) < ONE_PICTURE
    frozen = (one_picture or evidence.moving_seconds < FROZEN_SECONDS) and not evidence.reframed
    faint = evidence.motion >= FAINT_AGREEMENT and evidence.timing >= FAINT_AGREEMENT
    return (frozen or faint) and bool(proof.agreement.gain.min() >= STILL_DOUBT)
