"""A scene: an arm, its obstacles, a start and a goal."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from reprlib import repr as brief
from typing import Any, NamedTuple

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.core.files import read_toml
from bellgym.envs.arm.arm import MAX_ANGLE, Arm
from bellgym.envs.arm.collisions import Collisions
from bellgym.envs.arm.presets import SCENES
from bellgym.envs.arm.read_arm import read_arm
from bellgym.envs.arm.read_obstacles import read_obstacles
from bellgym.robots import Planner, fields
from bellgym.robots.obstacles import Obstacle
from bellgym.robots.polygons import Polygon

VERSION = 1
MIN_RESOLUTION, MAX_RESOLUTION = 3, 1_000_000
_GOAL_KEYS = ("goal_deg", "goal_position", "goal_tolerance")
#: What `reset` and `plan` can change. `start` and `goal` are short for the keys in degrees.
END_KEYS = ("start", "goal", "start_deg", *_GOAL_KEYS)


class ToolGoal(NamedTuple):
    """Any pose that puts the tool within `tolerance` of `position`."""

    position: Floats
    tolerance: float


@dataclass(frozen=True, eq=False, repr=False)
class Layout:
    """The arm among its obstacles. Scenes that differ only in their ends share one."""

    arm: Arm
    obstacles: tuple[Obstacle | Polygon, ...]
    clearance: float

    @cached_property
    def collisions(self) -> Collisions:
        return Collisions(self.arm, self.obstacles, self.clearance)


@dataclass(frozen=True, eq=False, repr=False)
class Scene:
    """A checked scene.

    Attributes:
        resolution: For each moving joint, the lattice's steps in a full turn or a whole slide.
        start: A pose, or None to start at random.
        goal: A pose, or a place for the tool.
    """

    layout: Layout
    resolution: tuple[int, ...]
    start: Floats | None
    goal: Floats | ToolGoal

    @property
    def arm(self) -> Arm:
        return self.layout.arm

    @property
    def obstacles(self) -> tuple[Obstacle | Polygon, ...]:
        return self.layout.obstacles

    @property
    def clearance(self) -> float:
        """How far every link must stay from every obstacle."""
        return self.layout.clearance

    @property
    def planner(self) -> Planner:
        """The sampling planner for this arm among these obstacles. It works in radians."""
        return self.layout.collisions.planner

    @property
    def files(self) -> tuple[Path, ...]:
        """The URDF, SRDF and mesh files that were read for the scene."""
        description = self.arm.robot.description
        shapes = [shape for link in description.links.values() for shape in link]
        shapes += [one.shape for one in self.obstacles if isinstance(one, Obstacle)]
        return tuple(dict.fromkeys([*description.files, *(x.file for x in shapes if x.file)]))

    @property
    def first_pose(self) -> Floats:
        """The start, or a pose to show in its place if it is random."""
        straight = np.zeros(len(self.arm.joints)).clip(*self.arm.limits_deg.T)
        return straight if self.start is None else self.start

    def __repr__(self) -> str:
        start = "anywhere" if self.start is None else self.start
        return f"<Scene: {self.arm}, {len(self.obstacles)} obstacles, from {start} to {self.goal}>"

    def with_ends(self, options: Mapping[str, Any]) -> "Scene":
        """The scene with another start or goal, given by any of `END_KEYS`."""
        given = {key: value for key, value in options.items() if value is not None}
        for short in ("start", "goal"):
            if short in given and f"{short}_deg" in given:
                raise ValueError(f"{short} and {short}_deg mean the same. Give only one.")
            if short in given:
                given[f"{short}_deg"] = given.pop(short)
        start = _start(given["start_deg"], self.arm) if "start_deg" in given else self.start
        if not any(key in given for key in _GOAL_KEYS):
            return replace(self, start=start)
        if isinstance(self.goal, ToolGoal) and "goal_deg" not in given:
            given = dict(zip(_GOAL_KEYS[1:], self.goal, strict=True)) | given
        return replace(self, start=start, goal=_goal(given, self.arm))


def _pose(key: str, value: Any, arm: Arm) -> Floats:
    read = partial(fields.numbers, key, value, low=-MAX_ANGLE, high=MAX_ANGLE)
    if arm.locked_deg and fields.is_list(value) and len(value) == arm.n_joints:
        every = read(arm.n_joints)
        for joint, angle in arm.locked_deg.items():
            if every[joint] != angle:
                raise ValueError(
                    f"{key} has {every[joint]:g}° for joint {joint}, locked at {angle:g}°."
                )
        pose = [every[joint] for joint in arm.joints]
    else:
        pose = read(len(arm.joints), "angles, one for each moving joint")
    fields.refuse_radians(key, [x for x, unit in zip(pose, arm.units, strict=True) if unit == "°"])
    for k, (low, high) in enumerate(arm.limits_deg.tolist()):
        if not low <= pose[k] <= high:
            shown = [f"{x:g}{arm.units[k]}" for x in (pose[k], low, high)]
            raise ValueError(
                f"{key} has {shown[0]} for joint {arm.joints[k]}, whose limits are {shown[1]} to "
                f"{shown[2]}."
            )
    return np.array(pose)


def _start(value: object, arm: Arm) -> Floats | None:
    return None if isinstance(value, str) and value == "random" else _pose("start_deg", value, arm)


def _goal(settings: Mapping[str, Any], arm: Arm) -> Floats | ToolGoal:
    given = tuple(key for key in _GOAL_KEYS if key in settings)
    if given == _GOAL_KEYS[:1]:
        return _pose("goal_deg", settings["goal_deg"], arm)
    if given != _GOAL_KEYS[1:]:
        raise ValueError(
            "The goal is either goal_deg, or goal_position with goal_tolerance; "
            f"got {' and '.join(given) or 'none of them'}."
        )
    position = fields.numbers("goal_position", settings["goal_position"], arm.dims, "coordinates")
    return ToolGoal(np.array(position), fields.length("goal_tolerance", settings["goal_tolerance"]))


def _resolution(value: Any, arm: Arm) -> tuple[int, ...]:
    if not fields.is_list(value):
        value = [value] * len(arm.joints)
    elif len(value) == arm.n_joints:
        value = [value[joint] for joint in arm.joints]
    counts = fields.items("resolution", value, "numbers, one per moving joint", len(arm.joints))
    return tuple(checks.integer("resolution", n, MIN_RESOLUTION, MAX_RESOLUTION) for n in counts)


def _settings(source: object, folder: Path) -> tuple[Mapping[str, Any], Path]:
    """A scene's content, and the folder from which its paths start."""
    if isinstance(source, Mapping):
        return source, folder
    if not isinstance(source, str | os.PathLike):
        raise ValueError(f"scene must be a preset's name, a path or a dict; got {brief(source)}.")
    if source in SCENES:
        return SCENES[str(source)], Path()
    if isinstance(source, str) and not Path(source).suffix and not Path(source).is_file():
        checks.one_of("scene, unless it is a file or a dict,", source, SCENES)
    return read_toml(source, max_megabytes=2), Path(source).parent


