"""OutputRelatedFeatures and NormalizeBrightness, and what all the estimators share."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import zscore
from sklearn.linear_model import LinearRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from bellgym.vision import BSplineRegressor, NormalizeBrightness, OutputRelatedFeatures

ESTIMATORS = [OutputRelatedFeatures, BSplineRegressor]


def linear_problem(n=1000, inputs=6, outputs=1, noise=0.3, seed=0):
    rng = np.random.default_rng(seed)
    X = 5 + rng.normal(size=(n, inputs)) @ (np.eye(inputs) + 0.2 * rng.random((inputs, inputs)))
    return X, 3 + X @ rng.normal(size=(inputs, outputs)) + noise * rng.normal(size=(n, outputs))


def relative_error(found, true):
    return np.linalg.norm(found - true) / np.linalg.norm(true)


@parametrize_with_checks(
    [
        OutputRelatedFeatures(),
        OutputRelatedFeatures(2),
        BSplineRegressor(),
        BSplineRegressor(solver="online", n_epochs=10),
        NormalizeBrightness(),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_first_vector_is_the_least_squares_one():
    X, y = linear_problem()
    features = OutputRelatedFeatures(3).fit(X, y[:, 0])
    line = LinearRegression().fit(X, y[:, 0])
    assert relative_error(features.components_[0], line.coef_) < 0.01
    estimates = features.transform(X)[:, 0] + features.output_mean_
    np.testing.assert_allclose(estimates, line.predict(X), atol=0.08)


def test_one_pass_is_the_hebbian_rule_with_deflation():
    X, Y = linear_problem(n=40, outputs=2)
    centred, targets, vectors = X - X.mean(axis=0), Y - Y.mean(axis=0), []
    for i in range(3):
        units = [a / np.linalg.norm(a) for a in vectors]
        deflated = [x - sum((u @ x) * u for u in units) for x in centred]
        eta, a = 0.05 / np.mean([x @ x for x in deflated]), np.zeros(6)
        for x, rest, target in zip(centred, deflated, targets[:, i % 2], strict=True):
            a += eta * (target - a @ x) * rest
        vectors.append(a)
    features = OutputRelatedFeatures(3, learning_rate=0.05).partial_fit(X, Y)
    np.testing.assert_allclose(features.components_, vectors, atol=1e-5)


def test_a_later_vector_is_least_squares_on_what_the_first_leaves():
    X, Y = linear_problem(outputs=2)
    first, second = OutputRelatedFeatures().fit(X, Y).components_
    rest = X - np.outer(X @ first, first) / (first @ first)
    expected = np.linalg.lstsq(rest - rest.mean(axis=0), Y[:, 1], rcond=1e-8)[0]
    assert relative_error(second, expected) < 0.02


@pytest.mark.parametrize("batch", [1, 100])
def test_partial_fit_approaches_least_squares_with_orthogonal_vectors(batch):
    X, Y = linear_problem(n=1500 if batch == 1 else 20_000, outputs=2, noise=0.1)
    features = OutputRelatedFeatures(3)
    for start in range(0, len(X), batch):
        features.partial_fit(X[start : start + batch], Y[start : start + batch])
    assert relative_error(features.components_[0], LinearRegression().fit(X, Y).coef_[0]) < 0.08
    np.testing.assert_allclose(features.mean_, X.mean(axis=0))
    products = features.components_ @ features.components_.T
    np.testing.assert_allclose(products, np.diag(np.diag(products)), atol=1e-10)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(-100, 100), st.integers(-100, 100), st.sampled_from([0.5, 2, 1e6]))
def test_no_scale_or_rate_makes_it_unstable(input_power, output_power, rate):
    X, y = linear_problem(n=200, noise=0.01)
    features = OutputRelatedFeatures(2, learning_rate=rate, n_epochs=30)
    features.fit(X * 10.0**input_power, y * 10.0**output_power)
    vector = features.components_[0] * 10.0 ** (input_power - output_power)
    assert relative_error(vector, LinearRegression().fit(X, y).coef_[0]) < 0.02


def test_uint8_pixels_give_the_same_as_floats():
    pixels = np.random.default_rng(0).integers(0, 256, (300, 20), np.uint8)
    y = pixels[:, 0] - 2.0 * pixels[:, 1]
    raw, floats = (OutputRelatedFeatures(2).fit(X, y) for X in (pixels, pixels.astype(float)))
    np.testing.assert_allclose(raw.transform(pixels), floats.transform(pixels), atol=1e-6)
    np.testing.assert_allclose(raw.components_[0], [1, -2] + [0] * 18, atol=1e-3)


def test_fewer_samples_than_inputs_give_the_shortest_exact_vector():
    X, y = linear_problem(n=10, inputs=50)
    shortest = np.linalg.pinv(X - X.mean(axis=0)) @ (y - y.mean())[:, 0]
    features = OutputRelatedFeatures(12).fit(X, y)
    assert relative_error(features.components_[0], shortest) < 1e-3
    products = features.components_ @ features.components_.T
    np.testing.assert_allclose(products, np.diag(np.diag(products)), atol=1e-10)


def test_nothing_is_learned_from_an_input_that_is_used_up():
    y = np.linspace(0, 1, 200)
    first, second = OutputRelatedFeatures(2).fit(np.outer(y, [3, 4, 0]), y).components_
    np.testing.assert_allclose(first, [0.12, 0.16, 0], atol=1e-5)
    assert not second.any()


def test_constant_pixels_and_outputs_get_no_weight():
    X, y = linear_problem()
    X[:, 2] = 0.1
    assert not OutputRelatedFeatures(2).fit(X, y).components_[:, 2].any()
    assert not OutputRelatedFeatures(2).fit(np.full_like(X, 0.1), y).components_.any()
    assert not OutputRelatedFeatures(2).fit(X, np.full_like(y, 0.1)).components_.any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n_components": 0}, "n_components"),
        ({"n_components": 7}, "n_features=6"),
        ({"learning_rate": 0}, "learning_rate"),
        ({"n_epochs": "many"}, "n_epochs"),
    ],
)
def test_bad_settings_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        OutputRelatedFeatures(**arguments).fit(*linear_problem(n=20))


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_bad_samples_are_named(kind):
    X, Y = linear_problem(n=20, inputs=4, outputs=2)
    for inputs, outputs, message in [
        (np.where(X > 6, np.nan, X), Y, "X contains NaN"),
        (X, Y * np.nan, "y contains NaN"),
        (X.reshape(20, 2, 2), Y, "Flatten images"),
        (X[:, :3], Y, "expecting 4 features"),
        (X, Y[:, 0], "training began with 2"),
    ]:
        with pytest.raises(ValueError, match=message):
            kind().fit(X, Y).partial_fit(inputs, outputs)


def test_a_single_image_is_checked_like_a_batch():
    X, y = linear_problem(n=20, inputs=4)
    features = OutputRelatedFeatures().fit(X, y)
    np.testing.assert_allclose(features.transform(X[:1]), features.transform(X)[:1])
    for image, message in (X[:1] * np.nan, "NaN"), (X[:1, :3], "expecting 4"), (X[0], "2D"):
        with pytest.raises(ValueError, match=message):
            features.transform(image)


def test_normalising_removes_gain_and_offset():
    images = np.random.default_rng(0).integers(0, 256, (5, 30), np.uint8)
    normalised = NormalizeBrightness().fit_transform(0.3 * images + 7)
    np.testing.assert_allclose(normalised, zscore(images.astype(float), axis=1), atol=1e-12)
    assert not NormalizeBrightness().transform(np.full((1, 30), 0.1)).any()


def test_only_the_estimators_need_scikit_learn():
    script = (
        "import sys; sys.modules['sklearn'] = None\n"
        "import gymnasium, bellgym.wrappers\n"
        "print(gymnasium.make('VisualPositioning-v0').observation_space.shape)\n"
        "import bellgym.vision"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "(64, 64, 1)\n"
    assert 'pip install ".[vision]"' in result.stderr
