"""The optimal values of any problem.

The states fall into strongly connected components, which are solved one at a time, each after all
that it leads to. A single state takes one backup. A larger component is swept in place and, if
that converges slowly, finished by policy iteration with exact linear solves.

Nothing here has to be trusted: `proof.py` checks the result against the problem.
"""

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import hot_loop
from bellgym.planning.solvers.engine.components import Components, closed_classes, components
from bellgym.planning.solvers.engine.linear import LinearSystem, matrix_of
from bellgym.planning.solvers.engine.problem import (
    OUTSIDE,
    Problem,
    best_rows,
    blank_like,
    by_row,
    chain_of,
    trimmed,
)
from bellgym.planning.solvers.engine.sweeps import Aim, Part, Room, sweep_from, wave

_MOST_POLICIES = 1000


def fixed_point(
    problem: Problem, aim: Aim | None = None, order: Components | None = None
) -> tuple[Floats, int]:
    """The values, by default to about 13 digits each, and how many policies were evaluated.

    At γ = 1, some policy must end from every state, and every loop must cost. `order` saves
    finding the problem's components again.
    """
    n = len(problem.first_row) - 1
    aim = aim or Aim(1e-13, np.zeros(n))
    order, values = order or components(problem), np.zeros(n)
    blank = blank_like(problem)._replace(origin=problem.origin[:0], gamma=1.0)
    room = Room(blank, np.full(n, OUTSIDE, np.int32))
    first = n_policies = 0
    while first < len(order.bounds) - 1:
        first, unsettled = sweep_from(first, problem, order, values, aim, room)
        for part in unsettled:
            part = part._replace(problem=trimmed(part.problem, len(part.values)))
            n_policies += _policy_iteration(part, aim, may_loop=problem.gamma == 1)
            values[part.members] = part.values
            if part.values.max() > aim.limit:
                return values, n_policies
    return values, n_policies


def _heading_out(problem: Problem) -> Ints:
    """A policy that surely ends: each row most likely gets nearer to an end."""
    from scipy.sparse import csgraph

    first, targets = components(problem).graph
    owners = by_row(problem, np.arange(len(first) - 1))
    backwards = matrix_of(first, targets, np.ones(len(targets))).T
    ends = np.unique(owners[problem.ending > 0])
    distances = csgraph.dijkstra(backwards, indices=ends, min_only=True, unweighted=True)
    rows = np.repeat(np.arange(len(owners)), np.diff(problem.first_entry))
    nearer = distances[problem.successors] < distances[owners[rows]]
    progress = problem.ending + np.bincount(rows, problem.chances * nearer, len(owners))
    return best_rows(problem, progress)[1]


def _evaluate(part: Part, policy: Ints, safe: Ints | None, may_loop: bool) -> LinearSystem:
    """Give the part a policy's values. Where it loops for ever, it goes back to a safe one."""
    for attempt in range(6):
        system = LinearSystem(chain := chain_of(part.problem, policy))
        if not may_loop or system.surely_ends or attempt == 5:
            break
        if not (trapped := closed_classes(chain) >= 0).any():
            break
        safe = _heading_out(part.problem) if safe is None else safe
        np.copyto(policy, safe, where=trapped | (attempt == 4))
    part.values[:] = system.solve(chain.rewards)
    return system


def _policy_iteration(part: Part, aim: Aim, may_loop: bool) -> int:
    problem, policy, seen, previous = part.problem, np.full(len(part.values), -1), set[int](), None
    _improve(part, policy, aim.relative, 1)
    while len(seen) < _MOST_POLICIES and (key := hash(policy.tobytes())) not in seen:
        seen.add(key)
        system = _evaluate(part, policy, previous, may_loop)
        if may_loop and not np.isfinite(part.values).all():  # It ends, but after 10³⁰⁰ steps.
            policy[:] = _heading_out(problem) if previous is None else previous
            _evaluate(part, policy, None, may_loop=False)
        previous = policy.copy()
        if part.values.max() > aim.limit or not _improve(part, policy, aim.relative, 4):
            break
        if not system.is_cheap and len(problem.rewards) < 10 * len(policy):
            wave(part, aim.relative)  # It costs less than a solve, and may save several.
            _improve(part, policy, aim.relative, 1)
    return len(seen)


@hot_loop
def _improve(part: Part, policy: Ints, relative: float, most_sweeps: int) -> bool:
    """Sweep in place, changing a row only for a clearly better one. Says whether any changed."""
    problem, values, n_rows = part.problem, part.values, len(part.problem.rewards)
    for sweep in range(most_sweeps if n_rows < 10 * len(values) else 1):
        changed = False
        for state in range(len(values)):
            best, kept, choice = -np.inf, -np.inf, 0
            for row in range(*problem.rows_of(state)):
                q = problem.rewards[row] + problem.mean_after(row, values)
                kept = q if row == policy[state] else kept
                choice = int(np.int64(row)) if q > best else choice
                best = q if q > best else best
            margin = relative * (abs(best) + abs(problem.rewards[choice])) + part.absolute[state]
            if best > kept + margin:
                policy[state], values[state], changed = choice, best, True
            elif changed or sweep:
                values[state] = kept
        if not (changed or sweep):
            return False
    return True
