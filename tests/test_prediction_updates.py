"""Each predictor's update, worked by hand or written out as in the book. Kernels run as Python."""

import numpy as np
import pytest
from agent_helpers import Script
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from bellgym.agents import LSTD, GradientTD, MonteCarloPrediction, Predictor, TDPrediction
from bellgym.agents.methods.prediction.td_prediction import TDPredictionRule
from bellgym.agents.parts.importance import OnPolicy
from bellgym.agents.protocols import Experience

ROWS = np.array([[1.0, 2.0], [3.0, 0.0], [0.0, 1.0]])
OFF = {"policy": np.tile([0.2, 0.8], (3, 1)), "behavior_policy": np.tile([0.5, 0.5], (3, 1))}


def play(predictor, states, rewards, ratios=None, ending="terminated"):
    """Give the rule one episode. `states` ends with the state after the last step."""
    learner = predictor.learner
    for t, reward in enumerate(rewards):
        if ratios is not None:
            predictor.importance.latest[0] = ratios[t]
        ends = [t == len(rewards) - 1 and ending == word for word in ("terminated", "truncated")]
        step = Experience(states[t], 0, reward, states[t + 1], *ends, t, t)
        learner.rule.update(learner.values, learner.policy, step)
    return predictor


def three_states(kind, **settings):
    return kind(Script([0.0, 0.0]), **{"gamma": 0.5} | settings)


@pytest.mark.parametrize(("first_visit", "value"), [(True, 4), (False, (4 + 8) / 2)])
def test_monte_carlo_averages_returns(first_visit, value):
    predictor = three_states(MonteCarloPrediction, first_visit=first_visit)
    play(predictor, [0, 1, 0, 2], [1, 2, 8])  # The returns are 4, 6 and 8.
    assert predictor.v.tolist() == [value, 6, 0]
    assert play(predictor, [1, 2], [10]).v[1] == 8


@pytest.mark.parametrize(
    ("kind", "values"),
    [("ordinary", [(6 * 3 + 0) / 2, (2 * 4 + 0.5 * 9) / 2]), ("weighted", [3, (8 + 4.5) / 2.5])],
)
def test_importance_sampling(kind, values):
    predictor = three_states(MonteCarloPrediction, importance_sampling=kind, **OFF)
    play(predictor, [0, 1, 2], [1, 4], ratios=[3, 2])
    play(predictor, [0, 1, 2], [7, 9], ratios=[0, 0.5])
    assert_allclose(predictor.v[:2], values)


def test_gradient_monte_carlo_goes_forward_and_bootstraps_at_a_time_limit():
    predictor = three_states(MonteCarloPrediction, learning_rate=0.1, features=ROWS)
    predictor.weights = [0, 4]
    play(predictor, [0, 1, 2], [1, 4], ending="truncated")  # The returns are 4 and 6.
    after_one = np.array([0, 4]) + 0.1 * (4 - 8) * ROWS[0]
    assert_allclose(predictor.weights, after_one + 0.1 * (6 + 1.2) * ROWS[1])


def test_off_policy_td_scales_its_step_by_the_ratio_of_the_action_taken():
    for seed in range(4):
        predictor = TDPrediction(Script([1.0, 1.0]), gamma=0.5, learning_rate=0.1, seed=seed, **OFF)
        predictor.v = [2, 8, 0]
        ratio = [0.4, 1.6][predictor.learn(1).env.taken[0]]
        assert predictor.v[0] == pytest.approx(2 + 0.1 * ratio * (1 + 0.5 * 8 - 2))


def test_n_steps_multiply_their_ratios():
    predictor = three_states(TDPrediction, learning_rate=0.1, n_steps=2, **OFF)
    predictor.v = [0, 0, 8]
    play(predictor, [0, 1, 2, 0], [1, 2, 4], ratios=[2, 3, 0.5])
    assert_allclose(predictor.v, [0.6 * (1 + 1 + 2), 0.15 * (2 + 2), 8 + 0.05 * (4 - 8)])


def test_accumulating_traces():
    predictor = three_states(TDPrediction, learning_rate=0.5, trace_decay=0.5)
    play(predictor, [0, 0, 1, 2], [0, 0, 8])  # z ends as (1/16 + 1/4, 1, 0).
    assert predictor.v.tolist() == [4 * 5 / 16, 4, 0]


def test_the_offline_lambda_return():
    predictor = three_states(TDPrediction, learning_rate=0.5, trace_decay=0.25, offline=True)
    predictor.v = [0, 4, 0]
    assert play(predictor, [0, 1], [1], ending=None).v.tolist() == [0, 4, 0]
    play(predictor, [0, 1, 2], [1, 8])  # The first λ-return is 1 + (0.75·4 + 0.25·8) / 2.
    assert predictor.v.tolist() == [3.5 / 2, 6, 0]


episodes = st.lists(
    st.tuples(st.integers(0, 2), st.integers(-3, 3), st.sampled_from([0, 0.5, 1, 2])),
    min_size=1,
    max_size=8,
)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(episodes)
def test_off_policy_traces_are_the_books(episode):
    states, rewards, ratios = zip(*episode, strict=True)
    x, w, z = np.vstack([ROWS[list(states)], [0, 0]]), np.zeros(2), np.zeros(2)
    predictor = three_states(
        TDPrediction, learning_rate=0.05, trace_decay=0.8, features=ROWS, **OFF
    )
    for _ in range(2):
        z[:] = 0
        for t, reward in enumerate(rewards):
            z = ratios[t] * (0.4 * z + x[t])
            w = w + 0.05 * (reward + 0.5 * w @ x[t + 1] - w @ x[t]) * z
        play(predictor, [*states, 0], rewards, ratios)
    assert_allclose(predictor.weights, w, atol=1e-12)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(episodes)
