"""Horizons and the average reward, and all that an evaluation tells about a policy."""

import tracemalloc
from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from classic_models import access_control, random_walk, river_swim
from helpers import corridor, grid
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx  # noqa: PT013
from scipy.optimize import linprog

from bellgym import Model, evaluate, solve
from bellgym.planning import finite_horizon, policy_iteration
from bellgym.planning.evaluation import success
from bellgym.planning.solvers import induction


def sparse_arrays(seed, n_states=7, n_actions=2):
    """Few successors, so that chains are often periodic or fall into several classes."""
    rng = np.random.default_rng(seed)
    transitions = np.zeros((n_states, n_actions, n_states))
    for state, action in np.ndindex(n_states, n_actions):
        near = np.clip(state + rng.integers(-1, 3, rng.integers(1, 3)), 0, n_states - 1)
        np.add.at(transitions[state, action], near, rng.dirichlet([2] * len(near)))
    return transitions, rng.integers(1, 5, (n_states, n_actions)) * rng.choice([-1.0, 1.0])


def test_river_swim():
    river = river_swim()
    assert solve(river, 1, horizon=20).value == approx(3.397264, abs=1e-6)
    assert solve(river, criterion="average").value == approx(0.428622, abs=1e-6)
    right = evaluate([1] * 6, river, 1, horizon=4)
    assert (right.value, right.gap, right.is_optimal) == (0, approx(0.02), False)
    assert evaluate([0] * 6, river, 1, horizon=4).is_optimal
    assert evaluate([1] * 6, river, criterion="average").is_optimal
    assert evaluate([0] * 6, river, criterion="average").gap == approx(0.423622, abs=1e-6)


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from([0.5, 1]), st.sampled_from([1, 3, 60, 150]))
def test_a_horizon_against_plain_backward_induction(seed, gamma, horizon):
    transitions, rewards = sparse_arrays(seed)
    model = Model.from_arrays(transitions, rewards, start=0)
    policy = np.random.default_rng(seed).dirichlet([1, 1], (horizon, 7))
    best, own, q = np.zeros((horizon + 1, 7)), np.zeros((horizon + 1, 7)), np.zeros(policy.shape)
    for t in reversed(range(horizon)):
        best[t] = (rewards + gamma * transitions @ best[t + 1]).max(axis=1)
        q[t] = rewards + gamma * transitions @ own[t + 1]
        own[t] = (policy[t] * q[t]).sum(axis=1)

    solution = solve(model, gamma, horizon=horizon)
    assert abs(solution.values - best).max() <= solution.error_bound < 1e-9
    assert evaluate(solution, model).is_optimal
    assert_allclose(evaluate(solution.policy, model, gamma, horizon=horizon).values, best)
    result = evaluate(policy, model, gamma, horizon=horizon)
    assert (result.value, result.gap) == (approx(own[0, 0]), approx(best[0, 0] - own[0, 0]))
    assert_allclose(result.q, q)
    assert_allclose(result.advantages, q - own[:-1, :, None], atol=1e-9)
    assert result.occupancy.sum() == approx(sum(gamma**t for t in range(horizon)))


def test_a_policy_that_ignores_the_time_falls_short_of_the_limit():
    lake = gym.make("FrozenLake8x8-v1")
    steady = evaluate(solve(lake, 0.99), lake, 1, horizon=200)
    assert (steady.value, steady.optimal_value) == approx((0.8630, 0.9132), abs=1e-4)
    assert steady.success_probability == approx(steady.value)
    assert not steady.is_optimal


def test_policies_for_each_time():
    env, going, standing = corridor(2), lambda state: 3, [0, 0, 0]
    assert evaluate([going, standing, going], env, 1, horizon=3).is_optimal
    late = evaluate([standing, standing, going], env, 1, horizon=3)
    assert (late.gap, late.mistakes.tolist()) == (100, [0])
    with pytest.raises(ValueError, match="for 2 times"):
        evaluate([going, going], env, horizon=3)
    with pytest.raises(ValueError, match="as floats"):
        evaluate(np.eye(4, dtype=int), corridor(3), horizon=4)


