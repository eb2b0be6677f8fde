"""MaximizationBias-v0."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Array, Ints
from bellgym.core.world import CONTINUES, SUCCEEDS, known_layer
from bellgym.envs.shared.vector import NativeVectorEnv
from bellgym.envs.textbook import drawing
from bellgym.envs.textbook.problem import Problem, ProblemEnv
from bellgym.envs.textbook.tables import Branch

A, B, END = range(3)
LEFT, RIGHT = range(2)


class MaximizationBias(Problem):
    state_names = ("A", "B", "end")

    def __init__(
        self, n_actions: int, mean: float, max_steps: int | None, reward_noise: float
    ) -> None:
        self.mean = checks.number("mean", mean)
        super().__init__(
            {"state": 3}, checks.integer("n_actions", n_actions, 2), max_steps, reward_noise
        )
        self.spreads = self.spreads * (np.arange(3) == B)

    def is_start(self, state: Ints) -> Any:
        return state == A

    def ending(self, state: Ints) -> Any:
        return np.where(state == END, SUCCEEDS, CONTINUES)

    def is_legal(self, state: Ints, action: Ints) -> Any:
        return (state == B) | (action <= RIGHT)

    def outcomes(self, state: Ints, action: Ints) -> Iterator[Branch]:
        there = np.where((state == A) & (action == LEFT), B, END)
        yield Branch(1.0, there, np.where(state == B, self.mean, 0.0))

    def action_names(self, state: int) -> tuple[str, ...]:
        return ("left", "right") if state == A else ()

    def picture(self, state: int) -> Array:
        return drawing.chain([1, 0, 2][state], self.endings, ["B", "A", "end"])


@known_layer
class MaximizationBiasEnv(ProblemEnv):
    """The example of maximisation bias (Sutton and Barto, Example 6.7).

    The states are 0 for A, where episodes begin, 1 for B, and 2 for the end. In A, action 0 goes
    left to B and action 1 goes right to the end, both for nothing. A's other actions are masked,
    and go right. Every action in B ends the episode with a noisy reward.

    Args:
        n_actions: How many actions B has.
        mean: The expected reward in B.
        reward_noise: Its standard deviation.
        max_steps: The episode limit, or None.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> bellgym.solve(gym.make("MaximizationBias-v0"), gamma=1).q[0, :2]
        array([-0.1,  0. ])
    """

    def __init__(
        self,
        n_actions: int = 10,
        *,
        mean: float = -0.1,
        reward_noise: float = 1.0,
        max_steps: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(MaximizationBias(n_actions, mean, max_steps, reward_noise), render_mode)


@known_layer
class MaximizationBiasVectorEnv(NativeVectorEnv):
    env_class = MaximizationBiasEnv
