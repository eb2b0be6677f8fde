"""Dyna-Q+ and prioritized sweeping."""

import numpy as np
import pytest
from agent_helpers import Script, noisy, rms
from helpers import corridor, grid
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from bellgym import evaluate, solve
from bellgym.agents import DynaQPlus, EpsilonGreedy, Greedy, PrioritizedSweeping
from bellgym.agents.parts.priorities import priority_queue
from bellgym.agents.runtime.memory import Earlier, Memory


@pytest.mark.parametrize("model", ["counts", "latest"])
def test_dyna_q_plus_by_hand(model):
    env = Script([1.0, 2.0, 4.0], "terminated")
    agent = DynaQPlus(env, 0.5, 1, Greedy(), seed=0, planning_steps=2000, bonus=0.1, model=model)
    agent.learn(3)
    # An untried action stays put, and has waited for all three steps.
    assert_allclose(
        agent.q[[0, 1, 2], 1 - np.array(env.taken)], 0.1 * 3**0.5 + agent.q[:3].max(1) / 2
    )
    second = 2 + 0.1 * 1**0.5 + 4 / 2
    assert_allclose(agent.q[[0, 1, 2], env.taken], [1 + 0.1 * 2**0.5 + second / 2, second, 4])
    assert not agent.q[3].any()


@pytest.mark.parametrize("goal_reward", [1e-6, 1e6])
def test_the_default_bonus_follows_the_scale_of_the_best_reward(goal_reward):
    env = grid(["S..H", ".#..", "...G"], goal_reward=goal_reward)
    agent = DynaQPlus(env, seed=0).learn(20_000)
    assert evaluate(agent, env).is_optimal
    assert 0 < agent.q[8].max() / solve(env, 0.99).values[8] - 1 < 0.01


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, [1, 2, 4, 8]), ({"planning_steps": 2}, [0, 0, 4, 8]), ({"threshold": 2}, [0, 0, 4, 8])],
)
def test_prioritized_sweeping_works_back_from_the_reward(options, expected):
    env = Script([0.0, 0.0, 0.0, 8.0], "terminated", n_actions=1)
    assert PrioritizedSweeping(env, 0.5, **options).learn(4).q[:4, 0].tolist() == expected


def test_prioritized_sweeping_weighs_outcomes_by_their_counts():
    env = Script([0.0, 8.0], "terminated", n_actions=1)
    agent = PrioritizedSweeping(env, 0.5).learn_episodes(3)
    env.rewards = [2.0]  # Now the first step ends the episode.
    assert agent.learn(1).q[0, 0] == 3 / 4 * (0 + 8 / 2) + 1 / 4 * 2


def test_prioritized_sweeping_finds_the_exact_values_under_chance():
    env = noisy()
    agent = PrioritizedSweeping(env, 0.9, exploration=EpsilonGreedy(1), seed=0).learn(400_000)
    live = agent.q.any(axis=1)
    assert live.sum() == 9
    assert rms(agent.q[live] - solve(env, 0.9).q[live]) < 0.7  # of rewards from −100 to 100


def test_prioritized_sweeping_carries_a_reward_any_distance():
    env = corridor(30, max_steps=None)
    agent = PrioritizedSweeping(env, 0.1, seed=0, planning_steps=1000).learn_episodes(1)
    assert agent.q[0].max() == pytest.approx(100 * 0.1**29, rel=1e-9, abs=0)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.none() | st.tuples(st.integers(0, 11), st.integers(1, 20)), min_size=30))
def test_the_queue_gives_the_highest_priority_first(requests):
    queue, waiting = priority_queue(Memory(0, Earlier({})), 12), {}
    for request in requests + [None] * 12:
        if request:
            pair, priority = request
            queue.push(pair, priority)
            waiting[pair] = max(priority, waiting.get(pair, 0))
        elif waiting:
            assert max(waiting.values()) == waiting.pop(queue.pop())
        assert queue.size() == len(waiting)
