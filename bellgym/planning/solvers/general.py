"""The optimum of any model at any γ: reduce it, solve it, prove the result, and choose actions."""

from functools import partial

import numpy as np

from bellgym.core.arrays import Floats
from bellgym.planning import graph
from bellgym.planning.model import Model
from bellgym.planning.solvers.engine.iteration import fixed_point
from bellgym.planning.solvers.engine.precision import Residuals, refined, residuals_of
from bellgym.planning.solvers.engine.problem import Problem, problem_of
from bellgym.planning.solvers.optimum import Choices, Optimum, default_aim
from bellgym.planning.solvers.proof import error_bound
from bellgym.planning.solvers.ties import find_ties
from bellgym.planning.solvers.undiscounted import Loops


def solve_by_components(model: Model, gamma: float, tolerance: float | None) -> Optimum:
    """Solve to `tolerance`, or as near to it as floating point allows."""
    loops = Loops(model) if gamma == 1 else None
    problem = loops.problem if loops else problem_of(model.table, model.action_mask, gamma)
    values, n_policies = fixed_point(problem, order=loops.order if loops else None)
    if not abs(values).max() < 1e290:
        raise ValueError(f"At gamma={gamma}, some values are beyond floating point's range.")
    enough = default_aim(float(abs(values).max())) if tolerance is None else tolerance
    found = residuals_of(problem, values)
    if (bound := error_bound(problem, found, enough, thorough=False)) > enough:
        found = refined(problem, found)
        bound = error_bound(problem, found, enough, thorough=True)
    choose = partial(_choices, model, problem, found, loops)
    values, bound = (
        (loops.lifted(found.high), bound + loops.error) if loops else (found.high, bound)
    )
    return Optimum(values.copy(), bound, "components", n_policies + 1, choose)


def choices_near(model: Model, gamma: float, values: Floats) -> Choices:
    """The choices at γ < 1, from values that are right to many digits."""
    problem = problem_of(model.table, model.action_mask, gamma)
    return _choices(model, problem, residuals_of(problem, values), None)


def _choices(model: Model, problem: Problem, found: Residuals, loops: Loops | None) -> Choices:
    ties, shape = find_ties(problem, found), model.action_mask.shape
    optimal, regrets = np.zeros(shape, bool), np.full(shape, np.inf)
    optimal.ravel()[problem.origin], regrets.ravel()[problem.origin] = ties.tied, ties.regrets
    regrets[model.terminal] = 0
    values, resting = ties.found.high, None
    if loops:
        resting = loops.resting & (optimal & loops.resting).any(axis=1, keepdims=True)
        optimal |= loops.inner | (model.action_mask & loops.doomed[:, None])
        values, regrets[loops.inner] = loops.lifted(values), 0
    elif np.count_nonzero(optimal) == len(ties.found.states):
        return Choices(values, optimal, optimal.argmax(axis=1), regrets)
    policy = graph.finishing_policy(model.table, model.incoming, model.endings, optimal, resting)
    return Choices(values, optimal, policy, regrets, resting)
