"""Scenes with real arms and every kind of obstacle, on the lattice and by sampling."""

import json
import pickle
import shutil

import gymnasium as gym
import numpy as np
import pytest
import trimesh
from arm_judges import Judge, along
from arm_oracles import densely, make, random_scene, touches
from arm_problems import example_robots
from PIL import Image
from robot_helpers import crane_file, joint, link
from typer.testing import CliRunner

import bellgym
from bellgym.agents import QLearning
from bellgym.cli import app
from bellgym.envs.arm.drawing import backdrop
from bellgym.envs.arm.presets import SCENES
from bellgym.envs.arm.sampling import sampled_plan
from bellgym.envs.arm.scene import load_scene
from bellgym.plots import arm as plots
from bellgym.robots import Planner, Robot

UR5 = example_robots() / "ur_description/urdf/ur5_robot.urdf"
PANDA = example_robots() / "panda_description/urdf/panda.urdf"
POST = {"type": "cylinder", "center": [0.55, 0, 0.3], "radius": 0.04, "length": 0.6}
REACHING = {
    "arm": {"urdf": PANDA},
    "obstacles": [POST],
    "start_deg": [-45, 15, 0, -105, 0, 120, 45],
    "goal_deg": [45, 15, 0, -105, 0, 120, 45],
}


def collides(urdf, robot, obstacles, angles_deg):
    test = Judge(urdf, robot).collision_test(obstacles)
    return any(map(test, along(np.radians(angles_deg), 0.005)))


def test_seven_joints_are_planned_by_sampling():
    env = make(REACHING)
    plan = bellgym.plan(env)
    assert plan.method == "sampling"
    assert plan.angles_deg[[0, -1]].tolist() == [REACHING["start_deg"], REACHING["goal_deg"]]
    assert plan.length > 90
    assert not collides(PANDA, env.scene.arm.robot, [POST], plan.angles_deg)
    assert bellgym.plan(env, seed=1).length != plan.length == bellgym.plan(env).length
    placed = bellgym.plan(env, goal_position=[0.4, 0.4, 0.3], goal_tolerance=1e-3)
    assert env.scene.arm.tool_position(placed.angles_deg[-1]) == pytest.approx(
        [0.4, 0.4, 0.3], abs=1e-3
    )
    for needs_lattice in (env.reset, lambda: bellgym.solve(env), lambda: QLearning(env).learn(9)):
        with pytest.raises(ValueError, match=r"locked_deg.*sampling"):
            needs_lattice()


def test_policy_iteration_and_a_learner_solve_a_real_arm_with_locked_joints():
    locks = {2: 0, "panda_joint4": -105, 4: 0, 5: 120, 6: 45}
    env = make(REACHING | {"arm": {"urdf": PANDA, "locked_deg": locks}, "resolution": 24})
    plan = bellgym.plan(env, metric="steps")
    angles = env.angles_deg(bellgym.solve(env, gamma=0.9, method="policy_iteration").path())
    assert (plan.method, env.scene.arm.robot.tool) == ("lattice", "panda_hand")
    assert len(angles) - 1 == plan.length
    assert abs(angles[:, 1] - 15).max() > 0
    assert not collides(PANDA, env.scene.arm.robot, [POST], angles)
    assert bellgym.evaluate(QLearning(env, seed=0).learn(2_000_000), env).is_optimal


def test_the_ur5_preset_encloses_the_real_arm():
    ours, real = load_scene("ur5").arm, Robot.from_urdf(UR5)
    pose = np.array([20.0, -50, 70, 0, 0, 0])
    weights = np.vstack([np.eye(3), np.random.default_rng(0).dirichlet(np.ones(3), 20)])
    names = [name for name, shapes in real.description.links.items() if shapes][:7]
    for name, (ours_name, housing) in zip(
        names, ours.robot.description.links.items(), strict=False
    ):
        frame = np.linalg.inv(real.link_pose(np.radians(pose), "base")) @ real.link_pose(
            np.radians(pose), name
        )
        frame = np.linalg.inv(ours.robot.link_pose(np.radians(pose[:3]), ours_name)) @ frame
        points = (weights @ real.description.links[name][0].at(frame).surface).reshape(-1, 3)
        inside = np.zeros(len(points), bool)
        for cylinder in housing:
            a, b = cylinder.vertices
            t = (points - a) @ (b - a) / ((b - a) @ (b - a))
            off_axis = np.linalg.norm(points - a - np.outer(t, b - a), axis=1)
            inside |= (t >= 0) & (t <= 1) & (off_axis <= cylinder.disc)
        assert inside.all(), name


