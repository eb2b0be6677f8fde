"""A pool of mazes and goals must be, level by level, the ordinary GridWorlds that it holds."""

import copy
import pickle
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st
from stable_baselines3.common import env_checker

import bellgym
from bellgym import Model, NoPath, evaluate, plots, solve
from bellgym.agents import QLearning
from bellgym.sb3 import make_vec_env
from bellgym.wrappers import BackstepPunishment, RewardDistanceReduction

MAZES = {"layout": "maze", "shape": (5, 7), "wall_density": 0.3}
POOL = MAZES | {"layout_seed": [3, 8, 5], "goal": "random"}
HAZARDS = {
    "layout": ["S.C.", ".#..", "..H."],
    "portals": [((2, 1), (0, 3), 7)],
    "cell_rewards": {(1, 3): -5},
    "wind": [0, 0, 0, 1],
    "step_reward": -1,
}


def make(base=POOL, **changed):
    return gym.make("GridWorld-v0", **base | changed)


def levels(env):
    """The seed and the goal of each level that may be drawn, with the slice of its states."""
    model, size = Model.from_env(env), env.unwrapped.task.dynamics.n_cells
    for first in range(0, model.n_states, size):
        yield *model.labels[first][:2], slice(first, first + size)


def ordinary(arguments, seed, goal):
    return make(arguments, layout_seed=seed, **{} if goal is None else {"goal": goal})


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    st.sampled_from(
        [POOL, POOL | {"goal": None, "layout": "random"}, HAZARDS | {"goal": "random"}]
    ),
    st.sampled_from([0, 0.3]),
    st.sampled_from([4, 8]),
    st.sampled_from(["image", "egocentric"]),
)
def test_each_level_is_the_ordinary_env(base, slip, moves, observation):
    arguments = base | {"slip": slip, "moves": moves, "observation": observation}
    pool = make(arguments)
    best, shaped = solve(pool, 0.9), Model.from_env(RewardDistanceReduction(pool, 0.9))
    greedy = Model.from_env(RewardDistanceReduction(pool, bonus=1))
    by_maze = {}
    for seed, goal, states in levels(pool):
        env = ordinary(arguments, seed, goal)
        one, cells = solve(env, 0.9), np.arange(states.stop - states.start)
        assert best.q[states] == pytest.approx(one.q, abs=1e-5)
        assert np.array_equal(best.model.present(cells + states.start), one.model.present(cells))
        for whole, options in (shaped, {"gamma": 0.9}), (greedy, {"bonus": 1}):
            expected = Model.from_env(RewardDistanceReduction(env, **options)).rewards
            assert whole.rewards[states] == pytest.approx(expected)
        by_maze.setdefault(seed, []).append(one.value)
    assert best.value == pytest.approx(np.mean([np.mean(x) for x in by_maze.values()]), abs=1e-5)


def test_the_goals_are_the_cells_that_the_start_leads_to():
    env = make({"layout": ["S.#.", ".H#."], "goal": "random"})
    assert [goal for _, goal, _ in levels(env)] == [(0, 1), (1, 0)]
    one_way = {"layout": ["S..."], "goal": "random", "portals": [((0, 2), (0, 3), 0)]}
    assert len(list(levels(make(one_way)))) == 3
    assert [goal for _, goal, _ in levels(make(one_way, start="random"))] == [(0, 0), (0, 1)]


@pytest.mark.parametrize("goal", ["random", None])
def test_resets_draw_the_models_start_distribution(goal):
    arguments = POOL | {"shape": (3, 3), "start": "random", "observation": "index", "goal": goal}
    envs = gym.make_vec("GridWorld-v0", 4000, **arguments)
    envs.reset(seed=0)
    start = Model.from_env(envs).start
    counts = np.bincount(np.ravel([envs.reset()[0] for _ in range(25)]), minlength=len(start))
    assert np.array_equal(counts > 0, start > 0)
    assert (abs(counts - 100_000 * start) <= 5 * np.sqrt(100_000 * start)).all()


def test_the_gap_on_held_out_mazes_is_what_episodes_give():
    def towards_the_goal(view):
        down, right = np.argwhere(view[1])[0] - (4, 6)
        wishes = 0.3 + np.array([down < 0, down > 0, right < 0, right > 0])
        return wishes / wishes.sum()

    arguments = POOL | {"layout_seed": range(100, 104), "max_steps": 12, "slip": 0.1}
    envs, rng = gym.make_vec("GridWorld-v0", 3000, **arguments), np.random.default_rng(0)
    views, _ = envs.reset(seed=0)
    running, arrived = np.ones(3000, bool), 0
    for _ in range(12):
        chances = np.array([towards_the_goal(view) for view in views])
        actions = (rng.random((3000, 1)) > chances.cumsum(axis=1)).sum(axis=1)
        views, _, terminated, _, _ = envs.step(actions)
        arrived, running = arrived + (terminated & running).sum(), running & ~terminated
    exact = evaluate(towards_the_goal, envs).success_probability
    assert 0.2 < exact < 0.8
    assert arrived / 3000 == pytest.approx(exact, abs=0.03)


