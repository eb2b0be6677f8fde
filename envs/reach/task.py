"""The reaching task: its settings, spaces and observations."""

import copy
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from bellgym.core import checks
from bellgym.core.arrays import Array, Floats
from bellgym.core.world import World
from bellgym.envs.arm.drawing import backdrop, picture
from bellgym.envs.arm.scene import Scene, ToolGoal
from bellgym.envs.reach.tool import Tool
from bellgym.envs.reach.world import Arm, Columns, Ends, ReachWorld
from bellgym.envs.shared.aiming import AimingTask
from bellgym.envs.shared.gauges import Length
from bellgym.envs.shared.task import EpisodeArrays, GoalGeometry, step_limit
from bellgym.robots import fields

_FINEST, _DAMPING = 1e-5, 0.02  # as shares of the reach
_GOAL_KEYS = "achieved_goal", "desired_goal"
_MARGIN = 1.001  # The tool's position is worked out in single precision.


class ReachTask(AimingTask):
    """See `ArmReachEnv` for the arguments.

    Attributes:
        center, reach: A ball that the tool never leaves.
    """

    has_info_entries = True
    _backdrop: tuple[Any, Any] = None, None  # the latest target that was drawn, and its picture

    def __init__(
        self,
        scene: Scene,
        ends: dict[str, Any],
        *,
        tolerance: float | None,
        max_step: float | None,
        actions: str,
        observation: str,
        reward: str,
        goal_reward: float,
        step_reward: float,
        max_steps: int | str | None,
    ) -> None:
        self.scene, self.planner, dims = scene, scene.planner, scene.arm.dims
        self.kinematics = kinematics = self.planner.robot.kinematics
        self.body, self.mount = kinematics.links[self.planner.robot.tool]
        self.center = scene.arm.hub.copy()
        self.reach = reach = _MARGIN * scene.arm.reach
        tolerance = reach / 20 if tolerance is None else tolerance
        tolerance = checks.number("tolerance", tolerance, _FINEST * reach, reach)
        super().__init__(dims, tolerance, reward, goal_reward, step_reward)

        n_joints = len(kinematics.limits)
        self.moves_tool = checks.one_of("actions", actions, ["joints", "tool"]) == "tool"
        usual, most = (reach / 20, reach) if self.moves_tool else (0.1, 1.0)
        max_step = usual if max_step is None else max_step
        self.max_step = checks.number("max_step", max_step, 1e-6 * most, most)
        self.max_steps = step_limit(max_steps, max(200, round(200 * usual / self.max_step)))
        self.action_space = spaces.Box(-1, 1, (dims if self.moves_tool else n_joints,), np.float32)
        self.columns = Columns(3 * dims, *(3 * dims + n_joints + k for k in range(3)))
        self.width = self.columns.features + n_joints + int(kinematics.wraps.sum()) + 2 * dims
        self._choose_view(checks.one_of("observation", observation, ["features", "error", "goal"]))
        self.ends = self._ends(ends, Ends(*(np.full(n, np.nan) for n in (n_joints,) * 2 + (dims,))))

    def _choose_view(self, observation: str) -> None:
        self.observation, self.shows_goal = observation, observation == "goal"
        self.observable_when_fused = not self.shows_goal
        # The dict leaves the error out, since hindsight replay changes the goal.
        self.shown = np.arange(self.columns.features, self.width - self.dims * self.shows_goal)
        bounds = np.where(self.shown < self.width - self.dims, 1, 2)
        if observation == "error":
            self.shown, bounds = np.arange(self.dims), np.full(self.dims, 2 * self.reach)
        self.observation_space = spaces.Box(-bounds.astype(np.float32), bounds.astype(np.float32))
        if self.shows_goal:
            low, high = (self.center[: self.dims] + sign * self.reach for sign in (-1, 1))
            places = {key: spaces.Box(low, high, dtype=np.float64) for key in _GOAL_KEYS}
            self.observation_space = spaces.Dict(places | {"observation": self.observation_space})

    def _configuration(self, name: str, angles_deg: Any) -> Floats:
        pose = getattr(self.scene.with_ends({name: angles_deg}), name)
        q = self.scene.arm.to_radians(pose)
        if contact := self.planner.contact(q):
            raise ValueError(f"The {name} is in collision: {contact}.")
        return np.array(q, np.float64)

    def tool_at(self, q: Floats) -> Floats:
        """(dims,) Where a configuration puts the tool."""
        return self.planner.robot.tool_pose(q)[: self.dims, 3].copy()

    def _ends(self, options: dict[str, Any], ends: Ends) -> Ends:
        """`ends`, with those that the options give in their place."""
        start, goal, target = ends
        given = {key: value for key, value in options.items() if value is not None}
        if "goal" in given and "goal_position" in given:
            raise ValueError("Give either goal or goal_position.")
        if "start" in given:
            is_random = _is_random(given["start"])
            start = start * np.nan if is_random else self._configuration("start", given["start"])
        if "goal" in given or "goal_position" in given:
            goal, target = goal * np.nan, target * np.nan
        if "goal" in given and not _is_random(given["goal"]):
            target = self.tool_at(goal := self._configuration("goal", given["goal"]))
        if "goal_position" in given:
            place = fields.numbers("goal_position", given["goal_position"], self.dims, "numbers")
            if math.dist(target := np.array(place), self.center[: self.dims]) > self.reach:
                raise ValueError(f"goal_position {place} is beyond the arm's reach.")
        if np.isfinite(start).all() and math.dist(self.tool_at(start), target) <= self.tolerance:
            raise ValueError("The start is already within the tolerance of the goal.")
        return Ends(start, goal, target)

    def variant(self, options: dict[str, Any]) -> Self:
        checks.known_keys("reset(options=...)", options, ["start", "goal", "goal_position"])
        task = copy.copy(self)
        task.ends = self._ends(options, self.ends)
        return task

    def joints(self, states: Array) -> Array:
        """The configuration, as a view of one state or of a batch."""
        return states[..., self.columns.joints : self.columns.blocked]

    def blank_states(self, n: int) -> Array:
        return np.zeros((n, self.width))

    def world(self, copies: EpisodeArrays) -> World:
        certifier, kinematics = self.planner.certifier, self.kinematics
        n_joints, chain = len(kinematics.limits), np.array(kinematics.chain(self.body), int)
        mount: Any = tuple(self.mount[:3, 3].tolist())
        center: Any = tuple(self.center.tolist())
        jacobian, damping = np.zeros((n_joints, 3)), _DAMPING * self.reach
        tool = Tool(certifier.checker.linkage, self.body, mount, chain, damping, jacobian)
        return ReachWorld(
            Arm(certifier, tool, kinematics.spans(), kinematics.wraps.copy(), center, self.reach),
            self.columns,
            self.ends,
            self.moves_tool,
            self.max_step,
            self.tolerance,
            self.goal_reward,
            self.step_reward,
            self.distance_cost,
            self.shown,
            copies.states,
            np.zeros((len(copies.states), len(self.shown)), np.float32),
            np.zeros((2, n_joints)),
            copies.rngs,
        )

    def observations(self, states: Array) -> Any:
        shown = states.take(self.shown, axis=1).astype(np.float32)
        return self.with_goals(states, shown) if self.shows_goal else shown

    def info_entries(self, states: Array) -> dict[str, Array]:
        return {
            "blocked": states[:, self.columns.blocked] > 0,
            "path_length": states[:, self.columns.path_length].copy(),
        }

    def info_reader(self, states: Array) -> Callable[[], dict[str, Any]]:
        entry, (_, blocked, path_length, _) = states[0].item, self.columns
        return lambda: {"blocked": entry(blocked) > 0, "path_length": entry(path_length)}

    def goal_geometry(self) -> GoalGeometry:
        step = self.max_step * (math.sqrt(self.dims) if self.moves_tool else self.reach)
        return GoalGeometry(Length(self.dims, step), self.goal_reward, self.step_reward)

    def draw(self, state: Any) -> Array:
        target, arm = self.targets(state), self.scene.arm
        if not np.array_equal(target, self._backdrop[0]):
            scene = replace(self.scene, goal=ToolGoal(target.copy(), self.tolerance))
            self._backdrop = target.copy(), backdrop(scene)
        return picture(self._backdrop[1], arm, arm.to_degrees(self.joints(state)))


def _is_random(end: object) -> bool:
    return isinstance(end, str) and end == "random"