def test_the_ur5_demo_is_free_for_the_real_arm():
    angles = bellgym.plan(make("ur5"), shorten=True).angles_deg
    # The table's frame is the URDF's, turned by half a turn.
    obstacles = [
        x | {"center": np.multiply(x["center"], (-1, -1, 1))} for x in SCENES["ur5"]["obstacles"]
    ]
    assert not collides(UR5, Robot.from_urdf(UR5), obstacles, np.pad(angles, ((0, 0), (0, 3))))


@pytest.mark.parametrize("dims", [2, 3])
def test_sampling_is_safe_on_arms_from_tables(dims):
    n_plans = 0
    for seed in range(12):
        scene = load_scene(described := random_scene(seed, dims))
        try:
            plan = sampled_plan(scene, True, seed, time_limit=0.1)
        except bellgym.NoPath:
            continue
        assert not touches(described, densely(plan.angles_deg, 0.5)).any()
        n_plans += 1
    assert n_plans >= 6


def test_a_robot_from_a_table_is_the_arm_of_a_scene():
    scene = {"arm": {"links": [0.5, 0.025, 0.475], "radius": 0.025}, "start_deg": [0] * 3}
    layout = load_scene(scene | {"goal_deg": [9] * 3}).layout
    poses = np.random.default_rng(0).uniform(-180, 180, (500, 3))
    free = Planner(Robot.planar([0.5, 0.025, 0.475], 0.025)).is_free(np.radians(poses))
    assert 0.05 < free.mean() < 0.95  # The links must overlap, but cannot cross.
    assert (layout.collisions.is_free(poses) == free).all()


def test_the_command_reads_files_beside_the_scene_and_says_which_planner(tmp_path):
    (folder := tmp_path / "cell").mkdir()
    shutil.copy(PANDA, folder)
    trimesh.creation.cylinder(40, 600).export(folder / "post.stl")
    (scene := folder / "scene.toml").write_text(
        f"start_deg = {REACHING['start_deg']}\ngoal_deg = {REACHING['goal_deg']}\n"
        f"[arm]\nurdf = 'panda.urdf'\npackages = '{example_robots().parent}'\n"
        "held = { type = 'sphere', center = [0, 0, 0.12], radius = 0.03 }\n"
        "[[obstacles]]\ntype = 'mesh'\nfile = 'post.stl'\nscale = 0.001\ncenter = [0.55, 0, 0.3]\n"
    )
    words = ["plan", str(scene), "--out", str(tmp_path), "--seed", "2", "--json"]
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert json.loads(result.stdout)["planner"] == "sampling"
    angles = np.loadtxt(tmp_path / "path.csv", delimiter=",", skiprows=1)
    loaded = load_scene(pickle.loads(pickle.dumps(load_scene(scene))))
    names, robot = [path.name for path in loaded.files], loaded.arm.robot
    assert names[:2] + names[-1:] == ["panda.urdf", "link0.stl", "post.stl"]
    assert not collides(PANDA, robot, [POST | {"radius": 0.0395}], angles)
    with Image.open(tmp_path / "path.gif") as animation:
        assert animation.n_frames == 48


