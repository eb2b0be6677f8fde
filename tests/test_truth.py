"""Published values: Sutton and Barto (2nd edition), Russell and Norvig (4th), and Gymnasium."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import corridor, grid
from numpy.testing import assert_allclose
from pytest import approx  # noqa: PT013

from bellgym import evaluate, plan, solve
from bellgym.agents import DynaQ, EpsilonGreedy, QLearning, Sarsa
from bellgym.planning import finite_horizon, policy_evaluation
from bellgym.planning.solving import METHODS

every_method = pytest.mark.parametrize("method", METHODS)


@every_method
def test_values_along_a_shortest_path(method):
    assert_allclose(solve(corridor(4), 0.9, method).q[:4, 3], [72.9, 81, 90, 100])


def test_random_policies():
    expected = [
        [3.3, 8.8, 4.4, 5.3, 1.5],
        [1.5, 3.0, 2.3, 1.9, 0.5],
        [0.1, 0.7, 0.7, 0.4, -0.4],
        [-1.0, -0.4, -0.4, -0.6, -1.2],
        [-1.9, -1.3, -1.2, -1.4, -2.0],
    ]
    values = policy_evaluation(np.full((25, 4), 0.25), grid("sutton-5x5"), 0.9).values
    assert_allclose(values.reshape(5, 5), expected, atol=0.05)
    expected = [0, -14, -20, -22, -14, -18, -20, -20, -20, -20, -18, -14, -22, -20, -14, 0]
    swept = policy_evaluation(np.full((16, 4), 0.25), grid("sutton-4x4"), 1, theta=1e-4)
    assert 0 < abs(swept.values - expected).max() <= swept.error_bound < 0.01
    assert_allclose(evaluate(lambda _: [0.25] * 4, grid("sutton-4x4"), 1).values, expected)


@every_method
def test_textbook_optima(method):
    values = solve(grid("sutton-5x5"), 0.9, method).values
    assert_allclose(values[:10], [22, 24.4, 22, 19.4, 17.5, 19.8, 22, 19.8, 17.8, 16], atol=0.05)
    assert solve(grid("windy"), 1, method).value == approx(-15)
    assert solve(grid("windy", moves=8), 1, method).value == approx(-7)
    assert solve(grid("cliff"), 1, method).value == approx(-13)
    maze = solve(grid("dyna-maze"), 0.95, method)
    assert (maze.value, len(maze.path()) - 1) == (approx(0.95**13), 14)
    expected = [0.8516, 0.9078, 0.9578, 0, 0.8016, 0, 0.7003, 0, 0.7453, 0.6953, 0.6514, 0.4279]
    assert_allclose(solve(grid("russell-norvig"), 1, method).values, expected, atol=5e-5)


def test_the_third_editions_rewards():
    env = grid("russell-norvig", goal_reward=0.96, hole_reward=-1.04)
    assert_allclose(solve(env, 1).values[8:], [0.705, 0.655, 0.611, 0.388], atol=5e-4)


@pytest.mark.parametrize(("layout", "expected"), [("windy", -17.05333), ("cliff", -50.80005)])
def test_exact_return_of_exploring_on_the_optimum(layout, expected):
    best = solve(grid(layout), 1).optimal_actions | solve(grid(layout), 1).model.terminal[:, None]
    policy = 0.1 / 4 + 0.9 * best / best.sum(axis=1, keepdims=True)
    assert evaluate(policy, grid(layout), 1).value == approx(expected, abs=1e-4)


@every_method
def test_toy_text(method):
    assert solve(gym.make("FrozenLake-v1"), 1, method).value == approx(14 / 17, abs=1e-6)
    assert solve(gym.make("FrozenLake8x8-v1"), 1, method).value == approx(1, abs=1e-6)
    assert solve(gym.make("FrozenLake-v1"), 0.99, method).value == approx(0.542026, abs=2e-6)
    assert solve(gym.make("FrozenLake8x8-v1"), 0.99, method).value == approx(0.414640, abs=2e-6)
    assert solve(gym.make("Taxi-v4"), 1, method).value == approx(7.93)
    assert solve(gym.make("CliffWalking-v1"), 1, method).value == approx(-13)
    assert plan(gym.make("CliffWalking-v1")).length == 13


@pytest.mark.parametrize(
    ("env_id", "best", "stationary"),
    [("FrozenLake-v1", 0.74419029, 0.74016490), ("FrozenLake8x8-v1", 0.91322015, 0.86295538)],
)
def test_a_time_limit_changes_the_optimum(env_id, best, stationary):
    for env in (gym.make(env_id), gym.make("TabularMDP-v0", model=env_id)):
        assert finite_horizon(env, gamma=1).value == approx(best)
        assert evaluate(solve(env), env).success_probability == approx(stationary)


def episodes(kind, layout, n, seeds, **settings):
    """The first n episodes' returns and lengths, for each seed."""
    env, records = grid(layout, max_steps=None), []
    for seed in range(seeds):
        agent = kind(env, exploration=EpsilonGreedy(0.1), seed=seed, **settings)
        while len(agent.episode_returns) < n:
            agent.learn(2000)
        records.append((agent.episode_returns[:n], agent.episode_lengths[:n]))
    return np.mean(records, axis=0)


def test_online_returns_on_the_cliff_and_in_the_wind():
    book = {"gamma": 1, "learning_rate": 0.5}
    assert episodes(Sarsa, "cliff", 500, 100, **book)[0, 400:].mean() == approx(-26.8, abs=2.5)
    assert episodes(QLearning, "cliff", 500, 100, **book)[0, 400:].mean() == approx(-49.4, abs=2.5)
    assert episodes(Sarsa, "windy", 500, 100, **book)[1, 400:].mean() == approx(20.8, abs=1)


@pytest.mark.parametrize(("planning", "first", "slack"), [(0, 25, 4), (5, 5, 1), (50, 3, 0)])
def test_planning_in_the_dyna_maze(planning, first, slack):
    settings = {"gamma": 0.95, "learning_rate": 0.1, "planning_steps": planning}
    lengths = episodes(DynaQ, "dyna-maze", 50, 60, **settings)[1]
    assert (lengths < 25).argmax() + 1 == approx(first, abs=slack)
    assert 16 < lengths[40:].mean() < 19
