"""Running a textbook method: where it starts, when it stops, and how good its answer is."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.planning.model import Model, model_of
from bellgym.planning.solvers import textbook
from bellgym.planning.solvers.auto import best_optimum, find_optimum
from bellgym.planning.solvers.bellman import bellman_of, rounding
from bellgym.planning.solvers.chain import Chain, one_hot
from bellgym.planning.solvers.general import finishing_policy
from bellgym.planning.solvers.optimum import Optimum
from bellgym.planning.solvers.textbook import Iterate
from bellgym.planning.solvers.undiscounted import Loops

Watcher = Callable[[Iterate], object]
TEXTBOOK_METHODS = ("value_iteration", "q_iteration", "policy_iteration")


def _undiscounted_start(model: Model, loops: Loops, given: Floats | None) -> tuple[Floats, Floats]:
    """A policy and its values, which are finite and no worse than resting.

    From values that are too high, a loop that pays nothing would keep them for ever.
    """

    def values_of(policy: Floats) -> Floats:
        chain = Chain(model.table, policy, np.arange(model.n_states))
        return chain.total(chain.rewards, 1.0)

    rests = loops.resting.any(axis=1)
    safe = np.where(
        rests, loops.resting.argmax(axis=1), finishing_policy(model, [loops.usable], loops.resting)
    )
    fallback = one_hot(np.where(loops.doomed, -1, safe), model.n_actions)
    policy = fallback if given is None else given
    is_lost = loops.doomed | (policy * ~loops.usable).any(axis=1)
    while True:  # A state whose own action will not do takes the safe one.
        values = values_of(policy := np.where(is_lost[:, None], fallback, policy))
        if not (newly := ((values == -np.inf) | (rests & (values < 0))) & ~is_lost).any():
            return policy, values
        is_lost |= newly


def _iterates(
    model: Model,
    gamma: float,
    method: str,
    theta: float,
    policy: Floats | None,
    each_sweep: bool = False,
) -> Iterator[Iterate]:
    bellman, values = bellman_of(model, gamma), np.zeros(model.n_states)
    if gamma == 1:
        loops = Loops(model)
        bellman = bellman_of(model, gamma, np.where(loops.usable, model.rewards, -np.inf))
        if method == "policy_iteration" or loops.inner.any():
            policy, values = _undiscounted_start(model, loops, policy)
    if method == "value_iteration":
        return textbook.value_iterates(bellman, values)
    if method == "q_iteration":
        return textbook.q_iterates(bellman, values)
    if policy is None:
        policy = one_hot(model.action_mask.argmax(axis=1), model.n_actions)
    return textbook.policy_iterates(model, bellman, values, policy, theta, each_sweep)


def sweeps(
    problem: Any, gamma: float = 0.99, method: str = "value_iteration", theta: float = 0.01
) -> Iterator[Iterate]:
    """The sweeps of a textbook method, one at a time, until its values are V* to six digits.

    Args:
        problem: An env, a vector env of one task, or a `Model`.
        gamma: The discount.
        method: "value_iteration", "q_iteration" or "policy_iteration".
        theta: In policy iteration, each evaluation sweeps until no value changes by this much.

    Returns:
        An `Iterate` for each sweep. Those of policy iteration have the policy being evaluated.

    Example:
        >>> import bellgym, gymnasium
        >>> env = gymnasium.make("GridWorld-v0", layout=["S.G"])
        >>> [sweep.values.tolist() for sweep in bellgym.planning.sweeps(env, gamma=0.5)]
        [[0.0, 100.0, 0.0], [50.0, 100.0, 0.0]]
    """
    model, gamma = model_of(problem), checks.discount(gamma)
    method = checks.one_of("method", method, TEXTBOOK_METHODS)
    iterates = _iterates(model, gamma, method, checks.number("theta", theta, above=0), None, True)
    return _until_near(iterates, best_optimum(model, gamma).values)


def _until_near(iterates: Iterator[Iterate], best: Floats) -> Iterator[Iterate]:
    finite = np.isfinite(best)
    noise = 1e-12 * (float(abs(best[finite]).max(initial=0)) or 1.0)
    was_near = False
    for step in iterates:
        yield step._replace(values=np.where(finite, step.values, -np.inf))
        is_near = np.allclose(step.values[finite], best[finite], rtol=1e-6, atol=noise)
        if is_near and (step.q is None or was_near):  # Q comes from the values of the sweep before.
            return
        was_near = is_near


def converge(
    model: Model,
    gamma: float,
    method: str,
    tolerance: float | None,
    theta: float | None,
    policy: Floats | None,
    watch: Watcher | None,
) -> Optimum:
    """Iterate until the values are provably within the tolerance, or stop changing."""
    best = find_optimum(model, gamma, (tolerance or 1e-6) / 16)
    finite = np.isfinite(best.values)
    tolerance = tolerance or max(1e-6, 16 * best.error_bound)
    iterates, count = _iterates(model, gamma, method, theta or tolerance, policy), 0
    while True:
        step, count = next(iterates), count + 1
        if watch:
            watch(step._replace(values=np.where(finite, step.values, -np.inf)))
        stalled = count % 64 == 0 and step.change <= rounding(model, step.values) / 2
        if stalled or step.change * gamma <= tolerance * ((1 - gamma) or 1):
            bound = best.error_bound + float(abs(step.values - best.values)[finite].max())
            if stalled or bound <= tolerance:
                break

    # Values that are right to the tolerance can still be too flat to choose by, far from the goal.
    assert step.policy is not None
    sound = best.optimal_actions[np.arange(model.n_states), step.policy] & (0 < gamma < 1)
    chosen = np.where(sound & (step.values != 0), step.policy, best.policy)
    values = np.where(finite, step.values, -np.inf)
    return replace(
        best,
        values=values,
        error_bound=bound,
        method=method,
        iterations=count,
        obvious_policy=chosen.copy,
    )
