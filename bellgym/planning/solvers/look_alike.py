"""The best policy where all states look alike, as in the short corridor.

Such a policy is just the chance p of the second of two actions. By Cramer's rule its value is a
ratio of two polynomials in p, so the best p is 0, 1 or a root of the derivative's numerator.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev

from bellgym.core.arrays import Array, Bools, Floats, Ints
from bellgym.core.errors import NoPath
from bellgym.planning.model import Model
from bellgym.planning.solvers.chain import Chain
from bellgym.planning.solvers.solution import Solution
from bellgym.planning.transitions import entry_rows

_MOST_STATES = 8  # Polynomials of a higher degree lose too many digits.
_ROUNDING = 1e-9  # of the values' size


@dataclass(frozen=True, eq=False)
class MixedSolution(Solution):
    """The best policy for one who cannot tell the states apart. It may be stochastic.

    Attributes:
        values: (S,) The values of that policy.
        chances: (A,) Its probability of each action.
    """

    chances: Floats = field(repr=False)

    @cached_property
    def policy(self) -> Array:
        """(S, A) The `chances`, for each state."""
        return np.tile(self.chances, (self.model.n_states, 1))

    @property
    def optimal_actions(self) -> Bools:
        """(S, A) The actions that the policy may take."""
        return np.asarray(self.policy > 0)

    def path(self, start: int | None = None) -> Ints:
        """Raises `NoPath`."""
        raise NoPath("All states look alike, so the best policy draws its actions at random.")

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[Array, None]:
        """An action that is drawn by the `chances`, whatever `deterministic` says."""
        n_axes = np.ndim(observation) - np.ndim(self.model.present(self.model.start_states)[0])
        draws = self._rng.random(np.shape(observation)[:n_axes])
        return np.asarray(draws < self.chances[1], np.int64), None

    @cached_property
    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(0)


def all_look_alike(model: Model) -> bool:
    """Whether a small model has two actions, and several states that all give one observation."""
    if model.n_states > _MOST_STATES or model.n_actions != 2:
        return False
    live = np.flatnonzero(~model.terminal)
    shown = model.present(live)
    is_hidden = len(live) > 1 and isinstance(shown, np.ndarray) and (shown == shown[0]).all()
    return bool(is_hidden and model.action_mask[live].all())


def _candidates(model: Model, gamma: float) -> Floats:
    n, table = model.n_states, model.table
    moves = np.zeros((2 * n, n))
    np.add.at(moves, (entry_rows(table), table.successors), model.onward)
    rewards = np.where(model.action_mask, model.rewards, 0.0)

    def determinant(p: float, with_rewards: bool) -> float:
        system = np.eye(n) - gamma * ((1 - p) * moves[::2] + p * moves[1::2])
        return float(
            np.linalg.det(system + with_rewards * np.outer(rewards @ [1 - p, p], model.start))
        )

    # The ratio is 1 plus the value, by the matrix determinant lemma.
    above, below = (
        Chebyshev.interpolate(np.vectorize(determinant), n + 1, [0, 1], (flag,))
        for flag in (True, False)
    )
    slope: Any = above.deriv() * below - above * below.deriv()
    roots = slope.trim(1e-13 * abs(slope.coef).max()).roots().real
    return np.append([0.0, 1.0], roots[(roots > _ROUNDING) & (roots < 1 - _ROUNDING)])


def best_mixture(model: Model, gamma: float, method: str = "auto") -> MixedSolution:
    """The best policy for a model whose states `all_look_alike`."""
    if method != "auto":
        raise ValueError(
            f"All states look alike here, but {method} finds a policy that tells them apart. Use "
            'method="auto", or an env that shows its state, as with observation="index".'
        )
    states, starts = np.arange(model.n_states), model.start_states
    candidates = [np.array([1 - p, p]) for p in _candidates(model, gamma)]
    chains = (Chain(model.table, np.tile(x, (len(states), 1)), states) for x in candidates)
    values = np.array([chain.total(chain.rewards, gamma) for chain in chains])
    best = int((values[:, starts] @ model.start[starts]).argmax())
    bound = _ROUNDING * float(abs(values[best]).max())
    unused: Any = None
    return MixedSolution(
        values[best], bound, gamma, "best_mixture", len(candidates), model, unused, candidates[best]
    )
