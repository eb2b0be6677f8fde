"""Baird-v0."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.world import known_layer
from bellgym.envs.shared.vector import NativeVectorEnv
from bellgym.envs.textbook import drawing
from bellgym.envs.textbook.problem import Problem, ProblemEnv
from bellgym.envs.textbook.tables import Branch

DASHED, SOLID = range(2)
LOWER = 6  # The states before it are the upper ones.


class Baird(Problem):
    state_names = (*(f"upper {k}" for k in range(LOWER)), "lower")

    def __init__(self, max_steps: int | None, reward_noise: float) -> None:
        super().__init__({"state": LOWER + 1}, 2, max_steps, reward_noise)

    def is_start(self, state: Ints) -> Any:
        return True

    def outcomes(self, state: Ints, action: Ints) -> Iterator[Branch]:
        yield Branch((action == DASHED) / LOWER, np.arange(LOWER), 0.0)
        yield Branch(action == SOLID, LOWER, 0.0)

    def action_names(self, state: int) -> tuple[str, ...]:
        return "dashed", "solid"

    def picture(self, state: int) -> Array:
        return drawing.chain(state, self.endings, self.state_names)


@known_layer
class BairdEnv(ProblemEnv):
    """Baird's counterexample (Sutton and Barto, section 11.2).

    Action 0, the dashed one, leads to any of the six upper states. Action 1, the solid one, leads
    to the lower state, 6. Nothing is paid, so every true value is 0. Yet off-policy TD(0) diverges
    on the `features` at γ = 0.99. The task begins in any state and never ends.

    Args:
        reward_noise: The standard deviation of normal noise on each reward.
        max_steps: The episode limit, or None.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> baird = gym.make("Baird-v0").unwrapped
        >>> baird.features @ baird.initial_weights
        array([ 3.,  3.,  3.,  3.,  3.,  3., 12.])
    """

    def __init__(
        self,
        *,
        reward_noise: float = 0.0,
        max_steps: int | None = 1000,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(Baird(max_steps, reward_noise), render_mode)

    @property
    def features(self) -> Floats:
        """(7, 8) An upper state i is worth 2·w[i] + w[7], and the lower one w[6] + 2·w[7]."""
        return np.column_stack([np.diag([2.0] * LOWER + [1.0]), [1.0] * LOWER + [2.0]])

    @property
    def initial_weights(self) -> Floats:
        """(8,) The weights with which the book's runs begin."""
        return np.array([1.0] * LOWER + [10.0, 1.0])

    @property
    def behavior_policy(self) -> Floats:
        """(7, 2) Dashed six times in seven, so that all states are visited equally often."""
        return np.tile([6 / 7, 1 / 7], (LOWER + 1, 1))

    @property
    def target_policy(self) -> Floats:
        """(7, 2) Always solid."""
        return np.tile([0.0, 1.0], (LOWER + 1, 1))


@known_layer
class BairdVectorEnv(NativeVectorEnv):
    env_class = BairdEnv
