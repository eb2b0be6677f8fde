import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from gymnasium import wrappers
from helpers import corridor, grid
from numpy.testing import assert_allclose
from pytest import approx  # noqa: PT013
from scipy import sparse

import bellgym
from bellgym import Model, evaluate, evaluate_q, plan, solve
from bellgym.agents import QLearning
from bellgym.planning import policy_evaluation
from bellgym.wrappers import RewardDistanceReduction


def test_a_detour_has_its_exact_gap_and_mistake():
    result = evaluate([1, 3, 0, 3, 3, 0], grid(["S.G", "..."]), gamma=0.9)
    assert (result.value, result.optimal_value) == (approx(72.9), approx(90))
    assert (result.gap, result.is_optimal, result.mistakes.tolist()) == (approx(17.1), False, [0])


def test_ties_and_unreached_states_are_no_mistakes():
    env = grid(["S.", ".G"])
    for policy in (
        [3, 1, 0, 0],
        [1, 0, 3, 0],
        [[0, 0.5, 0, 0.5], [0, 1, 0, 0], [0, 0, 0, 1], [0] * 4],
    ):
        assert evaluate(policy, env).is_optimal
        assert evaluate(policy, env).gap == 0


def test_undiscounted_loops_are_not_optimal():
    assert evaluate([0, 0, 0], corridor(2), 1).gap == 100
    assert not evaluate([0, 0, 0], corridor(2), 1).is_optimal
    assert evaluate([0, 0, 0], corridor(2, step_reward=-1), 1).value == -np.inf


@pytest.mark.parametrize(("limit", "expected"), [(1, 0), (2, 0.64), (3, 0.64 * 1.4), (None, 1)])
def test_success_is_within_the_limit(limit, expected):
    env = corridor(2, slip=0.2, max_steps=limit)
    assert evaluate([3, 3, 3], env).success_probability == approx(expected)
    assert evaluate([3] * 3, corridor(2, max_steps=limit)).success_probability == (limit != 1)


def test_success_is_unknown_without_goals():
    model = Model.from_arrays(np.ones((2, 1, 2)) / 2, np.ones((2, 1)), terminal=[1])
    assert evaluate([0, 0], model).success_probability is None


