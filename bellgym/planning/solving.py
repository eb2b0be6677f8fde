"""`solve`, and the steps of dynamic programming one by one."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from bellgym.core import checks
from bellgym.core.arrays import Floats, Ints
from bellgym.core.errors import UnboundedValues
from bellgym.planning.criteria import discount_for
from bellgym.planning.evaluation.policies import action_probabilities
from bellgym.planning.model import Model, model_of
from bellgym.planning.solvers import textbook
from bellgym.planning.solvers.auto import find_optimum
from bellgym.planning.solvers.average import best_gain
from bellgym.planning.solvers.bellman import rounding
from bellgym.planning.solvers.chain import Chain
from bellgym.planning.solvers.convergence import TEXTBOOK_METHODS, Watcher, converge
from bellgym.planning.solvers.engine.problem import by_action, problem_of
from bellgym.planning.solvers.horizon import FiniteHorizon, solve_within
from bellgym.planning.solvers.look_alike import all_look_alike, best_mixture
from bellgym.planning.solvers.optimum import Choices, Optimum
from bellgym.planning.solvers.solution import AverageSolution, Solution, q_values

METHODS = ("auto", *TEXTBOOK_METHODS)


@overload
def solve(
    problem: Any,
    gamma: float | None = ...,
    method: str = ...,
    tolerance: float | None = ...,
    *,
    horizon: None = ...,
    criterion: str = ...,
    theta: float | None = ...,
    initial_policy: Any = ...,
    on_iterate: Watcher | None = ...,
) -> Solution: ...


@overload
def solve(problem: Any, gamma: float | None = ..., *, horizon: int) -> FiniteHorizon: ...


def solve(
    problem: Any,
    gamma: float | None = None,
    method: str = "auto",
    tolerance: float | None = None,
    *,
    horizon: int | None = None,
    criterion: str = "discounted",
    theta: float | None = None,
    initial_policy: Any = None,
    on_iterate: Watcher | None = None,
) -> Solution | FiniteHorizon:
    """The optimal values and policy of an env or a `Model`. The env's time limit plays no part.

    Args:
        problem: An env, a vector env of one task, or a `Model`.
        gamma: The discount, from 0 to 1. By default 0.99.
        method: "auto" picks the quickest. "value_iteration", "q_iteration" and
            "policy_iteration" are the textbook's.
        tolerance: The largest error allowed in any value. By default 10⁻⁶, or that share of
            the values if they are so large that floating point cannot do better.
        horizon: Count only so many steps. The policy then depends on the time.
        criterion: "average" maximises the reward per step in the long run, and takes no `gamma`.
        theta: In policy iteration, each evaluation sweeps until no value changes by this much.
        initial_policy: Where policy iteration begins: anything that `evaluate` takes.
        on_iterate: Called with every `Iterate` of a textbook method, to show or animate it.

    Returns:
        A `Solution`, which also has `gain` and `bias` for the average; or a `FiniteHorizon`.

    Raises:
        UnboundedValues: If γ = 1 and a loop earns for ever, or the start has endless costs.
        ValueError: If floating point cannot reach the tolerance.

    Example:
        >>> import bellgym, gymnasium
        >>> env = gymnasium.make("GridWorld-v0", layout=["S..G"])
        >>> round(bellgym.solve(env, gamma=0.9).value, 6)
        81.0
    """
    gamma = discount_for(criterion, horizon, gamma, 0.99)
    method = checks.one_of("method", method, METHODS)
    tolerance = None if tolerance is None else checks.number("tolerance", tolerance, above=0)
    if theta is not None and method != "policy_iteration":
        raise ValueError('theta belongs to method="policy_iteration". Did you mean tolerance?')
    theta = None if theta is None else checks.number("theta", theta, above=0)
    if initial_policy is not None and method != "policy_iteration":
        raise ValueError('initial_policy belongs to method="policy_iteration".')
    if on_iterate and method == "auto":
        raise ValueError('on_iterate needs a textbook method, such as method="value_iteration".')
    if method != "auto" and (horizon is not None or criterion == "average"):
        raise ValueError('A horizon and the average reward each have one method. Use "auto".')

    model = model_of(problem)
    solution: Solution | FiniteHorizon
    if horizon is not None:
        solution = solve_within(model, gamma, horizon)
    elif criterion == "average":
        solution = _highest_gain(model)
    elif all_look_alike(model):
        solution = best_mixture(model, gamma, method)
    elif method == "auto":
        solution = _solution(model, gamma, find_optimum(model, gamma, tolerance))
    else:
        first = None if initial_policy is None else _legal_policy(initial_policy, model)
        found = converge(model, gamma, method, tolerance, theta, first, on_iterate)
        solution = _solution(model, gamma, found)
    _require_precision(solution, tolerance)
    return solution


def _solution(model: Model, gamma: float, found: Optimum) -> Solution:
    bound = float(found.error_bound)
    return Solution(found.values, bound, gamma, found.method, found.iterations, model, found)


def _highest_gain(model: Model) -> AverageSolution:
    problem = problem_of(model.table, model.action_mask, 1.0)
    best = best_gain(problem)
    policy = np.where(best.rows < 0, 0, problem.origin[best.rows] % model.n_actions).astype(int)
    choose = partial(
        Choices, best.gain, by_action(problem, best.conserving, model.n_actions), policy
    )
    found = Optimum(best.gain, best.error_bound, "policy_iteration", best.iterations, choose)
    return AverageSolution(
        best.gain, best.error_bound, 1.0, found.method, best.iterations, model, found, best.bias
    )


def _legal_policy(policy: Any, model: Model) -> Floats:
    probabilities = action_probabilities(policy, model)
    if (illegal := (probabilities > 0) & ~model.action_mask & ~model.terminal[:, None]).any():
        state, action = np.argwhere(illegal)[0]
        raise ValueError(f"initial_policy takes the illegal action {action} in state {state}.")
    return probabilities


def _require_precision(solution: Solution | FiniteHorizon, tolerance: float | None) -> None:
    bound = solution.error_bound
    if bound <= (tolerance or 1e-6):
        return
    if tolerance is None:  # Values that are small may be the difference of huge rewards.
        values = solution.values[0] if isinstance(solution, FiniteHorizon) else solution.values
        rewards = solution.model.table.rewards
        sizes = np.r_[values[np.isfinite(values)], rewards.max(), rewards.min()]
        if bound <= 1e-6 * abs(sizes).max():
            return
    raise ValueError(
        f"At gamma={solution.gamma}, floating point can only vouch for these values to within "
        f"{bound:.1e}. Pass a larger tolerance, or use a smaller gamma."
    )


def finite_horizon(problem: Any, horizon: int | None = None, gamma: float = 0.99) -> FiniteHorizon:
    """`solve` with a horizon, which is by default the env's time limit."""
    model = model_of(problem)
    if horizon is None and model.max_steps is None:
        raise ValueError("This task has no time limit. Pass horizon=<steps>.")
    return solve_within(
        model, checks.discount(gamma), model.max_steps if horizon is None else horizon
    )


