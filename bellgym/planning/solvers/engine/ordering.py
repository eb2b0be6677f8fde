"""Where the sweeps over one component begin: their first values, and the order of the states."""

from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.jit import compiled, inlined
from bellgym.planning.solvers.engine.components import Neighbours
from bellgym.planning.solvers.engine.problem import OUTSIDE, Problem

_SAMPLE = 61
_FEW_LEVELS = 8


class Survey(NamedTuple):
    """What each state of a component would be worth if all its states had the same value."""

    steady: Floats  # by its best row; +∞ if that can keep up any value
    exits: Floats  # by its best row that may leave the component; −∞ if there is none


@inlined
def survey(
    problem: Problem, members: Ints, place: Ints, values: Floats, found: Survey
) -> tuple[float, float]:
    """Fill in `found`. Returns a constant below all the component's values, and one above."""
    floor, ceiling, gamma = np.inf, -np.inf, problem.gamma
    for i, state in enumerate(members):
        problem.look_ahead(members, i)
        steady = exits = sure = -np.inf
        for row in range(*problem.rows_of(state)):
            reward, leaving = problem.rewards[row], problem.ending[row]
            if reward == -np.inf:
                continue
            for k in range(*problem.entries_of(row)):
                if place[problem.successors[k]] == OUTSIDE:
                    reward += gamma * problem.chances[k] * values[problem.successors[k]]
                    leaving += problem.chances[k]
            if leaving or gamma < 1:
                worth = reward / (1 - gamma + gamma * leaving)
                sure, ceiling = max(sure, worth), max(ceiling, worth)
                exits = max(exits, worth if leaving else -np.inf)
            elif reward < 0:  # A cost that may be paid for ever counts as a long detour.
                steady = max(steady, 4 * len(members) * reward)
            else:
                sure, ceiling = np.inf, np.inf if reward else ceiling
        found.steady[i], found.exits[i], floor = max(steady, sure), exits, min(floor, sure)
    return floor, ceiling


@inlined
def low_guess(steady: Floats) -> float:
    """A value that most states can at least keep up. Sweeps converge best from below."""
    guess = np.inf
    for value in steady:
        guess = min(guess, value)
    for _ in range(_SAMPLE // 10 if len(steady) > _SAMPLE else 0):  # Pass over a few outliers.
        n_below, following = 0, np.inf
        for i in range(_SAMPLE):
            value = steady[i * len(steady) // _SAMPLE]
            n_below += value <= guess
            following = min(following, value if value > guess else np.inf)
        if n_below > _SAMPLE // 10 or following == np.inf:
            break
        guess = following
    return guess if guess < np.inf else 0.0


@inlined
def _list_sources(found: Survey, above: float, listed: Bools, order: Ints) -> int:
    """The states that value spreads from: exits worth more than `above`, or else the best."""
    size, best = 0, -np.inf
    for by_exit in (True, False):
        for i in range(0 if size else len(listed)):
            best = max(best, found.steady[i])
            listed[i] = found.exits[i] > above if by_exit else found.steady[i] == best
            order[size] = i
            size += listed[i]
    return size


@compiled
def outward(graph: Neighbours, members: Ints, place: Ints, found: Survey, above: float) -> Ints:
    """Sort `members` by their distance to a source. Returns where each distance begins.

    Their present order is kept, as a single level, if few states in it come before their turn.
    """
    (first, targets), n = graph, len(members)
    ends, early = np.zeros(n + 2, np.uint32), np.zeros(n, np.bool_)
    n_early = 0
    for i, state in enumerate(members):
        for k in range(first[state], first[state + 1]):
            j = place[targets[k]]
            if j != OUTSIDE:
                ends[j + 2] += 1
                n_early += (j > i) & (not early[j])
                early[j] |= j > i
    order, levels = np.empty(n + 1, np.uint32), np.empty(n + 1, np.uint32)
    levels[0], levels[1] = 0, n
    if 5 * n_early < n:
        return levels[:2]
    for i in range(1, n + 2):
        ends[i] += ends[i - 1]
    origins = np.empty(ends[n + 1], np.uint32)
    for i, state in enumerate(members):
        for k in range(first[state], first[state + 1]):
            j = place[targets[k]]
            if j != OUTSIDE:
                origins[ends[j + 1]] = i
                ends[j + 1] += 1
    listed, n_levels = early, 0
    size = _list_sources(found, above, listed, order)
    while levels[n_levels] < size:
        n_levels += 1
        levels[n_levels] = size
        for i in range(levels[n_levels - 1], levels[n_levels]):
            for k in range(ends[order[i]], ends[order[i] + 1]):
                if not listed[origins[k]]:
                    order[size], listed[origins[k]] = origins[k], True
                    size += 1
    for i in range(size):
        order[i] = members[order[i]]
    for i in range(size):
        members[i], place[order[i]] = order[i], i
    if n_levels <= _FEW_LEVELS:
        levels[1], n_levels = n, 1
    return levels[: n_levels + 1]