def test_a_lattice_has_no_poses_inside_a_mesh(tmp_path):
    trimesh.creation.box([0.6, 0.6, 0.6]).export(tmp_path / "block.stl")
    ball = (
        '<collision><origin xyz="1 0 0"/><geometry><sphere radius="0.05"/></geometry></collision>'
    )
    (tmp_path / "ball.urdf").write_text(
        f'<robot><link name="a"/><link name="b">{ball}</link><joint name="j" type="continuous">'
        '<parent link="a"/><child link="b"/><axis xyz="0 0 1"/></joint></robot>'
    )
    block = {"type": "mesh", "file": tmp_path / "block.stl", "center": [1, 0, 0]}
    ends = {"start_deg": [-90], "goal_deg": [90]}
    space = make(
        {"arm": {"urdf": tmp_path / "ball.urdf"}, "obstacles": [block], **ends}
    ).configuration_space
    assert (
        space.free == (abs(np.sin(np.radians(space.ticks[0]))) > 0.35) | (abs(space.ticks[0]) > 90)
    ).all()


def test_a_sliding_joint_can_be_held(tmp_path):
    arm, ends = {"urdf": crane_file(tmp_path)}, {"start_deg": [0, 0, 0], "goal_deg": [90, 10, 0]}
    scene = load_scene({"arm": arm | {"locked_m": {"reach": 0.2}}, **ends})
    expected = Robot.from_urdf(arm["urdf"]).tool_pose([np.pi / 2, 0, 0.2, 0])[:3, 3]
    assert scene.arm.tool_position([90, 0, 0]) == pytest.approx(expected)
    with pytest.raises(ValueError, match=r"reach slides.*locked_m"):
        load_scene({"arm": arm | {"locked_deg": {"reach": 0.2}}, **ends})


def polar_scene(folder):
    """A ball on a rod that turns and slides. It has to draw in to pass a pillar."""
    ball = link("c", '<sphere radius="0.05"/>')
    (path := folder / "polar.urdf").write_text(
        f"<robot>{link('a')}{link('b')}{ball}"
        '<joint name="turn" type="revolute"><parent link="a"/><child link="b"/><axis xyz="0 0 1"/>'
        '<limit lower="-0.1" upper="1.7"/></joint><joint name="slide" type="prismatic">'
        '<parent link="b"/><child link="c"/><limit lower="0.2" upper="1"/></joint></robot>'
    )
    pillar = {"type": "sphere", "center": [0.7, 0.7, 0], "radius": 0.3}
    ends = {"start_deg": [0, 0.93], "goal_deg": [90, 1.0], "resolution": [72, 16]}
    return {"arm": {"urdf": path}, "obstacles": [pillar], **ends}


def test_a_sliding_joint_moves_on_the_lattice_and_by_sampling(tmp_path):
    env = make(polar_scene(tmp_path))
    space = env.configuration_space
    assert space.ticks[1] == pytest.approx(np.linspace(0.2, 1, 17))

    def gaps(poses):
        return abs(poses[:, 1] * np.exp(1j * np.radians(poses[:, 0])) - (0.7 + 0.7j)) - 0.35

    assert (space.free == (gaps(space.angles(np.arange(len(space.free)))) > 0)).all()
    sampled = sampled_plan(env.scene, True, 0, 1.0)
    for plan in (bellgym.plan(env), bellgym.plan(env, shorten=True), sampled):
        assert plan.angles_deg[[0, -1]].tolist() == [[0, 0.93], [90, 1]]
        assert gaps(densely(plan.angles_deg, 0.01)).min() > 0
        turns, slides = np.diff(plan.angles_deg, axis=0).T
        assert plan.length == pytest.approx(np.hypot(turns, np.degrees(slides)).sum())
    assert plots.configuration_space(env, plan).get_ylabel() == "joint 1 (m)"
    with pytest.raises(ValueError, match=r"1.2 m for joint 1, whose limits are 0.2 m to 1 m"):
        bellgym.plan(env, goal=[0, 1.2])


def test_the_view_is_filled_by_the_real_shape_and_a_wide_floor_has_its_number():
    floor = {"type": "box", "center": [40, 0, -0.1], "size": [100, 100, 0.1]}
    ax = plots.workspace(make(REACHING | {"obstacles": [POST, floor]}))
    pixels = np.asarray(ax.images[0].get_array(), int)
    rows = np.flatnonzero((pixels[..., 2] > pixels[..., 0] + 80).any(axis=1))  # The arm is blue.
    assert np.ptp(rows) > 0.5 * len(pixels)
    (place,) = [text.xy for text in ax.texts if text.get_text() == "1"]
    assert max(map(abs, place)) < ax.get_xlim()[1]


