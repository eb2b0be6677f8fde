import gymnasium as gym
import numpy as np
import pytest
from agent_helpers import AsVector, Script, noisy, random_walk
from numpy.testing import assert_allclose

from bellgym import Model, evaluate, solve
from bellgym.agents import Agent, Identity, QLearning, TDPrediction


@pytest.mark.parametrize(("ending", "target"), [(None, 5), ("truncated", 5), ("terminated", 1)])
def test_one_update(ending, target):
    predictor = TDPrediction(Script([1.0], ending), [1, 0], gamma=0.5, learning_rate=0.25)
    predictor.v = [2, 8]
    assert predictor.learn(1).v.tolist() == [2 + 0.25 * (target - 2), 8]
    assert predictor.env.taken == [1]


@pytest.mark.parametrize("given", ["matrix", "function", "function of a vector"])
def test_one_update_on_features(given):
    env, rows = Script([1.0]), np.array([[1.0, 2.0], [3.0, 0.0]])
    env, features = {
        "matrix": (env, rows),
        "function": (env, lambda state: rows[state]),
        "function of a vector": (AsVector(env, rows / 2), lambda x: 2 * x),
    }[given]
    predictor = TDPrediction(env, "random", 0.5, 0.1, features=features)
    predictor.weights = [2, 1]
    assert_allclose(predictor.learn(1).weights, [2, 1] + 0.1 * (1 + 0.5 * 6 - 4) * rows[0])


def test_the_random_walk_has_the_books_values():
    predictor = TDPrediction(random_walk(), np.full((7, 2), 0.5), gamma=1, seed=0).learn(1_000_000)
    assert predictor.fused
    assert_allclose(predictor.v[1:6], np.arange(1, 6) / 6, atol=0.01)


def test_on_features_it_settles_at_the_td_fixed_point():
    rows = np.array([[0, 0], [1, 0], [1, 0], [1, 1], [0, 3], [0, 1], [0, 0]], float)
    moves = (np.eye(7, k=1) + np.eye(7, k=-1)) / 2
    weighted = rows.T * [0, 1, 2, 3, 2, 1, 0]  # by the visits of an episode
    fixed_point = np.linalg.solve(weighted @ (rows - moves @ rows), weighted[:, 5] / 2)
    predictor = TDPrediction(random_walk(), "random", 1, seed=0, features=rows).learn(2_000_000)
    assert predictor.fused
    assert_allclose(predictor.weights, fixed_point, atol=0.01)
    assert_allclose(predictor.v, rows @ predictor.weights)
    with pytest.raises(ValueError, match="read-only"):
        predictor.v[:] = 0


def test_every_form_of_a_policy_gives_its_exact_values():
    env = noisy(goal_reward=1)
    solution = solve(env, 0.9)
    agent = QLearning(env)
    agent.q = np.eye(4)[solution.policy]
    for policy in ("optimal", solution, solution.policy, agent, lambda s: solution.policy[s]):
        predictor = TDPrediction(env, policy, 0.9, seed=0).learn(300_000)
        assert_allclose(predictor.v, solution.values, atol=0.015)
        assert evaluate(predictor, env).is_optimal


def test_a_random_policy_keeps_to_legal_actions():
    mask = np.array([[True, False, True], [False, True, False]])
    model = Model.from_arrays(np.ones((2, 3, 2)) / 2, 100.0 * ~mask, action_mask=mask)
    env = gym.make("TabularMDP-v0", model=model)
    for layers in (env, gym.wrappers.TransformObservation(env, int, None)):
        assert not TDPrediction(layers, seed=0).learn(2000).episode_returns.any()


def test_an_env_without_a_model():
    """Sutton and Barto's figure 5.1 has about 0.43 for 20 against a ten."""
    predictor = TDPrediction("Blackjack-v1", lambda hand: int(hand[0] < 20), 1, seed=0)
    assert predictor.learn(30_000).v_values((20, 10, 0)) == pytest.approx(0.435, abs=0.1)


def test_a_function_of_continuous_observations_is_asked_at_each_step(tmp_path):
    def policy(x):
        return int(x[0] > 0.5)

    env = AsVector(Script([1.0, 1.0], "terminated"), [[0], [1], [2]])
    predictor = TDPrediction(env, policy, 1, 0.5, seed=0, features=Identity()).learn(200)
    assert env.env.taken[:4] == [0, 1, 0, 1]
    assert_allclose(predictor.v_values([[0], [1]]), [2, 1])
    assert predictor.predict([[0], [1]])[0].tolist() == [0, 1]

    predictor.save(path := tmp_path / "predictor")
    with pytest.raises(ValueError, match="functions="):
        Agent.load(path, env)
    assert_allclose(Agent.load(path, env, functions={"policy": policy}).weights, [-1, 2])


@pytest.mark.parametrize("policy", [[0, 2], [[0.5, 0.6], [1, 0]], [0], "greedy", None])
def test_bad_policies_are_refused(policy):
    with pytest.raises(ValueError, match="policy"):
        TDPrediction(Script([1.0]), policy)
