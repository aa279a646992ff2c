"""How one film differs from another: by the proof where there is one, and else by the tracks."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from colorstrip.graph.verifier import Verifier
from colorstrip.quality.estimate import Estimate, estimate
from colorstrip.quality.measurements import Measurements, Video, is_quick
from colorstrip.quality.merits import BY_TRACKS
from colorstrip.quality.proof import Depth, Proof
from colorstrip.results import Difference, Edit

# Which copies are read for a proof: none, those that are quick and in question, or all.
type Effort = Literal["none", "quick", "thorough"]

LONGEST_GLANCED = 180.0  # seconds; it is adverts and trailers that come in versions


class Contrast(NamedTuple):
    """Of a copy beside its keep."""

    edits: list[Edit]
    differences: list[Difference]
    proof: Proof | None
    sharper: bool  # as far as is known without a whole proof
    failure: str  # why the files could not be read this time

    @property
    def kinds(self) -> set[str]:
        return {*self.edits, *(each.kind for each in self.differences)}

    def objection(self, keep_chosen: bool = False) -> str:
        """Why the keep does not stand for the copy, apart from edits and differences."""
        if self.proof and (reason := self.proof.objection(keep_chosen)):
            return reason
        if self.sharper and not keep_chosen:
            return "it has more detail than the keeper"
        return self.failure and f"it could not be compared with the keeper: {self.failure}"

    @property
    def is_held(self) -> bool:
        """Whether the keep is proved to hold all of the copy, at least as well."""
        return bool(self.proof and self.proof.complete) and not (self.kinds or self.objection())


def contrasts(
    measurements: Measurements,
    verifier: Verifier,
    pairs: Sequence[tuple[Video, Video]],
    effort: Effort,
    deepest: Depth = "everything",
) -> list[Contrast]:
    """For each keep and copy, which must share footage."""
    measurements.compare(pairs, BY_TRACKS)
    guesses = [_estimate(measurements, verifier, *pair) for pair in pairs]
    measurements.prove(
        [
            (*pair, {"none": None, "thorough": deepest}.get(effort, _quick_depth(*pair, guess)))
            for pair, guess in zip(pairs, guesses, strict=True)
        ]
    )
    return [
        _contrast(guess, measurements.proof(*pair), measurements.failure(*pair))
        for pair, guess in zip(pairs, guesses, strict=True)
    ]


def _estimate(measurements: Measurements, verifier: Verifier, keep: Video, copy: Video) -> Estimate:
    shared, found = verifier(keep.file.film, copy.file.film), measurements.comparison(keep, copy)
    alignment = measurements.alignment(keep, copy)
    assert shared and found and alignment
    return estimate(shared, found, (keep.facts, copy.facts), alignment)


def _quick_depth(keep: Video, copy: Video, guess: Estimate) -> Depth | None:
    """Fingerprints are too small to show a changed price, so likely versions are read."""
    short = copy.facts.duration <= LONGEST_GLANCED
    if guess.same_edit and short and is_quick(keep.facts) and is_quick(copy.facts):
        return "glance"
    return "tracks" if copy.facts.sound or copy.facts.subtitles or copy.facts.extras else None


def _contrast(guess: Estimate, proof: Proof | None, failure: str) -> Contrast:
    edits, differences = guess.edits, guess.differences
    if proof and proof.complete and not (proof.obstacle or any(proof.damaged)):
        edits, differences = proof.edits, proof.differences
    elif proof:
        seen = proof.glanced or any(d.kind in ("footage", "overlay") for d in proof.differences)
        differences = [*([] if seen else differences), *proof.differences]
    sharper = guess.sharper and not (proof and proof.complete)
    return Contrast(edits, differences, proof, sharper, failure)
