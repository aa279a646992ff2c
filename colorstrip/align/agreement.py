"""How well two films agree along one line, sample by sample.

Looks alone prove little: two takes from one fixed camera look the same. What they do not share is
how the picture changes, so that is what is weighed.
"""

import math

import numpy as np

from colorstrip.align.counterpart import Counterpart
from colorstrip.align.cuts import unshared_cuts
from colorstrip.align.footage import SPARSE_GAP
from colorstrip.align.lines import ALIKE, UNLIKE, chance_motion, look_ceiling
from colorstrip.align.signals import STEP_SECONDS, Signal, dots
from colorstrip.align.steps import Steps
from colorstrip.model.arrays import Flags, Floats
from colorstrip.model.time_map import TimeMap
from colorstrip.results import Evidence

END_SLACK = 0.15  # seconds by which a sample may fall outside the other film
BLURRED_LOOK = 0.08  # look lost between samples, past which two pictures cannot be laid together
SAME_SCENE = 0.8  # look from which two key frames are of one shot
CUT_IN_LOOK = 0.25  # a fall in look that means another shot
STILL_BONUS = 0.08  # score that lets a run cross a stretch in which nothing moves
CUT_TOLL = 3.0  # samples' worth of score, for crossing a cut that only one film has


class Agreement:
    """Arrays have one entry for each of `rows`, the samples of x that the line puts inside y."""

    def __init__(
        self, x: Signal, y: Signal, line: TimeMap, free: Flags, y_end: float, luck: float
    ) -> None:
        self.line, self._luck, self._chance = line, luck, chance_motion(luck)
        times = line.at(x.times)
        bounds = np.searchsorted(times, (y.times[0] - END_SLACK, y_end + END_SLACK))
        self.rows = rows = slice(*bounds.tolist())
        self._gap = float(np.ptp(x.times) / max(len(x.times) - 1, 1)) or STEP_SECONDS
        self._lag = max(round(STEP_SECONDS / self._gap), 1)
        detail, look = x.detail[rows], x.look[rows]
        self.there = there = Counterpart(y, times[rows], look)

        self.looks = dots(look, there.look)
        self.blank = x.flat[rows] & there.flat
        self.blurred = there.lost_look > BLURRED_LOOK
        matched = (self.looks > SAME_SCENE) & (self._lag == 1)
        self._scene_changes = changes_of_scene(look) & matched[1:] & matched[:-1]

        self.cuts = unshared_cuts(detail, there.detail) & (self._lag > 1)
        self._motion, self._timing = self._steps(detail)
        self._instants = None
        if self._lag == 1 and there.is_dense:
            self._instants = Steps.of_instants(
                detail, there.detail, there.a_moment_away(), self._chance
            )
        self.gain = self._gain()

        score = np.minimum(
            self.gain + STILL_BONUS, look_ceiling(self.looks + 0.6 * there.lost_look)
        )
        score = np.where(self.looks < UNLIKE, score.clip(max=-0.1), score).clip(-1.5)
        score[self.blank] = 0
        score[~free[rows]] = -99
        self.score, self._run = _best_run(score, self.cuts)

    def _steps(self, detail: Floats) -> tuple[Steps, Steps]:
        """The motion, and the changes in that motion, which a steady pan does not have."""
        lag = self._lag
        shot = np.concatenate([[0], np.cumsum(self.cuts)])[: len(detail)]
        here, there, doubt = detail, self.there.detail, self.there.doubt
        steps = []
        for reach in (lag, 2 * lag):
            here, there = here[lag:] - here[:-lag], there[lag:] - there[:-lag]
            doubt = doubt[lag:] + doubt[:-lag]
            steps.append(Steps.of(here, there, doubt, shot[reach:] == shot[:-reach], self._chance))
        return steps[0], steps[1]

    def _gain(self) -> Floats:
        """Below 0 where the motion around a sample differs, and above where it agrees."""
        gain: Floats = np.zeros(len(self.looks))
        if len(gain) > self._lag:
            gain = np.convolve(self._motion.gains(), np.full(self._lag + 1, 1 / (self._lag + 1)))
        if self._instants is not None:
            # A logo or a grade keeps any instant from being close, so this counts only in favour.
            gain = gain + self._instants.gains().clip(0)
        return gain

    @property
    def run(self) -> slice:
        """The rows of x that agree best."""
        return slice(self.rows.start + self._run.start, self.rows.start + self._run.stop)

    def evidence(self, reframed: bool, shorter: float, room: float) -> Evidence:
        """Not yet weighed. `shorter` is the length of the shorter film."""
        run, lag = self._run, self._lag
        steps = slice(run.start, max(run.stop - lag, run.start))
        turns = slice(run.start, max(run.stop - 2 * lag, run.start))
        closeness, instants = 0.0, 0.0
        if self._instants is not None:
            closeness = self._instants.mean(run, 0.0, 0.02)
            instants = float(self._instants.correlation[run] ** 3 @ self._instants.weight[run])
        # A key frame that is plainly of one instant is as good as a step of agreeing motion.
        motion = self._motion.mean(steps, closeness, instants + 0.02)
        count = float(self._motion.weight[steps].sum()) + instants
        return Evidence(
            picture=round(float(self.looks[run][~self.blank[run]].mean()), 3),
            motion=round(motion, 3),
            timing=round(self._timing.mean(turns, motion, 0.3), 3),  # two key frames have none
            moving_seconds=round(count * min(self._gap, STEP_SECONDS), 3),
            loose_ends=self._looseness(run.start, -1) + self._looseness(run.stop - 1, 1),
            reframed=reframed,
            share=round(min((run.stop - run.start) * self._gap / shorter, 1.0), 2),
            sparse=self._gap > SPARSE_GAP,
            luck=round(self._luck, 3),
            room=float(round(room)),
            retimed=round(abs(math.log(self.line.rate)), 2),
            scenes=int(self._scene_changes[steps].sum()),
        )

    def _looseness(self, last: int, outward: int) -> float:
        """0 where a film ends or cuts at this end of the run, and 1 where both just carry on.

        An editor's cut ends shared footage. Two takes drift in and out of step.
        """
        beyond = last + outward * np.arange(1, self._lag + 2)
        beyond = beyond[(beyond >= 0) & (beyond < len(self.looks))]
        if len(beyond) < self._lag or self.blank[beyond[0]]:
            return 0.0
        if self.looks[beyond].min() < min(float(self.looks[self._run].mean()) - CUT_IN_LOOK, ALIKE):
            return 0.0
        between = np.minimum(beyond, beyond - outward)
        return float(not self.cuts[between].any())


def changes_of_scene(looks: Floats) -> Flags:
    """(n - 1,) whether each picture is quite unlike the one before."""
    return np.asarray(dots(looks[1:], looks[:-1]) < ALIKE)


def _best_run(score: Floats, cuts: Flags) -> tuple[float, slice]:
    """The stretch with the highest sum, and that sum. Crossing a cut has its price."""
    totals = np.concatenate([[0], np.cumsum(score)])
    tolls = np.concatenate([[0], np.cumsum(cuts) * CUT_TOLL])[: len(score)]
    at_start, at_end = totals[:-1] - tolls, totals[1:] - tolls
    gains = at_end - np.minimum.accumulate(at_start)
    if not len(gains):
        return 0.0, slice(0, 0)
    last = int(gains.argmax())
    return float(gains[last]), slice(int(at_start[: last + 1].argmin()), last + 1)
