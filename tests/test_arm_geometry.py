"""Kinematics, distances and certified motions, against Shapely, FCL and closed forms."""

import numpy as np
import pytest
import shapely
from arm_oracles import densely, frames, make, random_scene, touches
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import lsq_linear

import bellgym
from bellgym.core.lanes import in_every_lane
from bellgym.envs.arm.read_arm import read_arm
from bellgym.envs.arm.read_obstacles import read_obstacles
from bellgym.robots import capsules

quick = settings(max_examples=300)
# Small whole numbers make parallel, touching and collinear cases common.
whole = st.integers(-3, 3).map(float)
segments = st.lists(st.tuples(whole, whole, whole), min_size=2, max_size=2, unique=True)
flat_points = st.tuples(whole, whole, st.just(0.0))
outlines = st.lists(flat_points, min_size=3, max_size=6, unique=True)


def least_squares(columns, target, low, high):
    """min |Σ x·column − target|² within bounds on x, by SciPy."""
    return 2 * lsq_linear(np.transpose(columns), target, (low, high), "bvls", tol=1e-14).cost


def in_lanes(segment):
    """Its middle and half of it, as the checker holds them."""
    a, b = np.array(segment)
    return [tuple(map(in_every_lane, x)) for x in ((a + b) / 2, (b - a) / 2)]


@quick
@given(segments, st.sampled_from([0.0, 1.0, 2.5]))
def test_distance_between_segments(segment, height):
    a, b = np.array(segment)
    expected = least_squares([a - b, (0, 0, 2 * height)], np.add(a, (0, 0, height)), 0, 1)
    squared = capsules.squared_to_axis(*in_lanes(segment), height)
    assert squared[0] ** 0.5 == pytest.approx(expected**0.5, abs=2e-6)


@quick
@given(segments, st.tuples(*[st.sampled_from([0.01, 1.0, 2.0])] * 3))
def test_distance_to_a_box(segment, half):
    a, b = np.array(segment)
    expected = least_squares([a - b, *np.eye(3)], a, [0, *np.negative(half)], [1, *half])
    squared = capsules.squared_to_solid(*in_lanes(segment), half)
    assert squared[0] ** 0.5 == pytest.approx(expected**0.5, abs=1e-5)


def test_single_precision_finds_the_low_end_of_a_link_that_skims_a_box():
    rng = np.random.default_rng(0)
    for _ in range(300):
        a, b = (
            rng.uniform((-1, -0.1, 0), (-0.5, 0.1, 1e-3)),
            rng.uniform((0.5, -0.1, 0), (1, 0.1, 1e-3)),
        )
        half = rng.uniform(0.1, 0.4), 0.2, 0.0
        expected = min(np.interp([-half[0], half[0]], (a[0], b[0]), (a[2], b[2])))
        squared = capsules.squared_to_solid(*in_lanes([a, b]), half)
        assert squared[0] ** 0.5 == pytest.approx(expected, abs=2e-6)


@quick
@given(outlines, st.tuples(whole, whole))
def test_which_polygons_are_simple_and_what_they_hold(outline, place):
    polygon = shapely.Polygon(outline)
    described = [{"type": "polygon", "vertices": [vertex[:2] for vertex in outline]}]
    if not polygon.is_valid:
        with pytest.raises(ValueError, match=r"obstacles\[0\].vertices crosses itself"):
            read_obstacles(described, 2)
        return
    (read,), x, y = read_obstacles(described, 2), place[0] + 0.01, place[1]
    assert read.holds(x, y) == shapely.contains_xy(polygon, x, y + 1e-9)


POSES = np.degrees([[0] * 6, np.pi * np.array([0, 0.25, 1, 0, 0.25, 0]), np.arange(1, 7) / 10])
# From the Robotics Toolbox for Python.
FLANGES = {
    "puma560": [
        [0.4521, -0.15005, 1.10363],
        [0.59630315, -0.15005, 0.65747573],
        [0.24780275, -0.12594018, 1.14628791],
    ],
    "ur5": [
        [-0.81725, -0.19145, -0.005491],
        [-0.0489354, -0.16734489, 0.17407891],
        [-0.6894848, -0.25146495, -0.27307303],
    ],
}