def test_large_chains_agree_with_sweeps():
    rng, n = np.random.default_rng(0), 3000
    links = sparse.coo_array(
        (np.full(4 * n, 0.25), (np.arange(4 * n) // 4, rng.integers(n, size=4 * n)))
    )
    mixing = Model.from_arrays(links, rng.random((n, 1)))
    for model in (mixing, Model.from_env(grid("random", shape=(40, 40), slip=0.1))):
        policy = rng.dirichlet(np.ones(model.n_actions), model.n_states)
        assert_allclose(
            evaluate(policy, model).values, policy_evaluation(policy, model).values, atol=1e-6
        )


@pytest.mark.parametrize("mode", ["index", "coordinates", "image"])
def test_functions_see_the_envs_observations(mode):
    for env in (grid(observation=mode), wrappers.FlattenObservation(grid(observation=mode))):
        solution = solve(env)
        assert evaluate(lambda observation: solution.predict(observation)[0], env).is_optimal  # noqa: B023


def test_vector_envs_and_everyday_wrappers():
    policy = solve(grid())
    assert evaluate(policy, wrappers.RecordEpisodeStatistics(grid())).success_probability == 1
    for mode in (None, "sync"):
        env = gym.make_vec("GridWorld-v0", 2, mode, max_episode_steps=7)
        assert evaluate(policy, env).success_probability == 0
    with pytest.raises(ValueError, match="differ"):
        solve(gym.vector.SyncVectorEnv([grid, lambda: grid(slip=0.1)]))


def test_layers_without_an_exact_model_are_refused_by_name():
    for env, name in (
        (gym.make("CartPole-v1"), "CartPoleEnv"),
        (wrappers.NormalizeReward(grid()), "NormalizeReward"),
    ):
        for answer in (solve, plan):
            with pytest.raises(ValueError, match=name):
                answer(env)


@pytest.mark.parametrize(
    "policy", [[0, 0], [4, 0, 0], [-1, 0, 0], [1.5, 0, 0], np.ones((3, 4)), "right"]
)
def test_bad_policies(policy):
    with pytest.raises(ValueError, match="policy"):
        evaluate(policy, corridor(2))


def test_illegal_actions_cannot_beat_the_optimum():
    mask = [[0, 1], [1, 1]]
    model = Model.from_arrays(
        np.eye(2)[[[1, 1], [1, 1]]], [[9, 1], [0, 0]], start=0, action_mask=mask, axes="sas"
    )
    with pytest.raises(ValueError, match="0 in state 0"):
        evaluate([0, 0], model)


def test_gymnasiums_vector_recorder_and_flattener_are_understood():
    vector = wrappers.vector.RecordEpisodeStatistics(gym.make_vec("GridWorld-v0", 2))
    flat, best = wrappers.vector.FlattenObservation(vector), solve(grid()).policy
    assert evaluate(lambda one_hot: best[one_hot.argmax()], flat).is_optimal


def test_a_function_that_samples_is_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="instead of sampling"):
        evaluate(lambda _: rng.integers(4) if rng.random() < 0.1 else 3, corridor(2))


def test_q_errors_cover_states_that_the_policy_never_reaches():
    env = grid(["S.G", "..#"])
    q = solve(env, 0.5).q + 1
    q[3, 1] = 60  # Down from the lower left corner, which is truly worth 12.5.
    errors = evaluate_q(q, env, 0.5)
    assert evaluate(errors.policy, env, 0.5).is_optimal
    assert errors.mistakes.tolist() == [3]
    assert_allclose(errors.value_errors, [1, 1, np.nan, 35, 1, np.nan])
    assert (errors.bias, errors.rmse) == (approx(38 / 4), approx(np.sqrt((15 + 47.5**2) / 16)))
    assert evaluate_q(lambda state: q[state], env, 0.5).rmse == errors.rmse
    with pytest.raises(ValueError, match="NaN"):
        evaluate_q(q * np.nan, env)


def test_q_errors_default_to_the_agents_own_shaped_env_and_discount():
    env = RewardDistanceReduction(grid(), gamma=0.9)
    agent = QLearning(env, 0.9, seed=0).learn(100_000)
    assert evaluate_q(agent).rmse < 1e-9
    assert evaluate_q(agent, grid()).bias < -40


def ring(name):
    """Only action 1 pays, and only in the last of three states. They are found out of order."""
    places = [name(2), name(0), name(1)]

    def outcomes(state, action):
        following = places[(places.index(state) + 1) % 3]
        yield 1, following, action if state == places[-1] else -action, False

    return bellgym.Model.from_function(outcomes, {places[0]: 1}, 2)


def test_a_function_gets_the_users_states_or_their_numbers_whichever_it_takes():
    model = ring(lambda k: (k, "east"))
    assert bellgym.evaluate(lambda state: int(state[0] == 1), model).is_optimal
    assert bellgym.evaluate(lambda number: [0, 0, 1][number], model).is_optimal


def test_a_function_that_could_take_either_is_refused():
    model = ring(int)
    with pytest.raises(ValueError, match="states or their numbers"):
        bellgym.evaluate(lambda state: int(state == 1), model)
    assert bellgym.evaluate([int(state == 1) for state in model.states], model).is_optimal


def test_a_pandas_table_is_not_read_against_its_labels():
    best = bellgym.solve(lake := gym.make("FrozenLake-v1"))
    policy, q = pd.Series(best.policy), pd.DataFrame(best.q, columns=list("LDRU"))
    assert bellgym.evaluate(policy, lake).is_optimal
    assert bellgym.evaluate_q(q, lake).rmse < 1e-5
    with pytest.raises(ValueError, match="sort_index"):
        bellgym.evaluate(policy.sort_values(), lake)
    with pytest.raises(ValueError, match="sort_index"):
        bellgym.evaluate_q(q[::-1], lake)
