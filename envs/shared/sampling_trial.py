"""Whether a user's `sample` draws what their `outcome` lists."""

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import entry_point, hot_loop, inlined
from bellgym.core.random import Random
from bellgym.core.trials import too_surprising
from bellgym.planning.sources.validity import first_where, pair_name
from bellgym.planning.transitions import Dynamics, Transition, Transitions, entry_rows

_COMPARISONS = 5_000_000  # some hundredths of a second
_MOST_DRAWS = 50_000


@inlined
def _position(table: Transitions, first: int, stop: int, transition: Transition) -> int:
    """The first of these entries that is this transition, or −1."""
    for k in range(np.int64(first), np.int64(stop)):
        alike = table.successors[k] == transition[0] and table.endings[k] == transition[2]
        if alike and abs(table.rewards[k] - transition[1]) <= 1e-9 * abs(transition[1]):
            return k
    return -1


@hot_loop
def _tally(
    dynamics: Dynamics, table: Transitions, draws: int, rng: Random, counts: Ints, chances: Floats
) -> tuple[int, int, float, int]:
    """Count the draws of each entry, and its probability. Equal entries count as the first.

    Returns the row and the fields of a draw that is not listed; the row is −1 if all are.
    """
    for row in range(len(table.offsets) - 1):
        state, action = row // table.n_actions, row % table.n_actions
        first, stop = table.entries(state, action)
        for k in range(table.n_outcomes(state, action)):
            probability, listed = table.outcome(state, action, k)
            chances[_position(table, first, stop, listed)] += probability
        for _ in range(draws * (stop > first)):
            drawn = dynamics.sample(state, action, rng)
            entry = _position(table, first, stop, drawn)
            if entry < 0:
                return row, drawn.successor, drawn.reward, drawn.ending
            counts[entry] += 1
    return -1, 0, 0.0, 0


def require_fair_samples(dynamics: Dynamics, table: Transitions) -> None:
    """Sample every state and action, and refuse draws that the table of outcomes contradicts."""
    size = len(table.rewards)
    draws = min(_COMPARISONS // max(size, 1) + 1, _MOST_DRAWS)
    counts, chances = np.zeros(size, np.int64), np.zeros(size)
    arguments = dynamics, table, draws, np.zeros(1, np.uint64), counts, chances
    row, *drawn = entry_point(_tally, *arguments)(*arguments)
    if row >= 0:
        raise ValueError(
            f"At {pair_name(row, table.n_actions)}, sample() drew {Transition._make(drawn)}, "
            "which outcome() does not list."
        )
    if (k := first_where(too_surprising(counts, draws, chances))) is not None:
        raise ValueError(
            f"At {pair_name(entry_rows(table)[k], table.n_actions)}, outcome() leads to "
            f"{table.successors[k]} with the probability {chances[k]:.3g}, but sample() went "
            f"there in {counts[k]:,} of {draws:,} draws."
        )