@pytest.mark.parametrize("name", FLANGES)
def test_presets_put_the_flange_where_the_reference_does(name):
    unlocked = read_arm({"preset": name, "locked_deg": {}})
    np.testing.assert_allclose(unlocked.tool_position(POSES), FLANGES[name], atol=1e-8)
    locked = read_arm({"preset": name})
    assert locked.joints == (0, 1, 2)
    np.testing.assert_allclose(locked.tool_position([0, 0, 0]), FLANGES[name][0], atol=1e-8)


def check_edges(scene, env, rng, n_edges):
    """Kept edges are free at a hundredth of a step; blocked ones come within 1 mm of contact."""
    space, step = env.configuration_space, 360 / scene["resolution"]
    states = np.flatnonzero(space.free)
    indices = np.array(np.unravel_index(states, space.axes.shape)).T[:, None] + env.moves
    inside = (space.axes.wraps | ((indices >= 0) & (indices < space.axes.shape))).all(axis=2)
    targets = np.ravel_multi_index(np.moveaxis(indices, 2, 0), space.axes.shape, "wrap")
    kept = space.neighbors[states] != states[:, None]
    assert (space.neighbors[states] == targets)[kept].all()
    assert inside[kept].all()
    # Only edges between two free points are hard, and a kept one only near a blocked one.
    blocked = inside & space.free[targets] & ~kept
    for group, collides in ((kept & blocked.any(axis=1)[:, None], False), (blocked, True)):
        for row, move in rng.permutation(np.argwhere(group))[:n_edges]:
            ends = env.angles_deg(states[row]) + np.outer([0, step], env.moves[move])
            if collides:
                spacings = step / 10, step / 100, step / 3000
                assert any(touches(scene, densely(ends, h), 1e-3).any() for h in spacings)
            else:
                assert not touches(scene, densely(ends, step / 100)).any()
    return blocked.any()


def check_plan(scene, env, plan):
    assert not touches(scene, densely(plan.angles_deg, 3.6 / scene["resolution"])).any()
    assert plan.angles_deg[0].tolist() == scene["start_deg"].tolist()
    turns, arm = np.diff(plan.angles_deg, axis=0), env.scene.arm
    laps = np.round((plan.angles_deg[-1] - scene["goal_deg"]) / 360) * arm.wraps
    assert plan.angles_deg[-1].tolist() == (scene["goal_deg"] + 360 * laps).tolist()
    assert (abs(turns[:, arm.wraps]) < 180).all()
    assert plan.length == pytest.approx(np.linalg.norm(turns, axis=1).sum())
    low, high = arm.limits_deg.T
    assert ((low - 1e-9 <= plan.angles_deg) & (plan.angles_deg <= high + 1e-9)).all()


