"""The short cuts that steps and planning take give what the long way would."""

import copy
from itertools import combinations

import gymnasium as gym
import numpy as np
import pytest
from helpers import assert_same, grid
from numpy.testing import assert_allclose

from bellgym.agents import LSPI, DynaQ
from bellgym.agents.methods.planning.models import BATCH
from bellgym.agents.parts.learned_models import ACTION, COUNT, NEXT_STATE, STATE
from bellgym.agents.parts.lstdq import LSTDQ, TableLSTDQ
from bellgym.agents.parts.step_sizes import KestenSteps
from bellgym.agents.runtime.record import Record
from bellgym.wrappers import BackstepPunishment, RewardDistanceReduction, vector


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


def test_copies_with_goals_of_their_own_step_as_single_envs_would():
    options = {"shape": (3, 3), "observation": "image", "max_steps": 6}
    native = vector.RewardDistanceReduction(gym.make_vec("GridWorld-v0", 6, **options))
    plain = gym.make_vec("GridWorld-v0", 6, "sync", wrappers=[RewardDistanceReduction], **options)
    for envs in native, plain:
        envs.reset(seed=0)
        for goal, chosen in ((0, 1), [0, 1, 1, 0, 0, 1]), ((1, 1), [0, 0, 0, 1, 0, 0]):
            envs.reset(options={"goal": goal, "reset_mask": np.array(chosen, bool)})
    for actions in np.random.default_rng(0).integers(4, size=(12, 6)):
        assert_same(native.step(actions), plain.step(actions))


@pytest.mark.parametrize(("side", "ridge"), [(3, None), (3, 2.0), (18, None)])
def test_on_a_table_lstdq_needs_only_the_states_values(side, ridge):
    env = grid("empty", shape=(side, side), slip=0.2, step_reward=-1, start="random")
    agent = LSPI(env, seed=0).learn(8 * side**2)
    given = agent._samples, agent.learner.values, 4
    quick, general = TableLSTDQ(*given), LSTDQ(*given, 1)
    policy = np.random.default_rng(0).dirichlet(np.ones(4), len(quick.states))
    assert_allclose(*(way.weights_for(policy, 0.9, ridge) for way in (quick, general)), atol=1e-9)


def test_the_record_keeps_what_it_has_shown():
    record, shown = Record(), []
    for n in range(20):
        for part in np.array_split(np.arange(n), 2):
            record.add(part / 2, part)
        shown.append(record.lengths)
    everything = np.concatenate([np.arange(n) for n in range(20)])
    assert [part.tolist() for part in shown] == [everything[: len(x)].tolist() for x in shown]
    assert copy.deepcopy(record).returns.tolist() == (everything / 2).tolist()


@pytest.mark.parametrize("is_scattered", [False, True])
def test_kestens_rule_counts_runs_of_one_sign(is_scattered):
    steps = KestenSteps(10.0, np.zeros((1, 1)), is_scattered)
    changes = [steps.record(0, 0, error) for error in (0.0, 2.0, 1.0, -3.0, 0.0, -1.0, 0.5)]
    assert changes == [False, True, True, True, False, True, True]
    assert steps.size(0, 0, 0) == 10 / 12
