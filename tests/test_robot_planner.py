"""The sampling planner, as users call it."""

import _thread
import copy
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import trimesh
from arm_judges import Judge, along
from arm_problems import FOLDER, MESH_ARMS, example_robots, mesh_problems
from robot_helpers import link

from bellgym import NoPath
from bellgym.robots import Planner, Robot
from bellgym.robots.convex import packed
from bellgym.robots.shapes import Shape

URDF, SRDF = (example_robots() / name for name in MESH_ARMS["panda"][:2])
WALL = [{"type": "box", "name": "wall", "center": [0.55, 0, 0.4], "size": [0.5, 0.02, 0.8]}]
START, GOAL = [-0.8, 0.3, 0, -1.8, 0, 2.1, 0.8], [0.8, 0.3, 0, -1.8, 0, 2.1, 0.8]
POST = {"type": "cylinder", "center": [0, 0.5, 0], "radius": 0.05, "length": 1}


@pytest.fixture(scope="module")
def panda():
    return Robot.from_urdf(URDF, SRDF, locked={"panda_finger_joint1": 0.04})


def test_a_motion_goes_round_the_wall_and_repeats_with_its_seed(panda):
    planner = Planner(panda, WALL)
    assert not planner.can_move(START, GOAL)
    motion, rough = (
        planner.plan(START, GOAL, seed=3),
        planner.plan(START, GOAL, seed=3, shorten=False),
    )
    assert motion.waypoints[[0, -1]].tolist() == [START, GOAL]
    assert motion.length == pytest.approx(
        np.linalg.norm(np.diff(motion.waypoints, axis=0), axis=1).sum()
    )
    assert 1.6 < motion.length < rough.length
    collides = Judge(URDF, panda).collision_test(WALL)
    assert not any(collides(q) for x in (motion, rough) for q in along(x.waypoints, 0.005))
    with ThreadPoolExecutor(3) as pool:
        lengths = list(pool.map(lambda seed: planner.plan(START, GOAL, seed=seed).length, range(6)))
    twin = copy.deepcopy(planner)
    assert lengths == [twin.plan(START, GOAL, seed=seed).length for seed in range(6)]
    assert len(set(lengths)) > 1


def test_the_tool_reaches_a_position_or_a_pose(panda):
    planner, pose = Planner(panda, WALL), panda.tool_pose(GOAL)
    placed, turned = planner.plan(START, position=pose[:3, 3]), planner.plan(START, pose=pose)
    assert panda.tool_pose(placed.waypoints[-1])[:3, 3] == pytest.approx(pose[:3, 3], abs=1e-6)
    assert panda.tool_pose(turned.waypoints[-1]) == pytest.approx(pose, abs=2e-6)
    collides = Judge(URDF, panda).collision_test(WALL)
    assert not any(collides(q) for x in (placed, turned) for q in along(x.waypoints, 0.005))
    with pytest.raises(NoPath, match="beyond the tool's reach"):
        planner.plan(START, position=[3, 0, 0])
    with pytest.raises(NoPath, match=r"collides; in one, .* touches obstacle 0"):
        planner.plan(START, position=[0.55, 0, 0.4], time_limit=0.05)


def test_a_held_object_and_a_clearance_keep_their_distance(panda):
    rod = {"type": "capsule", "center": [0, 0, 0.25], "radius": 0.01, "length": 0.2}
    holding = Planner(panda.holding(rod), WALL)
    tips = panda.tool_pose(along(holding.plan(START, GOAL).waypoints, 0.002))[:, :3] @ (
        0,
        0,
        0.35,
        1,
    )
    outside = np.maximum(abs(tips - WALL[0]["center"]) - np.divide(WALL[0]["size"], 2), 0)
    assert np.linalg.norm(outside, axis=1).min() > 0.01
    bead = [{"type": "sphere", "center": tips[0], "radius": 0.01}]
    assert Planner(panda, bead).is_free(START)
    assert "the held object (capsule) touches" in Planner(holding.robot, bead).contact(START)
    path = Planner(panda, WALL, clearance=0.05).plan(START, GOAL).waypoints
    grown = [WALL[0] | {"size": np.add(WALL[0]["size"], 0.1 / 3**0.5)}]
    assert not any(map(Judge(URDF, panda).collision_test(grown), along(path, 0.01)))


def test_a_mesh_obstacle_is_hollow_where_it_is_concave_and_solid_inside(tmp_path):
    trimesh.creation.annulus(1.2, 1.3, 0.5).export(ring := tmp_path / "ring.obj")
    trimesh.creation.box([5, 5, 5]).export(block := tmp_path / "block.stl")
    arm = Robot.planar([1.0, 0.8], radius=0.02)
    within = Planner(arm, [{"type": "mesh", "file": ring}])
    assert within.is_free([[0, 2.5], [0, 0]]).tolist() == [True, False]
    with pytest.raises(ValueError, match=r"start is in collision: link 0 is inside obstacle 0"):
        Planner(arm, [{"type": "mesh", "file": block}]).plan([0, 0], [1, 0])


