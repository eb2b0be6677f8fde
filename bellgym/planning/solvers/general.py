"""The optimum of any model at any γ: reduce it, solve it, prove the result, and choose actions."""

from functools import partial

import numpy as np

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.world import FAILS, SUCCEEDS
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
    obvious = None if loops else partial(_if_unrivalled, model, problem, found, bound)
    return Optimum(values.copy(), bound, "components", n_policies + 1, choose, obvious)


def _if_unrivalled(model: Model, problem: Problem, found: Residuals, bound: float) -> Ints | None:
    """The greedy policy, if in each state only one action is within the values' error of V."""
    rivals = np.flatnonzero(found.advantages + found.noise >= -2 * bound)
    if not np.array_equal(rivals, found.best):
        return None
    policy = np.zeros(model.n_states, np.int64)
    policy[found.states] = problem.origin[rivals] % model.n_actions
    return policy


def choices_near(model: Model, gamma: float, values: Floats) -> Choices:
    """The choices at γ < 1, from values that are right to many digits."""
    problem = problem_of(model.table, model.action_mask, gamma)
    return _choices(model, problem, residuals_of(problem, values), None)


def _choices(model: Model, problem: Problem, found: Residuals, loops: Loops | None) -> Choices:
    ties, shape = find_ties(problem, found), model.action_mask.shape
    optimal, regrets = np.zeros(shape, bool), np.full(shape, np.inf)
    optimal.ravel()[problem.origin], regrets.ravel()[problem.origin] = ties.tied, ties.regrets
    regrets[model.terminal] = 0
    if not loops:
        is_unique = np.count_nonzero(optimal) == len(ties.found.states)
        policy = optimal.argmax(axis=1) if is_unique else finishing_policy(model, [optimal])
        return Choices(ties.found.high, optimal, policy, regrets)
    resting = loops.resting & (optimal & loops.resting).any(axis=1, keepdims=True)
    optimal |= loops.inner | (model.action_mask & loops.doomed[:, None])
    regrets[loops.inner], preferred = 0, optimal.copy()
    is_exact = (problem.rewards != 0) & (ties.found.advantages >= -8 * ties.found.noise)
    dawdling = ~(ties.brisk | is_exact | (problem.ending == 1))
    preferred.ravel()[problem.origin[dawdling]] = False
    policy = finishing_policy(model, [preferred, optimal], resting)
    return Choices(loops.lifted(ties.found.high), optimal, policy, regrets, resting)


def finishing_policy(model: Model, choices: list[Bools], resting: Bools | None = None) -> Ints:
    """Actions that lead to a goal, or else to another end, or else to a `resting` action.

    They come from the first (S, A) mask in `choices` that has such a way.
    """
    policy, live = np.full(model.n_states, graph.UNREACHED), ~model.terminal
    for usable in choices:
        exits = [usable & (model.endings == ending) for ending in (SUCCEEDS, FAILS)]
        for finishing in exits if resting is None else [*exits, resting]:
            if finishing.any() and (live & (policy == graph.UNREACHED)).any():
                graph.route(model.table, model.incoming, usable, finishing, policy)
    endless = np.flatnonzero(policy == graph.UNREACHED)
    policy[endless] = choices[-1][endless].argmax(axis=1)
    return policy
