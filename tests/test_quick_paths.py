"""The short cuts that steps and planning take give what the long way would."""

from itertools import combinations

import gymnasium as gym
import numpy as np
import pytest
from helpers import grid
from numpy.testing import assert_allclose

from bellgym.agents import DynaQ
from bellgym.agents.methods.planning.models import BATCH
from bellgym.agents.parts.learned_models import ACTION, COUNT, NEXT_STATE, STATE
from bellgym.wrappers import BackstepPunishment, vector


def test_a_batch_draws_pairs_evenly_and_outcomes_by_their_counts():
    planning = DynaQ(grid(["S..", "..G"], slip=0.6), seed=0).learn(3000).learner.rule
    drawn = np.zeros((6, 4, 6))
    for _ in range(600):
        planning.model.sample(planning.batch, BATCH, planning.rng, 0)
        np.add.at(drawn, tuple(planning.batch.steps.T[:3]), 1)
    seen, counts = planning.model.counts.outcomes(), np.zeros(drawn.shape)
    counts[tuple(seen[:, [STATE, ACTION, NEXT_STATE]].T.astype(int))] = seen[:, COUNT]
    expected = counts[:5] / counts[:5].sum(axis=2, keepdims=True) * drawn.sum() / 20
    assert (abs(drawn[:5] - expected) <= 4 * np.sqrt(expected)).all()


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_shaping_steps_a_patched_layer(depth):
    layer = env = gym.make("GridWorld-v0")
    shaped = BackstepPunishment(env)
    shaped.reset()
    shaped.step(1)
    for _ in range(depth):
        layer = layer.env
    step = layer.step
    layer.step = lambda action: (step(action)[0], 7.0, False, False, {})
    shaped.reset()
    assert shaped.step(1)[1] == 7


@pytest.mark.parametrize("inner", [lambda envs: envs, gym.vector.VectorWrapper])
def test_a_shaped_vector_step_gives_arrays_of_its_own(inner):
    envs = inner(gym.make_vec("GridWorld-v0", 2, layout=["SG"], step_reward=-1))
    envs = vector.BackstepPunishment(envs, penalty=0.5)
    envs.reset()
    *first, first_info = envs.step(np.array([3, 0]))
    *second, info = envs.step(np.array([3, 0]))
    arrays = [*first, *first_info.values(), *second, *info.values()]
    assert not any(np.shares_memory(*pair) for pair in combinations(arrays, 2))
    assert_allclose([second[1], info["raw_reward"]], [[0, -1.5], [0, -1]])
    assert info["_shaping_bonus"].tolist() == [False, True]
