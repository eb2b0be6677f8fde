"""Unexplored cells, ends in metres, and a robot's radius."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
import shapely
from helpers import grid
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import bellgym
from bellgym.envs.grid.ground import near_walls
from bellgym.envs.grid.layout import WALL
from bellgym.envs.grid.loading import load_layout

GREYS = {".": 254, "#": 0, "?": 205}
TWO_ROOMS = ["..#..", "..#..", "?????"]
ACROSS = {"start": (0, 0), "goal": (0, 4)}


@pytest.fixture
def ros_map(tmp_path):
    def save(rows, greys=GREYS, **changes):
        pixels = np.array([[greys[letter] for letter in row] for row in rows], np.uint8)
        Image.fromarray(pixels).save(tmp_path / "map.png")
        keys = {"image": "map.png", "resolution": 0.1, "origin": [0, 0, 0], "negate": 0}
        keys |= {"occupied_thresh": 0.65, "free_thresh": 0.25} | changes
        (tmp_path / "map.yaml").write_text("".join(f"{k}: {x}\n" for k, x in keys.items()))
        return tmp_path / "map.yaml"

    return save


@pytest.mark.parametrize(
    ("greys", "keys"),
    [
        (GREYS, {}),
        (GREYS, {"free_thresh": 0.196}),
        (GREYS | {"?": 128}, {}),
        ({".": 1, "#": 255, "?": 50}, {"negate": 1}),
        ({".": 0, "#": 100, "?": 255}, {"mode": "raw"}),
        ({".": (254, 255), "#": (0, 255), "?": (254, 0)}, {"mode": "scale"}),
    ],
)
def test_unexplored_cells_are_blocked_unless_opened(ros_map, greys, keys):
    path = ros_map(TWO_ROOMS, greys, **keys)
    for layout in (path, pickle.loads(pickle.dumps(load_layout(path)))):
        with pytest.raises(bellgym.NoPath, match='unknown="free"'):
            grid(layout, **ACROSS)
        with pytest.raises(bellgym.NoPath, match='unknown="free"'):
            bellgym.plan(grid(layout), **ACROSS)
        assert bellgym.plan(grid(layout, unknown="free", **ACROSS)).length == 8


def test_advice_is_given_only_where_it_helps(ros_map):
    with pytest.raises(bellgym.NoPath, match=r"from the start \(0, 0\).$"):
        grid(ros_map(["..#..", "??#??"]), **ACROSS)
    with pytest.raises(bellgym.NoPath, match=r"too narrow for robot_radius=0\.6"):
        grid(["...#...", "S.....G", "...#..."], robot_radius=0.6)
    with pytest.raises(bellgym.NoPath, match="marks no goal"):
        grid(["S#.."])


def test_ends_in_metres(ros_map):
    path = ros_map(["....", ".#..", "...."], origin=[1, 2, np.pi / 2])
    ends = {"start_xy": (0.74, 2.06), "goal_xy": np.array([0.95, 2.35])}
    env = grid(path, start=(1, 2), goal=(1, 3))
    for plan in (bellgym.plan(grid(path, **ends)), bellgym.plan(env, **ends)):
        assert plan.path[[0, -1]].tolist() == [[0, 0], [2, 3]]
        np.testing.assert_allclose(plan.world_xy[[0, -1]], [[0.75, 2.05], [0.95, 2.35]])
    assert env.reset(options=ends)[0] == 0
    assert bellgym.plan(env).length == 5
    assert bellgym.plan(env, goal_xy=[(0.95, 2.35), (0.75, 2.15)]).length == 1
    assert gym.make_vec("GridWorld-v0", 2, layout=path, **ends).reset()[0].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("ends", "message"),
    [
        ({"start": (2.0, 2.0)}, "start_xy.*--start-xy"),
        ({"goal": np.array([2.5, 3])}, "goal_xy.*--goal-xy"),
        ({"goal": [(3, 3), (2, 2.0)]}, "looks like metres"),
        ({"start": (2, 2), "start_xy": (0.25, 0.25)}, "not both"),
        ({"start_xy": (-0.01, 0.25)}, r"start_xy \(-0.01, 0.25\) .* outside"),
        ({"start_xy": (1e299, 0)}, "outside"),
        ({"start_xy": (np.nan, 0)}, "finite"),
        ({"start_xy": 3}, r"\(x, y\)"),
        ({"goal_xy": (0.05, 0.55)}, "in a wall"),
        ({"start": (0, 5)}, 'unexplored.*unknown="free"'),
        ({"start": (1, 1)}, "free, but nearer than robot_radius=0.1 to a wall"),
        ({"goal": (5, 2)}, "free, but nearer than robot_radius=0.1 .* edge"),
    ],
)
def test_bad_ends_name_their_cause(ros_map, ends, message):
    path = ros_map(["#....?"] + ["......"] * 5)
    env = grid(path, robot_radius=0.1)
    for attempt in (
        lambda: grid(path, robot_radius=0.1, **ends),
        lambda: bellgym.plan(env, **ends),
        lambda: env.reset(options=ends),
    ):
        with pytest.raises(ValueError, match=message):
            attempt()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start_xy": (1, 1)}, "only a ROS map"),
        ({"unknown": "free"}, "only to a ROS map"),
        ({"unknown": "open"}, "'blocked', 'free'"),
        ({"wall_density": 0.3}, 'layout="random"'),
        ({"portals": [((0, 1), (1, 1), 1), ((0, 1), (2, 2), 1)]}, "same source twice"),
        ({"cell_rewards": [((0, 1), 1), ((0, 1), 2)]}, "same cell twice"),
        ({"layout": ["#S...G"], "robot_radius": 1}, r"S at \(0, 1\) .* robot_radius=1"),
        ({"layout": ["#G...S"], "robot_radius": 1}, r"G at \(0, 1\) .* robot_radius=1"),
        ({"layout": ["#....."], "robot_radius": 1e200}, "robot_radius=1e.200 leaves none"),
    ],
)
def test_nothing_is_dropped_in_silence(options, message):
    with pytest.raises(ValueError, match=message):
        grid(**options)


def test_a_blocked_mark_can_be_replaced():
    assert bellgym.plan(grid(["#S...G"], robot_radius=1, start=(0, 2))).length == 3


def test_a_robot_passes_a_gap_of_exactly_its_width(ros_map):
    path = ros_map(["#########"] + ["........."] * 3 + ["#########"])
    assert bellgym.plan(grid(path, robot_radius=0.15)).length == 6
    assert bellgym.plan(grid(path, robot_radius=0.15, unknown="free")).length == 8


def squares(walls):
    rows, columns = np.nonzero(walls)
    return shapely.STRtree(shapely.box(rows - 0.5, columns - 0.5, rows + 0.5, columns + 0.5))


def distances(tree, shapes):
    return tree.query_nearest(shapes, return_distance=True, all_matches=False)[1]


@given(st.integers(0, 10**6), st.floats(0.01, 6))
def test_exactly_the_cells_too_near_are_blocked_and_every_move_stays_clear(seed, radius):
    rng = np.random.default_rng(seed)
    walls = np.zeros((rng.integers(1, 14), 24), bool)
    walls[rng.integers(len(walls), size=4), rng.integers(10, size=4)] = True
    cells, tree = np.argwhere(np.ones_like(walls)), squares(walls)
    gaps, blocked = distances(tree, shapely.points(cells)), near_walls(walls, radius).ravel()
    assert (gaps[blocked] < radius).all()
    neighbors = grid(walls, robot_radius=radius, moves=8).unwrapped.task.dynamics.neighbors
    moves = np.stack(np.broadcast_arrays(cells[:, None], cells[neighbors]), axis=2)[~blocked]
    assert distances(tree, shapely.linestrings(moves.reshape(-1, 2, 2))).min() > radius - 1e-8


@pytest.mark.parametrize("name", ["depot", "lse_arena", "tb3_sandbox"])
def test_paths_on_public_maps_keep_their_distance(data, name):
    path = data / "ros" / name / f"{name}.yaml"
    grey = np.asarray(Image.open(path.with_suffix(".pgm")))
    tree = squares(np.pad(grey <= 205, 1, constant_values=True))
    env = grid(path, robot_radius=0.14, moves=8)
    random_starts = grid(path, robot_radius=0.14, start="random").unwrapped.task.starts
    nearest = np.inf
    for ends in np.random.default_rng(0).choice(random_starts, (15, 2), replace=False):
        start, goal = np.transpose(np.unravel_index(ends, grey.shape))
        taut = bellgym.plan(env, start=start, goal=goal, shorten=True)
        nearest = min(nearest, 0.05 * distances(tree, shapely.linestrings(taut.path + 1))[0])
        assert 0.05 * distances(tree, shapely.linestrings(taut.waypoints + 1))[0] > 0.14 - 1e-9
    assert 0.14 <= nearest < 0.18
    blocked = np.argwhere((env.unwrapped.task.tiles == WALL) & (grey > 205))
    assert 0.05 * distances(tree, shapely.points(blocked + 1)).max() < 0.14
