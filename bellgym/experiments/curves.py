"""The learning curves of one setting, and the numbers that sum up each run."""

from typing import NamedTuple

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Bools, Floats, Ints


class Measure(NamedTuple):
    """One number for a run. Its `sign` is 1 if more is better, and −1 if less is."""

    title: str
    sign: int


#: What `Curves.score` gives. An area is a curve's mean height, so it has the curve's unit.
MEASURES = {
    "gap": Measure("final gap", -1),
    "v_error": Measure("final error of v", -1),
    "success_rate": Measure("final success rate", 1),
    "value": Measure("final value", 1),
    "training_return": Measure("final return while training", 1),
    "regret": Measure("cumulative regret", -1),
    "gap_area": Measure("area of the gap", -1),
    "v_error_area": Measure("area of the error of v", -1),
    "success_rate_area": Measure("area of the success rate", 1),
    "value_area": Measure("area of the value", 1),
    "training_return_area": Measure("area of the return while training", 1),
    "solved_area": Measure("share of the training spent solved", 1),
    "steps_to_solve": Measure("steps to solve", -1),
    "episodes_to_solve": Measure("episodes to solve", -1),
}


class Curves(NamedTuple):
    """The runs of one setting. What cannot be known is NaN.

    Attributes:
        seeds: (seeds,) The seed of each row.
        checkpoints: (checkpoints,) When the runs were measured, in the unit of their budget.
        gap: (seeds, checkpoints) The greedy policy's exact gap. All below have this shape too.
        is_optimal: 1 or 0.
        success_rate: The greedy policy's chance of success.
        value: Its exact discounted value or, without a model, its mean return.
        training_return: The mean return of the episodes that ended since the last checkpoint.
        regret: What all the episodes that have ended fell short of the optimum, in total.
        steps_taken: The training steps so far.
        episodes: The training episodes that have ended so far.
    """

    seeds: Ints
    checkpoints: Ints
    gap: Floats
    is_optimal: Floats
    success_rate: Floats
    value: Floats
    training_return: Floats
    regret: Floats
    steps_taken: Floats
    episodes: Floats

    def __repr__(self) -> str:
        return f"<Curves: {len(self.seeds):,} seeds, {len(self.checkpoints):,} checkpoints>"

    @property
    def steps(self) -> Ints:
        """(checkpoints,) The training steps; under a budget in episodes, their mean over seeds."""
        if not len(self.seeds):
            return self.checkpoints
        return np.asarray(self.steps_taken.mean(axis=0).round(), np.int64)

    @property
    def v_error(self) -> Floats:
        """A predictor's root mean square error, which is stored as its gap. Else NaN."""
        return np.where(np.isnan(self.is_optimal), self.gap, np.nan)

    @property
    def successful(self) -> Bools:
        """At least 95% successful."""
        return self.success_rate >= 0.95

    @property
    def solved(self) -> Bools:
        """Optimal where that is known, or else at least 95% successful."""
        return np.where(np.isnan(self.is_optimal), self.successful, self.is_optimal > 0)

    def first_steps(self, reached: Bools) -> Floats:
        """For each seed, the steps of training after which `reached` first held; ∞ if never."""
        return self._first(reached, self.steps_taken)

    def _first(self, reached: Bools, counts: Floats) -> Floats:
        reached = reached & (self.checkpoints > 0)  # An untrained policy is right only by luck.
        return np.asarray(np.where(reached, counts, np.inf).min(axis=1))

    def area(self, curves: Floats | Bools) -> Floats:
        """For each seed, a curve's mean height. A checkpoint stands for the stretch before it."""
        widths = np.diff(self.checkpoints, prepend=0) * ~np.isnan(curves)
        totals, lengths = (np.where(widths, curves, 0) * widths).sum(axis=1), widths.sum(axis=1)
        return np.asarray(totals / np.where(lengths, lengths, np.nan))

    def score(self, measure: str) -> Floats:
        """For each seed, one of the `MEASURES`, such as "gap", "gap_area" or "regret"."""
        measure = checks.one_of("measure", measure, MEASURES)
        if measure == "steps_to_solve":
            return self.first_steps(self.solved)
        if measure == "episodes_to_solve":
            return self._first(self.solved, self.episodes)
        if measure == "regret":  # A run that never ends an episode has not lost nothing.
            final = self.regret[:, -1]
            return np.where((final == 0) & (self.episodes[:, -1] == 0), np.nan, final)
        curves: Floats = getattr(self, measure.removesuffix("_area"))
        return self.area(curves) if measure.endswith("_area") else curves[:, -1].copy()