def test_true_online_td_is_the_online_lambda_return_algorithm(episode):
    states, rewards, _ = zip(*episode, strict=True)
    x, ends = np.vstack([ROWS[list(states)], [0, 0]]), [np.array([1.0, -1.0])]
    for horizon in range(1, len(rewards) + 1):
        returns, later = [], ends[horizon - 1] @ x[horizon]
        for t in reversed(range(horizon)):
            later = rewards[t] + 0.5 * (0.2 * ends[t] @ x[t + 1] + 0.8 * later)
            returns.insert(0, later)
        w = ends[0]
        for t in range(horizon):
            w = w + 0.05 * (returns[t] - w @ x[t]) * x[t]
        ends.append(w)
    options = {"trace_decay": 0.8, "true_online": True, "features": ROWS}
    predictor = three_states(TDPrediction, learning_rate=0.05, **options)
    predictor.weights = ends[0]
    assert_allclose(play(predictor, [*states, 0], rewards).weights, ends[-1], atol=1e-12)


@pytest.mark.parametrize(("variant", "push"), [("tdc", 3), ("gtd2", 5)])
def test_gradient_td(variant, push):
    options = {"variant": variant, "error_rate": 0.25, "features": ROWS, **OFF}
    predictor = three_states(GradientTD, learning_rate=0.1, **options)
    predictor.weights, u = [2, 1], predictor.memory.arrays["errors"][:, 0]
    u[:] = 1, 2
    play(predictor, [0, 1], [4], ratios=[2], ending=None)  # δ = 4 + 3 − 4 = 3, and e = 5.
    assert_allclose(predictor.weights, [2, 1] + 0.2 * (push * ROWS[0] - 0.5 * 5 * ROWS[1]))
    assert_allclose(u, [1, 2] + 0.5 * (3 - 5) * ROWS[0])


def test_lstd_solves_for_the_steps_so_far():
    predictor = three_states(LSTD, regularization=1.0, features=ROWS, **OFF)
    play(predictor, [0, 1, 2], [1, 4], ratios=[2, 1])
    a = np.array([[2 * -0.5 + 9, 2 * 2], [2 * 2 * -0.5, 2 * 2 * 2]])
    assert_allclose(predictor.weights, np.linalg.solve(a + np.eye(2), [2 + 12, 4]))


def test_lstd_on_a_table_is_the_books_batch_td():
    """Sutton and Barto's example 6.4, where Monte Carlo gives A the value 0."""
    batch, averages = three_states(LSTD, gamma=1), three_states(MonteCarloPrediction, gamma=1)
    for predictor in (batch, averages):
        play(predictor, [0, 1, 2], [0, 0])
        for reward in [1] * 6 + [0]:
            play(predictor, [1, 2], [reward])
    assert_allclose([batch.v, averages.v], [[0.75, 0.75, 0], [0, 0.75, 0]])
    batch.gamma = 0.5
    assert_allclose(batch.v, [0.375, 0.75, 0])
    with pytest.raises(AttributeError, match="cannot be assigned"):
        batch.v = 0
    with pytest.raises(ValueError, match="read-only"):
        batch.v[0] = 0


@pytest.mark.parametrize(
    ("kind", "options", "reason"),
    [
        (TDPrediction, {"behavior_policy": [0, 0, 0]}, "cover.* action 1 in state 0"),
        (LSTD, {"policy": [1, 1, 0], "behavior_policy": [1, 0, 0]}, "cover.* in state 1"),
        (TDPrediction, {"behavior_policy": [0]}, "In behavior_policy"),
        (TDPrediction, {"true_online": True, **OFF}, "cannot take a behavior_policy"),
        (TDPrediction, {"offline": True, **OFF}, "cannot take a behavior_policy"),
        (TDPrediction, {"offline": True, "true_online": True}, "two forms"),
        (TDPrediction, {"n_steps": 2, "trace_decay": 0.5}, "two ways"),
        (TDPrediction, {"exploration": None}, "pass behavior_policy"),
        (MonteCarloPrediction, {"replay": True}, "cannot use replay"),
        (MonteCarloPrediction, {"n_steps": 2}, "whole return"),
        (MonteCarloPrediction, {"importance_sampling": "plain"}, "ordinary"),
        (GradientTD, {"variant": "gtd"}, "gtd2"),
        (LSTD, {"learning_rate": 0.1}, "solves for its weights"),
        (LSTD, {"regularization": 0}, "above 0"),
    ],
)
def test_what_makes_no_sense_is_refused(kind, options, reason):
    with pytest.raises(ValueError, match=reason):
        three_states(kind, **options)


def test_a_users_rule_that_ignores_the_ratio_cannot_go_off_policy():
    class OnPolicyOnly(Predictor):
        def update_rule(self):
            return TDPredictionRule(self.gamma, OnPolicy())

    with pytest.raises(ValueError, match=r"does not use self\.importance"):
        three_states(OnPolicyOnly, **OFF)
