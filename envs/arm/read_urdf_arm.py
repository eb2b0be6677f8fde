"""An `[arm]` table that names a URDF file."""

import math
import os
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.envs.arm.read_joints import read_limits, read_locks
from bellgym.envs.arm.urdf_arm import UrdfArm
from bellgym.robots import Robot, fields
from bellgym.robots.description import Description, Joint
from bellgym.robots.obstacles import read_obstacle
from bellgym.robots.urdf import read_urdf

_KEYS = (
    *("srdf", "packages", "tool", "held"),
    *("joints", "limits_deg", "locked_deg", "locked_m", "self_collision"),
)


def _path(key: str, value: object, folder: Path) -> Path:
    if not isinstance(value, str | os.PathLike):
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
    if checks.flag("arm.self_collision", settings.get("self_collision", True)):
        return found
    pairs = map(frozenset, combinations(found.links, 2))
    return found._replace(exempt=dict.fromkeys(pairs, "self_collision is off"))


def _turning_joints(description: Description, settings: Mapping[str, Any]) -> list[Joint]:
    own = {x.name: x for x in description.joints if x.kind == "revolute" and not x.mimic}
    names = fields.items("arm.joints", settings.get("joints", list(own)), "turning joints", 1, 64)
    return [own[checks.one_of("Each of arm.joints", name, own)] for name in names]


def _slides(description: Description, settings: Mapping[str, Any]) -> dict[str, float]:
    """Where the sliding joints stand. A finger's need not be given."""
    whole = Robot(description, tool=settings.get("tool"))
    sliding = [joint.name for joint in whole.joints if joint.kind == "prismatic"]
    given = dict(fields.table("arm.locked_m", settings.get("locked_m", {}), (), sliding))
    for body in whole.kinematics.chain(whole.kinematics.links[whole.tool][0]):
        name = whole.joint_names[whole.kinematics.bodies[body].column]
        if name in sliding and name not in given and "joints" not in settings:
            raise ValueError(
                f"The joint {name} slides, and in a scene only turning joints move. Hold it with "
                f"arm.locked_m = {{ {name} = metres }}, or plan with bellgym.robots.Planner."
            )
    return given


def read_urdf_arm(settings: Mapping[str, Any], folder: Path) -> UrdfArm:
    """The arm of a table with the key `urdf`. Its paths start from `folder`."""
    description = _description(fields.table("arm", settings, ["urdf"], _KEYS), folder)
    turning = _turning_joints(description, settings)
    names = [joint.name for joint in turning]
    # Rounded outward at the fifth decimal, so that a limit of 3.14159265 allows 180°.
    outward = np.degrees([joint.limits for joint in turning]) * (-1e5, 1e5)
    limits = np.ceil(outward - 1e-6) / (-1e5, 1e5)
    if "limits_deg" in settings:
        asked = np.array(read_limits(settings["limits_deg"], len(turning)))
        limits = asked.clip(limits[:, :1], limits[:, 1:])
    locks = read_locks(settings.get("locked_deg", {}), limits.tolist(), names)
    moving = tuple(k for k in range(len(turning)) if k not in locks)
    ranges = dict(zip(names, map(tuple, np.radians(limits).tolist()), strict=True))
    joints = [x._replace(limits=ranges.get(x.name, x.limits)) for x in description.joints]
    locked = _slides(description, settings) | {names[k]: math.radians(x) for k, x in locks.items()}
    description = description._replace(joints=joints)
    # Locking a joint does not change which link is the tool.
    tool = Robot(description, tool=settings.get("tool")).tool
    robot = Robot(description, [names[k] for k in moving], locked, tool)
    if "held" in settings:
        robot = robot.holding(
            read_obstacle("arm.held", "the held object", settings["held"], folder)
        )
    return UrdfArm(3, moving, locks, limits[list(moving)], robot)
