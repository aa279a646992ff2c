"""The chance that two films with no footage in common are of one setting, campaign or formula."""

from collections.abc import Sequence

import numpy as np

from colorstrip.align.confidence import chance
from colorstrip.align.seeds import spread
from colorstrip.fingerprint.fields import FIELDS, TONES, likeness
from colorstrip.fingerprint.moments import UNIT, is_rhythm
from colorstrip.model.arrays import Floats
from colorstrip.model.records import Film

FAMILY = 0.7  # confidence from which a report lists two films as one family
MAX_MOMENTS = 200
COMMON_LOOK = 0.3  # share of the likeness in colour that is lost if nothing has any
_LEVELS = np.indices((4, 4, 4)).reshape(3, -1)  # of each value of the tones
_GREYS = np.ptp(_LEVELS, axis=0) == 0


def family_confidence(a: Film, b: Film, fields: Sequence[str] = FIELDS) -> float:
    """An imported strip has nothing but its colour story to go by."""
    if "strip" in (a.facts.kind, b.facts.kind):
        return round(likeness(a.vectors, b.vectors, fields), 4)
    return chance("family", family_features(a, b, fields), 4)


def family_features(a: Film, b: Film, fields: Sequence[str] = FIELDS) -> dict[str, float]:
    tones = a.vectors[TONES], b.vectors[TONES]
    layouts = _layouts(a) @ _layouts(b).T
    best = float(layouts.max(initial=0))
    usual = (
        float(np.mean([layouts.max(axis=at, initial=0).mean() for at in (0, 1)]))
        if layouts.size
        else 0.0
    )
    # Any two grey or dark films are near each other in colour, so that counts for less.
    rarity = 1 - COMMON_LOOK * float(np.mean([each[_GREYS] @ each[_GREYS] for each in tones]))
    return {
        "bias": 1.0,
        "story": rarity * _closeness(likeness(a.vectors, b.vectors, fields)),
        "tones": rarity * _closeness(float(tones[0] @ tones[1])),
        "best_layout": _closeness(best),
        "usual_layout": _closeness(usual),
        "same_shape": abs(a.facts.width * b.facts.height / (a.facts.height * b.facts.width) - 1)
        < 0.02,
    }


def _layouts(film: Film) -> Floats:
    pictures = film.moments[~is_rhythm(film.moments)]
    return pictures[spread(np.arange(len(pictures)), MAX_MOMENTS)].astype(np.float32) / UNIT


def _closeness(likeness: float) -> float:
    """A scale that tells 0.99 from 0.95 as well as 0.8 from 0."""
    return -float(np.log(1.005 - min(likeness, 1)))
