"""Bandit-v0."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.world import FAILS, SUCCEEDS, known_layer
from bellgym.envs.shared.vector import NativeVectorEnv
from bellgym.envs.textbook import drawing
from bellgym.envs.textbook.problem import Problem, ProblemEnv
from bellgym.envs.textbook.tables import Branch

_MOST_ARMS = 100_000


class Bandit(Problem):
    def __init__(self, means: Floats, max_steps: int | None, reward_noise: float) -> None:
        self.means = means
        super().__init__({"state": 1}, len(means), max_steps, reward_noise)
        self.knows_goals = True

    def is_start(self, state: Ints) -> Any:
        return True

    def outcomes(self, state: Ints, arm: Ints) -> Iterator[Branch]:
        is_best = self.means[arm] == self.means.max()
        yield Branch(1.0, state, self.means[arm], np.where(is_best, SUCCEEDS, FAILS))

    def picture(self, state: int) -> Array:
        return drawing.bars(self.means)

    def describe(self, state: Any) -> str:
        return f"means {np.array2string(self.means, precision=2)}\n"


@known_layer
class BanditEnv(ProblemEnv):
    """The 10-armed testbed (Sutton and Barto, section 2.3).

    There is one state, and an action for each arm. Each pull is a whole episode, so the discount
    plays no part. It pays the arm's mean plus noise, and is a success if no arm is better.

    Args:
        arms: How many arms, whose means are drawn from a standard normal; or a list of the means.
        problem_seed: Which bandit is drawn. The default is 0.
        offset: Added to every mean. It is 4 in the book's Figure 2.5.
        reward_noise: The standard deviation of normal noise on each reward.
        max_steps: The episode limit, or None.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> bellgym.solve(gym.make("Bandit-v0", arms=[0.5, 2.0, 1.0])).value
        2.0
    """

    task: Bandit

    def __init__(
        self,
        arms: int | Sequence[float] = 10,
        *,
        problem_seed: int | None = None,
        offset: float = 0.0,
        reward_noise: float = 1.0,
        max_steps: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        given: Any = arms
        if np.ndim(given) == 0:
            seed = 0 if problem_seed is None else checks.integer("problem_seed", problem_seed)
            n_arms = checks.integer("arms", given, 1, _MOST_ARMS)
            means = np.random.default_rng(seed).standard_normal(n_arms)
        elif problem_seed is None:
            checks.integer("The number of arms", len(given), 1, _MOST_ARMS)
            means = np.array([checks.number("Each mean in arms", mean) for mean in given])
        else:
            raise ValueError("problem_seed draws the means, but arms lists them. Leave one out.")
        means += checks.number("offset", offset)
        super().__init__(Bandit(means, max_steps, reward_noise), render_mode)

    @property
    def means(self) -> Floats:
        """Each arm's expected reward, q*(a)."""
        return self.task.means


@known_layer
class BanditVectorEnv(NativeVectorEnv):
    env_class = BanditEnv
