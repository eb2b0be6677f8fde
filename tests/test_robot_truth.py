"""Collision checks and certificates, against coal and against plain double precision."""

import numpy as np
import pytest
import trimesh
from arm_judges import Judge, along
from arm_problems import FOLDER, example_robots, problems, sphere_robot
from hypothesis import given, settings
from hypothesis import strategies as st
from robot_helpers import crane_file
from scipy.spatial.transform import Rotation

from bellgym.robots import Planner, Robot, shapes
from bellgym.robots.covers import cover

ARMS = {
    "panda": "panda_description/urdf/panda.urdf",
    "ur5": "ur_description/urdf/ur5_robot.urdf",
    "kinova": "kinova_description/robots/kinova.urdf",
}


def clutter(rng):
    sizes = {
        "box": {"size": [0.3, 0.002, 0.25]},
        "sphere": {"radius": 0.08},
        "cylinder": {"radius": 0.1, "length": 0.15},
        "capsule": {"radius": 0.01, "length": 0.4},
    }
    places = ([0.45, 0, 0.4], [0, 0.4, 0.3], [-0.45, 0, 0.4], [0, -0.4, 0.4])
    return [
        {
            "type": kind,
            "center": place,
            "quaternion_xyzw": Rotation.random(rng=rng).as_quat(),
            **size,
        }
        for (kind, size), place in zip(sizes.items(), places, strict=True)
    ]


@pytest.fixture(params=["crane", *ARMS])
def judge(request, tmp_path):
    is_real = request.param in ARMS
    path = example_robots() / ARMS[request.param] if is_real else crane_file(tmp_path)
    return Judge(path, Robot.from_urdf(path))


def test_the_border_of_free_space_is_where_the_hulls_are_a_contact_apart(judge):
    rng = np.random.default_rng(1)
    planner = Planner(judge.robot, obstacles := clutter(rng))
    q = judge.robot.kinematics.random_configurations(rng, 400)
    free, blocked = q[planner.is_free(q)][:25], q[~planner.is_free(q)][:25]
    for _ in range(22):
        is_free = planner.is_free(middle := (free + blocked) / 2)[:, None]
        free, blocked = np.where(is_free, middle, free), np.where(is_free, blocked, middle)
    assert judge.hull_gaps(obstacles, free) == pytest.approx(planner.contact_distance, abs=2e-5)


def test_no_motion_collides_according_to_coal(judge, tmp_path):
    rng = np.random.default_rng(2)
    trimesh.creation.torus(0.45, 0.02, 24, 6).export(hoop := tmp_path / "hoop.stl")
    obstacles = [*clutter(rng), {"type": "mesh", "file": hoop, "center": [0, 0, 0.65]}]
    planner, collides = Planner(judge.robot, obstacles), judge.collision_test(obstacles)
    q = judge.robot.kinematics.random_configurations(rng, 80)
    free = q[planner.is_free(q)]
    assert not any(map(collides, free))
    assert any(map(collides, q))
    ends = free + 0.3 * (free[0] - free)
    verdicts = planner.can_move(free, ends)
    assert verdicts.any()
    assert not verdicts.all()
    for motion in np.stack([free, ends], axis=1)[verdicts]:
        assert not any(map(collides, along(motion, 0.01)))


@pytest.mark.skipif(not FOLDER.is_dir(), reason="BELLGYM_DATA is not set")
@pytest.mark.parametrize(("name", "n_free"), [("panda", 699), ("ur5", 689)])
def test_every_benchmark_problem_is_solved_and_a_sample_is_rechecked(name, n_free):
    robot, lengths = sphere_robot(name), []
    judge = Judge(FOLDER / f"{name}_spherized.urdf", robot)
    for k, (obstacles, start, goal) in enumerate(problems(name)):
        if (planner := Planner(robot, obstacles)).is_free([start, goal]).all():
            motion = planner.plan(start, goal, seed=k)
            assert motion.waypoints[[0, -1]].tolist() == [start, goal]
            lengths.append(motion.length)
            if k % 25 == 0:
                gap = judge.sphere_gap(obstacles, along(motion.waypoints, 1 / 1600))
                assert gap > 0.45 * planner.contact_distance
    assert len(lengths) == n_free
    assert np.mean(lengths) < {"panda": 5.17, "ur5": 6.69}[name]  # VAMP's


@settings(max_examples=25, deadline=None, derandomize=True)
@given(seed=st.integers(0, 1000), count=st.integers(2, 30), depth=st.sampled_from([0, 1e-3, 1]))
def test_a_cover_holds_all_of_its_shape(seed, count, depth):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(count, 3)) * (3, 1, depth)
    spheres = cover(shapes.Shape(points, radius=0.1))
    inside = rng.dirichlet(np.full(count, 0.1), 300) @ points
    room = spheres[:, 3] - np.linalg.norm(inside[:, None] - spheres[:, :3], axis=2)
    assert room.max(axis=1).min() >= 0.1 - 1e-7


@settings(max_examples=25, deadline=None, derandomize=True)
@given(angle=st.floats(0.1, 2.9), distance=st.floats(0.3, 1.79))
def test_a_hair_is_never_jumped(angle, distance):
    center = [distance * np.cos(angle), distance * np.sin(angle), 0]
    hair = {"type": "capsule", "center": center, "radius": 1e-6, "length": 1}
    planner = Planner(Robot.planar([1.0, 0.8]), [hair])
    assert not planner.can_move([0, 0], [3, 0])
    assert planner.can_move([0, 0], [angle - 1e-3, 0])
