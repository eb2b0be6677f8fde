"""Verdicts and bounds do not depend on the scale of the rewards, nor on how states are numbered."""

from fractions import Fraction

import numpy as np
import pytest
from exact_fractions import random_exact
from helpers import grid
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx  # noqa: PT013

from bellgym import Model, audit_shaping, evaluate, solve
from bellgym.planning.solving import METHODS

seeds = st.integers(0, 10**6)
gammas = st.sampled_from(["0", "1/2", "9/10", "99/100", "9999/10000", "1"])


def exits(*rewards):
    """One state with an exit for each reward but the last, which a self-loop pays."""
    transitions = np.eye(2)[[[1] * (len(rewards) - 1) + [0], [1] * len(rewards)]]
    return Model.from_arrays(transitions, [rewards, [0] * len(rewards)], terminal=[1], axes="sas")


@pytest.mark.parametrize("gamma", [0.5, 0.99, 1])
@pytest.mark.parametrize("penalty", [-1e3, -1e9, -1e15, -1e100])
def test_a_huge_penalty_hides_no_mistake(gamma, penalty):
    model = exits(1, 50, penalty)
    result = evaluate([0, 0], model, gamma)
    assert (result.value, result.optimal_value, result.gap) == (1, 50, 49)
    assert not result.is_optimal
    assert solve(model, gamma).optimal_actions[0].tolist() == [False, True, False]
    audit = audit_shaping(model, gamma, reward=lambda s, a, t: [2, 1, penalty][a])
    assert (audit.preserves_optimum, audit.return_lost) == (False, 49)


@pytest.mark.parametrize("gamma", [0.9, 1])
def test_the_last_digits_decide(gamma):
    result = evaluate([0, 0], exits(1e15, 1e15 + 1, -1), gamma)
    assert (result.is_optimal, result.gap) == (False, 1)


def test_sums_that_differ_only_by_rounding_tie():
    transitions = np.eye(4)[[[1, 2], [3, 3], [3, 3], [3, 3]]]
    model = Model.from_arrays(transitions, [[0.1, 0.3], [0.2, 0.2], [0, 0], [0, 0]], start=0)
    for action in (0, 1):
        result = evaluate([action, 0, 0, 0], model, 1)
        assert (result.is_optimal, result.gap, result.value) == (True, 0, result.optimal_value)


@pytest.mark.parametrize("method", METHODS)
def test_cake_eating(method):
    sizes = np.linspace(0.01, 1, 100)
    eaten = sizes[:, None] - sizes + 0.001
    rewards = np.where(eaten > 0, np.sqrt(abs(eaten)), -1e10)
    model = Model.from_arrays(np.tile(np.eye(100), (100, 1, 1)), rewards, start=99, axes="sas")
    values = np.zeros(100)
    for _ in range(4000):
        values = (rewards + 0.99 * values).max(axis=1)
    solution = solve(model, 0.99, method)
    assert abs(solution.values - values).max() <= solution.error_bound <= 1e-6
    assert evaluate(solution, model).values == approx(values, abs=1e-11)
    assert (solution.optimal_actions.sum(axis=1) == 1).all()


@pytest.mark.parametrize("slip", [0.1, 1e-4, 1e-5, 1e-12])
@pytest.mark.parametrize("layout", [["S.", ".G"], "empty"])
def test_a_sure_prize_is_exact_however_rare_the_slip(layout, slip):
    env = grid(layout, slip=slip)
    solution = solve(env, 1)
    assert abs(solution.values[:-1] - 100).max() <= solution.error_bound < 1e-11
    walk = evaluate(np.full((len(solution.values), 4), 0.25), env, 1)
    assert (walk.is_optimal, walk.value) == (True, approx(100, rel=1e-14))


@settings(max_examples=300)
@given(seeds, gammas)
@example(282, "1/2")  # A loop that pays nothing is worth 0, and not 10⁻³⁰⁷.
def test_against_exact_fractions(seed, gamma):
    exact = random_exact(seed, gamma)
    (values, q), model, gamma = exact.optimum(), exact.model(), float(exact.gamma)
    solution, live = solve(model, gamma), ~model.terminal
    assert max(abs(Fraction(x) - v) for x, v in zip(solution.values, values, strict=True)) <= (
        solution.error_bound
    )

    # A float holds 16 digits of all that an optimal policy is paid, and no more.
    best = q.argmax(axis=1) * live
    paid = exact._replace(rewards=abs(exact.rewards))
    sizes = np.maximum(paid.values_of(solution.policy * live), paid.values_of(best))
    blur = 1e-15 * (abs(exact.rewards) + exact.transitions @ sizes + sizes[:, None]).astype(float)
    regrets = (values[:, None] - q).astype(float)
    assert solution.optimal_actions[live][regrets[live] == 0].all()
    assert not solution.optimal_actions[live][regrets[live] > 2 * blur[live]].any()
    assert evaluate(best, model, gamma).is_optimal
    assert evaluate(solution, model).is_optimal

    policy = np.where(np.random.default_rng(seed).random(len(best)) < 0.3, 0, best)
    result = evaluate(policy, model, gamma)
    assert result.gap > 0 or result.value == result.optimal_value
    if np.isfinite(result.values).all():
        gap = float(values[0] - exact.values_of(policy)[0])
        assert result.gap == approx(gap, rel=1e-9, abs=1e-14 * float(sizes[0]))
        assert result.is_optimal == (result.gap == 0) or gamma == 0


