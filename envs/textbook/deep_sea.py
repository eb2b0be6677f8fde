"""DeepSea-v0."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Array, Ints
from bellgym.core.world import CONTINUES, FAILS, SUCCEEDS, known_layer
from bellgym.envs.grid.layout import FREE, GOAL, WALL
from bellgym.envs.shared.vector import NativeVectorEnv
from bellgym.envs.textbook import drawing
from bellgym.envs.textbook.problem import Problem, ProblemEnv
from bellgym.envs.textbook.tables import Branch


class DeepSea(Problem):
    def __init__(
        self,
        size: int,
        problem_seed: int,
        shuffle_actions: bool,
        max_steps: int | None,
        reward_noise: float,
        observation: str,
    ) -> None:
        self.size = size = checks.integer("size", size, 1, 2000)
        rng = np.random.default_rng(checks.integer("problem_seed", problem_seed))
        lowest = 0 if checks.flag("shuffle_actions", shuffle_actions) else 1
        self.right_actions = rng.integers(lowest, 2, (size + 1, size + 1))
        super().__init__(
            {"row": size + 1, "col": size + 1}, 2, max_steps, reward_noise, observation
        )

    def is_start(self, state: Any) -> Any:
        row, col = state
        return (row == 0) & (col == 0)

    def ending(self, state: Any) -> Any:
        row, col = state
        at_bottom, out_of_reach = row == self.size, col > row
        return np.select(
            [at_bottom & (col == row), at_bottom | out_of_reach], [SUCCEEDS, FAILS], CONTINUES
        )

    def outcomes(self, state: Any, action: Ints) -> Iterator[Branch]:
        row, col = state
        goes_right = action == self.right_actions[row, col]
        col = np.where(goes_right, col + 1, np.maximum(col - 1, 0))
        yield Branch(1.0, (row + 1, col), (col == self.size) - goes_right * 0.01 / self.size)

    @property
    def tiles(self) -> Ints:
        """The sea, as a GridWorld would draw it."""
        tiles = np.where(np.tri(self.size + 1), FREE, WALL)
        tiles[-1, -1] = GOAL
        return tiles

    def picture(self, state: Any) -> Array:
        return drawing.on_board(self.tiles, state)


@known_layer
class DeepSeaEnv(ProblemEnv):
    """Deep Sea, bsuite's test of deep exploration (Osband and others, 2020).

    A state is (row, col), each from 0 to `size`. The diver begins at (0, 0), and with every step
    sinks one row and moves left or right. Which of the two actions goes right differs from cell
    to cell. Going right costs 0.01 / `size`, but doing so at every step finds a treasure of 1.

    Args:
        size: How many steps an episode has. Random actions find the treasure once in 2^size.
        problem_seed: Decides which action goes right in each cell.
        shuffle_actions: If False, action 1 always goes right.
        observation: "index" for the state's number in row-major order, or "coordinates".
        reward_noise: The standard deviation of normal noise on each reward.
        max_steps: The episode limit, or None.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> round(bellgym.solve(gym.make("DeepSea-v0", size=50), gamma=1).value, 6)
        0.99
    """

    task: DeepSea

    def __init__(
        self,
        size: int = 10,
        *,
        problem_seed: int = 0,
        shuffle_actions: bool = True,
        observation: str = "index",
        reward_noise: float = 0.0,
        max_steps: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        task = DeepSea(size, problem_seed, shuffle_actions, max_steps, reward_noise, observation)
        super().__init__(task, render_mode)

    @property
    def right_actions(self) -> Ints:
        """(rows, columns) The action that goes right in each cell."""
        return self.task.right_actions


@known_layer
class DeepSeaVectorEnv(NativeVectorEnv):
    env_class = DeepSeaEnv
