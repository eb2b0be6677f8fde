"""RiverSwim-v0."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Array, Ints
from bellgym.core.world import known_layer
from bellgym.envs.shared.task import step_limit
from bellgym.envs.shared.vector import NativeVectorEnv
from bellgym.envs.textbook import drawing
from bellgym.envs.textbook.problem import Problem, ProblemEnv
from bellgym.envs.textbook.tables import Branch

LEFT, RIGHT = range(2)


class RiverSwim(Problem):
    def __init__(self, size: int, max_steps: int | str | None, reward_noise: float) -> None:
        self.size = checks.integer("size", size, 2)
        limit = step_limit(max_steps, self.size * 10 // 3)
        super().__init__({"state": self.size}, 2, limit, reward_noise)

    def is_start(self, state: Ints) -> Any:
        return state == 0

    def outcomes(self, state: Ints, action: Ints) -> Iterator[Branch]:
        first, last, swims = state == 0, state == self.size - 1, action == RIGHT
        yield Branch(action == LEFT, np.maximum(state - 1, 0), 0.005 * first)
        yield Branch(swims * np.select([first, last], [0.6, 0.0], 0.35), state + 1, 0.0)
        yield Branch(swims * np.where(first, 0.4, 0.6), state, last)
        yield Branch(swims * np.select([first, last], [0.0, 0.4], 0.05), state - 1, last)

    def action_names(self, state: int) -> tuple[str, ...]:
        return "left", "right"

    def picture(self, state: int) -> Array:
        return drawing.chain(
            state, self.endings, ["pays 0.005", *range(1, self.size - 1), "pays 1"]
        )


@known_layer
class RiverSwimEnv(ProblemEnv):
    """RiverSwim (Strehl and Littman, 2008), in the form of Osband, Russo and Van Roy (2013).

    The swimmer begins in state 0. Action 0 surely goes left, and pays 0.005 in the first state.
    Action 1 swims against the current, and pays 1 in the last state. It moves on, stays or falls
    back with the chances 0.35, 0.6 and 0.05. In the first state it moves on with 0.6, and in the
    last it falls back with 0.4. Only the time limit ends an episode.

    Args:
        size: How many states there are.
        reward_noise: The standard deviation of normal noise on each reward.
        max_steps: The episode limit, or None. "auto" is 20 for every 6 states.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> round(bellgym.solve(gym.make("RiverSwim-v0"), gamma=1, horizon=20).value, 4)
        3.3973
    """

    def __init__(
        self,
        size: int = 6,
        *,
        reward_noise: float = 0.0,
        max_steps: int | str | None = "auto",
        render_mode: str | None = None,
    ) -> None:
        super().__init__(RiverSwim(size, max_steps, reward_noise), render_mode)


@known_layer
class RiverSwimVectorEnv(NativeVectorEnv):
    env_class = RiverSwimEnv
