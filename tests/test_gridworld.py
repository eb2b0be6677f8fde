import weakref

import gymnasium as gym
import numpy as np
import pytest
from helpers import assert_same, corridor, grid
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import bellgym
from bellgym.envs.grid.layout import WALL
from bellgym.wrappers import RewardDistanceReduction

UP, DOWN, LEFT, RIGHT, UP_LEFT, UP_RIGHT, DOWN_LEFT, DOWN_RIGHT = range(8)


def walk(env, actions, **options):
    env.reset(seed=0, options=options)
    return [env.step(action)[:4] for action in actions]


def test_moves_rewards_and_endings():
    env = grid(["S.#", "H.G"], step_reward=-1)
    assert walk(env, [UP, RIGHT, RIGHT, DOWN, RIGHT]) == [
        (0, -1, False, False),
        (1, -1, False, False),
        (1, -1, False, False),
        (4, -1, False, False),
        (5, 100, True, False),
    ]
    assert walk(env, [DOWN]) == [(3, -100, True, False)]


def test_diagonals_cut_no_corners():
    env = grid(["S#.", "...", "..G"], moves=8)
    steps = walk(env, [DOWN_RIGHT, UP_LEFT, DOWN, DOWN_RIGHT, UP_RIGHT, DOWN_LEFT])
    assert [state for state, *_ in steps] == [0, 0, 3, 7, 5, 7]


def test_slip_goes_half_to_each_side():
    outcomes = grid(["...", ".S.", "..G"], slip=0.2).unwrapped.P[4][UP]
    assert sorted(outcomes) == [(0.1, 3, 0, False), (0.1, 5, 0, False), (0.8, 1, 0, False)]


def test_cliffs_portals_wind_and_cell_rewards():
    env = grid(["..C.", "S..G"], portals=[((0, 0), (0, 3), 7)], cell_rewards={(1, 1): 2, (1, 3): 9})
    assert [step[:3] for step in walk(env, [RIGHT, UP, RIGHT, UP, LEFT, DOWN])] == [
        (5, 2, False),
        (1, 0, False),
        (4, -100, False),
        (0, 0, False),
        (3, 7, False),
        (7, 9, True),
    ]
    sheltered = grid(["..G", ".#.", "...", "S.."], wind=[0, 3, 0])
    assert walk(sheltered, [UP], start=(3, 1))[0][0] == 7  # The wall stops the gust.


