"""What linear agents do when they are given no features, or features of the user's own."""

import threading

import gymnasium as gym
import numpy as np
import pytest
from agent_helpers import AsVector, Script, noisy
from helpers import grid
from numpy.testing import assert_allclose, assert_array_equal

from bellgym import evaluate
from bellgym.agents import Agent, Diverged, EpsilonGreedy, Identity, LinearQ, QLearning, Tiles
from bellgym.wrappers import PotentialShaping


class Naming(gym.Env):
    """Shows one of some points, and pays 1 for naming the parity of its number."""

    action_space = gym.spaces.Discrete(2)

    def __init__(self, points):
        self.points, self.steps = np.array(points, float), 0
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, self.points.shape[1:], float)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.shown = self.np_random.integers(len(self.points))
        return self.points[self.shown], {}

    def step(self, action):
        self.steps += 1
        return self.points[self.shown], float(action == self.shown % 2), True, False, {}


@pytest.mark.parametrize(
    "points",
    [
        [[10], [20]],
        [[-1e6], [-1e6 - 1]],
        [[5e-7, 300], [6e-7, 300]],
        np.pad([[0, 0], [0, 1], [1, 1], [1, 0]], ((0, 0), (0, 10))),  # not linear in 12 inputs
    ],
)
def test_the_range_of_unbounded_inputs_is_found_out(points, tmp_path):
    env = Naming(points)
    agent = LinearQ(env, exploration=EpsilonGreedy(1), seed=0).learn(2000)
    assert env.steps == 2000
    assert_allclose(agent.q_values(points), np.eye(2)[np.arange(len(points)) % 2], atol=1e-6)
    agent.save(tmp_path / "agent")
    loaded = Agent.load(tmp_path / "agent", Naming(np.multiply(points, 2)))
    assert_array_equal(loaded.q_values(points), agent.q_values(points))


@pytest.mark.parametrize("bound", [1e4, 1e9, 3e38])
def test_bounds_that_say_nothing_count_as_none(bound):
    env = Naming([[10], [20]])
    env.observation_space = gym.spaces.Box(-bound, bound, (1,), float)
    agent = LinearQ(env, exploration=EpsilonGreedy(1), seed=0).learn(1000)
    assert_allclose(agent.q_values([[10], [20]]), np.eye(2), atol=1e-6)
    assert LinearQ("MountainCar-v0").features == Tiles()


def test_what_lies_beyond_that_range_is_still_told_apart():
    agent = LinearQ(Naming([[0], [1]]), exploration=EpsilonGreedy(1), seed=0)
    agent.env = Naming([[100], [101]])
    assert_allclose(agent.learn(1000).q_values([[100], [101]]), np.eye(2), atol=1e-6)


def test_an_env_that_cannot_be_copied_needs_limits():
    env = Naming([[0], [1]])
    env.lock = threading.Lock()
    with pytest.raises(ValueError, match="limits="):
        LinearQ(env)


def test_the_defaults_learn_a_maze_from_pictures():
    env = grid(["S..", "##.", "G.."], observation="image")
    assert evaluate(
        LinearQ(env, 0.9, exploration=EpsilonGreedy(0.5), seed=0).learn(4000), env
    ).is_optimal


def test_one_hot_features_are_a_table():
    table = QLearning(noisy(), exploration=EpsilonGreedy(0.1), seed=0).learn(3000)
    for features in (None, np.eye(12), lambda state: np.arange(12) == state):
        agent = LinearQ(noisy(), seed=0, features=features)
        assert agent.fused
        assert_allclose(agent.learn(3000).q, table.q)


def test_tiles_cover_numbered_states():
    agent = LinearQ(noisy(observation="coordinates"), features=Tiles(2, 1))
    agent.weights = 1
    assert_array_equal(agent.q_values([[0, 0], [2, 3]]), np.full((2, 4), 2))


@pytest.mark.parametrize("features", [np.eye(11), np.ones(12), np.full((12, 2), np.nan), Tiles])
def test_bad_features_are_refused(features):
    with pytest.raises(ValueError, match="features must"):
        LinearQ(noisy(), features=features)


@pytest.mark.parametrize("size", [1, 1e9])
def test_optimistic_weights_are_not_divergence(size):
    env = AsVector(Script([0.0, 1e-9, 1.0], "terminated"), size * np.eye(4))
    agent = LinearQ(env, 0.5, features=Identity(), seed=0)
    for weight in (0.5, 1e12):
        agent.weights[:] = weight
        assert agent.learn(300).weights.mean() < weight


def test_weights_that_cancel_a_potential_are_not_divergence():
    potential = 0.5 ** -np.arange(12.0)  # Its shaping pays nothing for a step to the right.
    agent = LinearQ(PotentialShaping(noisy(), potential, gamma=0.5), 0.5, seed=0)
    agent.weights = np.tile(-potential, (4, 1))
    assert np.isfinite(agent.learn(3000).q).all()


def test_divergence_is_noticed_among_assignments_and_can_be_undone():
    agent = LinearQ(noisy(), learning_rate=5.0, seed=0)
    with pytest.raises(Diverged):
        agent.learn(10**4, lambda agent: setattr(agent, "exploration", None), callback_every=2)
    assert abs(agent.weights).max() < 1e12
    agent.weights, agent.learning_rate = 0, 0.5
    assert agent.learn(1000).q.max() <= 100
