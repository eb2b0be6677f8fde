"""Exact answers where the maze changes, the rewards are noisy, or the states look alike."""

import gymnasium as gym
import numpy as np
import pytest

from bellgym import evaluate, solve
from bellgym.experiments import sweep


def test_an_array_may_have_a_row_for_the_only_observation():
    env = gym.make("ShortCorridor-v0")
    assert round(evaluate(np.array([[0.41, 0.59]]), env, gamma=1).value, 2) == -11.66


def test_a_study_judges_the_maze_as_it_is_at_each_measurement(tmp_path):
    env = {"id": "GridWorld-v0", "layout": ["S.G", "..."], "changes": {"3000": ["S#G", "..."]}}
    variants = [{"agent": "q-learning", "gamma": 0.5}]
    study = {"seeds": 2, "steps": 8000, "measurements": 4, "env": env, "variants": variants}
    results = sweep(study, tmp_path, workers=1, progress_bar=False, report=False)
    assert results.curves(results.labels[0]).value[:, [1, -1]] == pytest.approx(
        np.array([[50, 12.5]] * 2)
    )


def test_a_model_can_be_sampled_with_noise():
    env = gym.make("TabularMDP-v0", model="CliffWalking-v1", reward_noise=3, max_steps=None)
    env.reset(seed=0)
    rewards = [env.step(3)[1] for _ in range(10_000)]
    assert (np.mean(rewards), np.std(rewards)) == pytest.approx((-1, 3), abs=0.1)
    assert solve(env, gamma=1).value == -13
