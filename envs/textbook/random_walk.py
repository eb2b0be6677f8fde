"""RandomWalk-v0."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Array, Ints
from bellgym.core.world import CONTINUES, FAILS, SUCCEEDS, known_layer
from bellgym.envs.shared.vector import NativeVectorEnv
from bellgym.envs.textbook import drawing
from bellgym.envs.textbook.problem import Problem, ProblemEnv
from bellgym.envs.textbook.tables import Branch, require_room


class RandomWalk(Problem):
    def __init__(
        self,
        size: int,
        jump: int,
        left_reward: float,
        right_reward: float,
        max_steps: int | None,
        reward_noise: float,
    ) -> None:
        self.right_end = checks.integer("size", size, 1) + 1
        self.jump = checks.integer("jump", jump, 1)
        self.left_reward = checks.number("left_reward", left_reward)
        self.right_reward = checks.number("right_reward", right_reward)
        require_room((self.right_end - 1) * 2 * self.jump)
        super().__init__({"state": self.right_end + 1}, 1, max_steps, reward_noise)

    def is_start(self, state: Ints) -> Any:
        return state == self.right_end // 2

    def ending(self, state: Ints) -> Any:
        return np.select([state == 0, state == self.right_end], [FAILS, SUCCEEDS], CONTINUES)

    def outcomes(self, state: Ints, action: Ints) -> Iterator[Branch]:
        moves = np.r_[-self.jump : 0, 1 : self.jump + 1]
        there = np.clip(state + moves, 0, self.right_end)
        reward = self.left_reward * (there == 0) + self.right_reward * (there == self.right_end)
        yield Branch(1 / len(moves), there, reward)

    def picture(self, state: int) -> Array:
        return drawing.chain(state, self.endings)


@known_layer
class RandomWalkEnv(ProblemEnv):
    """The random walk (Sutton and Barto, Examples 6.2, 7.1 and 9.1).

    The walk begins in the middle of the states 1 to `size`, and ends in state 0 or `size` + 1.
    There is nothing to choose, so the only action is 0. The book's 19-state walk has
    `left_reward=-1`, and its 1000-state walk also has `jump=100`.

    Args:
        size: How many states lie between the ends.
        jump: A step goes up to so many states to either side, all with equal chances.
        left_reward: For reaching the left end.
        right_reward: For reaching the right end.
        reward_noise: The standard deviation of normal noise on each reward.
        max_steps: The episode limit, or None.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> bellgym.solve(gym.make("RandomWalk-v0", size=3), gamma=1).values.round(2)
        array([0.  , 0.25, 0.5 , 0.75, 0.  ])
    """

    def __init__(
        self,
        size: int = 5,
        *,
        jump: int = 1,
        left_reward: float = 0.0,
        right_reward: float = 1.0,
        reward_noise: float = 0.0,
        max_steps: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        task = RandomWalk(size, jump, left_reward, right_reward, max_steps, reward_noise)
        super().__init__(task, render_mode)


@known_layer
class RandomWalkVectorEnv(NativeVectorEnv):
    env_class = RandomWalkEnv
