"""Turns the evidence for a segment into the chance that it is shared footage."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from colorstrip.align.weights import WEIGHTS
from colorstrip.results import Evidence

PROVEN = 0.7  # confidence from which a segment counts
SUREST = 0.999  # certainty is for identical bytes

# A cut-down is made of shots that are each too brief to be sure of. They vouch for one another.
PROMISING_MOTION = 0.6
PROMISING_SECONDS = 0.35

USUAL_ROOM = 200.0  # about the most `room` that two short takes have
CHANCE_OVER_LONG = 0.35  # the motion that a long stretch of two takes stays under
MAX_LUCKS = 6.0  # times luck, past which timing counts for no more
LONGEST_COUNTED = 30.0  # seconds; a slight likeness of motion must not add up to proof in an hour


def features(evidence: Evidence) -> dict[str, float]:
    """What the logistic model weighs."""
    lasting = math.log((min(evidence.moving_seconds, LONGEST_COUNTED) + 0.1) / 2)
    return {
        "bias": 1.0,
        "picture": _fisher(evidence.picture),
        "motion": _fisher(evidence.motion),
        # Length speaks for a stretch only if its motion is better than chance.
        "lasting": min(lasting, 0)
        + max(lasting, 0) * min((evidence.motion - CHANCE_OVER_LONG) / 0.3, 1),
        "timing": _fisher(evidence.timing) * math.exp(lasting / 2),
        # How many times luck the timing is, which counts for more the longer it lasts.
        "beyond_luck": min(evidence.timing / (evidence.luck or 1), MAX_LUCKS)
        * math.exp(lasting / 2),
        "loose_ends": evidence.loose_ends,
        "reframed": evidence.reframed,
        "retimed": min(evidence.retimed * 5, 1) + evidence.retimed,
        "scenes": math.log1p(evidence.scenes),
        "share": evidence.share,
        "room": math.log(max(evidence.room / USUAL_ROOM, 1)),
        "vouched": evidence.vouched,
        "twin": evidence.twin * max(evidence.timing, 0),
        "still": evidence.still,
        "still_lasting": evidence.still * min(lasting, 0),
    }


def weigh(evidence: Evidence) -> Evidence:
    """The same evidence with its confidence."""
    model = "sparse" if evidence.sparse else "dense"
    return replace(evidence, confidence=chance(model, features(evidence), 3))


def chance(model: str, values: Mapping[str, float], digits: int) -> float:
    odds = sum(weight * values[name] for name, weight in WEIGHTS[model].items())
    return min(round(1 / (1 + math.exp(-odds)), digits), SUREST)


def is_promising_shot(evidence: Evidence) -> bool:
    lively = evidence.moving_seconds >= PROMISING_SECONDS
    return lively and evidence.motion >= PROMISING_MOTION and not evidence.sparse


def weigh_together(stretches: Sequence[Evidence]) -> list[Evidence]:
    """Weighs again the stretches of one pair, each in the light of the others."""
    # Lucky stretches of two takes are scattered, and drift out of step where no cut is.
    shares = [
        each.share * (1 - each.loose_ends / 3) * is_promising_shot(each) for each in stretches
    ]
    return [
        weigh(replace(each, vouched=round(sum(shares) - own, 2))) if own else each
        for each, own in zip(stretches, shares, strict=True)
    ]


def _fisher(correlation: float) -> float:
    """A scale that tells 0.99 from 0.95 as well as 0.8 from 0.4."""
    return math.atanh(max(-0.99, min(correlation, 0.99)))
