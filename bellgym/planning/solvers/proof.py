"""A bound on the error of a solution, which is verified and so does not rest on the solver.

If a backup lowers every entry of V + E, then V* ≤ V + E. If one raises every entry of V − E, then
V − E ≤ V*. Both hold for γ < 1, and for γ = 1 once every loop costs. They also hold for any model
whose numbers round to the stored ones.
"""

import numpy as np

from bellgym.planning.solvers.engine.iteration import fixed_point
from bellgym.planning.solvers.engine.precision import Residuals, residuals_of
from bellgym.planning.solvers.engine.problem import EPSILON, Problem, by_row, only
from bellgym.planning.solvers.engine.sweeps import Aim


def error_bound(problem: Problem, found: Residuals, enough: float, thorough: bool) -> float:
    """A bound on |V* − `found.high`|; ∞ if none was found. It stops at one that is `enough`.

    Both conditions hold if E ≥ slack + γ·P·E in every row. That is a problem of the same kind.
    """
    high, low, advantages, noise, _, best = found
    if not len(best):
        return 0.0
    own = abs(advantages[best]) + noise[best]
    bound, worst, gamma = np.inf, float(own.max()), problem.gamma
    dropped = float(abs(low).max())
    if gamma < 1:  # γ was rounded too.
        worst += EPSILON * float(abs(high).max())
        if (bound := 1.000001 * worst / (1 - gamma) + dropped) <= enough:
            return bound
    slack = advantages + noise
    slack[best] = own
    if gamma < 1:
        slack += by_row(problem, EPSILON * abs(high))
    errors = problem._replace(rewards=slack, noise=np.zeros(len(slack)))
    near = errors if thorough else only(errors, slack > -4 * enough)
    # A bonus makes up for the iteration's own error, but it must not make any loop pay.
    for share in (1, 1e-5, 1e-10) if thorough else (1,):
        bonus = share * worst + 1e-300
        margins = fixed_point(near, Aim(0.0, np.full(len(high), bonus / 4), True, bonus))[0]
        if np.isfinite(margins).all():
            checked = residuals_of(errors, margins)
            if (checked.advantages + checked.noise <= 0).all():
                bound = min(bound, float(margins.max()) + dropped)
        if bound <= enough:
            break
    return bound
