import gymnasium as gym
import numpy as np
import pytest
from agent_helpers import AsVector, Script
from helpers import grid
from numpy.testing import assert_allclose

from bellgym import Model, evaluate
from bellgym.agents import Identity, Reinforce


@pytest.mark.parametrize(
    ("baseline", "ending", "advantages"),
    [
        (False, "terminated", [1 + 4 / 2, 4]),
        (True, "terminated", [1 + 4 / 2 - 2, 4 - 2]),
        (True, "truncated", [1 + 5 / 2 - 2, 4 + 2 / 2 - 2]),
    ],
)
def test_one_episode_by_hand(baseline, ending, advantages):
    env = Script([1.0, 4.0], ending)
    agent = Reinforce(env, 0.5, 0.1, seed=0, baseline=baseline, baseline_rate=0.5)
    values = agent.v
    values[:], agent.weights = 2, [[0, 0, 0], [0, np.log(3), 0]]
    expected = agent.weights.T.copy()
    assert_allclose(agent.learn(1).weights.T, expected)
    agent.learn(1)
    for t, chances in enumerate([[0.5, 0.5], [0.25, 0.75]]):
        expected[t] += 0.1 * 0.5**t * advantages[t] * (np.eye(2)[env.taken[t]] - chances)
    assert_allclose(agent.weights.T, expected)
    assert_allclose(values[:2], 2 + 0.5 * baseline * np.array(advantages))


def test_a_long_episode_on_vectors_is_kept_whole():
    rows = np.random.default_rng(0).normal(size=(1001, 2))
    env = AsVector(Script([0.0] * 999 + [1.0], "terminated"), rows)
    agent = Reinforce(env, 1, 0.01, seed=0, features=Identity(), baseline=False).learn(1000)
    theta = np.zeros((2, 3))
    for x, action in zip(np.c_[rows, np.ones(1001)], env.env.taken, strict=False):
        theta += 0.01 * np.outer(np.eye(2)[action] - np.exp(theta @ x) / np.exp(theta @ x).sum(), x)
    assert_allclose(agent.weights, theta)


def test_it_finds_the_best_stochastic_policy_of_the_short_corridor():
    """Sutton and Barto's example 13.1: going right with probability 2 − √2 is worth −11.66."""
    moves = np.eye(4)[[[0, 1], [2, 0], [1, 3], [3, 3]]]
    model = Model.from_arrays(moves, -np.ones((4, 2)), terminal=[3], start=0)
    env = gym.make("TabularMDP-v0", model=model)
    agent = Reinforce(env, 1, 2**-16, seed=0, features=np.ones((4, 1)), baseline=False)
    agent.weights = [[1.5], [0]]
    assert agent.learn(2_000_000).fused
    assert evaluate(agent, env, deterministic=False).value == pytest.approx(-11.66, abs=0.15)


@pytest.mark.parametrize("goal_reward", [1e-6, 1e6])
def test_the_defaults_suit_any_scale_of_rewards(goal_reward):
    env = grid(goal_reward=goal_reward)
    assert evaluate(Reinforce(env, 0.9, seed=0).learn(300_000), env).is_optimal
