"""The textbook methods, one sweep at a time."""

import gymnasium as gym
import numpy as np
import pytest

from bellgym.planning import sweeps

METHODS = ["value_iteration", "q_iteration", "policy_iteration"]


@pytest.mark.parametrize("method", METHODS)
def test_the_last_sweep_has_the_books_values(method):
    *_, last = sweeps(gym.make("GridWorld-v0", layout="sutton-5x5"), 0.9, method)
    assert last.values[:5] == pytest.approx([22.0, 24.4, 22.0, 19.4, 17.5], abs=0.05)


def test_policy_iteration_shows_each_sweep_of_an_evaluation():
    env = gym.make("GridWorld-v0", layout=["S.G"], step_reward=-1)
    steps = list(sweeps(env, 0.5, "policy_iteration", theta=0.3))
    assert [step.values[0] for step in steps[:3]] == [-1, -1.5, -1.75]
    assert [step.policy[1] for step in steps[:4]] == [0, 0, 0, 3]


def test_a_state_that_pays_for_ever_is_worth_minus_infinity():
    env = gym.make("GridWorld-v0", layout=["SG#."], step_reward=-1)
    *_, last = sweeps(env, 1)
    assert last.values.tolist() == [100, 0, 0, -np.inf]


def test_bad_arguments_are_refused_before_the_first_sweep():
    with pytest.raises(ValueError, match="method must be one of"):
        sweeps(gym.make("GridWorld-v0"), method="auto")
