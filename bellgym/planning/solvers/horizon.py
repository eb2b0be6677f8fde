"""The optimum under a time limit, by backward induction."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Floats, Ints
from bellgym.planning.solvers.bellman import bellman_of, optimal_sweep, rounding
from bellgym.planning.sources.envs import model_of

MAX_ENTRIES = 500_000_000


@dataclass(frozen=True, eq=False)
class FiniteHorizon:
    """The best that can be done in `horizon` steps.

    Attributes:
        value: The optimal return from the start distribution.
        values: (horizon + 1, S) `values[t]` is the optimal return after t steps have been taken.
        policy: (horizon, S) `policy[t]` is the optimal action at that time.
        error_bound: No value is further than this from the truth.
    """

    value: float
    values: Floats
    policy: Ints
    error_bound: float
    gamma: float
    horizon: int


def finite_horizon(problem: Any, horizon: int | None = None, gamma: float = 0.99) -> FiniteHorizon:
    """Vₜ(s) = max Σ P·[r + γ·Vₜ₊₁(s′)], from V = 0 at the horizon (by default the env's limit)."""
    gamma, model = checks.discount(gamma), model_of(problem)
    horizon = model.max_steps if horizon is None else horizon
    horizon = checks.integer("horizon", horizon, 1, MAX_ENTRIES // model.n_states)
    bellman = bellman_of(model, gamma)
    values = np.zeros((horizon + 1, model.n_states))
    policy = np.zeros((horizon, model.n_states), np.int64)
    for t in reversed(range(horizon)):
        optimal_sweep(bellman, values[t + 1], values[t], policy[t])
    bound = horizon * rounding(model, values)
    return FiniteHorizon(float(model.start @ values[0]), values, policy, bound, gamma, horizon)