def test_links_that_mostly_overlap_point_to_the_srdf():
    folder = example_robots() / "baxter_description"
    urdf, srdf = folder / "urdf/baxter.urdf", folder / "srdf/baxter_manipulation.srdf"
    bare, exempt = (Planner(Robot.from_urdf(urdf, given)) for given in (None, srdf))
    rest = np.zeros(len(bare.robot.joints))
    assert "pass the robot's SRDF file" in bare.contact(rest)
    assert exempt.is_free(rest)


def test_a_geared_joint_needs_limits_and_then_reaches_its_goal(tmp_path):
    mimic = '<mimic joint="j" multiplier="0.5"/>'
    parts = [link("base"), link("a"), link("b", '<box size="0.3 0.02 0.02"/>', "0.15 0 0")]
    parts += [joint("j", "continuous", "base", "a")]
    parts += [joint("k", "continuous", "a", "b", "0.3 0 0", more=mimic)]
    (path := tmp_path / "gear.urdf").write_text(f"<robot>{''.join(parts)}</robot>")
    scene = {"arm": {"urdf": path}, "start_deg": [170], "goal_deg": [-170]}
    with pytest.raises(ValueError, match=r"A whole turn of j .* arm\.limits_deg"):
        load_scene(scene)
    scene["arm"]["limits_deg"] = [[-360, 360]]
    assert bellgym.plan(make(scene)).angles_deg[-1].tolist() == [-170]


def test_sampling_can_be_asked_for_where_a_lattice_would_fit():
    ends = {"goal_position": [0.913, 0.877], "goal_tolerance": 1e-5}
    with pytest.raises(bellgym.NoPath, match='method="sampling"'):
        bellgym.plan(make("two-link", **ends))
    found = bellgym.plan(make("two-link", method="sampling", **ends))
    tool = found.scene.arm.tool_position(found.angles_deg[-1])
    assert (found.method, tool) == ("sampling", pytest.approx([0.913, 0.877], abs=1e-5))


def test_reaching_needs_neither_a_start_nor_a_goal_in_its_scene():
    env = gym.make("ArmReach-v0", scene={"arm": {"links": [1, 1]}})
    assert env.reset(seed=0)[0] in env.observation_space
    with pytest.raises(ValueError, match="needs the key 'start_deg'"):
        make({"arm": {"links": [1, 1]}})


def test_a_sliding_joint_has_numbers_on_either_axis(tmp_path):
    arm = {"urdf": crane_file(tmp_path), "locked_deg": {"grip": 20}}
    env = make({"arm": arm, "start_deg": [0, 0, 0], "goal_deg": [90, 0, 0.3], "resolution": 12})
    assert len(plots.configuration_space(env, joints=[0, 2]).get_yticks()) > 1


@pytest.mark.parametrize("side", [-1, 1])
def test_a_wall_is_seen_behind_the_arm(side):
    wall = {"type": "box", "center": [1.2 * side, 0, 0.5], "size": [0.02, 1, 1]}
    canvas = backdrop(load_scene(REACHING | {"obstacles": [wall]}))
    origin, along_x = canvas.in_view(np.array([[0, 0, 0], [side, 0, 0]]))
    assert along_x[1] > origin[1]  # What lies further away appears higher up.


@pytest.mark.parametrize("excuse", [{"touching": ["panda_link6"]}, {"self_collision": False}])
def test_a_scene_can_let_a_held_object_touch_the_arm(excuse):
    rod = {"type": "cylinder", "center": [0, 0, 0], "radius": 0.01, "length": 0.6}
    arm = {"urdf": PANDA, "tool": "panda_hand", "held": rod}
    with pytest.raises(ValueError, match="touches panda_link6"):
        make(REACHING | {"arm": arm, "obstacles": []})
    assert bellgym.plan(make(REACHING | {"arm": arm | excuse, "obstacles": []})).length > 0
