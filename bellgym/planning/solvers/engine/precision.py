"""Values to more digits than one float holds, and advantages whose rounding error is known."""

from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import compiled, inlined
from bellgym.planning.solvers.engine.iteration import fixed_point
from bellgym.planning.solvers.engine.problem import EPSILON, Problem, best_rows, by_row, only
from bellgym.planning.solvers.engine.sweeps import Aim

UNDERFLOW = 1e-290
_MOST_ROUNDS = 30


class Residuals(NamedTuple):
    """How far the values V = `high` + `low` are from solving a problem."""

    high: Floats
    low: Floats
    advantages: Floats  # (rows,) Q − V
    noise: Floats  # (rows,) the most that rounding, here or in the model, can have changed that
    states: Ints  # those that have a row
    best: Ints  # the row that may be the best in each of these
    misses: Floats  # the most by which a backup with that row may change the state's value


@inlined
def _halves(x: float) -> tuple[float, float]:
    """Two floats of 26 bits each that sum to x, so that their products are exact (Dekker, 1971)."""
    spread = 134217729.0 * x
    upper = spread - (spread - x)
    return upper, x - upper


@compiled
def _discounted(gamma: float, high: Floats, low: Floats) -> tuple[Floats, Floats]:
    """γ·V, again as a sum of two floats."""
    product, rest = np.empty(len(high)), np.empty(len(high))
    a, b = _halves(gamma)
    for state in range(len(high)):
        (c, d), product[state] = _halves(high[state]), gamma * high[state]
        rest[state] = (a * c - product[state]) + a * d + b * c + b * d + gamma * low[state]
    return product, rest


@compiled
def _advantages(
    problem: Problem, high: Floats, low: Floats, later_high: Floats, later_low: Floats
) -> tuple[Floats, Floats]:
    """Σ P·(r + γ·V(s′) − V(s)). Each term is small where V is large but even, and so is its error.

    Nor does it matter that the probabilities sum to 1 only roughly.
    """
    advantages, noise = np.empty(len(problem.rewards)), np.empty(len(problem.rewards))
    for state in range(len(high)):
        here, rest = high[state], low[state]
        faint = 4 * EPSILON * (abs(rest) + EPSILON * abs(here) * (problem.gamma < 1))
        for row in range(*problem.rows_of(state)):
            reward, (first, stop) = problem.rewards[row], problem.entries_of(row)
            if reward == -np.inf:
                advantages[row], noise[row] = reward, 0.0
                continue
            total = problem.ending[row] * ((reward - here) - rest)
            size, inexact = abs(total), 0.0
            for k in range(first, stop):
                successor, chance = problem.successors[k], problem.chances[k]
                rise = later_high[successor] - here
                term = chance * ((rise + reward) + (later_low[successor] - rest))
                total, size = total + term, size + abs(term)
                inexact += chance * abs(rise)
            relative = size * (3 + (stop - first) / 2) + inexact / 2
            advantages[row], noise[row] = total, problem.noise[row] + EPSILON * relative + faint
    return advantages, noise


def advantages_of(problem: Problem, high: Floats, low: Floats) -> tuple[Floats, Floats]:
    """Each row's advantage under the finite values `high` + `low`, and its noise."""
    later = (high, low) if problem.gamma == 1 else _discounted(problem.gamma, high, low)
    return _advantages(problem, high, low, *later)


def residuals_of(problem: Problem, high: Floats, low: Floats | None = None) -> Residuals:
    """The residuals of finite values."""
    low = np.zeros(len(high)) if low is None else low
    advantages, noise = advantages_of(problem, high, low)
    states, best = best_rows(problem, advantages + noise)
    misses = abs(advantages.take(best)) + noise.take(best)
    return Residuals(high, low, advantages, noise, states, best, misses)


def refined(problem: Problem, found: Residuals) -> Residuals:
    """Correct nearly optimal values until only the rounding of the model's numbers is left.

    The error V* − V is the optimum of the same problem with the advantages as rewards.
    """
    for done in range(_MOST_ROUNDS):
        high, low, advantages, noise, states, best, _ = found
        allowed, errors = 1e-22 * abs(high) + UNDERFLOW, abs(advantages[best])
        allowed[states] += noise[best]
        # A correction leaves each state some of its neighbours' noise, which may be the larger.
        leeway = 8 * allowed[states] + min(10.0 ** (done - 20), 1e-15) * abs(high[states])
        if (errors <= (leeway if done else allowed[states])).all():
            return found
        # At γ = 1, the way out of a loop has to be among the rows that are kept.
        reach = 1e-8 * abs(high) + (4 * errors.max() if problem.gamma == 1 else UNDERFLOW)
        near = advantages + noise >= -by_row(problem, reach)
        near[best] = True
        aim = Aim(1e-13, allowed / 4, from_zero=True)
        # Without a charge, rounding error would make it seem to pay to dawdle for ages.
        charged = advantages - by_row(problem, 1e-27 * abs(high) * (problem.gamma == 1))
        low = low + fixed_point(only(problem, near, charged), aim)[0]
        total = high + low
        carried = total - high  # Knuth's sum without error.
        found = residuals_of(problem, total, (high - (total - carried)) + (low - carried))
    raise ValueError(
        f"At gamma={problem.gamma}, episodes last too long for floating point to settle these "
        "values. Use a smaller gamma."
    )
