"""Gambler-v0."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Array, Ints
from bellgym.core.world import CONTINUES, FAILS, SUCCEEDS, known_layer
from bellgym.envs.shared.vector import NativeVectorEnv
from bellgym.envs.textbook import drawing
from bellgym.envs.textbook.problem import Problem, ProblemEnv
from bellgym.envs.textbook.tables import Branch


class Gambler(Problem):
    def __init__(self, goal: int, heads: float, max_steps: int | None, reward_noise: float) -> None:
        self.goal, self.heads = checks.integer("goal", goal, 2), checks.number("heads", heads, 0, 1)
        super().__init__({"capital": self.goal + 1}, self.goal // 2 + 1, max_steps, reward_noise)

    def is_start(self, capital: Ints) -> Any:
        return capital == self.goal // 2

    def ending(self, capital: Ints) -> Any:
        return np.select([capital == 0, capital == self.goal], [FAILS, SUCCEEDS], CONTINUES)

    def nearest_legal(self, capital: Ints, stake: Ints) -> Any:
        return np.clip(stake, 1, np.minimum(capital, self.goal - capital))

    def is_legal(self, capital: Ints, stake: Ints) -> Any:
        return stake == self.nearest_legal(capital, stake)

    def outcomes(self, capital: Ints, stake: Ints) -> Iterator[Branch]:
        stake = self.nearest_legal(capital, stake)
        yield Branch(self.heads, capital + stake, capital + stake == self.goal)
        yield Branch(1 - self.heads, capital - stake, 0.0)

    def picture(self, capital: int) -> Array:
        return drawing.chain(capital, self.endings)


@known_layer
class GamblerEnv(ProblemEnv):
    """The gambler's problem (Sutton and Barto, Example 4.3).

    The state is the capital, which begins at half the goal. The action is the stake, from 1 to
    min(capital, goal − capital). Other stakes are masked, and count as the nearest legal one.
    Heads wins the stake and tails loses it. Reaching the goal pays 1, and ruin pays nothing.

    Args:
        goal: The capital to reach.
        heads: The chance of winning a stake.
        reward_noise: The standard deviation of normal noise on each reward.
        max_steps: The episode limit, or None.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> bellgym.solve(gym.make("Gambler-v0"), gamma=1).values[[25, 50, 75]].round(6)
        array([0.16, 0.4 , 0.64])
    """

    def __init__(
        self,
        goal: int = 100,
        *,
        heads: float = 0.4,
        reward_noise: float = 0.0,
        max_steps: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(Gambler(goal, heads, max_steps, reward_noise), render_mode)


@known_layer
class GamblerVectorEnv(NativeVectorEnv):
    env_class = GamblerEnv