def test_a_continuous_joint_takes_whichever_way_is_open():
    arm = Robot.planar([1.0], radius=0.02)
    assert Planner(arm).plan([3], [-3]).waypoints[:, 0] == pytest.approx([3, 2 * np.pi - 3])
    assert Planner(arm, [POST]).plan([0], [3]).waypoints[:, 0] == pytest.approx([0, 3 - 2 * np.pi])


def test_a_hopeless_search_ends_with_its_time_or_on_ctrl_c():
    planner = Planner(Robot.planar([1.0, 0.5], 0.02, limits=[(-1, 3), (-2, 2)]), [POST])
    with pytest.raises(NoPath, match="not a proof"):
        planner.plan([0, 0], [2.5, 0], time_limit=0.1)
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        planner.plan([0, 0], [2.5, 0], time_limit=60)
    assert planner.plan([0, 0], [1, 0]).length == 1


@pytest.mark.parametrize(
    ("start", "options", "cause"),
    [
        ([0, *START[1:]], {"goal": GOAL}, r"start is in collision: .* obstacle 0 \(box 'wall'\)"),
        (START, {"goal": [0, *START[1:]]}, "goal is in collision"),
        ([0] * 7, {"goal": GOAL}, "0 for panda_joint4, outside its limits"),
        (np.degrees(START), {"goal": GOAL}, "looks like degrees"),
        (START[:6], {"goal": GOAL}, "7 finite numbers"),
        ([np.nan] * 7, {"goal": GOAL}, "7 finite numbers"),
        (START, {}, "exactly one of"),
        (START, {"pose": np.ones((4, 4))}, "a rotation"),
        (START, {"goal": GOAL, "time_limit": 0}, "time_limit"),
    ],
)
def test_a_bad_request_names_the_cause(panda, start, options, cause):
    with pytest.raises(ValueError, match=cause):
        Planner(panda, WALL).plan(start, **options)


@pytest.mark.parametrize("gap", [0.01, 1.5e-4])
def test_a_table_just_below_the_base_blocks_no_motion(gap, tmp_path):
    """The spheres that cover the base reach into the table, though the base does not."""
    base, rod = link("a", '<box size="0.4 0.4 0.2"/>'), link("b", '<sphere radius="0.1"/>', "1 0 1")
    (tmp_path / "arm.urdf").write_text(
        f'<robot>{base}{rod}<joint name="j" type="continuous"><parent link="a"/><child link="b"/>'
        '<axis xyz="0 0 1"/></joint></robot>'
    )
    table = {"type": "box", "center": [0, 0, -0.2 - gap], "size": [3, 3, 0.2]}
    planner = Planner(Robot.from_urdf(tmp_path / "arm.urdf"), [table])
    assert planner.plan([0], [1], time_limit=1).waypoints.tolist() == [[0], [1]]


def test_a_search_that_is_stuck_begins_afresh():
    """The fingers stand round a can in a shelf, and most trees grow into a dead end."""
    if not FOLDER.exists():
        pytest.skip("BELLGYM_DATA does not name the folder with the benchmark problems")
    urdf, srdf, locked = MESH_ARMS["panda"]
    robot = Robot.from_urdf(example_robots() / urdf, example_robots() / srdf, locked=locked)
    obstacles, start, goal = mesh_problems("panda")[288]
    planner = Planner(robot, obstacles)
    for seed in (0, 1, 288):
        assert planner.plan(start, goal, seed=seed).waypoints[-1].tolist() == goal


def test_a_joint_that_cannot_move_the_tool_stays_still():
    planner = Planner(Robot.planar([1.0, 0.8, 0.0]))
    for seed in range(3):
        assert planner.plan([0, 0, 0.5], position=[-1, 1, 0], seed=seed).waypoints[-1, 2] == 0.5


def test_clusters_find_the_furthest_corner_of_a_large_hull():
    rng = np.random.default_rng(0)
    sizes = 3, 128, 40, 159, 1000
    hulls = [Shape(rng.normal(size=(n, 3)) * rng.uniform(0.1, 2, 3)) for n in sizes]
    solids, frame = packed(hulls), ((1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 0, 0))
    for number, hull in enumerate(hulls):
        for direction in rng.normal(size=(50, 3)) * 10:
            expected = hull.vertices[(hull.vertices @ direction).argmax()]
            assert solids.furthest(number, frame, tuple(direction)) == tuple(expected)