def test_a_long_horizon_takes_little_memory(monkeypatch):
    env = grid("random", shape=(60, 60), slip=0.2, step_reward=-1)
    finite_horizon(grid(), 3).policy  # noqa: B018
    tracemalloc.start()
    solution = finite_horizon(env, gamma=1)
    first, last = solution.values[0], solution.policy[-1]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert solution.horizon > 30_000
    assert peak < 50e6
    endless = solve(env, 1).values
    assert_allclose(first, np.where(np.isfinite(endless), endless, -solution.horizon))
    assert (solution.values[-2, 5], len(last)) == (solution.q[-1][5].max(), 3600)
    assert evaluate(solve(env, 1), env, horizon=solution.horizon).gap == approx(0, abs=1e-9)


def test_rows_that_are_worked_out_again_equal_the_stored_ones(monkeypatch):
    stored = solve(grid("cliff", slip=0.3), 1, horizon=300)
    values, policy = stored.values, stored.policy
    monkeypatch.setattr(induction, "_SMALL", 0)
    lazy = solve(grid("cliff", slip=0.3), 1, horizon=300)
    assert lazy.values.shape == values.shape
    for index in (7, -1, (290, 36), slice(None, None, -37), (slice(None), 3)):
        np.testing.assert_array_equal(lazy.values[index], values[index])
        np.testing.assert_array_equal(lazy.policy[index], policy[index])


def gain_and_bias(transitions, rewards, policy):
    """From the limiting matrix, to which the powers of (I + P)/2 converge."""
    step, paid = np.einsum("sa,sat->st", policy, transitions), (policy * rewards).sum(axis=1)
    limit = (np.eye(len(step)) + step) / 2
    for _ in range(30):
        limit = limit @ limit
        limit /= limit.sum(axis=1, keepdims=True)
    return (
        limit @ paid,
        np.linalg.solve(np.eye(len(step)) - step + limit, paid - limit @ paid),
        limit,
    )


