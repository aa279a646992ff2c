"""Compares how two aligned films change from one sample to a later one."""

from dataclasses import dataclass

import numpy as np

from colorstrip.align.signals import dots
from colorstrip.model.arrays import Flags, Floats

FAINTEST_MOTION = 0.06  # levels; under it even agreement means nothing
CODEC_NOISE = 0.6  # levels; under it disagreement may be only compression
MIN_KNOWN = 0.15  # weight of a step in which the motion is too fast for the samples


@dataclass(frozen=True)
class Steps:
    correlation: Floats
    weight: Floats  # 0 where the correlation says nothing
    chance: float  # the correlation that unrelated motion reaches

    @classmethod
    def of(cls, first: Floats, second: Floats, doubt: Floats, uncut: Flags, chance: float) -> Steps:
        energies = dots(first, first), dots(second, second)
        lesser, greater = np.minimum(*energies), np.maximum(*energies)
        correlation = dots(first, second) / (np.sqrt(lesser * greater) + 1e-6)
        agreeing = lesser / (lesser + FAINTEST_MOTION**2)
        disagreeing = greater / (greater + CODEC_NOISE**2)
        # Both are discounted alike for doubt, or chance agreements would add up to proof.
        known = np.maximum(1 - doubt / (greater + 1e-6), MIN_KNOWN)
        weight = np.where(correlation > chance, agreeing, disagreeing) * known * uncut
        return cls(correlation, weight, chance)

    @classmethod
    def of_instants(cls, key_frames: Floats, shown: Floats, around: Floats, chance: float) -> Steps:
        """How much closer each key frame is to its instant than the moments around that are."""
        contrast = np.median(np.sqrt(dots(shown, shown) / (dots(key_frames, key_frames) + 1e-6)))
        error, change = key_frames * contrast - shown, around - shown
        moved = dots(change, change)
        closeness = (1 - dots(error, error) / (moved + 1e-6)).clip(0)
        return cls(closeness, moved / (moved + CODEC_NOISE**2), chance)

    def gains(self) -> Floats:
        """From -1 where motion differs to 1 where it agrees."""
        return np.asarray(((self.correlation - self.chance) / 0.4).clip(-1, 1) * self.weight)

    def mean(self, steps: slice, prior: float, prior_weight: float) -> float:
        weight = self.weight[steps]
        total = weight @ self.correlation[steps] + prior * prior_weight
        return float(total / (weight.sum() + prior_weight))
