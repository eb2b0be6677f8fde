"""Reading robots: kinematics against Pinocchio, and bad input."""

import re

import numpy as np
import pytest
import trimesh
from arm_judges import Judge
from arm_problems import example_robots
from robot_helpers import CRANE, crane_file, joint

from bellgym.robots import Planner, Robot, meshes

FAMILIES = "baxter double_pendulum finger_edu kinova panda so_arm ur xarm z1".split()  # noqa: SIM905
ARMS = [
    path
    for family in FAMILIES
    for path in sorted((example_robots() / f"{family}_description").rglob("*.urdf"))
    if "<link" in path.read_text()
] + [example_robots() / "talos_data/robots/talos_left_arm.urdf"]
BALL = '<sphere radius="0.03"/>'


def assert_same_kinematics(path, robot):
    judge = Judge(path, robot)
    for q in robot.kinematics.random_configurations(np.random.default_rng(0), 2):
        for link in robot.description.links:
            assert robot.link_pose(q, link) == pytest.approx(judge.link_pose(q, link), abs=1e-9)


@pytest.mark.parametrize("path", ARMS, ids=lambda path: path.stem)
def test_real_arms_move_as_in_pinocchio(path):
    assert_same_kinematics(path, Robot.from_urdf(path))


def test_every_kind_of_joint_moves_as_in_pinocchio(tmp_path):
    robot = Robot.from_urdf(path := crane_file(tmp_path))
    assert (robot.joint_names, robot.tool) == (["slew", "luff", "reach", "grip"], "palm")
    assert robot.limits.tolist() == [[-np.inf, np.inf], [-1.2, 1.2], [0, 0.3], [0, 0.8]]
    assert_same_kinematics(path, robot)
    chosen = Robot.from_urdf(path, joints=["reach", "slew"], locked={"grip": 0.5}, tool="right")
    assert chosen.locked == {"luff": 0, "grip": 0.5}
    assert_same_kinematics(path, chosen)
    assert chosen.tool_pose([0.1, 2]) == pytest.approx(robot.link_pose([2, 0, 0.1, 0.5], "right"))


def test_a_dh_table_gives_the_ur5_of_its_urdf():
    d, a = (0.089159, 0, 0, 0.10915, 0.09465, 0.0823), (0, -0.425, -0.39225, 0, 0, 0)
    table = np.column_stack([d, a, np.radians([90, 0, 0, 90, -90, 0]), np.zeros(6)])
    real = Robot.from_urdf(example_robots() / "ur_description/urdf/ur5_robot.urdf", tool="tool0")
    q = np.random.default_rng(0).uniform(-3, 3, (5, 6))
    expected = np.linalg.inv(real.link_pose(q, "base")) @ real.tool_pose(q)
    assert Robot.from_dh(table).tool_pose(q) == pytest.approx(expected, abs=1e-6)


