"""A lock or a held object excuses no contact of an arm with itself."""

import numpy as np
import pytest
from arm_problems import example_robots
from robot_helpers import joint, link

from bellgym.robots import Planner, Robot

UR5 = example_robots() / "ur_description/urdf/ur5_robot.urdf"
UR5_SRDF = example_robots() / "ur_description/srdf/ur5.srdf"
PANDA = example_robots() / "panda_description/urdf/panda.urdf"
READY = [-0.8, 0.3, 0, -1.8, 0, 2.1, 0.8]
BAR = '<box size="0.4 0.04 0.04"/>'


def test_locks_are_refused_exactly_where_the_free_wrist_touches_the_arm():
    free, verdicts = Planner(Robot.from_urdf(UR5, UR5_SRDF)), set()
    for wrist in np.radians([(90, 0, 0), (120, 150, 0), (60, 150, 0), (120, 180, 0)]):
        locks = dict(zip(free.robot.joint_names[3:], wrist, strict=True))
        locked = Robot.from_urdf(UR5, UR5_SRDF, locked=locks)
        verdicts.add(is_free := free.is_free([0, -1, 1, *wrist]))
        if is_free:
            assert Planner(locked).is_free([0, -1, 1])
        else:
            with pytest.raises(ValueError, match="touches forearm_link in every pose"):
                Planner(locked)
    assert verdicts == {True, False}


@pytest.mark.parametrize("opening", [0, 1e-5, 0.01])
def test_locked_fingers_may_touch_each_other_and_what_they_hold(opening):
    robot = Robot.from_urdf(PANDA, locked={"panda_finger_joint1": opening}, tool="panda_hand_tcp")
    cube = {"type": "box", "center": [0, 0, 0], "size": [0.04] * 3}
    assert Planner(robot.holding(cube)).is_free(READY)


def test_a_held_object_may_pass_only_through_the_links_that_are_named():
    robot = Robot.from_urdf(PANDA, locked={"panda_finger_joint1": 0.04})
    rod = {"type": "cylinder", "center": [0, 0, 0], "radius": 0.01, "length": 0.6}
    with pytest.raises(ValueError, match=r"object \(cylinder\) touches panda_link6 .* in touching"):
        Planner(robot.holding(rod))
    assert Planner(robot.holding(rod, touching="panda_link6")).is_free(READY)


def test_an_object_on_a_flange_without_a_shape_is_checked_against_the_forearm(tmp_path):
    parts = [link("base"), link("forearm", BAR, "0.2 0 0"), link("flange")]
    parts += [joint("elbow", "revolute", "base", "forearm")]
    parts += [joint("wrist", "continuous", "forearm", "flange", "0.45 0 0")]
    (path := tmp_path / "arm.urdf").write_text(f"<robot>{''.join(parts)}</robot>")
    robot = Robot.from_urdf(path)
    bar = Planner(robot.holding({"type": "box", "center": [0.2, 0, 0], "size": [0.3, 0.02, 0.02]}))
    assert bar.is_free([0, 0])
    assert bar.contact([0, np.pi - 0.2]) == "the held object (box) touches forearm"
    hub = Planner(robot.holding({"type": "sphere", "center": [0, 0, 0], "radius": 0.1}))
    assert hub.is_free([0, 0])  # It touches the link that it meets in every pose.
