"""The positioning task: its settings, spaces and observations."""

import copy
import math
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from bellgym.core import checks
from bellgym.core.arrays import Array, Floats
from bellgym.core.world import World
from bellgym.envs.positioning.drawing import draw_workspace
from bellgym.envs.positioning.world import HALF_WIDTH, CommandMenu, PositioningWorld
from bellgym.envs.shared.aiming import AimingTask
from bellgym.envs.shared.gauges import Length
from bellgym.envs.shared.task import EpisodeArrays, GoalGeometry, step_limit


def misalignment(dims: int, rotation_deg: float) -> Floats:
    """The matrix that turns a command by the angle in the plane of axes 0 and 1, then 1 and 2, …

    A single axis has no plane to turn in, so it keeps the part of the command that lies along it.
    """
    cos, sin = math.cos(math.radians(rotation_deg)), math.sin(math.radians(rotation_deg))
    if dims == 1:
        if abs(cos) < 1e-9:
            raise ValueError(f"With dims=1, rotation_deg={rotation_deg:g} leaves no way to move.")
        return np.array([[cos]])
    matrix = np.eye(dims)
    for axis in range(dims - 1):
        matrix[axis : axis + 2] = np.array([[cos, -sin], [sin, cos]]) @ matrix[axis : axis + 2]
    return matrix


def axis_commands(dims: int) -> Floats:
    """(2·dims, dims) One unit down and one up each axis."""
    return np.kron(np.eye(dims), [[-1.0], [1.0]]) + 0.0


class PositioningTask(AimingTask):
    """See `PositioningEnv` for the arguments.

    A subclass may widen `blank_states`: the world leaves the further columns alone.

    Attributes:
        commands: (actions, dims) What each discrete action commands; None if they are continuous.
    """

    def __init__(
        self,
        *,
        dims: int,
        tolerance: float,
        noise: float,
        rotation_deg: float,
        max_step: float,
        actions: str,
        observation: str,
        reward: str,
        goal_reward: float,
        step_reward: float,
        max_steps: int | str | None,
    ) -> None:
        dims = checks.integer("dims", dims, 1, 4)
        tolerance = checks.number("tolerance", tolerance, 1e-12, 0.4)
        super().__init__(dims, tolerance, reward, goal_reward, step_reward)
        self.noise = checks.number("noise", noise, 0, 10)
        self.max_step = checks.number("max_step", max_step, 1e-6, 1)
        rotation_deg = checks.number("rotation_deg", rotation_deg)
        self.actuators = self.max_step * misalignment(self.dims, rotation_deg)
        enough = max(100, 10 / self.max_step, -50 * math.log10(self.tolerance))
        self.max_steps = step_limit(max_steps, round(enough))
        self.fixed = np.full(2 * self.dims, np.nan)

        self.commands: Array | None = None
        self.action_space = spaces.Box(-1, 1, (self.dims,), np.float32)
        if checks.one_of("actions", actions, ["continuous", "discrete"]) == "discrete":
            self.commands = self._menu()
            self.action_space = spaces.Discrete(len(self.commands))

        self.observation_space = spaces.Box(-1, 1, (self.dims,), np.float32)
        self.shows_goal = checks.one_of("observation", observation, ["error", "goal"]) == "goal"
        if self.shows_goal:
            # In float32 two positions could not be told apart at the finest tolerances.
            place = partial(spaces.Box, -HALF_WIDTH, HALF_WIDTH, (self.dims,), np.float64)
            keys = "observation", "achieved_goal", "desired_goal"
            self.observation_space = spaces.Dict({key: place() for key in keys})
            self.observable_when_fused = False

    def _menu(self) -> Array:
        """Steps along each axis, each size a third of the last, until one fits the tolerance."""
        n_sizes = 1 + max(0, math.ceil(math.log(self.max_step / self.tolerance, 3)))
        steps = [axis_commands(self.dims) / 3**size for size in range(n_sizes)]
        return np.concatenate(steps).astype(np.float32)

    def blank_states(self, n: int) -> Array:
        return np.zeros((n, 3 * self.dims))

    def world(self, copies: EpisodeArrays) -> World:
        world = PositioningWorld(
            tuple(map(tuple, self.actuators.tolist())),
            self.noise,
            self.tolerance,
            self.goal_reward,
            self.step_reward,
            self.distance_cost,
            self.fixed,
            copies.states,
            np.zeros((len(copies.states), self.dims), np.float32),
            copies.rngs,
        )
        return world if self.commands is None else CommandMenu(world, self.commands)

    def observations(self, states: Array) -> Any:
        if not self.shows_goal:
            return self.errors(states).astype(np.float32)
        return self.with_goals(states, self.positions(states).copy())

    def observer(self, states: Array) -> Callable[[], Any]:
        if self.shows_goal or type(self).observations is not PositioningTask.observations:
            return super().observer(states)
        return partial(self.errors(states[0]).astype, np.float32)

    def goal_geometry(self) -> GoalGeometry:
        largest_step = self.max_step * (math.sqrt(self.dims) if self.commands is None else 1)
        return GoalGeometry(Length(self.dims, largest_step), self.goal_reward, self.step_reward)

    def variant(self, options: dict[str, Any]) -> Self:
        checks.known_keys("reset(options=...)", options, ["start", "target"])
        start, target = (self._place(name, options.get(name)) for name in ("start", "target"))
        # The margin keeps rounding from making `reset` refuse the pair for ever.
        if math.dist(start, target) <= self.tolerance * (1 + 1e-12):
            raise ValueError("start is already within the tolerance of target.")
        task = copy.copy(self)
        task.fixed = np.concatenate([start, target])
        return task

    def _place(self, name: str, given: Any) -> Floats:
        if given is None:
            return np.full(self.dims, np.nan)
        if np.shape(given) != (self.dims,):
            raise ValueError(f"{name} must be a list of {self.dims} numbers; got {given!r}.")
        return np.array([checks.number(name, x, -HALF_WIDTH, HALF_WIDTH) for x in given])

    def draw(self, state: Any) -> Array:
        return draw_workspace(self.positions(state), self.targets(state), self.tolerance)
