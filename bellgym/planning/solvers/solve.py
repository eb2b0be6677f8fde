"""The public solvers: checked arguments, stopping rules and error bounds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bellgym.core import checks
from bellgym.core.arrays import Floats, Ints
from bellgym.core.errors import UnboundedValues
from bellgym.planning.evaluation.policies import action_probabilities
from bellgym.planning.model import Model
from bellgym.planning.solvers import textbook
from bellgym.planning.solvers.auto import best_optimum, find_optimum
from bellgym.planning.solvers.bellman import bellman_of, residual, rounding
from bellgym.planning.solvers.chain import Chain
from bellgym.planning.solvers.solution import Solution, q_values
from bellgym.planning.solvers.textbook import Iterate
from bellgym.planning.solvers.undiscounted import Undiscounted
from bellgym.planning.sources.envs import model_of

Watcher = Callable[[Iterate], object]
METHODS = ("auto", "value_iteration", "q_iteration", "policy_iteration")


def solve(
    problem: Any,
    gamma: float = 0.99,
    method: str = "auto",
    tolerance: float = 1e-6,
    *,
    theta: float | None = None,
    on_iterate: Watcher | None = None,
) -> Solution:
    """The optimal values and policy of an env or a `Model`, without a time limit.

    Args:
        gamma: The discount, from 0 to 1.
        method: "auto" picks the quickest. "value_iteration", "q_iteration" and
            "policy_iteration" are the textbook's.
        tolerance: The largest error allowed in any value.
        theta: In policy iteration, each evaluation sweeps until no value changes by this much.
        on_iterate: Called with every `Iterate` of a textbook method, to show or animate it.

    Raises:
        UnboundedValues: If γ = 1 and a loop earns for ever, or the start can only pay for ever.
        ValueError: If floating point cannot reach the tolerance or tell the actions apart.
    """
    gamma = checks.discount(gamma)
    method = checks.one_of("method", method, METHODS)
    tolerance = checks.number("tolerance", tolerance, above=0)
    if theta is not None and method != "policy_iteration":
        raise ValueError('theta belongs to method="policy_iteration". Did you mean tolerance?')
    theta = tolerance if theta is None else checks.number("theta", theta, above=0)
    model = model_of(problem)
    if method != "auto":
        solution = _iterate(model, gamma, method, tolerance, theta, on_iterate)
    elif on_iterate:
        raise ValueError('on_iterate needs a textbook method, such as method="value_iteration".')
    else:
        found = find_optimum(model, gamma, tolerance)
        bound, steps = float(found.error_bound), found.iterations
        solution = Solution(found.values, found.policy, bound, gamma, found.method, steps, model)
    if not solution.error_bound <= tolerance:
        raise ValueError(
            f"At gamma={gamma}, floating point can only vouch for these values to within "
            f"{solution.error_bound:.1e}. Pass a larger tolerance, or use another gamma."
        )
    return solution


def _iterate(
    model: Model, gamma: float, method: str, tolerance: float, theta: float, watch: Watcher | None
) -> Solution:
    """Run a textbook method until its values are provably within the tolerance."""
    best = best_optimum(model, gamma)
    finite = np.isfinite(best.values)
    bellman, values = bellman_of(model, gamma), np.zeros(model.n_states)
    policy: Ints = model.action_mask.argmax(axis=1)
    if gamma == 1:
        reduced = Undiscounted(model)
        bellman, policy = reduced.bellman, reduced.first_policy()
        # From above, a loop that pays nothing would keep a value that is too high for ever.
        if method == "policy_iteration" or reduced.resting.any():
            values = reduced.values_of(policy)
    if method == "policy_iteration":
        iterates = textbook.policy_iterates(model, bellman, values, policy, theta)
    else:
        iterate_from = textbook.q_iterates if method == "q_iteration" else textbook.value_iterates
        iterates = iterate_from(bellman, values)

    count = 0
    while True:
        step, count = next(iterates), count + 1
        if watch:
            watch(step._replace(values=np.where(finite, step.values, -np.inf)))
        stalled = count % 64 == 0 and step.change <= rounding(model, step.values) / 2
        if stalled or step.change * gamma <= tolerance * ((1 - gamma) or 1):
            if gamma < 1:
                bound = residual(model, bellman, step.values) / (1 - gamma)
            else:
                bound = best.error_bound + abs(step.values - best.values)[finite].max()
            if stalled or bound <= tolerance:
                break

    # Values that are right to the tolerance can still be too flat to choose by, far from the goal.
    assert step.policy is not None
    sound = best.optimal_actions[np.arange(model.n_states), step.policy] & (0 < gamma < 1)
    policy = np.where(sound & (step.values != 0), step.policy, best.policy)
    values = np.where(finite, step.values, -np.inf)
    return Solution(values, policy, float(bound), gamma, method, count, model)


def value_iteration(problem: Any, gamma: float = 0.99, **options: Any) -> Solution:
    """V(s) ← max Σ P·[r + γ·V(s′)], from V = 0. Takes the options of `solve`."""
    return solve(problem, gamma, "value_iteration", **options)


def q_iteration(problem: Any, gamma: float = 0.99, **options: Any) -> Solution:
    """Q(s, a) ← Σ P·[r + γ·max Q(s′, ·)], from Q = 0. Takes the options of `solve`."""
    return solve(problem, gamma, "q_iteration", **options)


def policy_iteration(problem: Any, gamma: float = 0.99, **options: Any) -> Solution:
    """Policy evaluation and policy improvement in turn. Takes the options of `solve`."""
    return solve(problem, gamma, "policy_iteration", **options)


@dataclass(frozen=True, eq=False)
class PolicyValues:
    """V^π for every state, no further than `error_bound` from the truth."""

    values: Floats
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
