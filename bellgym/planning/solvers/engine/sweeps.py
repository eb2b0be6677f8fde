"""Gauss–Seidel value iteration, one component at a time, each after all that it leads to."""

import math
from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import compiled, hot_loop, inlined
from bellgym.planning.solvers.engine import ordering
from bellgym.planning.solvers.engine.components import Components, Neighbours
from bellgym.planning.solvers.engine.problem import OUTSIDE, Problem, copy_states

_WINDOW = 32  # in steps of distance
_ROUNDED_UP = 1 + 2.0**-30


class Aim(NamedTuple):
    """A value has settled once it changes by less than `relative` of itself plus `absolute`."""

    relative: float
    absolute: Floats  # (states,)
    from_zero: bool = False  # True for corrections, whose sign is unknown
    #: Above 0, it asks for values that are surely too high: where they have to be approached
    #: by iteration, every step earns this much more.
    bonus: float = 0.0
    limit: float = math.inf  # Once a value is above this, the search may give up.


class Room(NamedTuple):
    """Memory that the components use in turn."""

    problem: Problem
    place: Ints  # (states,) `OUTSIDE`, except in the component at hand


class Part(NamedTuple):
    """One component by itself. Its γ is 1, and its self-loops are solved in closed form."""

    problem: Problem
    members: Ints  # the number of each state in the whole problem
    levels: Ints  # the states at distance d from the sources are levels[d]:levels[d + 1]
    values: Floats
    absolute: Floats


@inlined
def _solve_singles(
    first: int, problem: Problem, order: Components, values: Floats, by: float
) -> int:
    """Solve components of one state exactly. Returns the number of the next larger one."""
    states, bounds = order.states, order.bounds
    for c in range(first, len(bounds) - 1):
        if bounds[c + 1] - bounds[c] > 1:
            return c
        problem.look_ahead(states, bounds[c])
        state, best = states[bounds[c]], -np.inf
        for row in range(*problem.rows_of(state)):
            if problem.rewards[row] > -np.inf:
                future, leaving = problem.elsewhere(state, row, values)
                value = (problem.rewards[row] + future) / leaving
                best = value if value > best and leaving > 0 else best
        values[state] = best * by if best > -np.inf else 0.0
    return len(bounds) - 1


@inlined
def _normalise(part: Problem, n_states: int, gamma: float, bonus: float) -> None:
    """Condition each row on leaving its state. No subtraction occurs, so no digit is lost."""
    for state in range(n_states):
        for row in range(*part.rows_of(state)):
            leaving = leak = 1 - gamma + gamma * part.ending[row]
            for k in range(*part.entries_of(row)):
                # A zero keeps all rows equally long, which the processor predicts best.
                part.chances[k] *= gamma * (part.successors[k] != state)
                leaving += part.chances[k]
            scale = 1 / leaving if leaving > 0 else 0.0
            for k in range(*part.entries_of(row)):
                part.chances[k] *= scale
            part.rewards[row] = (part.rewards[row] + bonus) * scale if leaving > 0 else -np.inf
            part.ending[row] = leak * scale


@compiled
def _isolated(
    problem: Problem, graph: Neighbours, members: Ints, values: Floats, aim: Aim, room: Room
) -> Part:
    """A component, in the order that suits sweeps. It has no levels if a constant will do."""
    n, place = len(members), room.place
    for i in range(n):
        place[members[i]] = i
    found = ordering.Survey(np.empty(n), np.empty(n))
    floor, ceiling = ordering.survey(problem, members, place, values, found)
    if abs(ceiling) < np.inf and (aim.bonus or ceiling - floor <= 1e-15 * abs(ceiling)):
        guess, levels = ceiling * _ROUNDED_UP if aim.bonus else ceiling, members[:0]
    else:
        guess = 0.0 if aim.from_zero else ordering.low_guess(found.steady)
        if floor == -np.inf and ceiling < 0 and not aim.from_zero:  # A detour comes on top.
            guess += ceiling
        levels = ordering.outward(graph, members, place, found, -np.inf if aim.from_zero else guess)
        copy_states(problem, members, place, values, room.problem)
        _normalise(room.problem, n, problem.gamma, aim.bonus)
    own, absolute = found
    for i, state in enumerate(members):
        own[i], absolute[i], place[state] = guess, aim.absolute[state] + 1e-305, OUTSIDE
    return Part(room.problem, members, levels, own, absolute)


