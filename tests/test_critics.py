"""Learned values against V^π and Q^π, which are worked out here with dense linear algebra."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize

from bellgym import evaluate, evaluate_q, evaluate_v, plots, solve
from bellgym.agents import ActorCritic, EpsilonGreedy, QLearning, Reinforce, Sarsa, TDPrediction
from bellgym.core.errors import UnboundedValues
from bellgym.sb3 import ExactGapCallback, make_vec_env
from bellgym.wrappers import BackstepPunishment, PotentialShaping

SMALL = {"layout": ["S..", ".#.", "..G"], "slip": 0.2, "goal_reward": 10, "step_reward": -0.1}
QUICK = {"n_steps": 32, "gamma": 0.9, "seed": 0}
UNIFORM = np.full((9, 4), 0.25)


def grid(**changed):
    return gym.make("GridWorld-v0", **SMALL | changed)


def chain_of(env, policy):
    """The chances of going on from state to state, and each state's expected reward."""
    onward, rewards = np.zeros((len(policy),) * 2), np.zeros(len(policy))
    for (state, action), chance in np.ndenumerate(policy):
        for probability, there, reward, ends in env.unwrapped.P[state][action]:
            onward[state, there] += chance * probability * (not ends)
            rewards[state] += chance * probability * reward
    return onward, rewards


def values_of(env, policy, gamma):
    onward, rewards = chain_of(env, policy)
    return np.linalg.solve(np.eye(len(policy)) - gamma * onward, rewards)


def outputs_of(model):
    with torch.no_grad():
        states = torch.arange(9)
        chances = model.policy.get_distribution(states).distribution.probs.double().numpy()
        return chances, model.policy.predict_values(states).numpy().ravel()


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([1, 5, 40, 3000, None]), st.booleans())
def test_errors_are_weighted_by_the_steps_of_an_episode(seed, limit, has_goal):
    rng = np.random.default_rng(seed)
    env = grid(max_steps=limit, **{} if has_goal else {"goal": []})
    policy, v = rng.dirichlet(np.ones(4), 9), rng.normal(size=9)
    onward, visits, now = chain_of(env, policy)[0], np.zeros(9), np.eye(9)[0]
    for _ in range(limit or 20_000):
        visits, now = visits + now, now @ onward
    weights = visits / visits.sum() if limit or has_goal else now
    truth = values_of(env, policy, 0.9)
    errors, found = v - truth, evaluate_v(v, env, 0.9, policy=policy)
    assert found.weights == pytest.approx(weights, abs=1e-8)
    assert found.bias == pytest.approx(weights @ errors)
    assert found.rmse == pytest.approx(np.sqrt(weights @ errors**2))
    live = [0, 1, 2, 3, 5, 6, 7] + [8] * (not has_goal)
    assert found.unweighted_rmse == pytest.approx(np.sqrt(np.mean(errors[live] ** 2)))
    if has_goal and limit != 1:
        spreads = [weights @ (x - weights @ x) ** 2 for x in (errors, truth)]
        assert found.explained_variance == pytest.approx(1 - spreads[0] / spreads[1])


def test_a_loop_under_a_huge_time_limit_is_not_stepped_through():
    env = gym.make("GridWorld-v0", layout=["S..", "#.."], goal=[], max_steps=10**15)
    circling = np.array([3, 3, 1, 0, 0, 2])
    weights = evaluate_v(np.zeros(6), env, policy=circling).weights
    assert weights == pytest.approx([0, 0.25, 0.25, 0, 0.25, 0.25], abs=1e-12)


@pytest.mark.parametrize("algorithm", [PPO, A2C, MaskablePPO])
def test_a_critic_is_held_to_its_stochastic_policy_on_the_shaped_rewards(algorithm):
    potential = np.arange(9.0)
    model = algorithm(
        "MlpPolicy", PotentialShaping(grid(), potential, 0.9), **QUICK | {"n_steps": 64}
    )
    chances, v = outputs_of(model.learn(64))
    found = evaluate_v(model)
    expected = v - (values_of(grid(), chances, 0.9) - potential)
    assert found.errors[found.states] == pytest.approx(expected[found.states], abs=1e-4)
    assert np.isnan(found.errors[[4, 8]]).all()


def test_a_critic_under_vec_normalize_is_held_to_the_scaled_rewards(tmp_path):
    envs = make_vec_env("GridWorld-v0", 2, 0, SMALL)
    envs = VecNormalize(envs, norm_obs=False, clip_reward=100, gamma=0.9)
    model = PPO("MlpPolicy", envs, **QUICK).learn(128)
    scale = np.sqrt(envs.ret_rms.var)
    expected = values_of(grid(), outputs_of(model)[0], 0.9)[0] / scale
    assert abs(scale - 1) > 0.2
    for problem in None, grid(), envs:
        assert evaluate_v(model, problem).true_v[0] == pytest.approx(expected, rel=1e-4)
    model.save(tmp_path / "ppo")
    loaded = PPO.load(tmp_path / "ppo")
    assert evaluate_v(loaded, envs).true_v[0] == pytest.approx(expected, rel=1e-4)
    with pytest.raises(ValueError, match="trained under VecNormalize"):
        evaluate_v(loaded, grid())


