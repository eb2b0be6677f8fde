"""What is said of the optimum where states look alike."""

import gymnasium as gym
import numpy as np
import pytest

from bellgym import evaluate, solve
from bellgym.agents import Reinforce

BEST_CHANCE, BEST_VALUE = 2 - np.sqrt(2), -6 - 4 * np.sqrt(2)


def test_the_corridors_optimum_is_one_that_its_observations_allow():
    env = gym.make("ShortCorridor-v0")
    best = solve(env, gamma=1)
    assert (best.policy[0, 1], best.value) == pytest.approx((BEST_CHANCE, BEST_VALUE), rel=1e-9)
    assert evaluate(best, env).is_optimal
    assert best.predict(np.zeros(10_000, int))[0].mean() == pytest.approx(BEST_CHANCE, abs=0.02)
    near = evaluate(lambda observation: [0.41, 0.59], env, gamma=1)
    assert (round(near.value, 2), near.is_optimal) == (-11.66, False)
    assert near.gap == pytest.approx(BEST_VALUE - near.value)
    assert evaluate(lambda observation: 1, env, gamma=1).gap == np.inf
    assert evaluate(np.array([1, 0, 1, 0]), env, gamma=1).value == -3
    with pytest.raises(ValueError, match="look alike"):
        solve(env, method="value_iteration")


@pytest.mark.parametrize("gamma", [0, 0.3, 0.9, 0.999])
def test_no_chance_of_going_right_does_better(gamma):
    seeing = gym.make("ShortCorridor-v0", observation="index")
    values = [evaluate(np.tile([1 - p, p], (4, 1)), seeing, gamma).value for p in np.r_[0:1:101j]]
    assert -1e-9 <= solve(gym.make("ShortCorridor-v0"), gamma).value - max(values) < 2e-3


def test_a_policy_gradient_comes_close_to_that_optimum():
    agent = Reinforce("ShortCorridor-v0", gamma=1, learning_rate=2**-12, seed=0).learn(100_000)
    assert evaluate(agent, agent.env, deterministic=False).gap < 0.3