def test_a_file_as_people_save_it_reads_the_same(tmp_path):
    clean = Robot.from_urdf(crane_file(tmp_path))
    text = "\n" + CRANE.replace('xyz="0 0 0.1"', 'xyz=" 0\t0  1e-1 "').replace("fixed", "Fixed")
    text = text.replace("</robot>", "<!-- <xacro:stairs/> --></robot>")
    text = text.replace("</robot>", "<!-- --- end --- --><gazebo><sensor:ray/></gazebo></robot>")
    text = text.replace("<link", "<note><![CDATA[ <!-- ]]></note><link", 1)
    text = text.replace(
        "<robot ", '<!DOCTYPE robot SYSTEM "urdf.dtd"><robot xmlns="http://www.ros.org" '
    )
    (path := tmp_path / "saved.urdf").write_text(text, "utf-8-sig", newline="\r\n")
    assert (Robot.from_urdf(path).tool_pose([1, 1, 0, 0]) == clean.tool_pose([1, 1, 0, 0])).all()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (BALL, '<mesh filename="palm.stl"/>', "link 'palm': The mesh palm.stl is missing"),
        (BALL, '<mesh filename="package://hand/palm.stl"/>', "packages={'hand': folder}"),
        (BALL, '<mesh filename="https://example.invalid/palm.stl"/>', "network is never used"),
        (BALL, '<sphere radius="${size}"/>', "xacro file"),
        (BALL, '<xacro:palm size="1"/>', "xacro file"),
        ('"crane">', '"crane" xmlns:xacro="xacro"><xacro:arm/>', "xacro file"),
        ('"crane">', '"crane" xmlns:x="ros.org/wiki/xacro"><x:arm/>', "xacro file"),
        (BALL, '<sphere radius="-1"/>', "radius must be"),
        (BALL, '<sphere radius="nan"/>', "must be a finite number"),
        (BALL, "<cone/>", "must be one of"),
        ("</robot>", joint("brace", "fixed", "base", "ram") + "</robot>", "closed loop"),
        ("</robot>", joint("brace", "fixed", "ram", "base") + "</robot>", "closed loop"),
        ("</robot>", '<link name="spare"/></robot>', "No joints connect"),
        ("</robot>", '<link name="ram"/></robot>', "2 links named 'ram'"),
        ("</robot>", "", "not valid XML"),
        ("<robot", '<!DOCTYPE robot [<!ENTITY a "b">]><robot', "never expanded"),
        ('"continuous"', '"floating"', "joint 'slew': type must be one of"),
        ('lower="-1.2" upper="1.2"', 'lower="-66" upper="66"', "look like degrees"),
        ('joint="grip"', 'joint="twin"', "mimic each other"),
        ('joint="grip"', 'joint="grasp"', "'grasp', which is missing"),
        pytest.param("</robot>", " " * 9_000_000 + "</robot>", "too large", id="huge"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, old, new, cause):
    with pytest.raises(ValueError, match=cause):
        Robot.from_urdf(crane_file(tmp_path, old, new))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"joints": ["slow"]}, "Did you mean 'slew'"),
        ({"joints": ["twin"]}, "mimics grip"),
        ({"joints": ["slew"], "locked": {"slew": 0}}, "twice"),
        ({"locked": {"luff": 45}}, "luff, outside its limits.*degrees"),
        ({"tool": "pam"}, "Did you mean 'palm'"),
        ({"srdf": example_robots() / "panda_description/srdf/panda.srdf"}, "another robot's"),
    ],
)
def test_a_bad_argument_names_the_cause(tmp_path, options, cause):
    with pytest.raises(ValueError, match=cause):
        Robot.from_urdf(crane_file(tmp_path), **options)


def test_meshes_are_found_scaled_and_limited(tmp_path, monkeypatch):
    (folder := tmp_path / "elsewhere" / "hand").mkdir(parents=True)
    trimesh.creation.box([20, 40, 60]).export(folder / "palm.stl")
    mesh = '<mesh filename="package://hand/palm.stl" scale="0.001 0.001 0.001"/>'
    path = crane_file(tmp_path, BALL, mesh)
    for packages in ({"hand": folder}, [folder.parent], str(folder)):
        (shape,) = Robot.from_urdf(path, packages=packages).description.links["palm"]
        assert np.ptp(shape.vertices, axis=0) == pytest.approx([0.02, 0.04, 0.06])
    (folder / "palm.stl").write_text("not a mesh")
    with pytest.raises(ValueError, match=r"palm\.stl has 0 triangles|cannot be read"):
        Robot.from_urdf(path, packages=folder)
    monkeypatch.setattr(meshes, "MAX_MEGABYTES", 1e-6)
    with pytest.raises(ValueError, match="too large"):
        Robot.from_urdf(path, packages=folder)


@pytest.mark.parametrize("prefix", ["", "c:"])
def test_a_collada_mesh_is_read_in_its_own_unit(tmp_path, prefix):
    text = trimesh.exchange.dae.export_collada(trimesh.creation.box([20, 40, 60])).decode()
    text = re.sub("<unit[^>]*>", "", text).replace("<up_axis>", '<unit meter="0.001"/><up_axis>')
    text = re.sub("(</?)(?=[A-Za-z])", rf"\1{prefix}", text)
    (tmp_path / "palm.dae").write_text(text.replace("xmlns=", "xmlns:c=") if prefix else text)
    path = crane_file(tmp_path, BALL, '<mesh filename="palm.dae"/>')
    (shape,) = Robot.from_urdf(path).description.links["palm"]
    assert np.ptp(shape.vertices, axis=0) == pytest.approx([0.02, 0.04, 0.06])


def test_an_srdf_exempts_a_pair(tmp_path):
    path, folded = crane_file(tmp_path), [0, -1.2, 0, 0]
    assert "touches mast" in Planner(Robot.from_urdf(path)).contact(folded)
    pairs = (f'<disable_collisions link1="{a}" link2="{b}"/>' for a in ("mast", "base")
             for b in ("ram", "palm", "left", "right"))  # fmt: skip
    (srdf := tmp_path / "crane.srdf").write_text(f"<robot>{''.join(pairs)}</robot>")
    assert Planner(Robot.from_urdf(path, srdf)).is_free(folded)