def test_observation_modes_agree():
    for mode, expected in (("index", 7), ("coordinates", [1, 2])):
        np.testing.assert_equal(walk(grid(observation=mode), [DOWN, RIGHT, RIGHT])[-1][0], expected)
    image = walk(grid(observation="image"), [DOWN, RIGHT, RIGHT])[-1][0]
    assert image.shape == (40, 40, 3)
    rows, columns = np.nonzero(image[..., 2] == 200)
    assert (set(rows // 8), set(columns // 8)) == ({1}, {2})


def test_ansi():
    env = grid(["S#", ".G"], render_mode="ansi")
    env.reset()
    assert env.render() == "A#\n.G\n"


def test_default_ends_lie_in_the_largest_region():
    walls = np.array([[0, 1, 0, 0], [1, 1, 0, 1], [0, 1, 0, 1]], bool)
    assert bellgym.plan(grid(walls)).path.tolist() == [[0, 2], [1, 2], [2, 2]]


def test_random_starts_can_all_reach_the_goal():
    env = grid([".#..", "##.G"], start="random")
    assert {env.reset(seed=seed)[0] for seed in range(60)} == {2, 3, 6}


def test_reset_options_hold_for_one_episode():
    env = grid()
    assert walk(env, [RIGHT], start=(2, 2), goal=(2, 3)) == [(13, 100, True, False)]
    assert bellgym.plan(env).length == 1
    assert env.reset()[0] == 0
    assert bellgym.plan(env).length == 8


@pytest.mark.parametrize("observation", ["index", "image"])
def test_reset_options_in_a_vector_env(observation):
    envs = [
        gym.make_vec("GridWorld-v0", 3, mode, shape=(3, 3), observation=observation)
        for mode in (None, "sync")
    ]
    assert_same(*(env.reset(seed=0, options={"start": (2, 1), "goal": (1, 1)}) for env in envs))
    for actions in np.random.default_rng(0).integers(4, size=(100, 3)):
        assert_same(*(env.step(actions) for env in envs))


@pytest.mark.parametrize(("own", "outer", "expected"), [(3, 5, 3), (5, 3, 3), (None, 4, 4)])
def test_the_shorter_limit_applies(own, outer, expected):
    steps = walk(grid(max_steps=own, max_episode_steps=outer), [UP] * expected)
    assert [truncated for *_, truncated in steps] == [False] * (expected - 1) + [True]


def test_the_default_limit_leaves_room():
    for env in (corridor(4000), corridor(300, slip=0.8), grid("maze", shape=(201, 201))):
        assert bellgym.evaluate(bellgym.solve(env), env).success_probability > 0.999


@given(st.integers(0, 1000), st.integers(2, 12), st.integers(2, 12))
def test_a_maze_is_a_seeded_tree(seed, rows, columns):
    free, again = (
        grid("maze", shape=(2 * rows - 1, 2 * columns - 1), layout_seed=seed).unwrapped.task.tiles
        != WALL
        for _ in range(2)
    )
    passages = (free[1:] & free[:-1]).sum() + (free[:, 1:] & free[:, :-1]).sum()
    assert free[::2, ::2].all()
    assert passages == free.sum() - 1
    assert_same(free, again)


def test_the_largest_map_works():
    env = grid(shape=(4096, 4096), start=(4095, 4094))
    assert walk(env, [RIGHT]) == [(4096**2 - 1, 100, True, False)]


@pytest.mark.parametrize(
    "make",
    [
        lambda: grid(["S.H.", ".#C.", "...G"], slip=0.3, moves=8, wind=[0, 1, 0, 0]),
        lambda: gym.make("TabularMDP-v0", model="CliffWalkingSlippery-v1"),
    ],
)
def test_sampled_steps_match_the_model(make):
    env = make().unwrapped
    table, model = env.P, bellgym.Model.from_env(env)
    env.reset(seed=0)
    for state, action in np.argwhere(model.action_mask).tolist():
        expected = {outcome[1:]: outcome[0] for outcome in table[state][action]}
        counts = dict.fromkeys(expected, 0)
        for _ in range(500):
            env.copies.states[0] = state
            counts[env.step(action)[:3]] += 1
        for outcome, count in counts.items():
            assert stats.binomtest(count, 500, min(expected[outcome], 1)).pvalue > 1e-5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layout": ["S..", ".G"]}, "ragged: line 2"),
        ({"layout": [[0, 0], [0]]}, "ragged"),
        ({"layout": ["S..", ".xG"]}, "line 2, column 2: unknown letter 'x'"),
        ({"layout": ["SSG"]}, "more than one S"),
        ({"layout": ["S#G"]}, "unreachable"),
        ({"layout": ["SHG"]}, "unreachable"),
        ({"layout": ["G", ".", "S"], "wind": [-2]}, "unreachable"),
        ({"layout": ["##"]}, "two free cells"),
        ({"layout": "four_rooms"}, "Did you mean 'four-rooms'"),
        ({"layout": "four-rooms", "start": (0, 0)}, r"start \(0, 0\) is in a wall"),
        ({"layout": "four-rooms", "shape": (3, 3)}, "shape applies only"),
        ({"layout": np.zeros((4097, 2), bool)}, "4096"),
        ({"layout": np.full((2, 2), np.nan)}, "unknown number 'nan'"),
        ({"shape": (10**6, 10**6)}, "shape"),
        ({"start": (4, 4)}, "also a goal"),
        ({"start": (-1, 0)}, "outside"),
        ({"start": 3}, "start"),
        ({"start": "anywhere"}, "start"),
        ({"goal": (5, 0)}, "outside"),
        ({"goal": (0.5, 0)}, "whole number"),
        ({"slip": float("nan")}, "slip"),
        ({"slip": 1.1}, "slip"),
        ({"moves": 6}, "moves"),
        ({"goal_reward": float("inf")}, "goal_reward"),
        ({"max_steps": 0}, "max_steps"),
        ({"observation": "coords"}, "Did you mean 'coordinates'"),
        ({"wind": [1, 2]}, "wind"),
        ({"portals": [((0, 1), (9, 9), 1)]}, "outside"),
        ({"layout": "random", "wall_density": -0.1}, "wall_density"),
    ],
)
def test_bad_arguments_name_their_cause(options, message):
    with pytest.raises(ValueError, match=message):
        grid(**options)


def test_another_start_keeps_the_goal_of_its_own_episode():
    env = RewardDistanceReduction(grid(observation="image"))
    for options in ({"goal": (0, 3)}, {"start": (2, 2)}, {"start": (2, 2), "goal": (3, 0)}, {}):
        fresh = RewardDistanceReduction(grid(observation="image", **options))
        assert_same(env.reset(options=options), fresh.reset())
        assert_same(env.step(3), fresh.step(3))


def test_a_finished_episodes_goal_is_freed_at_once():
    env = grid().unwrapped
    env.reset(options={"goal": (0, 3)})
    task = weakref.ref(env.task)
    env.reset()
    assert task() is None
