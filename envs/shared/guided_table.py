"""Drawing from a table in which an action has many outcomes."""

from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import hot_loop, kernel
from bellgym.core.random import Random, uniform
from bellgym.core.world import FAILS
from bellgym.planning.transitions import Transition, Transitions


@kernel
class GuidedTable(NamedTuple):
    """Samples in constant time, however many outcomes there are (Chen and Asau, 1974)."""

    table: Transitions
    cumulative: Floats  # of the probabilities within each row
    guide: Ints  # For the j-th of a row's n entries, where to begin looking for a draw of j/n.

    def sample(self, state: int, action: int, rng: Random) -> Transition:
        n = self.n_outcomes(state, action)
        if n == 0:
            return Transition(state, 0.0, FAILS)
        chosen = 0
        if n > 1:
            first, draw = np.int64(self.table.entries(state, action)[0]), uniform(rng)
            chosen = self.guide[first + int(draw * n)]
            while self.cumulative[first + chosen] <= draw:
                chosen += 1
        return self.outcome(state, action, chosen)[1]

    def n_outcomes(self, state: int, action: int) -> int:
        return self.table.n_outcomes(state, action)

    def outcome(self, state: int, action: int, k: int) -> tuple[float, Transition]:
        return self.table.outcome(state, action, k)


@hot_loop
def _fill_guide(offsets: Ints, probabilities: Floats, cumulative: Floats, guide: Ints) -> None:
    for row in range(len(offsets) - 1):
        first, total, j = np.int64(offsets[row]), 0.0, 0
        n = np.int64(offsets[row + 1]) - first
        for k in range(n):
            total = 1.0 if k == n - 1 else total + probabilities[first + k]
            cumulative[first + k] = total
            while j < n and j <= total * n:
                guide[first + j] = k
                j += 1


def guided(table: Transitions) -> GuidedTable:
    """The table, made ready for sampling."""
    cumulative, guide = np.empty(len(table.rewards)), np.empty(len(table.rewards), np.int32)
    _fill_guide(table.offsets, table.probabilities, cumulative, guide)
    return GuidedTable(table, cumulative, guide)
