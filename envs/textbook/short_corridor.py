"""ShortCorridor-v0."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from bellgym.core import checks
from bellgym.core.arrays import Array, Ints
from bellgym.core.jit import kernel
from bellgym.core.world import CONTINUES, SUCCEEDS, Outcome, World, known_layer
from bellgym.envs.shared.task import EpisodeArrays
from bellgym.envs.shared.vector import NativeVectorEnv
from bellgym.envs.textbook import drawing
from bellgym.envs.textbook.problem import Problem, ProblemEnv
from bellgym.envs.textbook.tables import Branch

LEFT, RIGHT = range(2)
REVERSED, END = 1, 3


@kernel
class LookAlike(NamedTuple):
    """A world in which every state shows the observation 0."""

    inner: World

    def reset(self, i: int) -> None:
        self.inner.reset(i)

    def step(self, i: int, action: int) -> Outcome:
        return self.inner.step(i, action)

    def state(self, i: int) -> Any:
        return self.inner.state(i)

    def observe(self, i: int) -> int:
        return 0


class ShortCorridor(Problem):
    state_names = ("start", "reversed", "last", "goal")

    def __init__(self, max_steps: int | None, reward_noise: float, observation: str) -> None:
        super().__init__({"state": END + 1}, 2, max_steps, reward_noise)
        self.hides_state = checks.one_of("observation", observation, ["alike", "index"]) == "alike"
        if self.hides_state:
            self.observe_as(spaces.Discrete(1), np.zeros_like)

    def is_start(self, state: Ints) -> Any:
        return state == 0

    def ending(self, state: Ints) -> Any:
        return np.where(state == END, SUCCEEDS, CONTINUES)

    def outcomes(self, state: Ints, action: Ints) -> Iterator[Branch]:
        goes_right = (action == RIGHT) != (state == REVERSED)
        yield Branch(1.0, np.where(goes_right, state + 1, np.maximum(state - 1, 0)), -1.0)

    def action_names(self, state: int) -> tuple[str, ...]:
        return "left", "right"

    def picture(self, state: int) -> Array:
        return drawing.chain(state, self.endings, self.state_names)

    def can_be_fused(self) -> bool:
        return True

    def world(self, copies: EpisodeArrays) -> World:
        world = super().world(copies)
        return LookAlike(world) if self.hides_state else world


@known_layer
class ShortCorridorEnv(ProblemEnv):
    """The short corridor with switched actions (Sutton and Barto, Example 13.1).

    Three states lead to a goal, and each step pays −1. Action 0 goes left and action 1 goes right,
    except in the second state, where they are reversed. All states give the observation 0, so a
    policy has to act alike in them, and only a stochastic one arrives. The best goes right with
    probability 2 − √2 ≈ 0.59, and is worth −11.66.

    Args:
        observation: "alike", or "index" to show the state's number. Three steps then suffice.
        reward_noise: The standard deviation of normal noise on each reward.
        max_steps: The episode limit, or None.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> env = gym.make("ShortCorridor-v0")
        >>> round(bellgym.evaluate(lambda observation: [0.41, 0.59], env, gamma=1).value, 2)
        -11.66
    """

    def __init__(
        self,
        *,
        observation: str = "alike",
        reward_noise: float = 0.0,
        max_steps: int | None = 1000,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(ShortCorridor(max_steps, reward_noise, observation), render_mode)


@known_layer
class ShortCorridorVectorEnv(NativeVectorEnv):
    env_class = ShortCorridorEnv
