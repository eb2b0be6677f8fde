"""Gauss–Seidel value iteration that sweeps a window of states outward from the rewards.

Value flows outward, so settling the near states first saves most of the sweeps over the far ones.
"""

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import compiled, hot_loop
from bellgym.planning import graph
from bellgym.planning.model import Model
from bellgym.planning.solvers.bellman import Bellman

_WINDOW = 32  # in steps of distance


@compiled
def _renumbered(bellman: Bellman, order: Ints) -> Bellman:
    """The states in `order`, with self-loops solved in closed form and γ put into the weights."""
    n_actions = bellman.rewards.shape[1]
    place = np.empty(len(bellman.rewards), np.uint32)
    place[:] = len(order)  # one spare slot, worth 0, for all other states
    for i, state in enumerate(order):
        place[state] = i
    offsets = np.zeros(len(order) * n_actions + 1, np.uint32)
    successors, weights = np.empty_like(bellman.successors), np.empty_like(bellman.onward)
    rewards, size = np.empty((len(order), n_actions)), 0
    for i, state in enumerate(order):
        for action in range(n_actions):
            row, reward = state * n_actions + action, bellman.rewards[state, action]
            entries = range(bellman.offsets[row], bellman.offsets[row + 1])
            leaving = 1.0
            for k in entries:
                leaving -= bellman.gamma * bellman.onward[k] * (bellman.successors[k] == state)
            if leaving < 1e-12 and bellman.gamma == 1:
                reward, leaving = (0.0 if reward == 0 else -np.inf), 1.0
            rewards[i, action] = reward / leaving
            for k in entries:
                # A zero weight keeps all rows equally long, which the processor predicts best.
                weight = bellman.gamma * bellman.onward[k] * (bellman.successors[k] != state)
                successors[size], weights[size] = place[bellman.successors[k]], weight / leaving
                size += 1
            offsets[i * n_actions + action + 1] = size
    return Bellman(offsets, successors, weights, rewards, 1.0)


@hot_loop
def _pass(bellman: Bellman, values: Floats, levels: Ints, precision: float) -> bool:
    """Slide the window over all levels once. Returns whether every value had already settled.

    The states at distance d are `levels[d]:levels[d + 1]`.
    """
    settled, back, n_levels = True, 0, len(levels) - 1
    for front in range(1, n_levels + _WINDOW):
        stop = min(front, n_levels)
        first_unsettled = stop + 1
        for level in range(max(back, front - _WINDOW), stop):
            moved = False
            for state in range(levels[level], levels[level + 1]):
                value = bellman.best_backup(values, state)[0]
                moved |= abs(value - values[state]) > precision * abs(value) + 1e-305
                values[state] = value
            if moved:
                settled, first_unsettled = False, min(first_unsettled, level)
        back = max(first_unsettled - 1, 0)  # A change may unsettle the level before it.
    return settled


class Wavefront:
    """Sweeps for one model and one set of rewards."""

    def __init__(self, model: Model, bellman: Bellman) -> None:
        seeds = graph.states_with(bellman.rewards > 0)
        if not len(seeds):
            seeds = graph.states_with(model.endings > 0)
        order, distances = graph.search_back(model.incoming, model.action_mask, seeds)
        cut_off = np.flatnonzero((distances == graph.UNREACHED) & ~model.terminal)
        self._order = np.concatenate([order, cut_off.astype(np.uint32)])
        sizes = np.append(np.bincount(distances[order]), len(cut_off))
        self._levels = np.append(0, sizes.cumsum())
        self._bellman = _renumbered(bellman, self._order)

    def settle(self, values: Floats, precision: float, max_passes: int) -> tuple[bool, int]:
        """Improve `values` in place until none changes by more than `precision` of itself.

        Returns whether that was reached, and the number of passes.
        """
        ordered = np.append(values[self._order], 0.0)
        settled, passes = False, 0
        while not settled and passes < max_passes:
            settled = _pass(self._bellman, ordered, self._levels, precision)
            passes += 1
        values[self._order] = ordered[:-1]
        return settled, passes
