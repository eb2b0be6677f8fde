"""The Bellman backup, and the sweeps over all states that are made of it."""

from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.jit import hot_loop, kernel
from bellgym.planning.model import Model
from bellgym.planning.solvers.engine.problem import EPSILON


@kernel
class Bellman(NamedTuple):
    """Q(s, a) = r(s, a) + γ·Σ P(s′ | s, a)·V(s′), summed over outcomes that do not end."""

    offsets: Ints
    successors: Ints
    onward: Floats
    rewards: Floats  # (S, A); −∞ rules an action out
    gamma: float

    def backup(self, values: Floats, state: int, action: int) -> float:
        row = np.uint64(state * self.rewards.shape[1] + action)
        future = 0.0
        # Unsigned indices spare numba a test for negative ones.
        k, stop = np.uint64(self.offsets[row]), np.uint64(self.offsets[row + np.uint64(1)])
        while k < stop:
            future += self.onward[k] * values[self.successors[k]]
            k += np.uint64(1)
        return float(self.rewards[state, action] + self.gamma * future)

    def best_backup(self, values: Floats, state: int) -> tuple[float, int]:
        """The highest Q(s, ·) and its action; (0, 0) if there is no action to take."""
        best, choice = -np.inf, 0
        for action in range(self.rewards.shape[1]):
            q = self.backup(values, state, action)
            choice = action if q > best else choice
            best = q if q > best else best
        return (best if best > -np.inf else 0.0), choice


def bellman_of(model: Model, gamma: float, rewards: Floats | None = None) -> Bellman:
    rewards = model.rewards if rewards is None else rewards
    return Bellman(model.table.offsets, model.table.successors, model.onward, rewards, gamma)


@hot_loop
def optimal_sweep(
    bellman: Bellman, values: Floats, updated: Floats, policy: Ints
) -> tuple[float, float]:
    """V′(s) = max Q(s, ·), with the greedy policy. Returns the least and greatest V′ − V."""
    low, high = np.inf, -np.inf
    for state in range(len(values)):
        updated[state], policy[state] = bellman.best_backup(values, state)
        change = updated[state] - values[state]
        low, high = min(low, change), max(high, change)
    return low, high


@hot_loop
def _fill_q(bellman: Bellman, values: Floats, q: Floats) -> None:
    for state in range(q.shape[0]):
        for action in range(q.shape[1]):
            q[state, action] = bellman.backup(values, state, action)


def action_values(bellman: Bellman, values: Floats) -> Floats:
    """Q for the given finite V."""
    q = np.empty(bellman.rewards.shape)
    _fill_q(bellman, values, q)
    return q


@hot_loop
def _fill_ties(
    bellman: Bellman, values: Floats, relative: float, slack: float, tied: Bools
) -> None:
    for state in range(len(values)):
        best, choice = bellman.best_backup(values, state)
        # Rounding error grows with the terms of the sum, which may be larger than the sum.
        row = state * tied.shape[1] + choice
        scale = abs(bellman.rewards[state, choice])
        for k in range(bellman.offsets[row], bellman.offsets[row + 1]):
            scale += bellman.onward[k] * abs(values[bellman.successors[k]])
        for action in range(tied.shape[1]):
            q = bellman.backup(values, state, action)
            tied[state, action] = q > -np.inf and q >= best - relative * scale - slack


def ties(bellman: Bellman, values: Floats, relative: float, slack: float = 0.0) -> Bools:
    """(S, A) which actions are as good as the best, to within a relative and an absolute margin."""
    tied = np.empty(bellman.rewards.shape, bool)
    _fill_ties(bellman, values, relative, slack, tied)
    return tied


def relative_rounding(model: Model) -> float:
    """The share by which rounding, in the stored probabilities too, can put one backup off."""
    return (model.most_outcomes + 3) * EPSILON


def rounding(model: Model, values: Floats) -> float:
    """How far rounding can put one backup of these values off."""
    return relative_rounding(model) * float(abs(values).max())
