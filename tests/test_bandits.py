"""The methods of Sutton and Barto's chapter 2."""

import gymnasium as gym
import numpy as np
import pytest
from agent_helpers import Script, learned
from helpers import assert_same
from numpy.testing import assert_allclose

from bellgym import evaluate
from bellgym.agents import UCB, Agent, GradientBandit, QLearning, VisitDecay


def one_state(reward, n_actions):
    script = Script([reward], "terminated", n_actions)
    return script, gym.wrappers.TransformObservation(script, lambda _: 0, gym.spaces.Discrete(1))


def test_a_step_size_of_one_over_n_gives_the_sample_average():
    script, env = one_state(0.0, 1)
    agent = QLearning(env, learning_rate=VisitDecay(1), initial_q=5)
    for script.rewards[0] in (3.0, -1.0, 7.0):
        agent.learn(1)
    assert agent.q[0, 0] == pytest.approx(3)


def test_ucb_takes_the_highest_upper_bound():
    script, env = one_state(0.0, 3)
    agent = QLearning(env, learning_rate=1e-299, exploration=UCB(5), seed=0)
    q = agent.q[0] = np.array([10.0, 7.0, 4.0])
    agent.learn(60)
    assert sorted(script.taken[:3]) == [0, 1, 2]
    for t in range(4, 61):
        bounds = q + 5 * np.sqrt(np.log(t) / np.bincount(script.taken[: t - 1]))
        assert script.taken[t - 1] == bounds.argmax()


@pytest.mark.parametrize(("baseline", "advantage"), [(True, 4 - 2), (False, 4)])
def test_the_gradient_bandit_by_hand(baseline, advantage):
    script, env = one_state(0.0, 2)
    agent = GradientBandit(env, 0.5, seed=0, baseline=baseline).learn(1)
    agent.weights, script.rewards[0] = [[np.log(3)], [0]], 4.0
    agent.learn(1)
    gradient = np.eye(2)[script.taken[-1]] - [0.75, 0.25]
    assert_allclose(agent.weights[:, 0], [np.log(3), 0] + 0.5 * advantage * gradient)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [(GradientBandit, {}), (QLearning, {"learning_rate": VisitDecay(1), "exploration": UCB()})],
)
def test_it_finds_the_best_arm_however_it_is_run(kind, settings, tmp_path):
    env = gym.make("Bandit-v0", arms=[0, 1, 0.5, -1])
    agent = kind(env, seed=0, **settings).learn(3000)
    assert agent.fused
    assert evaluate(agent, env, deterministic=False).gap < 0.05
    assert_same(learned(agent), learned(kind(gym.Wrapper(env), seed=0, **settings).learn(3000)))
    agent.save(tmp_path / "agent")
    assert_same(learned(agent), learned(Agent.load(tmp_path / "agent", env)))


def test_the_gradient_bandit_refuses_many_states():
    with pytest.raises(ValueError, match="Reinforce"):
        GradientBandit("GridWorld-v0")