def test_vector_envs_match_single_envs_with_their_shaping():
    arguments = POOL | {"max_steps": 6, "slip": 0.2, "start": "random"}
    shaping = {"wrapper_class": RewardDistanceReduction, "env_kwargs": arguments}
    native = make_vec_env("GridWorld-v0", 3, 1, **shaping)
    plain = make_vec_env(lambda **given: make(given), 3, 1, **shaping)
    vectors = [
        gym.make_vec("GridWorld-v0", 3, vectorization_mode=mode, **arguments)
        for mode in ("vector_entry_point", "sync")
    ]
    assert type(native).__name__ == "NativeVecEnv"
    assert np.array_equal(native.reset(), plain.reset())
    assert np.array_equal(*(envs.reset(seed=1)[0] for envs in vectors))
    for actions in np.random.default_rng(0).integers(4, size=(60, 3)):
        for one, other in (native, plain), vectors:
            for ours, theirs in zip(one.step(actions)[:3], other.step(actions)[:3], strict=True):
                assert np.allclose(ours, theirs, atol=1e-5)
        assert native.get_attr("current_layout_seed") == plain.get_attr("current_layout_seed")


def test_it_renders_and_plans_in_the_current_maze():
    env, seen = make(render_mode="ansi"), Counter()
    for episode in range(30):
        env.reset(seed=episode)
        seed, goal = env.unwrapped.current_layout_seed, tuple(bellgym.plan(env).path[-1])
        same = ordinary(POOL | {"render_mode": "ansi"}, seed, goal)
        same.reset()
        for action in bellgym.plan(same).actions:
            assert env.render() == same.render()
            assert env.step(action)[1:] == same.step(action)[1:]
        seen[seed] += 1
    assert seen.keys() == {3, 8, 5}


def test_options_choose_among_the_episodes():
    env = make(start="random", observation="coordinates")
    chosen = {"layout_seed": 5, "goal": (4, 6), "start": (0, 2)}
    assert env.reset(options=chosen)[0].tolist() == [2, 4, 6, 0, 2]
    assert solve(env).value == pytest.approx(solve(make(MAZES | chosen)).value)
    assert {env.reset(options={"layout_seed": 8})[0][0] for _ in range(20)} == {1}
    assert {env.reset(seed=seed)[0][0] for seed in range(30)} == {0, 1, 2}
    for options in {"layout_seed": 4}, {"goal": (0, 2), "start": (0, 2)}:
        with pytest.raises(ValueError, match="No episode of this pool"):
            env.reset(options=options)


@pytest.mark.parametrize("observation", ["index", "coordinates", "egocentric"])
def test_a_table_learns_every_level(observation):
    env = make(shape=(3, 3), observation=observation, layout_seed=[1, 2])
    assert evaluate(QLearning(env, gamma=0.9, seed=0).learn(20_000), env).gap < 2


def test_a_solution_is_never_applied_to_other_mazes():
    best = solve(make(goal=None))
    assert evaluate(best, make(goal=None, layout_seed=[5, 3, 8])).is_optimal
    assert evaluate(best, make(goal=None, layout_seed=[8], slip=0.1)).success_probability > 0.99
    with pytest.raises(ValueError, match=r"lacks the state \(9, "):
        evaluate(best, make(goal=None, layout_seed=[3, 8, 9]))


@pytest.mark.parametrize("observation", ["auto", "index", "coordinates", "image"])
def test_it_passes_the_checkers_and_can_be_copied(observation):
    env = make(observation=observation, layout_seed=range(3))
    check_env(env.unwrapped, skip_render_check=True)
    env_checker.check_env(env.unwrapped)
    twins = gym.make(EnvSpec.from_json(env.spec.to_json())), pickle.loads(pickle.dumps(env))
    for twin in (*twins, copy.deepcopy(env)):
        assert np.array_equal(twin.reset(seed=4)[0], env.reset(seed=4)[0])


def test_the_egocentric_view_is_centred_on_the_agent():
    env = make({"layout": ["S#", "HG"], "portals": [((0, 0), (1, 1), 0)]}, observation="egocentric")
    obstacles, goals = env.reset()[0].tolist()
    assert obstacles == [[1, 1, 1], [1, 0, 1], [1, 1, 0]]
    assert goals == [[0, 0, 0], [0, 0, 0], [0, 0, 1]]


def test_a_pool_too_large_for_a_model_still_runs_with_shaping():
    env = make(shape=(101, 101), layout_seed=range(3))
    shaped = RewardDistanceReduction(BackstepPunishment(env, 1))
    shaped.reset(seed=0)
    assert np.isfinite(shaped.step(1)[1])
    with pytest.raises(ValueError, match="fewer seeds"):
        solve(env)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"layout_seed": []}, "from 1 to 100,000 seeds"),
        ({"layout_seed": range(10**12)}, "from 1 to 100,000 seeds"),
        ({"layout_seed": range(50_000), "shape": (99, 99)}, "cells in all"),
        ({"layout_seed": [1, 1]}, "same seed twice"),
        ({"layout_seed": [1.5]}, "Each of layout_seed"),
        ({"layout_seed": {1, 2}}, "a list or a range"),
        ({"layout": "four-rooms", "shape": None}, "layout_seed applies only"),
        ({"goal": "anywhere"}, "goal must be"),
        ({"changes": {5: "empty"}}, "A maze that changes"),
        ({"start": (1, 1), "wall_density": None}, "layout_seed 3: start .* in a wall"),
    ],
)
def test_bad_arguments_are_named(changed, message):
    with pytest.raises(ValueError, match=message):
        make(**changed)


def test_what_needs_one_maze_refuses():
    with pytest.raises(NoPath, match="needs a free cell"):
        make({"layout": ["S#.."], "goal": "random"})
    with pytest.raises(ValueError, match="is for gym.make"):  # noqa: RUF043
        make(MAZES).reset(options={"goal": "random"})
    for problem in make(), gym.make_vec("GridWorld-v0", 2, **POOL):
        with pytest.raises(ValueError, match="current maze"):
            bellgym.plan(problem)
    (env := make()).reset(seed=0)
    with pytest.raises(ValueError, match="no map"):
        plots.draw_values(None, env, solve(env).values)