@hot_loop
def wave(part: Part, relative: float) -> tuple[float, int]:
    """Slide a window of sweeps outward. Returns the sum of the changes that matter, and the work.

    Value flows outward, so settling the near states first saves most sweeps over the far ones.
    """
    problem, _, levels, values, absolute = part
    total, work, back, n_levels = 0.0, 0, 0, len(levels) - 1
    window = min(_WINDOW, n_levels)
    for front in range(1, n_levels + window):
        stop = min(front, n_levels)
        first_unsettled = stop + 1
        for level in range(max(back, front - window), stop):
            moved = 0.0
            for state in range(levels[level], levels[level + 1]):
                best = -np.inf
                for row in range(*problem.rows_of(state)):
                    q = problem.rewards[row] + problem.mean_after(row, values)
                    best = q if q > best else best
                change = abs(best - values[state])
                matters = change > relative * abs(best) + absolute[state]
                moved += change if matters else 0.0
                values[state] = best
            work += int(np.int64(levels[level + 1] - levels[level]))
            if moved:
                total, first_unsettled = total + moved, min(first_unsettled, level)
        back = max(first_unsettled - 1, 0)  # A change may unsettle the level before it.
    return total, work


@inlined
def _settles(part: Part, relative: float, earlier: Floats) -> bool:
    """Sweep for as long as that promises to be cheaper than solving linear systems."""
    values, n, n_rows = part.values, len(part.values), part.problem.first_row[len(part.values)]
    # A linear solve costs more per state in a wide component, and ignores the unchosen rows.
    sweeps = min(40 + 3 * n / (len(part.levels) - 1), max(1.5 * math.sqrt(n), 100.0))
    budget = n * (sweeps * min(1, 4 * n / n_rows) + 1e4 / n_rows)
    before, leapt_at, rate, spent = np.inf, np.inf, 0.0, 0
    while spent < budget:
        change, work = wave(part, relative)
        if change == 0:
            return True
        rate, rate_before, spent, allowed = change / before, rate, spent + work, 0.0
        # Errors that shrink at a steady rate can be summed in advance (Aitken, 1926).
        may_leap = len(part.levels) == 2 and rate > 0.25 and change < leapt_at / 10
        is_steady = may_leap and abs(rate - rate_before) < 0.02 * (1 - rate)
        leapt_at = change if is_steady else leapt_at
        for state in range(n):
            if is_steady:
                values[state] += (values[state] - earlier[state]) * rate / (1 - rate)
            earlier[state] = values[state]
            allowed += relative * abs(values[state]) + part.absolute[state]
        at_best = min(rate, rate_before if rate_before else 1.0) ** ((budget - spent) / work)
        if spent > 7 * n and not is_steady and change * at_best > allowed:
            return False
        before = np.inf if is_steady else change
    return False


@compiled
def sweep_from(
    first: int, problem: Problem, order: Components, values: Floats, aim: Aim, room: Room
) -> tuple[int, list[Part]]:
    """Fill in `values`, from one component on, until one does not settle.

    Returns the next component's number, and a list with the unsettled one if there is any.
    """
    unsettled: list[Part] = []
    c, by = first, _ROUNDED_UP if aim.bonus else 1.0
    while True:
        c = _solve_singles(c, problem, order, values, by)
        if c == len(order.bounds) - 1:
            break
        members = order.states[order.bounds[c] : order.bounds[c + 1]]
        part, c = _isolated(problem, order.graph, members, values, aim, room), c + 1
        if len(part.levels) and not _settles(part, aim.relative, np.empty(len(members))):
            unsettled.append(part)
            break
        for i, state in enumerate(members):
            values[state] = part.values[i]
    return c, unsettled
