"""Mazes that change at a given step, and noisy rewards in a maze."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from helpers import assert_same

import bellgym
from bellgym.agents import QLearning
from bellgym.wrappers import BackstepPunishment, RewardDistanceReduction

UP, DOWN, LEFT, RIGHT = range(4)
OPEN, BLOCKED = ["S.G", "..."], ["S#G", "..."]


def maze(layout=OPEN, **options):
    return gym.make("GridWorld-v0", layout=layout, **options)


def moves_needed(env):
    return len(bellgym.solve(env).path()) - 1


@pytest.mark.parametrize(
    ("name", "step", "before", "after"),
    [("blocking-maze", 1000, 10, 16), ("shortcut-maze", 3000, 16, 10)],
)
def test_the_books_mazes_change_on_time(name, step, before, after):
    env = maze(name)
    agent = QLearning(env, seed=0).learn(step - 1)
    assert agent.fused
    assert moves_needed(env) == bellgym.plan(env).length == before
    agent.learn(1)
    assert moves_needed(env) == bellgym.plan(env).length == after
    assert moves_needed(QLearning(maze(name, changes=5)).learn(5).env) == after
    assert moves_needed(QLearning(maze(name, changes={})).learn(step).env) == before


def test_steps_count_across_episodes_until_a_seeded_reset():
    env = maze(changes={5: OPEN, 3: BLOCKED}, render_mode="ansi")
    env.reset(seed=0)
    assert [env.step(RIGHT)[0] for _ in range(2)] == [1, 2]
    env.reset()
    env.step(UP)
    assert env.render() == "A#G\n...\n"
    twin = copy.deepcopy(env)
    for one in (env, twin):
        assert [one.step(RIGHT)[0] for _ in range(3)] == [0, 0, 1]
    env.reset(seed=0)
    assert [env.step(action)[0] for action in (UP, UP, UP, RIGHT)] == [0, 0, 0, 0]


def test_an_agent_under_a_new_wall_goes_back_to_the_start():
    env = maze(changes={1: BLOCKED})
    env.reset()
    assert env.step(RIGHT)[:3] == (0, 0, False)


def test_the_goal_may_move_or_be_left_unmarked():
    env = maze(changes=[(1, ["...", "G.."]), (3, [".#.", "..."])])
    env.reset()
    env.step(UP)
    assert env.step(DOWN)[:3] == (3, 100, True)
    env.reset()
    env.step(UP)
    assert moves_needed(env) == 4
    with pytest.raises(ValueError, match="goal"):
        RewardDistanceReduction(env).reset()


def test_options_of_a_reset_hold_through_a_change():
    env = maze(changes={1: BLOCKED})
    env.reset(options={"start": (1, 0), "goal": (1, 2)})
    assert [env.step(action)[:3:2] for action in (RIGHT, UP, RIGHT)] == [(4, 0), (4, 0), (5, 1)]


def test_random_starts_suit_every_maze():
    env = maze(start="random", changes={1: BLOCKED})
    assert {env.reset()[0] for _ in range(200)} == {0, 3, 4, 5}


def test_fused_and_stepped_runs_agree():
    options = {"changes": {300: BLOCKED, 600: OPEN}, "slip": 0.2, "reward_noise": 0.5}
    fused = QLearning(BackstepPunishment(maze(**options)), seed=1).learn(900)
    stepped = QLearning(gym.Wrapper(BackstepPunishment(maze(**options))), seed=1).learn(900)
    assert fused.fused
    assert not stepped.fused
    assert np.array_equal(fused.q, stepped.q)


def test_each_copy_of_a_vector_env_has_its_own_count():
    options = {"layout": OPEN, "changes": {7: BLOCKED}, "num_envs": 3, "render_mode": "ansi"}
    native = gym.make_vec("GridWorld-v0", **options)
    sync = gym.make_vec("GridWorld-v0", vectorization_mode="sync", **options)
    assert_same(native.reset(seed=0), sync.reset(seed=0))
    assert moves_needed(native) == 2
    for step in range(12):
        assert_same(*(env.step(np.array([RIGHT, RIGHT, UP])) for env in (native, sync)))
        assert native.render() == sync.render()
        if step == 6:
            with pytest.raises(ValueError, match="differ"):
                bellgym.solve(native)
    assert moves_needed(native) == 4


def test_the_spec_makes_the_same_mazes():
    env = maze("P_G\n___", legend={"P": "S", "_": ".", ".": "#"}, changes={"1": "P.G\n___"})
    again = gym.make(EnvSpec.from_json(env.spec.to_json()))
    again.reset()
    assert moves_needed(again) == 2
    again.step(UP)
    assert moves_needed(again) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"changes": {5: ["S.G"]}}, "step 5: It must have the size"),
        ({"changes": {5: ["S#G", ".#."]}}, "step 5: No path"),
        ({"changes": {5: ["..G", "S.."]}}, "start cannot move"),
        ({"changes": {0: BLOCKED}}, "A step in changes"),
        ({"changes": [(2, OPEN), (2, BLOCKED)]}, "same step twice"),
        ({"changes": 5}, "step: layout"),
        ({"changes": {5: BLOCKED}, "observation": "image"}, "observation="),
        ({"reward_noise": -1}, "reward_noise"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        maze(**options)


def test_noise_leaves_the_exact_model_as_it_is():
    env = maze(reward_noise=2, step_reward=-1, max_steps=None)
    env.reset(seed=0)
    rewards = [env.step(UP)[1] for _ in range(10_000)]
    assert (np.mean(rewards), np.std(rewards)) == pytest.approx((-1, 2), abs=0.07)
    assert bellgym.solve(env, gamma=1).value == 99
