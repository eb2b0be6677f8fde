"""The quickest way to V* for γ < 1."""

from functools import partial

import numpy as np

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.world import FAILS, SUCCEEDS
from bellgym.planning import graph
from bellgym.planning.model import Model
from bellgym.planning.solvers.bellman import (
    EPSILON,
    Bellman,
    action_values,
    bellman_of,
    residual,
    tie_margin,
    ties,
)
from bellgym.planning.solvers.breadth_first import solve_by_distance
from bellgym.planning.solvers.chain import Chain, one_hot
from bellgym.planning.solvers.mixing import solve_if_mixing
from bellgym.planning.solvers.optimum import Optimum
from bellgym.planning.solvers.wavefront import Wavefront
from bellgym.planning.transitions import expected_rewards

_UNDERFLOW = 1e-290


def solve_discounted(model: Model, gamma: float, tolerance: float) -> Optimum:
    """Try the special cases, then the general method."""
    return (
        solve_by_distance(model, gamma)
        or solve_if_mixing(model, gamma, tolerance)
        or _solve_relative_to_idling(model, gamma, tolerance)
    )


def _exact_policy_iteration(model: Model, bellman: Bellman, values: Floats) -> tuple[Floats, int]:
    """Howard's method with linear solves, whose cost does not grow as γ nears 1."""
    states, policy = np.arange(model.n_states), action_values(bellman, values).argmax(axis=1)
    seen = set()
    while (key := hash(policy.tobytes())) not in seen:
        seen.add(key)
        chain = Chain(model.table, one_hot(policy, model.n_actions), states)
        rewards = np.where(model.terminal, 0.0, bellman.rewards[states, policy])
        values = chain.total(rewards, bellman.gamma)
        tied = ties(bellman, values, 1e-13)
        policy = np.where(tied[states, policy], policy, action_values(bellman, values).argmax(1))
    return values, len(seen)


def _solve_relative_to_idling(model: Model, gamma: float, tolerance: float) -> Optimum:
    """Solve for V − c/(1 − γ), where c is the usual reward, to a relative precision.

    Far from the goal V differs from c/(1 − γ) by less than its last digit. The difference alone
    is a small number with all its digits, so it still tells the actions apart.
    """
    usual = model.usual_reward
    idling = usual / (1 - gamma)
    rewards = expected_rewards(model.table, model.action_mask, usual, gamma * idling)
    bellman = bellman_of(model, gamma, rewards)
    excess, wavefront = np.zeros(model.n_states), Wavefront(model, bellman)
    method = "gauss_seidel"
    settled, iterations = wavefront.settle(excess, 1e-13, max_passes=12)
    if not settled:
        method = "exact_policy_iteration"
        excess, iterations = _exact_policy_iteration(model, bellman, excess)

    def error_bound() -> float:
        noise = 8 * EPSILON * abs(idling)
        return residual(model, bellman, excess) / (1 - gamma) + noise

    if (bound := error_bound()) > tolerance:
        wavefront.settle(excess, 2 * EPSILON, max_passes=6)
        bound = error_bound()
    policy = _arriving_policy(model, bellman, excess)
    values = np.where(model.terminal, 0.0, excess + idling)
    if bound > tolerance > 0 and idling:  # As γ nears 1, V is the smaller and more precise number.
        plain, polished = bellman_of(model, gamma), values.copy()
        Wavefront(model, plain).settle(polished, 2 * EPSILON, max_passes=6)
        if (tighter := residual(model, plain, polished) / (1 - gamma)) < bound:
            values, bound = polished, tighter
    optimal = partial(ties, bellman, excess, tie_margin(gamma))
    return Optimum(values, policy, bound, method, iterations, optimal)


def _arriving_policy(model: Model, bellman: Bellman, excess: Floats) -> Ints:
    """Of equally good actions, one that leads to a goal, or else to some other end."""
    tied = ties(bellman, excess, 1e-14)
    policy = np.full(model.n_states, graph.UNREACHED)
    graph.route(model.table, model.incoming, tied, tied & (model.endings == SUCCEEDS), policy)
    if ((policy == graph.UNREACHED) & ~model.terminal).any():
        graph.route(model.table, model.incoming, tied, tied & (model.endings == FAILS), policy)
    routed = policy != graph.UNREACHED
    if ((excess > 0) & (excess < _UNDERFLOW)).any() or _saturated(bellman, excess, tied, routed):
        gamma = bellman.gamma
        raise ValueError(
            f"With gamma={gamma}, some states are so far from any reward that floating point "
            f"cannot tell their actions apart. Use a larger gamma, such as {0.9 + gamma / 10:g}."
        )
    policy[~routed] = tied[~routed].argmax(axis=1)
    return policy


def _saturated(bellman: Bellman, excess: Floats, tied: Bools, routed: Bools) -> bool:
    """Whether, on the way to an end, values have run into that of repeating an unusual reward.

    They then near it step by step until they equal it, whereas a true tie stands alone.
    """
    states, actions = np.divmod(np.flatnonzero(tied & (bellman.rewards != 0)), tied.shape[1])
    forever = bellman.rewards[states, actions] / (1 - bellman.gamma)
    apart = abs(forever - excess[states]) / abs(forever)
    flat = (apart <= 1e-13) & routed[states] & (tied[states].sum(axis=1) > 1)
    return bool(flat.any() and ((apart > 1e-12) & (apart < 1e-8)).any())
