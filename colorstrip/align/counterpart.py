"""What one film shows at the instants of another's samples."""

import numpy as np

from colorstrip.align.footage import SPARSE_GAP
from colorstrip.align.lines import ALIKE
from colorstrip.align.signals import STEP_SECONDS, Signal, dots, mix, unit
from colorstrip.model.arrays import Floats

VISIBLE_CHANGE = 0.02  # of a look; under it, time says better than looks where a sample falls
UNSEEN_SHARE = (0.5, 0.25)  # of the change between two samples, far and near, that a blend misses


class Counterpart:
    """Each instant is a blend of the film's samples `earlier` and `later`."""

    def __init__(self, film: Signal, times: Floats, wanted_looks: Floats) -> None:
        self._film, self._times = film, times
        self.earlier, self.later, part = earlier, later, _ = film.bracket(times)
        self.flat = film.flat[earlier] | film.flat[later]
        far = film.times[later] - film.times[earlier] > SPARSE_GAP
        self.is_dense = not far.all()

        # A cut may fall anywhere between two samples, so take the blend that is closest. Between
        # key frames that is done only at a cut: the choice alone would bring two takes into step.
        before, after = film.look[earlier], film.look[later]
        between = 1 - dots(before, after)
        closest = 0.5 + dots(wanted_looks, after - before) / (2 * between + 1e-6)
        chosen = between > np.where(far, 1 - ALIKE, VISIBLE_CHANGE)
        self.blend = np.where(chosen, closest.clip(0, 1), part)
        self.look = unit(mix(before, after, self.blend))
        change = film.detail[later] - film.detail[earlier]
        self.detail = film.detail[earlier] + change * self.blend[:, None]

        # What happened between two samples is unknown, and may not count against a match.
        unknown = 4 * part * (1 - part)
        self.lost_look = between * unknown
        self.doubt = dots(change, change) * unknown * np.where(far, *UNSEEN_SHARE)

    def a_moment_away(self) -> Floats:
        """The detail a step earlier or later: the nearer, since the other may lie past a cut."""
        sides = [self._film.detail_at(self._times + side * STEP_SECONDS) for side in (-1, 1)]
        gaps = [dots(side - self.detail, side - self.detail) for side in sides]
        at_an_end = np.minimum(*gaps) < 1e-4
        return np.where(((gaps[0] < gaps[1]) ^ at_an_end)[:, None], *sides)