def test_a_predictor_is_held_to_its_target_policy():
    target = np.tile([0.1, 0.4, 0.1, 0.4], (9, 1))
    predictor = TDPrediction(grid(), target, 0.9, seed=0, behavior_policy="random")
    before, after = evaluate_v(predictor), evaluate_v(predictor.learn(200_000))
    assert after.true_v == pytest.approx(values_of(grid(), target, 0.9))
    assert after.rmse < 0.1 < 2 < before.rmse


@pytest.mark.parametrize("method", [ActorCritic, Reinforce])
def test_our_critics_follow_their_own_policy(method):
    agent = method(grid(), gamma=0.9, seed=0)
    agent.weights = np.random.default_rng(0).normal(size=(4, 9))
    chances = np.exp(agent.weights.T) / np.exp(agent.weights).sum(axis=0)[:, None]
    agent.v = values_of(grid(), chances, 0.9) + 0.5
    found = evaluate_v(agent)
    assert (found.bias, found.rmse, found.explained_variance) == pytest.approx((0.5, 0.5, 1))


def test_a_differential_critic_may_be_off_by_a_constant():
    env = grid(goal=[], cell_rewards={(2, 2): 3})
    agent, (onward, rewards) = ActorCritic(env, average_rate=0.01), chain_of(env, UNIFORM)
    gain = np.linalg.matrix_power(onward, 4096)[0] @ rewards
    rewards[4] = gain  # The wall.
    agent.v = 7 + np.linalg.lstsq(np.eye(9) - onward, rewards - gain)[0]
    assert evaluate_v(agent).rmse < 1e-8


def test_modules_and_functions_need_their_policy():
    critic = torch.nn.Embedding(9, 1)
    v = critic.weight.detach().numpy().ravel()
    expected = evaluate_v(v, grid(), policy=UNIFORM).rmse
    for learner in critic, lambda state: v[state]:
        assert evaluate_v(learner, grid(), policy=UNIFORM).rmse == pytest.approx(expected)
        with pytest.raises(ValueError, match="Pass policy="):
            evaluate_v(learner, grid())


def test_what_has_no_true_values_is_refused():
    for learner, message in [
        (QLearning(grid()), "evaluate_q"),
        (DQN("MlpPolicy", grid(), buffer_size=10), "evaluate_q"),
        (Reinforce(grid(), baseline=False), "baseline=False"),
        (ActorCritic(BackstepPunishment(grid())), "previous state"),
        (np.zeros(9), "Pass problem="),
    ]:
        with pytest.raises(ValueError, match=message):
            evaluate_v(learner)
    for v, message in [(np.zeros((9, 4)), "one number for each"), (np.full(9, np.nan), "finite")]:
        with pytest.raises(ValueError, match=message):
            evaluate_v(v, grid(), policy=UNIFORM)
    with pytest.raises(UnboundedValues):
        evaluate_v(np.zeros(9), grid(slip=0), 1, policy=lambda state: 0)


def test_action_values_can_be_held_to_those_of_a_policy():
    env, v = grid(), values_of(grid(), UNIFORM, 0.9)
    steps = [chain_of(env, np.tile(row, (9, 1))) for row in np.eye(4)]
    q = np.column_stack([rewards + 0.9 * onward @ v for onward, rewards in steps])
    found = evaluate_q(q + 1, env, 0.9, policy=UNIFORM)
    assert (found.bias, found.rmse) == pytest.approx((1, 1))
    assert found.optimal_q == pytest.approx(solve(env, 0.9).q, abs=1e-5)
    assert evaluate_q(q, env, 0.9).bias < -1


def test_sarsa_learns_the_values_of_its_exploring_policy():
    agent = Sarsa(
        grid(), gamma=0.9, exploration=EpsilonGreedy(0.6), learning_rate=0.003, seed=0
    ).learn(10**6)
    assert evaluate_q(agent, policy=agent, deterministic=False).rmse < 0.2
    assert evaluate_q(agent).rmse > 1


def test_the_callback_logs_both_gaps_and_the_critic():
    model, callback = A2C("MlpPolicy", grid(), **QUICK), ExactGapCallback(every=50)
    last = model.learn(64, callback) and callback.history[-1]
    chances = outputs_of(model)[0]
    for kind, policy in ("greedy", np.eye(4)[chances.argmax(axis=1)]), ("stochastic", chances):
        value = values_of(grid(), policy, 0.9)[0]
        assert last[f"{kind}_value"] == pytest.approx(value, abs=1e-5)
        assert last[f"{kind}_gap"] == pytest.approx(solve(grid(), 0.9).value - value, abs=1e-5)
    assert last["gap"] == last["greedy_gap"] == evaluate(model, grid()).gap
    assert last["v_rmse"] == evaluate_v(model).rmse


def test_the_picture_has_a_map_only_where_there_is_one():
    pool = gym.make("GridWorld-v0", layout="maze", layout_seed=range(15), goal="random")
    for problem, n_images in (grid(), 2), (gym.make("Taxi-v4"), 0), (pool, 0):
        best = solve(problem)
        chances = np.full(best.q.shape, 1 / best.model.n_actions)
        figure = plots.v_figure(problem, evaluate_v(best.values, problem, policy=chances))
        assert len(figure.axes[1].images) == n_images
        figure.draw_without_rendering()
