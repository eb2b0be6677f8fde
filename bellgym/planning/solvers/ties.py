"""Which actions are optimal: those that only rounding in the model could set apart from the best.

Each state has its own margin, so a huge reward matters only where an optimal policy can meet it.
"""

from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Bools, Floats
from bellgym.core.jit import hot_loop, inlined
from bellgym.planning.solvers.engine.iteration import fixed_point
from bellgym.planning.solvers.engine.precision import UNDERFLOW, Residuals, refined, residuals_of
from bellgym.planning.solvers.engine.problem import (
    EPSILON,
    OUTSIDE,
    Problem,
    by_row,
    means_after,
    only,
    regrouped,
)
from bellgym.planning.solvers.engine.sweeps import Aim

_FAINT = 1e-200


class Ties(NamedTuple):
    found: Residuals
    errors: Floats  # (states,) how far rounding in the model may have moved each value
    tied: Bools  # (rows,)
    regrets: Floats  # (rows,) V* − Q*; 0 in a tie
    brisk: Bools  # (rows,) at γ = 1, those that waste no time


@inlined
def _same_outcomes(problem: Problem, row: int, other: int) -> bool:
    (first, stop), (start, end) = problem.entries_of(row), problem.entries_of(other)
    if stop - first != end - start:
        return False
    same: bool = problem.ending[row] == problem.ending[other]
    for k in range(stop - first):
        same &= problem.successors[first + k] == problem.successors[start + k]
        same &= problem.chances[first + k] == problem.chances[start + k]
    return same


@hot_loop
def _mark_ties(problem: Problem, ties: Ties) -> None:
    found, errors, tied, regrets, _ = ties
    for i, state in enumerate(found.states):
        best, n_tied = found.best[i], 0
        for row in range(*problem.rows_of(state)):
            doubt, leaving = problem.elsewhere(state, row, errors)
            margin = found.noise[row] + 1.1 * (doubt + leaving * errors[state]) + UNDERFLOW
            tied[row] = row == best or found.advantages[row] >= -margin
            regrets[row] = 0.0 if tied[row] else -found.advantages[row]
            n_tied += tied[row]
        # Between rows with the same outcomes the future cancels, however large it is.
        for last_round in range(2 if n_tied > 1 else 0):
            for row in range(*problem.rows_of(state)):
                loss = problem.rewards[best] - problem.rewards[row]
                differs = abs(loss) > problem.noise[best] + problem.noise[row]
                if tied[row] and differs and _same_outcomes(problem, row, best):
                    if last_round:
                        tied[row], regrets[row] = False, loss
                    elif loss < 0:
                        best = np.int64(row)


def _ties_of(problem: Problem, found: Residuals) -> Ties:
    found = refined(problem, found)
    sizes, n_rows = abs(found.high) * (problem.gamma == 1), len(problem.rewards)
    near = found.advantages + found.noise > -1e-14 * by_row(problem, sizes)
    near[found.best] = True
    # At γ = 1, a policy of seemingly optimal actions may dawdle until their tiny losses add up.
    # So each step is charged for, and the values' errors are those along the quickest way.
    charges = 1e-19 * sizes
    blur = only(problem, near, -abs(found.advantages) - found.noise - by_row(problem, charges))
    errors = abs(
        fixed_point(blur, Aim(1e-13 if problem.gamma == 1 else 1e-3, charges / 4, True))[0]
    )
    brisk = near
    if problem.gamma == 1:
        lost = means_after(problem, errors) - blur.rewards - by_row(problem, errors)
        brisk = lost <= by_row(problem, charges / 2 + 1e-12 * errors)
    ties = Ties(found, errors, np.zeros(n_rows, bool), np.zeros(n_rows), brisk)
    _mark_ties(problem, ties)
    return ties


def _far_off(problem: Problem, ties: Ties) -> Problem | None:
    """The tied actions of the states that are far from any change in reward, magnified.

    There V has come too near to c/(1 − γ), the value of earning the step reward c for ever, to
    show what the actions are worth. What is left after taking that away keeps all its digits.
    """
    found, gamma = ties.found, problem.gamma
    idling, steps = np.zeros(len(found.high)), np.zeros(len(found.high))
    is_flat = abs(found.high) < _FAINT
    if 0 < gamma < 1:
        steps[found.states] = problem.rewards[found.best] * ~is_flat[found.states]
        idling = steps / (1 - gamma)
        is_flat |= abs(found.high - idling) < min(1e-8 / (1 - gamma), 1e-3) * abs(idling)
    rows = ties.tied & by_row(problem, is_flat)
    members = found.states[is_flat[found.states]].astype(np.uint32)
    if np.count_nonzero(rows) == len(members):
        return None
    base = np.where(is_flat, idling, found.high)
    _, _, excess, noise, *_ = residuals_of(only(problem, rows), base)
    blur = 2 * EPSILON * abs(base) + ties.errors * ~is_flat
    noise += means_after(problem, blur) + by_row(problem, blur)
    excess[abs(excess) <= noise] = 0
    stays_flat = (means_after(problem, (~is_flat).astype(float)) == 0) & (problem.ending == 0)
    noise[(excess == 0) & stays_flat & (problem.rewards == by_row(problem, steps))] = 0
    if not excess[rows].any():
        return None
    place = np.full(len(base), OUTSIDE, np.int32)
    place[members] = np.arange(len(members))
    left = problem._replace(rewards=excess, noise=noise)
    part = regrouped(left, members, place)
    magnify = 660 - int(np.frexp(max(abs(part.rewards).max(), part.noise.max()))[1])
    return part._replace(
        rewards=np.ldexp(part.rewards, magnify), noise=np.ldexp(part.noise, magnify)
    )


def find_ties(problem: Problem, found: Residuals) -> Ties:
    """The optimal rows, given nearly optimal values."""
    whole = ties = _ties_of(problem, found)
    part, size, worse = problem, np.inf, [problem.origin[:0]]
    while (closer := _far_off(part, ties)) and len(closer.rewards) < size:
        part, size = closer, len(closer.rewards)
        ties = _ties_of(part, residuals_of(part, fixed_point(part)[0]))
        worse.append(part.origin[~ties.tied])
    if len(worse) > 1:
        whole.tied[np.isin(problem.origin, np.concatenate(worse), kind="table")] = False
    return whole
