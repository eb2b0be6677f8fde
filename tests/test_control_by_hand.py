"""Monte Carlo control, tree backup and differential Sarsa, against updates worked by hand."""

import numpy as np
import pytest
from agent_helpers import AsVector, Script
from numpy.testing import assert_allclose

from bellgym.agents import (
    DifferentialSarsa,
    EpsilonGreedy,
    ExpectedSarsa,
    Greedy,
    MonteCarlo,
    QLearning,
    VisitDecay,
)


class Revisits(Script):
    """Shows the states 0, 1, 0, 1, ..."""

    def step(self, action):
        state, *rest = super().step(action)
        return state % 2, *rest


def seed_that_takes(actions, make):
    """An agent that has taken just these actions, found by trying seeds."""
    agents = (make(seed).learn(len(actions)) for seed in range(500))
    return next(agent for agent in agents if agent.env.taken == actions)


@pytest.mark.parametrize(
    ("ending", "first_visit", "expected"),
    [
        # The returns are 1 + 2/2 + 4/4, 2 + 4/2 and 4. A time limit adds 8/8, 8/4 and 8/2.
        ("terminated", True, [3, 4]),
        ("terminated", False, [(3 + 4) / 2, 4]),
        ("truncated", True, [4, 6]),
    ],
)
def test_monte_carlo_averages_returns(ending, first_visit, expected):
    env = Revisits([1.0, 2.0, 4.0], ending, n_actions=1)
    agent = MonteCarlo(env, 0.5, VisitDecay(1), initial_q=8, first_visit=first_visit)
    assert agent.learn(2).q[:2, 0].tolist() == [8, 8]
    assert_allclose(agent.learn(1).q[:2, 0], expected)


def test_first_visits_are_those_of_each_pair_in_each_episode():
    env = Revisits([1.0, 2.0, 4.0, 8.0, 16.0], "terminated")
    agent = MonteCarlo(env, 1, VisitDecay(1), EpsilonGreedy(1), seed=0).learn_episodes(50)
    returns = {}
    for actions in np.reshape(env.taken, (50, 5)):
        pairs = [(t % 2, action) for t, action in enumerate(actions)]
        for pair in set(pairs):
            returns.setdefault(pair, []).append(sum(env.rewards[pairs.index(pair) :]))
    assert_allclose([agent.q[pair] for pair in returns], list(map(np.mean, returns.values())))


def test_monte_carlo_keeps_a_long_episode_of_vectors():
    env = AsVector(Script([-1.0] * 200, "terminated", n_actions=1))
    agent = MonteCarlo(env, 1, 1, features=lambda x: x).learn(200)
    assert agent.weights[0].tolist() == list(range(-200, 1))


def test_exploring_starts_draw_only_the_first_action():
    env = Script([0.0, 0.0], "terminated")
    agent = MonteCarlo(env, 1, 1e-6, Greedy(), seed=0, exploring_starts=True)
    agent.q[:, 1] = 1
    agent.learn_episodes(400)
    assert np.mean(env.taken[::2]) == pytest.approx(0.5, abs=0.07)
    assert set(env.taken[1::2]) == {1}


def test_weighted_importance_sampling():
    def make(seed):
        env = Script([1.0, 2.0], "terminated")
        agent = MonteCarlo(env, 0.5, None, EpsilonGreedy(0.5), seed, off_policy=True)
        agent.q[1, 1] = -1
        return agent

    agent = seed_that_takes([0, 0], make)  # b(0 | 1) = ¾, so Q(0, 0) = 2 has the weight 4/3.
    assert_allclose(agent.q[:2], [[2, 0], [2, -1]])
    agent.env.rewards, agent.exploration = [8.0, 2.0], EpsilonGreedy(0)
    assert agent.learn(2).q[0, 0] == pytest.approx((4 / 3 * 2 + 1 * 9) / (4 / 3 + 1))


def test_off_policy_monte_carlo_stops_at_an_action_that_is_not_greedy():
    def make(seed):
        agent = MonteCarlo(Script([1.0, 2.0], "terminated"), seed=seed, off_policy=True)
        agent.q[1, 0] = 5
        return agent

    assert seed_that_takes([0, 1], make).q[:2].tolist() == [[0, 0], [5, 2]]


@pytest.mark.parametrize(
    ("method", "second_action", "ending", "expected"),
    [
        (QLearning, 1, None, [1 + (2 + 16 / 2) / 2, 8]),
        (QLearning, 0, None, [1 + 8 / 2, 4]),
        (QLearning, 1, "terminated", [1 + 2 / 2, 2]),
        (QLearning, 1, "truncated", [1 + (2 + 16 / 2) / 2, 2 + 16 / 2]),
        # With ε = ½, the better action has the chance ¾.
        (ExpectedSarsa, 1, None, [1 + (4 / 4 + 3 / 4 * (2 + 12 / 2)) / 2, 8]),
        (ExpectedSarsa, 0, "terminated", [1 + (2 / 4 + 3 / 4 * 8) / 2, 2]),
    ],
)
def test_two_step_tree_backup(method, second_action, ending, expected):
    def make(seed):
        agent = method(Script([1.0, 2.0], ending), 0.5, 1, EpsilonGreedy(0.5), seed=seed, n_steps=2)
        agent.q = [[0, 0], [4, 8], [0, 16]]
        return agent

    q = seed_that_takes([0, second_action], make).q
    assert [q[0, 0], q[1, second_action]] == expected


@pytest.mark.parametrize("features", [None, np.eye(3)])
def test_differential_sarsa(features):
    env = Script([4.0, 2.0], "terminated", n_actions=1)
    agent = DifferentialSarsa(env, learning_rate=0.5, features=features, average_rate=0.25)
    agent.weights = [[0, 4, 99]]
    # δ = 4 − 0 + 4 − 0. The terminal step then waits for the pair that follows it.
    assert (agent.learn(2).q[:2, 0].tolist(), agent.average_reward) == ([4, 4], 2)
    # Its δ is 2 − 2 + 4 − 4, and the next is 4 − 2 + 4 − 4.
    assert (agent.learn(1).q[:2, 0].tolist(), agent.average_reward) == ([5, 4], 2.5)
    # δ = 2 − 2.5 + 5 − 4.
    assert agent.learn(2).q[1, 0] == 4.25
