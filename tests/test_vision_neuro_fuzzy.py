"""BSplineRegressor."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import make_lsq_spline
from sklearn import datasets
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

from bellgym.vision import BSplineRegressor


def surface(X):
    return np.stack([np.sin(3 * X[:, 0]) * X[:, 1], X[:, 0] ** 2 - X[:, 1]], axis=1)


def points(n, dims=2, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (n, dims))


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_least_squares_matches_scipys_spline(degree):
    x = np.sort(points(300, 1)[:, 0])
    y = np.sin(4 * x) + 0.1 * points(300, 1, seed=1)[:, 0]
    knots = np.pad(np.linspace(x[0], x[-1], 9 - degree), degree, "edge")
    expected = make_lsq_spline(x, y, knots, degree)
    model = BSplineRegressor(8, degree, smoothing=1e-10).fit(x[:, None], y)
    np.testing.assert_allclose(model.singletons_[:, 0], expected.c, atol=1e-6)
    np.testing.assert_allclose(model.predict(x[:, None]), expected(x), atol=1e-6)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(1, 4), st.integers(1, 3), st.integers(1, 3), st.integers(-60, 60))
def test_a_plane_is_exact_even_in_cells_without_data(dims, degree, spare_terms, power):
    X, fresh, slopes = points(12, dims), points(50, dims, seed=1), np.arange(1, dims + 1)
    scale = 10.0**power
    model = BSplineRegressor(degree + spare_terms, degree, limits=(-scale, scale))
    model.fit(X * scale, X @ slopes + 2)
    np.testing.assert_allclose(model.predict(fresh * scale), fresh @ slopes + 2, atol=1e-8)


@pytest.mark.parametrize("solver", ["least_squares", "online"])
def test_both_solvers_learn_curved_outputs(solver):
    X, fresh = points(3000), 0.98 * points(500, seed=1)
    model = BSplineRegressor(solver=solver).fit(X, surface(X))
    assert np.abs(model.predict(fresh) - surface(fresh)).max() < 0.02


def r2(model, X, y):
    return cross_val_score(model, X, y, cv=5).mean()


@pytest.mark.parametrize("columns", [[2, 3, 8], [2], [0, 1, 4], [2, 3, 6, 8]])
def test_noisy_data_is_fitted_no_worse_than_by_a_plane(columns):
    X, y = datasets.load_diabetes(return_X_y=True)
    X = X[:, columns]
    assert r2(BSplineRegressor(), X, y) > r2(LinearRegression(), X, y) - 0.002


def test_curved_data_is_fitted_far_better_than_by_a_plane():
    X, y = datasets.make_friedman1(400, 5, noise=1, random_state=0)
    assert r2(BSplineRegressor(), X, y) > 0.88 > 0.75 > r2(LinearRegression(), X, y)
    x = np.linspace(0, 6, 25)[:, None]
    between = x[1:] - 0.125
    estimates = BSplineRegressor().fit(x, np.sin(x[:, 0])).predict(between)
    np.testing.assert_allclose(estimates, np.sin(between[:, 0]), atol=0.02)


@pytest.mark.parametrize("unit", [1e-150, 1, 1e150])
def test_each_output_gets_its_own_smoothing_in_any_unit(unit):
    X = points(400)
    y = np.column_stack([surface(X)[:, 0], X[:, 0] + points(400, seed=1)[:, 0]])
    exact, noisy = BSplineRegressor().fit(X, unit * y).smoothing_
    assert exact < 0.01
    assert noisy == np.inf


def test_later_batches_may_lie_beyond_the_first():
    rng, model = np.random.default_rng(0), BSplineRegressor()
    for reach in np.linspace(0.1, 1, 30):
        X = reach * rng.uniform(-1, 1, (400, 2))
        model.partial_fit(X, surface(X))
    fresh = 0.9 * points(200, seed=1)
    assert np.abs(model.predict(fresh) - surface(fresh)).mean() < 0.02
    before = model.predict(fresh)
    model.partial_fit([[1.1, 0]], surface(np.array([[1.1, 0]])))
    assert model.limits_[0, 1] == 1.1
    assert np.abs(model.predict(fresh) - before).mean() < 0.01


def test_settings_that_change_between_batches_take_effect_or_raise():
    model = BSplineRegressor(limits=(0, 1)).partial_fit([[0.0], [1.0]], [0, 1])
    model.set_params(limits=(0, 2)).partial_fit([[0.5]], [0.5])
    assert model.centres_[0, -1] == 2
    with pytest.raises(ValueError, match="n_terms or degree has changed"):
        model.set_params(n_terms=5).partial_fit([[0.5]], [0.5])


def test_one_online_step_by_hand():
    model = BSplineRegressor(3, 1, limits=(0, 2), learning_rate=0.5).partial_fit([[0.0]], [1.0])
    model.partial_fit([[1.25]], [3.0])  # φ = (0, 0.75, 0.25), ‖φ‖² = 0.625, and the error is 2
    np.testing.assert_allclose(model.singletons_[:, 0], [1, 2.2, 1.4])


def test_a_gap_in_the_data_is_bridged_and_the_ends_are_held():
    x = np.concatenate([np.linspace(0, 1, 100), np.linspace(4, 5, 100)])[:, None]
    model = BSplineRegressor(20).fit(x, np.where(x[:, 0] < 2, 100.0, 110.0))
    bridge = model.predict(np.linspace(1, 4, 40)[:, None])
    assert np.diff(bridge).min() > -0.05
    np.testing.assert_allclose(bridge[[0, -1]], [100, 110], atol=0.1)
    np.testing.assert_array_equal(model.predict([[-1e300], [9]]), model.predict([[0], [5]]))


def test_an_input_that_never_varied_has_no_effect():
    X = np.column_stack([np.linspace(0, 1, 50), np.full(50, 7.0)])
    model = BSplineRegressor().fit(X, X[:, 0] ** 2)
    np.testing.assert_allclose(model.predict([[0.5, 7], [0.5, -3]]), 0.25, atol=1e-3)


def test_rules_read_as_sentences():
    X = np.array([[0, 10], [0, 20], [1, 10], [1, 20]])
    model = BSplineRegressor(2, smoothing=1e-9).fit(X, [1, 2, 3, 8])
    assert model.rules(["gap", "load"], ["force"]) == [
        "IF gap is about 0 AND load is about 10 THEN force = 1",
        "IF gap is about 0 AND load is about 20 THEN force = 2",
        "IF gap is about 1 AND load is about 10 THEN force = 3",
        "IF gap is about 1 AND load is about 20 THEN force = 8",
    ]
    with pytest.raises(ValueError, match="input_names must be a list of 2"):
        model.rules(["gap"])


def test_crisp_terms_give_each_intervals_mean():
    model = BSplineRegressor(2, 0, limits=(1000, 1002), smoothing=1e-9)
    model.fit([[1000.1], [1000.7], [1001.2], [1001.9]], [[1, 0], [3, 2], [10, 5], [20, 5]])
    assert model.rules() == [
        "IF x0 is about 1000.5 THEN y0 = 2, y1 = 1",
        "IF x0 is about 1001.5 THEN y0 = 15, y1 = 5",
    ]


@pytest.mark.parametrize(
    ("arguments", "shape", "message"),
    [
        ({}, (5, 4096), "reduce the inputs first"),
        ({"n_terms": 100}, (5, 6), r"100\^6 rules"),
        ({}, (10_000, 14), "too many for memory"),
        ({"n_terms": 3, "degree": 3}, (5, 1), "n_terms"),
        ({"degree": -1}, (5, 1), "degree"),
        ({"limits": (1, 0)}, (5, 1), "limits"),
        ({"limits": [(0, 1)] * 3}, (5, 2), "limits"),
        ({"solver": "onlin"}, (5, 1), "Did you mean 'online'"),
        ({"smoothing": 0}, (5, 1), "smoothing"),
        ({"learning_rate": 3}, (5, 1), "learning_rate"),
    ],
)
def test_bad_settings_are_named(arguments, shape, message):
    with pytest.raises(ValueError, match=message):
        BSplineRegressor(**arguments).fit(points(*shape), np.zeros(shape[0]))


def test_a_first_batch_of_one_sample_asks_for_limits():
    with pytest.raises(ValueError, match="Pass limits"):
        BSplineRegressor().partial_fit([[1.0]], [1.0])
