"""MotionBenchMaker's problems for the Panda and the UR5, from the folder in BELLGYM_DATA."""

import json
import os
import sysconfig
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from bellgym.robots import Robot

FOLDER = Path(os.environ.get("BELLGYM_DATA", "no data"), "arms")


def sphere_robot(name):
    return Robot.from_urdf(FOLDER / f"{name}_spherized.urdf", FOLDER / f"{name}.srdf")


def _obstacles(problem):
    """As VAMP reads them: a cylinder is a capsule, or a box in the scene "box"."""

    def posed(kind, row, **sizes):
        return {"type": kind, "center": row[:3], "quaternion_xyzw": row[3:7], **sizes}

    found = [posed("box", row, size=row[7:]) for row in problem["boxes"]]
    for row in problem["cylinders"]:
        radius, length = row[7:]
        if problem["scene"] == "box":
            found.append(posed("box", row, size=[2 * radius, 2 * radius, length]))
        else:
            found.append(posed("capsule", row, radius=radius, length=length))
    return found + [{"type": "sphere", "center": x[:3], "radius": x[3]} for x in problem["spheres"]]


def problems(name):
    """The obstacles, the start and the goal of each of the 700 problems."""
    listed = json.loads((FOLDER / f"mbm_{name}.json").read_text())["problems"]
    return [(_obstacles(one), one["start"], one["goals"][0]) for one in listed]


def example_robots():
    """The folder of the package example-robot-data's robots."""
    return Path(sysconfig.get_path("purelib"), "cmeel.prefix/share/example-robot-data/robots")


#: The URDF, the SRDF and the locked joints of each arm with its real meshes.
MESH_ARMS = {
    "panda": (
        "panda_description/urdf/panda.urdf",
        "panda_description/srdf/panda.srdf",
        {"panda_finger_joint1": 0.04},
    ),
    "ur5": ("ur_description/urdf/ur5_joint_limited_robot.urdf", "ur_description/srdf/ur5.srdf", {}),
}


def mesh_problems(name):
    """The same problems for an arm of `MESH_ARMS`, which stands on no pedestal."""
    base = sphere_robot(name).link_pose([0] * 6, "base_link") if name == "ur5" else np.eye(4)
    back = Rotation.from_matrix(base[:3, :3]).inv()

    def moved(one):
        turn = back * Rotation.from_quat(one["quaternion_xyzw"])
        return one | {
            "center": back.apply(one["center"] - base[:3, 3]),
            "quaternion_xyzw": turn.as_quat(),
        }

    return [([moved(one) for one in listed], *ends) for listed, *ends in problems(name)]