def value_iteration(
    problem: Any,
    gamma: float = 0.99,
    *,
    tolerance: float | None = None,
    on_iterate: Watcher | None = None,
) -> Solution:
    """V(s) ← max Σ P·[r + γ·V(s′)], from V = 0. The arguments are those of `solve`."""
    return solve(problem, gamma, "value_iteration", tolerance, on_iterate=on_iterate)


def q_iteration(
    problem: Any,
    gamma: float = 0.99,
    *,
    tolerance: float | None = None,
    on_iterate: Watcher | None = None,
) -> Solution:
    """Q(s, a) ← Σ P·[r + γ·max Q(s′, ·)], from Q = 0. The arguments are those of `solve`."""
    return solve(problem, gamma, "q_iteration", tolerance, on_iterate=on_iterate)


def policy_iteration(
    problem: Any,
    gamma: float = 0.99,
    *,
    tolerance: float | None = None,
    theta: float | None = None,
    initial_policy: Any = None,
    on_iterate: Watcher | None = None,
) -> Solution:
    """Policy evaluation and policy improvement in turn. The arguments are those of `solve`."""
    return solve(
        problem,
        gamma,
        "policy_iteration",
        tolerance,
        theta=theta,
        initial_policy=initial_policy,
        on_iterate=on_iterate,
    )


@dataclass(frozen=True, eq=False)
class PolicyValues:
    """V^π for every state, no further than `error_bound` from the truth."""

    values: Floats = field(repr=False)
    error_bound: float
    gamma: float
    iterations: int


def policy_evaluation(
    policy: Any,
    problem: Any,
    gamma: float = 0.99,
    theta: float = 1e-9,
    *,
    on_iterate: Watcher | None = None,
) -> PolicyValues:
    """Sweep V ← r + γ·P·V under a policy, from V = 0, until no value changes by `theta`.

    The policy is anything that `evaluate` takes. With γ = 1, a state from which it may pay for
    ever is worth −∞.
    """
    gamma, theta = checks.discount(gamma), checks.number("theta", theta, above=0)
    model = model_of(problem)
    chain = Chain(model.table, action_probabilities(policy, model), np.arange(model.n_states))
    values, horizon = np.zeros(model.n_states), 1 / ((1 - gamma) or 1)
    if gamma == 1:
        if (chain.traps & (chain.rewards > 0)).any():
            raise UnboundedValues("With gamma=1 this policy earns reward for ever. Use gamma < 1.")
        values[chain.leads_to(chain.traps & (chain.rewards < 0))] = -np.inf
        horizon = chain.total(np.where(chain.traps, 0.0, 1.0), 1.0).max()
    for count, step in enumerate(textbook.evaluation_iterates(chain, gamma, values), 1):
        if on_iterate:
            on_iterate(step._replace(values=step.values.copy()))
        if step.change < theta:
            noise = model.n_actions * rounding(model, np.nan_to_num(step.values, neginf=0))
            return PolicyValues(step.values, (gamma * step.change + noise) * horizon, gamma, count)
    raise AssertionError("The iterates do not end.")


def policy_improvement(
    values: ArrayLike, problem: Any, gamma: float = 0.99, policy: ArrayLike | None = None
) -> Ints:
    """The greedy policy for `values`. On a tie, it keeps the action of `policy`."""
    gamma, model = checks.discount(gamma), model_of(problem)
    values = np.ascontiguousarray(values, float)
    if values.shape != (model.n_states,) or not (values < np.inf).all():
        raise ValueError(f"values must be {model.n_states} numbers, none of them NaN or +inf.")
    q = q_values(model, gamma, values)
    greedy: Ints = q.argmax(axis=1)
    if policy is None:
        return greedy
    current = action_probabilities(policy, model).argmax(axis=1)
    kept = np.isclose(q[np.arange(model.n_states), current], q.max(axis=1), rtol=1e-12, atol=0)
    return np.where(kept, current, greedy)
