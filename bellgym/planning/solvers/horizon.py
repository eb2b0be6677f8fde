"""The optimum under a time limit."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.display import Displayed
from bellgym.core.jit import hot_loop
from bellgym.planning.model import Model
from bellgym.planning.solvers.engine.problem import EPSILON, Problem
from bellgym.planning.solvers.induction import Induction, backup, by_time
from bellgym.planning.solvers.solution import q_values

MAX_HORIZON = 10**9


@hot_loop
def _fill_regrets(problem: Problem, stage: Floats, later: Floats, regrets: Floats) -> None:
    for state in range(len(stage)):
        for row in range(*problem.rows_of(state)):
            q, error = backup(problem, row, later)
            regret = stage[state, 0] - q
            is_tie = regret <= error + stage[state, 1] or row == stage[state, 2]
            regrets[problem.origin[row]] = 0.0 if is_tie else regret


@dataclass(frozen=True, eq=False)
class FiniteHorizon(Displayed):
    """The best that can be done in `horizon` steps. Its arrays are indexed by the time first.

    Where such an array would be large, its rows are worked out as they are asked for.

    Attributes:
        value: The optimal return from the start distribution.
        error_bound: No value is further than this from the truth.
    """

    value: float
    error_bound: float
    gamma: float
    horizon: int
    model: Model
    stages: Induction = field(repr=False)

    @cached_property
    def values(self) -> Floats:
        """(horizon + 1, S) `values[t]` is the optimal return after t steps have been taken."""
        values: Floats = by_time(self._values_at, self.horizon + 1)
        return values

    @cached_property
    def policy(self) -> Ints:
        """(horizon, S) `policy[t]` is an optimal action at that time."""
        policy: Ints = by_time(self.policy_at, self.horizon)
        return policy

    @cached_property
    def q(self) -> Floats:
        """(horizon, S, A) The optimal action values; −∞ for illegal actions."""
        q: Floats = by_time(self._q_at, self.horizon)
        return q

    @cached_property
    def optimal_actions(self) -> Bools:
        """(horizon, S, A) Every action that is as good as the best."""
        optimal: Bools = by_time(self._optimal_at, self.horizon)
        return optimal

    @property
    def notes(self) -> tuple[str, ...]:
        """What must be known of the model to read this, such as that its starts were sampled."""
        return self.model.notes

    def _values_at(self, time: int) -> Floats:
        return self.stages.stage(self.horizon - time)[:, 0].copy()

    def _q_at(self, time: int) -> Floats:
        return q_values(self.model, self.gamma, self._values_at(time + 1))

    def _optimal_at(self, time: int) -> Bools:
        return np.asarray((self.regrets_at(time) == 0) & self.model.action_mask)

    def policy_at(self, time: int) -> Ints:
        """(S,) An optimal action for each state, after so many steps."""
        rows = self.stages.stage(self.horizon - time)[:, 2].astype(np.int64)
        return np.where(
            rows < 0, 0, self.stages.problem.origin[rows] % self.model.n_actions
        ).astype(int)

    def regrets_at(self, time: int) -> Floats:
        """(S, A) What each action loses against the best: 0 in a tie, and ∞ if it is illegal."""
        regrets, left = np.full(self.model.action_mask.shape, np.inf), self.horizon - time
        regrets[self.model.terminal] = 0
        stages = self.stages.stage(left), self.stages.stage(left - 1)
        _fill_regrets(self.stages.problem, *stages, regrets.ravel())
        return regrets


def solve_within(model: Model, gamma: float, horizon: Any) -> FiniteHorizon:
    """Vₜ(s) = max Σ P·[r + γ·Vₜ₊₁(s′)], from V = 0 at the horizon."""
    horizon = checks.integer("horizon", horizon, 1, MAX_HORIZON)
    stages = Induction(model, gamma, horizon)
    first, steps = stages.stage(horizon), min(horizon, 1 / (1 - gamma) if gamma < 1 else horizon)
    # A settled state might have gone on changing by a rounding error in each step.
    drift = steps * (model.most_outcomes + 4) * EPSILON * stages.largest_value
    bound = float(first[:, 1].max()) + drift
    return FiniteHorizon(float(model.start @ first[:, 0]), bound, gamma, horizon, model, stages)
