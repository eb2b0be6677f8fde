"""What the tasks share in which a tool has to come near a target."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Array, Floats
from bellgym.envs.shared.env import CompiledEnv
from bellgym.envs.shared.task import Task


class AimingTask(Task):
    """A state begins with the error, the tool's position and the target, of `dims` entries each.

    Attributes:
        shows_goal: Whether observations are the dicts that hindsight replay needs.
    """

    shows_goal: bool

    def __init__(
        self, dims: int, tolerance: float, reward: str, goal_reward: float, step_reward: float
    ) -> None:
        self.dims, self.tolerance = dims, tolerance
        self.goal_reward = checks.number("goal_reward", goal_reward)
        self.step_reward = checks.number("step_reward", step_reward)
        self.distance_cost = float(checks.one_of("reward", reward, ["sparse", "dense"]) == "dense")

    def errors(self, states: Array) -> Array:
        """Position − target, as a view of one state or of a batch."""
        return states[..., : self.dims]

    def positions(self, states: Array) -> Array:
        """Where the tool is, as a view."""
        return states[..., self.dims : 2 * self.dims]

    def targets(self, states: Array) -> Array:
        """Where it should be, as a view."""
        return states[..., 2 * self.dims : 3 * self.dims]

    def with_goals(self, states: Array, observations: Array) -> dict[str, Array]:
        """The dict form of a batch of observations."""
        return {
            "achieved_goal": self.positions(states).copy(),
            "desired_goal": self.targets(states).copy(),
            "observation": observations,
        }

    def rewards(self, errors: Floats) -> Floats:
        """What a step pays that ends with each of these errors."""
        distances = np.sqrt((errors * errors).sum(axis=-1))
        on_the_way = self.step_reward - self.distance_cost * distances
        return np.where(distances <= self.tolerance, self.goal_reward, on_the_way)

    def describe(self, state: Any) -> str:
        position, target = self.positions(state), self.targets(state)
        return f"position {position}  target {target}  distance {math.dist(position, target):.3g}\n"


class AimingEnv(CompiledEnv):
    """The env of an `AimingTask`."""

    task: AimingTask

    @property
    def tolerance(self) -> float:
        """The distance that counts as arrival."""
        return self.task.tolerance

    @property
    def compute_reward(self) -> Callable[..., Any]:
        """(achieved_goal, desired_goal, info) → the step's reward, for one pair or for a batch."""
        if not self.task.shows_goal:  # SB3 takes any env with this attribute for a goal env.
            raise AttributeError('compute_reward needs observation="goal".')
        return self._reward_between

    def _reward_between(self, achieved_goal: Any, desired_goal: Any, info: Any = None) -> Any:
        errors = np.asarray(achieved_goal, float) - np.asarray(desired_goal, float)
        if errors.shape[-1:] != (self.task.dims,):
            raise ValueError(f"A goal has {self.task.dims} numbers; got shape {errors.shape}.")
        return self.task.rewards(errors)[()]
