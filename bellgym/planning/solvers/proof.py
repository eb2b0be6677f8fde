"""A bound on the error of a solution, which is verified and so does not rest on the solver.

If no backup raises any entry of U, then V* ≤ U. If none lowers any entry of L, then L ≤ V*. Both
hold for γ < 1, and for γ = 1 once every loop costs. The checks allow for rounding, so they also
hold for any model whose numbers round to the stored ones.

U − V and L − V solve problems of the same kind as V does, with the residuals of V as rewards.
"""

from contextlib import suppress

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.planning.solvers.engine.iteration import fixed_point
from bellgym.planning.solvers.engine.linear import matrix_of
from bellgym.planning.solvers.engine.precision import (
    UNDERFLOW,
    Residuals,
    advantages_of,
    refined,
    residuals_of,
)
from bellgym.planning.solvers.engine.problem import (
    EPSILON,
    Problem,
    best_rows,
    by_row,
    only,
    regrouped,
    rows_within,
)
from bellgym.planning.solvers.engine.sweeps import Aim

#: Each step earns or pays a share of the worst residual, to make up for the iteration's own error.
#: Too large a share makes it pay to dawdle, and too small a one is lost in rounding.
_SHARES = 1e-4, 1e-9, 1.0


def _worst(found: Residuals) -> float:
    return float(found.misses.max()) + UNDERFLOW


def _errors(problem: Problem, slack: Floats) -> Problem:
    return problem._replace(rewards=slack, noise=np.zeros(len(slack)))


def _both_sides(problem: Problem, found: Residuals, share: float, limit: float) -> float:
    """The largest entry of a verified E with L = V − E and U = V + E; ∞ if it exceeds `limit`."""
    slack, bonus = found.advantages + found.noise, share * _worst(found)
    slack[found.best] = found.misses
    if problem.gamma < 1:  # γ was rounded too.
        slack += by_row(problem, EPSILON * abs(found.high))
        bonus += share * EPSILON * float(abs(found.high).max())
    errors = _errors(problem, slack)
    aim = Aim(0.0, np.full(len(found.high), bonus / 4), True, bonus, limit)
    margins = fixed_point(only(errors, slack > -limit), aim)[0]
    if not abs(margins).max() < limit:
        return np.inf
    rises, noise = advantages_of(errors, margins, np.zeros(len(margins)))
    return float(margins.max()) if np.add(rises, noise, out=rises).max() <= 0 else np.inf


def _below(problem: Problem, found: Residuals, share: float, limit: float) -> float:
    """The most by which a verified L lies below V. It rests on the quickest good policy."""
    slack, charge = found.advantages - found.noise, share * _worst(found)
    errors = _errors(problem, slack)
    aim = Aim(0.0, np.full(len(found.high), charge / 4), True)
    margins = fixed_point(only(errors, slack > -limit, slack - charge), aim)[0]
    checked = residuals_of(errors, margins)
    least = checked.advantages - checked.noise
    return float(-margins.min()) if (least[best_rows(errors, least)[1]] >= 0).all() else np.inf


def _plateaus(problem: Problem, values: Floats) -> Ints:
    """A label for each state, shared by those that free steps link at nearly the same value."""
    from scipy.sparse import csgraph

    offsets = problem.first_entry[problem.first_row]
    own = np.repeat(values, np.diff(offsets))
    is_free = np.repeat(problem.rewards == 0, np.diff(problem.first_entry))
    is_level = abs(values[problem.successors] - own) <= 1e-11 * np.where(
        own > 0, own, -values.min()
    )
    links = matrix_of(offsets, problem.successors, (is_free & is_level).astype(float))
    links.eliminate_zeros()
    return np.asarray(csgraph.connected_components(links, directed=False)[1])


def _above(problem: Problem, found: Residuals, limit: float) -> float:
    """The most by which a verified U lies above V.

    On a plateau of V, a policy may dawdle for 10³⁰ steps, over which no rounding error could be
    summed. Moving about on it for free can only raise the values, and makes it a single state.
    """
    values = found.high
    place: Ints = np.arange(len(values))
    with suppress(ValueError):
        for _ in range(6):
            labels = _plateaus(problem, values)
            leaving = only(problem, ~rows_within(problem, labels) | (problem.rewards > 0))
            problem = regrouped(leaving, labels.argsort(kind="stable").astype(np.uint32), labels)
            raised = refined(problem, residuals_of(problem, fixed_point(problem)[0]))
            values, place = raised.high, labels[place]
            if (bound := _both_sides(problem, raised, _SHARES[0], limit)) < np.inf:
                return bound + float((values[place] - found.high).max() + abs(raised.low).max())
    return np.inf


def error_bound(problem: Problem, found: Residuals, enough: float, thorough: bool) -> float:
    """A bound on |V* − `found.high`|; ∞ if none was found. It stops at one that is `enough`."""
    if not len(found.best):
        return 0.0
    bound, worst, largest = np.inf, _worst(found), float(abs(found.high).max())
    if problem.gamma < 1:
        bound = 1.000001 * (worst + EPSILON * largest) / (1 - problem.gamma)
    limit = 4 * max(enough, (1e-6 * largest + 1e6 * worst) * thorough, worst)
    for share in _SHARES if thorough else (1.0,):
        if bound > enough:
            bound = min(bound, _both_sides(problem, found, share, limit))
    if thorough and bound > enough and problem.gamma == 1:
        below = next(
            (x for s in _SHARES if (x := _below(problem, found, s, limit)) < np.inf), np.inf
        )
        bound = min(bound, max(below, _above(problem, found, limit)))
    return bound + float(abs(found.low).max())