def verdicts(transitions, rewards, gamma, policy, start=0):
    model = Model.from_arrays(transitions, rewards, start=start, axes="sas")
    result = evaluate(policy, model, gamma)
    return solve(model, gamma).optimal_actions, result.is_optimal, result.gap


@settings(max_examples=150)
@given(seeds, gammas, st.integers(-12, 30), st.sampled_from([2.0**-40, 1e-9, 3.7, 1e12]))
def test_what_changes_nothing(seed, gamma, penalty, factor):
    exact, rng = random_exact(seed, gamma, orders=4), np.random.default_rng(seed)
    transitions, rewards = exact.transitions.astype(float), exact.rewards.astype(float)
    gamma, policy = float(exact.gamma), exact.optimum()[1].argmax(axis=1) * (rng.random(6) < 0.8)
    optimal, is_optimal, gap = verdicts(transitions, rewards, gamma, policy)

    worse = rewards[:, :1] - 10.0**penalty * (np.arange(6) < 5)[:, None]
    if optimal[:-1].any(axis=1).all():  # Else the penalty would bring a terminal state to life.
        more = (
            np.concatenate([transitions, transitions[:, :1]], axis=1),
            np.hstack([rewards, worse]),
        )
        actions, *verdict = verdicts(*more, gamma, policy)
        assert_array_equal(actions, np.pad(optimal, ((0, 0), (0, 1))))
        assert verdict == [is_optimal, approx(gap, rel=1e-6, abs=0)]

    actions, *verdict = verdicts(transitions, factor * rewards, gamma, policy)
    assert_array_equal(actions, optimal)
    assert verdict == [is_optimal, approx(factor * gap, rel=1e-6, abs=0)]

    old = rng.permutation(6)
    shuffled = transitions[old][:, :, old], rewards[old]
    actions, *verdict = verdicts(*shuffled, gamma, policy[old], start=old.argmin())
    assert_array_equal(actions, optimal[old])
    assert verdict == [is_optimal, approx(gap, rel=1e-6, abs=0)]


def test_a_leak_too_small_to_see_in_one_step_is_a_mistake():
    """Going round 0 → 1 → 0 falls into a hole once in 10¹⁸ times, and so in the end."""
    transitions = np.eye(4)[[[1, 2], [0, 0], [2, 2], [3, 3]]]
    transitions[1, :, 3] = 1e-18
    model = Model.from_arrays(transitions, [[0, 1], [0, 0], [0, 0], [0, 0]], start=0)
    result = evaluate([0] * 4, model, 1)
    assert (result.is_optimal, result.value, result.gap) == (False, 0, 1)
    assert evaluate(solve(model, 1), model).value == 1


@pytest.mark.parametrize("n", [10, 40])
def test_values_that_creep_are_not_taken_for_settled(n):
    """Haddad and Monmege's chain takes 2ⁿ steps to end, at the prize with probability 0.7."""
    transitions = np.zeros((2 * n + 1, 1, 2 * n + 1))
    transitions[n, 0, [n - 1, n + 1]] = 0.7, 0.3
    for state in set(range(1, 2 * n)) - {n}:
        transitions[state, 0, [n, state + np.sign(state - n)]] = 0.5
    model = Model.from_arrays(transitions, transitions[..., 0], terminal=[0, 2 * n], start=n)
    solution = solve(model, 1)
    assert abs(solution.value - 0.7) <= solution.error_bound <= 1e-6
    assert_allclose(evaluate(solution, model).value, 0.7, rtol=1e-14)


def test_a_sure_prize_is_proved_though_a_policy_can_dawdle_for_ages():
    n = 400
    transitions, states = np.zeros((n + 1, 2, n + 1)), np.arange(n)
    for action, onward in enumerate([0.1, 0.9]):
        transitions[states, action, states + 1] = onward
        transitions[states, action, np.maximum(states - 1, 0)] += 1 - onward
    solution = solve(Model.from_arrays(transitions, transitions[..., n], terminal=[n]), 1)
    assert abs(solution.values[:n] - 1).max() <= solution.error_bound < 1e-12
    assert solution.optimal_actions[:n].all()