@pytest.mark.parametrize(("dims", "n_scenes"), [(2, 300), (3, 200)], ids=["shapely", "fcl"])
def test_random_scenes_against_an_oracle(dims, n_scenes):
    n_plans = n_hard = n_shortened = 0
    for seed in range(n_scenes):
        scene, rng = random_scene(seed, dims), np.random.default_rng(seed)
        env = make(scene, moves="single" if seed % 5 == 0 else "all")
        space = env.configuration_space
        states = rng.integers(len(space.free), size=40)
        poses, free = env.angles_deg(states), space.free[states]
        expected = frames(scene["arm"], poses)[..., :dims]
        np.testing.assert_allclose(env.scene.arm.points(poses), expected, atol=1e-12)
        assert not (free & touches(scene, poses)).any(), seed
        assert (free | touches(scene, poses, 1e-3)).all(), seed
        n_hard += check_edges(scene, env, rng, n_edges=6 // dims)
        try:
            plan, short = bellgym.plan(env), bellgym.plan(env, shorten=True)
        except bellgym.NoPath:
            continue
        check_plan(scene, env, plan)
        check_plan(scene, env, short)
        assert short.length <= plan.length + 1e-9
        n_plans, n_shortened = n_plans + 1, n_shortened + (short.length < 0.99 * plan.length)
    assert min(n_plans, n_hard, n_shortened) > n_scenes / 2


def one_link(obstacle, spatial=False):
    arm = {"dh": [{"a": 1}]} if spatial else {"links": [1]}
    ends = {"start_deg": [0], "goal_deg": [10], "resolution": 36}
    return ends | {"arm": arm | {"limits_deg": [[-90, 90]]}, "obstacles": [obstacle]}


@pytest.mark.parametrize(
    "scene",
    [
        one_link({"type": "polygon", "vertices": [[0.9, 0.05], [0.95, 0.05], [0.95, 0.0500001]]}),
        one_link({"type": "circle", "center": [0.7, 0.0234], "radius": 1e-9}),
        one_link({"type": "box", "center": [0.9, 0.11, 0], "size": [0.1, 1e-7, 1]}, spatial=True),
    ],
)
def test_a_wall_thinner_than_a_step_blocks(scene):
    env = make(scene)
    assert env.configuration_space.free.all()
    with pytest.raises(bellgym.NoPath, match="finer resolution, such as 72"):
        bellgym.plan(env)


@pytest.mark.parametrize("spatial", [False, True])
@pytest.mark.parametrize(("gap", "kept"), [(1e-3, True), (2e-4, True), (0, False), (-1e-6, False)])
def test_an_edge_that_passes_close_by(gap, kept, spatial):
    center = (1.05 + gap) * np.array([np.cos(0.06), np.sin(0.06), 0])
    ball = {"type": "sphere" if spatial else "circle", "center": center[: 2 + spatial]}
    space = make(one_link(ball | {"radius": 0.05}, spatial)).configuration_space
    assert space.free.all()
    assert (space.neighbors[9, 1] == 10) == (space.neighbors[10, 0] == 9) == kept


def test_an_arm_may_sweep_along_a_table_one_millimetre_above_it():
    table = {"type": "box", "center": [0, 0, -0.501], "size": [3, 3, 1]}
    assert bellgym.plan(make(one_link(table, spatial=True))).length == 10


def test_an_arm_wholly_inside_a_polygon_collides_but_one_in_its_notch_does_not():
    square = [[-2, -2], [2, -2], [2, 2], [-2, 2]]
    with pytest.raises(ValueError, match=r"link 0 touches obstacle 0 \(polygon\)"):
        make(one_link({"type": "polygon", "vertices": square}))
    notched = [*square, [-2, 1.5], [1.5, 1.5], [1.5, -1.5], [-2, -1.5]]
    assert make(one_link({"type": "polygon", "vertices": notched})).configuration_space.free.all()


@pytest.mark.parametrize("kind", ["circle", "polygon", "box"])
@pytest.mark.parametrize(("gap", "free"), [(2e-4, True), (2e-5, False)])
def test_a_huge_obstacle_is_as_sharp_as_a_small_one(kind, gap, free):
    edge, far = 1 + gap, 1e6
    obstacle = {
        "circle": {"center": [edge + far, 0], "radius": far},
        "polygon": {"vertices": [[edge, -far], [far, 0], [edge, 3 * far]]},
        "box": {"center": [edge + far, 0, 0], "size": [2 * far] * 3},
    }[kind]
    scene = one_link(obstacle | {"type": kind}, kind == "box") | {"start_deg": [20]}
    assert make(scene).configuration_space.free.all() == free


@pytest.mark.parametrize("scale", [1e-8, 1e8])
def test_the_unit_of_length_does_not_matter(scale):
    def lattice(unit):
        box = {"type": "box", "center": [unit, unit, 0], "size": [unit / 2] * 3, "rpy_deg": [9] * 3}
        arm = {"dh": [{"a": unit, "alpha_deg": 30}] * 3, "radius": unit / 20}
        scene = {"arm": arm, "obstacles": [box], "start_deg": [0] * 3, "goal_deg": [-40] * 3}
        return make(scene, resolution=12).configuration_space.neighbors

    assert np.array_equal(lattice(scale), lattice(1.0))
