"""A policy's average reward per step beside the best."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bellgym.core.arrays import Floats
from bellgym.planning.evaluation.discounted import Evaluation, excess, illegal_choices, verdict
from bellgym.planning.model import Model
from bellgym.planning.solvers.average import LongRun, best_gain
from bellgym.planning.solvers.chain import Chain
from bellgym.planning.solvers.engine.problem import by_action, problem_of
from bellgym.planning.solvers.solution import q_values


@dataclass(frozen=True, eq=False)
class AverageEvaluation(Evaluation):
    """An `Evaluation` whose `value` is the gain: the reward per step in the long run.

    A loss that happens only a few times does not lower the gain, so it is no mistake.
    """

    @cached_property
    def _everywhere(self) -> LongRun:
        return LongRun(Chain(self.model.table, self.policy, np.arange(self.model.n_states)).steps)

    @cached_property
    def values(self) -> Floats:
        """(S,) The gain from every state."""
        return self._everywhere.gain

    @property
    def gain(self) -> Floats:
        """(S,) The same as `values`."""
        return self.values

    @property
    def bias(self) -> Floats:
        """(S,) The total by which the rewards from each state exceed its gain."""
        return self._everywhere.bias

    @cached_property
    def q(self) -> Floats:
        """(S, A) r − gain + Σ P·bias(s′)."""
        return q_values(self.model, 1.0, self.bias) - self.gain[:, None]

    @cached_property
    def advantages(self) -> Floats:
        """(S, A) `q` less the bias."""
        return excess(self.q, self.bias)

    @cached_property
    def occupancy(self) -> Floats:
        """(S,) The share of all time that is spent in each state."""
        chain, shares = self.reached, np.zeros(self.model.n_states)
        shares[chain.states] = LongRun(chain.steps).shares(self.model.start[chain.states])
        return shares


def judge_average(model: Model, policy: Floats) -> AverageEvaluation:
    if "best gain" not in model.memo:
        problem = problem_of(model.table, model.action_mask, 1.0)
        best = best_gain(problem)
        masks = (
            by_action(problem, rows, model.n_actions) for rows in (best.keeps_gain, best.conserving)
        )
        model.memo["best gain"] = best.gain, *masks
    best_gains, keeps_gain, conserving = model.memo["best gain"]
    chain = Chain(model.table, policy, model.start_states)
    run, states, taken = LongRun(chain.steps), chain.states, policy[chain.states] > 0
    right = np.where(run.recurs[:, None], conserving[states], keeps_gain[states])
    wrong = (taken > right).any(axis=1) & ~model.terminal[states]
    value, optimal_value = float(model.start[states] @ run.gain), float(model.start @ best_gains)
    illegal = illegal_choices(model, states, taken)
    numbers = verdict(value, optimal_value, optimal_value - value, not wrong.any(), illegal)
    return AverageEvaluation(*numbers, 1.0, np.sort(states[wrong]), policy, model)