def load_scene(
    source: object, resolution: object = None, folder: Path = Path(), *, needs_ends: bool = True
) -> Scene:
    """Read and check a scene.

    Args:
        source: A preset's name, the path of a TOML file, such a file's content as a dict, or a
            scene that is already loaded.
        resolution: In place of the scene's own.
        folder: Where the paths in a dict start from.
        needs_ends: False lets it lack a start or a goal. They are then anywhere.

    Returns:
        The scene.
    """
    if isinstance(source, Scene):
        counts = source.resolution if resolution is None else _resolution(resolution, source.arm)
        return replace(source, resolution=counts)
    settings, folder = _settings(source, folder)
    version = settings.get("version", VERSION)
    if type(version) is not int or version != VERSION:
        raise ValueError(
            f"The scene has version = {brief(version)}; this bellgym reads version {VERSION}."
        )
    optional = ("version", "resolution", "obstacles", "clearance", *_GOAL_KEYS)
    for key in (*optional, "start_deg"):
        if isinstance(settings.get("arm"), Mapping) and key in settings["arm"]:
            raise ValueError(f"{key} is not a key of the arm. Move it above [arm].")
    if not needs_ends:
        settings = {"start_deg": "random", **settings}
    fields.table("The scene", settings, ("arm", "start_deg"), optional)
    arm = read_arm(settings["arm"], folder)
    obstacles = read_obstacles(settings.get("obstacles", ()), arm.dims, folder)
    has_goal = needs_ends or any(key in settings for key in _GOAL_KEYS)
    return Scene(
        Layout(arm, obstacles, fields.length("clearance", settings.get("clearance", 0), 0)),
        _resolution(settings.get("resolution", 72) if resolution is None else resolution, arm),
        _start(settings["start_deg"], arm),
        _goal(settings, arm) if has_goal else ToolGoal(arm.hub[: arm.dims], arm.reach),
    )
