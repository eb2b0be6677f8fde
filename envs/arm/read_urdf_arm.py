"""An `[arm]` table that names a URDF file."""

import math
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.envs.arm.arm import Arm, skeleton_of
from bellgym.envs.arm.read_joints import read_limits, read_locks
from bellgym.robots import Robot, fields
from bellgym.robots.description import Description, Joint
from bellgym.robots.obstacles import read_obstacle
from bellgym.robots.urdf import read_urdf

_KEYS = (
    *("srdf", "packages", "tool", "held", "touching"),
    *("joints", "limits_deg", "locked_deg", "locked_m", "self_collision"),
)


def _path(key: str, value: object, folder: Path) -> Path:
    if not isinstance(value, str | os.PathLike) or not value:
        raise ValueError(f"{key} must be a path; got {value!r}.")
    return folder / value


def _description(settings: Mapping[str, Any], folder: Path) -> Description:
    packages = settings.get("packages", [])
    if isinstance(packages, Mapping):
        packages = {name: _path("arm.packages", x, folder) for name, x in packages.items()}
    else:
        places = packages if fields.is_list(packages) else [packages]
        packages = [_path("arm.packages", place, folder) for place in places]
    srdf = _path("arm.srdf", settings["srdf"], folder) if "srdf" in settings else None
    found = read_urdf(_path("arm.urdf", settings["urdf"], folder), srdf, packages)
    collides = checks.flag("arm.self_collision", settings.get("self_collision", True))
    return found if collides else found.without_self_collision()


def _arm_joints(whole: Robot, settings: Mapping[str, Any], held: Collection[str]) -> list[Joint]:
    """By default, all joints that turn, and those that slide the tool and are not held."""
    kinematics, own = whole.kinematics, {joint.name: joint for joint in whole.joints}
    carrying = {
        kinematics.bodies[k].column for k in kinematics.chain(kinematics.links[whole.tool][0])
    }
    usual = [
        joint.name
        for k, joint in enumerate(whole.joints)
        if joint.kind == "revolute" or (k in carrying and joint.name not in held)
    ]
    names = fields.items("arm.joints", settings.get("joints", usual), "joints' names", 1, 64)
    return [own[checks.one_of("Each of arm.joints", name, own)] for name in names]


def _limits(joints: list[Joint], settings: Mapping[str, Any], sliding: list[int]) -> Floats:
    """(joints, 2) In the units of a pose."""
    given = np.array([joint.limits for joint in joints])
    # Rounded outward at the fifth decimal, so that a limit of 3.14159265 allows 180°.
    limits = np.ceil(np.degrees(given) * (-1e5, 1e5) - 1e-6) / (-1e5, 1e5)
    limits[sliding] = given[sliding]
    asked = np.array(read_limits(settings.get("limits_deg"), len(joints), sliding))
    return np.asarray(asked.clip(limits[:, :1], limits[:, 1:]))


def _arm_of(robot: Robot, joints: tuple[int, ...], locks: dict[int, float], limits: Floats) -> Arm:
    kinematics, links = robot.kinematics, robot.kinematics.links
    body, mount = links[robot.tool]
    _, hub, reach = kinematics.envelope(body, mount[None, :3, 3], 0.0)
    # A body's first link hangs on its joint.
    firsts = [
        next(x for x in links if links[x][0] == k) for k in [0, *kinematics.chain(body)[::-1]]
    ]
    skeleton = skeleton_of(robot, [*firsts, robot.tool])
    # A tool on the only moving axis goes nowhere.
    return Arm(robot, 3, joints, locks, limits, skeleton, hub, reach or 1.0)


def read_urdf_arm(settings: Mapping[str, Any], folder: Path) -> Arm:
    """The arm of a table with the key `urdf`. Its paths start from `folder`."""
    description = _description(fields.table("arm", settings, ["urdf"], _KEYS), folder)
    whole = Robot(description, tool=settings.get("tool"))  # Locks do not change the tool.
    can_slide = [joint.name for joint in whole.joints if joint.kind == "prismatic"]
    held = dict(fields.table("arm.locked_m", settings.get("locked_m", {}), (), can_slide))
    own = _arm_joints(whole, settings, held)
    names = [joint.name for joint in own]
    sliding = [k for k, name in enumerate(names) if name in can_slide]
    limits = _limits(own, settings, sliding)
    locks = read_locks(settings.get("locked_deg", {}), limits.tolist(), names, sliding)
    locked = held | {names[k]: math.radians(angle) for k, angle in locks.items()}
    moving = tuple(k for k, name in enumerate(names) if name not in locked)
    converted = np.radians(limits)
    converted[sliding] = limits[sliding]
    ranges = dict(zip(names, map(tuple, converted.tolist()), strict=True))
    joints = [x._replace(limits=ranges.get(x.name, x.limits)) for x in description.joints]
    robot = Robot(
        description._replace(joints=joints), [names[k] for k in moving], locked, whole.tool
    )
    if "held" in settings:
        thing = read_obstacle("arm.held", "the held object", settings["held"], folder)
        touching = fields.items("arm.touching", settings.get("touching", []), "links", 0, 500)
        collides = settings.get("self_collision", True)
        robot = robot.holding(thing, touching if collides else list(description.links))
    elif "touching" in settings:
        raise ValueError("arm.touching is about an object in the tool, but there is no arm.held.")
    if (is_geared := np.isinf(robot.limits[:, 0]) & ~robot.kinematics.wraps).any():
        name = robot.joint_names[is_geared.argmax()]
        raise ValueError(
            f"A whole turn of {name} leaves a joint that mimics it somewhere else, "
            "so it cannot turn freely in a scene. Give it a range in arm.limits_deg."
        )
    locks |= {k: robot.locked[names[k]] for k in sliding if k not in moving}
    return _arm_of(robot, moving, locks, limits[list(moving)])