@settings(max_examples=100)
@given(st.integers(0, 10**6))
def test_the_average_against_a_linear_program_and_all_policies(seed):
    transitions, rewards = sparse_arrays(seed)
    model = Model.from_arrays(transitions, rewards, start=0)
    # The least g with g ≥ P·g and g + h ≥ r + P·h (Puterman, section 9.3).
    own = np.repeat(np.eye(7), 2, axis=0)
    drift = transitions.reshape(14, 7) - own
    sides = np.block([[drift, 0 * drift], [-own, drift]]), np.r_[np.zeros(14), -rewards.ravel()]
    gain = linprog(np.repeat([1, 0], 7), *sides, bounds=(None, None)).x[:7]
    solution = solve(model, criterion="average")
    assert_allclose(solution.gain, gain, atol=1e-7)
    assert solution.error_bound < 1e-9

    every = [np.eye(2)[list(actions)] for actions in product(range(2), repeat=7)]
    runs = [gain_and_bias(transitions, rewards, policy) for policy in every]
    biases = [bias for own_gain, bias, _ in runs if np.allclose(own_gain, gain, atol=1e-7)]
    assert_allclose(solution.bias, np.max(biases, axis=0), atol=1e-6)
    assert evaluate(solution, model).is_optimal

    mixed = (every[seed % 128] + every[seed // 128 % 128]) / 2
    own_gain, bias, limit = gain_and_bias(transitions, rewards, mixed)
    result = evaluate(mixed, model, criterion="average")
    assert_allclose(
        [result.gain, result.bias, result.occupancy], [own_gain, bias, limit[0]], atol=1e-7
    )
    assert result.is_optimal == (own_gain[0] > gain[0] - 1e-9)
    assert_allclose((mixed * result.advantages).sum(axis=1), 0, atol=1e-7)


def test_published_and_closed_form_gains():
    assert solve(access_control(), criterion="average").value == approx(2.747642, abs=1e-6)
    assert solve(grid("sutton-5x5"), criterion="average").gain == approx(2)
    episodic = solve(corridor(3, step_reward=-1), criterion="average")
    assert (episodic.value, episodic.bias.tolist()) == (0, approx([98, 99, 100, 0]))
    # The left end of a long river is visited once in 7⁵⁰⁰ steps.
    assert solve(river_swim(500), criterion="average").value == approx(3 / 7)


@pytest.mark.parametrize(
    "options",
    [
        {"criterion": "mean"},
        {"criterion": "average", "gamma": 0.9},
        {"criterion": "average", "horizon": 5},
        {"horizon": 0},
    ],
)
def test_arguments_that_do_not_go_together(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        solve(corridor(2), **options)
    with pytest.raises(ValueError, match=next(iter(options))):
        evaluate([3, 3, 3], corridor(2), **options)


@pytest.mark.parametrize(("n", "gamma"), [(8, 0.9), (8, 1), (700, 0.99), (700, 1)])
def test_action_values_and_occupancy(n, gamma):
    rng = np.random.default_rng(n)
    transitions = rng.random((n, 2, n)) * (rng.random((n, 2, n)) < 8 / n) + 0.01 * np.eye(n)[-1]
    transitions /= transitions.sum(axis=2, keepdims=True)
    rewards, policy = rng.normal(size=(n, 2)), rng.dirichlet([1, 1], n)
    result = evaluate(
        policy, Model.from_arrays(transitions, rewards, terminal=[n - 1], start=3), gamma
    )
    steps = np.einsum("sa,sat->st", policy, transitions)[:-1, :-1]
    visits = np.linalg.inv(np.eye(n - 1) - gamma * steps)
    values = visits @ (policy * rewards).sum(axis=1)[:-1]
    q = rewards[:-1] + gamma * transitions[:-1, :, :-1] @ values
    assert_allclose(result.occupancy, [*visits[3], 0], atol=1e-12)
    assert_allclose(result.q[:-1], q, atol=1e-10)
    assert_allclose(result.advantages[:-1], q - values[:, None], atol=1e-10)


def test_an_endless_loop_is_visited_without_end():
    assert evaluate([3, 0, 0], corridor(2), 1).occupancy.tolist() == [1, np.inf, 0]


@pytest.mark.parametrize("limit", [2001, 20_000, 3_000_000])
@pytest.mark.parametrize("problem", ["map", "period 2", "period 3"])
def test_success_within_a_long_limit(problem, limit, monkeypatch):
    if problem == "map":
        model = Model.from_env(grid("random", shape=(25, 25), slip=0.2))
    elif problem == "period 2":
        model = random_walk(200)
    else:
        transitions = np.eye(4)[[[1], [2], [0], [3]]]
        transitions[2, 0] = 0.9999, 0, 0, 0.0001
        model = Model.from_arrays(transitions, transitions[..., 3], goal=[3], start=0)
    env = gym.make("TabularMDP-v0", model=model, max_steps=limit)
    policy = np.full(model.action_mask.shape, 1 / model.n_actions)
    monkeypatch.setattr(success, "_FEW_PRODUCTS", 10**12)
    stepped = evaluate(policy, env).success_probability
    monkeypatch.setattr(success, "_FEW_PRODUCTS", 1000)
    assert evaluate(policy, env).success_probability == approx(stepped, abs=1e-9)


def test_policy_iteration_from_the_books_random_policy():
    env, frames = grid("sutton-4x4"), []
    walk = np.full((16, 4), 0.25)
    solution = policy_iteration(env, 1, initial_policy=walk, on_iterate=frames.append)
    assert_allclose(frames[0].values[:4], [0, -14, -20, -22])
    assert_allclose(frames[1].values, solution.values, atol=1e-4)  # One improvement is enough.


@pytest.mark.parametrize("gamma", [0.9, 1])
@pytest.mark.parametrize("options", [{}, {"step_reward": -1, "slip": 0.1}, {"goal_reward": -5}])
def test_policy_iteration_from_a_policy_that_never_arrives(gamma, options):
    env, frames = grid("dyna-maze", **options), []
    solution = policy_iteration(
        env, gamma, initial_policy=lambda state: 2, on_iterate=frames.append
    )
    assert_allclose(solution.values, solve(env, gamma).values, atol=2e-6)
    assert gamma == 1 or (frames[0].policy[~solution.model.terminal] == 2).all()
