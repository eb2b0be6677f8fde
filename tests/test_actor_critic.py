import gymnasium as gym
import numpy as np
import pytest
from agent_helpers import AsVector, Script, noisy, rms
from helpers import grid
from numpy.testing import assert_allclose

from bellgym import evaluate
from bellgym.agents import ActorCritic, Identity


@pytest.mark.parametrize(("ending", "last_error"), [("terminated", 2), ("truncated", 3)])
def test_two_steps_by_hand(ending, last_error):
    """δ is 3 + 2/2 − 2, and then 4 − 2 (+ 2/2). The traces shrink by γλ = ¼, and I by ½."""
    env = Script([3.0, 4.0], ending)
    agent = ActorCritic(env, 0.5, 0.1, seed=0, trace_decay=0.5, critic_rate=0.5)
    agent.v, agent.weights = 2, [[0, 0, 0], [0, np.log(3), 0]]
    agent.learn(2)
    first, second = np.eye(2)[env.taken] - [[0.5, 0.5], [0.25, 0.75]]
    assert_allclose(agent.v, [2 + 0.5 * (2 + last_error / 4), 2 + 0.5 * last_error, 2])
    assert_allclose(agent.weights[:, 0], 0.1 * (2 + last_error / 4) * first)
    assert_allclose(agent.weights[:, 1], [0, np.log(3)] + 0.1 * last_error / 2 * second)


def test_the_continuing_form_by_hand():
    """δ is 4, which makes R̄ 1, and then 3 − 1. The traces shrink by λ alone."""
    env = Script([4.0, 3.0, 0.0], "terminated")
    agent = ActorCritic(env, 0.5, 0.1, trace_decay=0.5, critic_rate=0.5, average_rate=0.25).learn(2)
    assert agent.v[:2].tolist() == [0.5 * (4 + 2 / 2), 0.5 * 2]
    assert_allclose(agent.weights[env.taken, [0, 1]], [0.1 * (4 + 2 / 2) / 2, 0.1 * 2 / 2])
    with pytest.raises(ValueError, match="tasks that never end"):
        agent.learn(1)


def test_the_continuing_form_nears_the_best_gain():
    env = gym.make("AccessControl-v0", max_steps=None)
    agent = ActorCritic(env, seed=0, average_rate=0.001).learn(1_000_000)
    assert evaluate(agent, env, criterion="average").gap < 0.03


def test_on_features_it_is_the_box_in_the_book():
    rng = np.random.default_rng(0)
    rows, rewards = rng.normal(size=(31, 2)), rng.normal(size=30).tolist()
    env = AsVector(Script(rewards, "terminated"), rows)
    agent = ActorCritic(env, 0.9, 0.1, 0, features=Identity(), trace_decay=0.7, critic_rate=0.05)
    agent.learn_episodes(3)
    x, w, theta = np.c_[rows, np.ones(31)], np.zeros(3), np.zeros((2, 3))
    for actions in np.reshape(env.env.taken, (3, 30)):
        z_w, z_theta = 0, 0
        for t, action in enumerate(actions):
            delta = rewards[t] + 0.9 * (t < 29) * w @ x[t + 1] - w @ x[t]
            chances = np.exp(theta @ x[t]) / np.exp(theta @ x[t]).sum()
            z_w = 0.63 * z_w + x[t]
            z_theta = 0.63 * z_theta + 0.9**t * np.outer(np.eye(2)[action] - chances, x[t])
            w, theta = w + 0.05 * delta * z_w, theta + 0.1 * delta * z_theta
    assert_allclose(agent.weights, theta)
    assert_allclose(agent.v_values(rows), x @ w)


def test_the_critic_learns_the_values_of_the_actor():
    agent = ActorCritic(noisy(), 0.9, 1e-5, seed=0, trace_decay=0.5, critic_rate=2e-4)
    exact = evaluate(agent.learn(2_000_000), agent.env, deterministic=False).values
    live = agent.v != 0
    assert live.sum() == 9
    assert rms(agent.v[live] - exact[live]) < 1  # of rewards from −100 to 100


@pytest.mark.parametrize("goal_reward", [1e-6, 1e6])
def test_the_defaults_suit_any_scale_of_rewards(goal_reward):
    env = grid(goal_reward=goal_reward)
    assert evaluate(ActorCritic(env, 0.9, seed=0).learn(300_000), env).is_optimal
