"""Dyna-Q's models, and R-max."""

import gymnasium as gym
import numpy as np
import pytest
from agent_helpers import Script, noisy
from helpers import grid
from numpy.testing import assert_allclose, assert_array_equal

from bellgym import Model, evaluate, solve
from bellgym.agents import Agent, DynaQ, EpsilonGreedy, RMax, Tiles


def test_dyna_q_solves_the_slippery_cliff():
    env = grid("cliff", slip=0.1)
    assert all(evaluate(DynaQ(env, seed=s).learn(2_000_000), env).is_optimal for s in range(3))


def test_without_chance_counting_is_the_books_model():
    one, other = (DynaQ(grid("dyna-maze"), seed=0, model=m) for m in ("counts", "latest"))
    assert_array_equal(one.learn(3000).q, other.learn(3000).q)


@pytest.mark.parametrize(("model", "value"), [("counts", 3.0), ("latest", 0.0)])
def test_planning_draws_each_outcome_as_often_as_it_was_seen(model, value):
    env = Script([0.0], "terminated", n_actions=1)
    agent = DynaQ(env, planning_steps=0, model=model, seed=0)
    for env.rewards[0] in (4.0, 0.0, 4.0, 7.0):
        agent.learn(1)
    env.rewards[0], agent.planning_steps = 0.0, 100_000
    assert agent.learn(1).q[0, 0] == pytest.approx(value, abs=0.1)


def test_noisy_rewards_take_no_room():
    env, rewards = Script([0.0], "terminated", n_actions=1), np.random.default_rng(0).random(300)
    agent = RMax(env, known_after=250)
    for env.rewards[0] in rewards:
        agent.learn(1)
    assert agent.q[0, 0] == pytest.approx(rewards.mean(), abs=0.02)
    assert len(agent.memory.arrays["other_outcomes"]) < 10


def test_the_model_notices_that_a_path_is_blocked():
    agent = DynaQ(grid(["S.G", "..."]), 0.9, exploration=EpsilonGreedy(0.2), seed=0).learn(200_000)
    agent.env = grid(["S#G", "..."])
    assert agent.learn(1000).q[0].max() == pytest.approx(100 * 0.9**3, abs=1)


def test_a_model_that_leads_nowhere_is_not_loaded(tmp_path):
    DynaQ(noisy(), seed=0).learn(1000).save(path := tmp_path / "agent.npz")
    with np.load(path) as file:
        arrays = dict(file)
    for name, column, value in [("first", 2, 12), ("first", 6, 1e6), ("other", 6, 1)]:
        damaged = arrays[f"{name}_outcomes"].copy()
        damaged[0, column] = value
        np.savez(path, **arrays | {f"{name}_outcomes": damaged})
        with pytest.raises(ValueError, match="out of range"):
            Agent.load(path, noisy())


def test_r_max_by_hand():
    """An unknown pair is worth 4 / (1 − ½), until its second try."""
    agent = RMax(Script([1.0, 2.0], "terminated", n_actions=1), 0.5, known_after=2, max_reward=4)
    assert agent.learn(2).planned_q.ravel().tolist() == [8, 8, 8]
    assert agent.learn(1).planned_q.ravel().tolist() == [1 + 8 / 2, 8, 8]
    assert_allclose(agent.learn(1).planned_q.ravel(), [1 + 2 / 2, 2, 8])
    agent.gamma = 0.75
    assert_allclose(agent.planned_q.ravel(), [1 + 2 * 0.75, 2, 16])
    with pytest.raises(ValueError, match="max_reward"):
        agent.max_reward = 1


def test_r_max_finds_a_far_and_large_reward_behind_a_near_one():
    """Any wrong action in the chain pays 1 and ends the episode, so chance needs 2³⁰ tries."""
    right = np.random.default_rng(0).integers(2, size=31)
    moves, rewards = np.zeros((31, 2, 31)), np.ones((31, 2))
    moves[np.arange(31), 1 - right, 30] = moves[np.arange(31), right, np.r_[1:31, 30]] = 1
    rewards[np.arange(31), right] = 1e4 * (np.arange(31) == 29)
    model = Model.from_arrays(moves, rewards, terminal=[30], start=0)
    env = gym.make("TabularMDP-v0", model=model)
    agent = RMax(env, 0.9, known_after=1, seed=0).learn_episodes(70)
    assert agent.fused
    assert_allclose(agent.q[:30], solve(env, 0.9).q[:30])


def test_r_max_plans_within_an_episode_that_never_ends():
    moves = np.eye(4)[[[0, 1], [0, 2], [1, 3], [2, 3]]]
    model = Model.from_arrays(moves, [[0.1, 0], [0, 0], [0, 0], [0, 1]], start=0)
    env = gym.make("TabularMDP-v0", model=model, max_steps=None)
    assert evaluate(RMax(env, seed=0).learn(3000), env).is_optimal


def test_r_max_on_groups_of_observations():
    env = gym.make("Positioning-v0", dims=1, tolerance=0.1, actions="discrete")
    agent = RMax(env, 0.9, seed=0, features=Tiles(1, 20)).learn(30_000)
    assert agent.fused
    assert agent.predict([[-0.45], [0.45]])[0].tolist() == [1, 0]
    with pytest.raises(ValueError, match="exactly one"):
        RMax(env)
