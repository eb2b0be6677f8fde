"""A scene without a lattice. It has no episodes, but plans by sampling."""

from typing import Any, NoReturn

import numpy as np
from gymnasium import spaces

from bellgym.core import checks
from bellgym.core.arrays import Array
from bellgym.envs.arm import drawing
from bellgym.envs.arm.ends import require_free
from bellgym.envs.arm.joint_axes import NoRoom
from bellgym.envs.arm.route import ArmPlan, in_short_turns, in_turn_of
from bellgym.envs.arm.scene import END_KEYS, Scene, ToolGoal
from bellgym.envs.shared.polylines import lengths
from bellgym.envs.shared.task import EpisodeArrays, Task

SAMPLING_KEYS = ("seed", "time_limit")


def sampled_plan(scene: Scene, shorten: bool, seed: int, time_limit: float) -> ArmPlan:
    """A motion from the scene's start to its goal, by `bellgym.robots.Planner`."""
    arm, goal, ends = scene.arm, scene.goal, dict[str, Any]()
    if scene.start is None:
        raise ValueError("This env starts at random. Give a start, as angles in degrees.")
    if isinstance(goal, ToolGoal):
        ends = {"position": np.append(goal.position, 0.0)[:3], "tolerance": goal.tolerance}
    else:
        ends = {"goal": arm.to_radians(goal)}
    start = arm.to_radians(scene.start)
    motion = scene.planner.plan(start, **ends, seed=seed, shorten=shorten, time_limit=time_limit)
    angles = in_short_turns(arm.to_degrees(motion.waypoints), arm.wraps)
    angles = angles.clip(*arm.limits_deg.T)  # Converting twice may pass a limit by a rounding.
    angles[0] = scene.start
    if not isinstance(goal, ToolGoal):
        angles[-1] = in_turn_of(goal, angles[-1])
    path, actions = np.zeros((0, len(start)), np.int64), np.zeros(0, np.int64)
    length = float(lengths(angles * arm.weights).sum())
    return ArmPlan(path, actions, length, angles, scene, "sampling")


class SamplingTask(Task):
    """Stands in for an `ArmTask`. Whatever needs the lattice raises `NoRoom`, with `refusal`."""

    def __init__(self, scene: Scene, refusal: str) -> None:
        self.scene, self.refusal, self.max_steps = scene, refusal, None
        self.observation_space = self.action_space = spaces.Discrete(1)

    def refuse(self) -> NoReturn:
        raise NoRoom(f"{self.refusal} bellgym.plan needs no lattice: it can plan by sampling.")

    def blank_states(self, n: int) -> Array:
        return np.zeros(n, np.int64)

    def world(self, copies: EpisodeArrays) -> NoReturn:
        self.refuse()

    def observations(self, states: Array) -> NoReturn:
        self.refuse()

    def variant(self, options: dict[str, Any]) -> NoReturn:
        self.refuse()

    def current_model(self) -> NoReturn:
        self.refuse()

    def draw(self, state: Any) -> Array:
        return drawing.picture(drawing.backdrop(self.scene), self.scene.arm, self.scene.first_pose)

    def shortest_path(
        self,
        metric: str,
        shorten: bool = True,
        seed: int = 0,
        time_limit: float = 10.0,
        **options: Any,
    ) -> ArmPlan:
        checks.known_keys("plan()", options, [*END_KEYS, "shorten", *SAMPLING_KEYS])
        if metric == "steps":
            raise NoRoom(f"Only a lattice has steps to count. {self.refusal}")
        scene = self.scene.with_ends(options)
        require_free(scene)
        return sampled_plan(scene, shorten, seed, time_limit)
