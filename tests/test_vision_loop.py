"""From pixels to positions, and on to agents that act on them."""

from functools import partial
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from sklearn.datasets import load_sample_image
from sklearn.decomposition import PCA
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.pipeline import make_pipeline

from bellgym.agents import Cascade, LinearQ
from bellgym.plots import feature_images
from bellgym.vision import (
    BSplineRegressor,
    NormalizeBrightness,
    OutputRelatedFeatures,
    collect_images,
)
from bellgym.wrappers import EstimatePosition, RewardDistanceReduction

make = partial(gym.make, "VisualPositioning-v0", image_size=24, lighting=0.3, sensor_noise=0.01)


def constant(*estimate):
    return SimpleNamespace(predict=lambda images: np.array([estimate]))


@pytest.fixture(scope="module")
def eyes():
    steps = NormalizeBrightness(), OutputRelatedFeatures(2), BSplineRegressor()
    return make_pipeline(*steps).fit(*collect_images(make(), 3000, seed=0))


@pytest.mark.parametrize("photograph", ["china.jpg", "flower.jpg"])
@pytest.mark.parametrize(("first", "factor"), [("passthrough", 3), (NormalizeBrightness(), 5)])
def test_two_output_related_features_beat_two_components_in_mild_light(photograph, first, factor):
    env = make(scene=load_sample_image(photograph), image_size=40, lighting=0.15)
    training, (images, positions) = (
        collect_images(env, 3000, seed=0),
        collect_images(env, 500, seed=1),
    )
    orf, pca = (
        root_mean_squared_error(
            positions, make_pipeline(first, x, BSplineRegressor()).fit(*training).predict(images)
        )
        for x in (OutputRelatedFeatures(2), PCA(2, svd_solver="randomized", random_state=0))
    )
    assert orf < pca / factor


@pytest.mark.parametrize(
    ("kind", "actions", "steps"),
    [(Cascade, "continuous", 2000), (partial(LinearQ, gamma=0.9), "discrete", 15_000)],
    ids=["cascade", "linear"],
)
def test_agents_position_from_pixels_in_changing_light(eyes, kind, actions, steps):
    env = EstimatePosition(make(tolerance=0.02, rotation_deg=30, actions=actions), eyes)
    agent, arrivals = kind(env, seed=0).learn(steps), 0
    for episode in range(100):
        (estimate, info), terminated, truncated = env.reset(seed=episode), False, False
        while not (terminated or truncated):
            estimate, _, terminated, truncated, info = env.step(agent.predict(estimate)[0])
        arrivals += np.linalg.norm(info["position"]) <= 0.02
    assert arrivals >= 95


def test_the_wrapper_gives_the_estimate_and_can_be_rebuilt_from_its_spec(eyes):
    env = EstimatePosition(make(), eyes)
    (estimate, info), (image, _) = env.reset(seed=0), make().reset(seed=0)
    assert env.observation_space == gym.make("Positioning-v0").observation_space
    assert estimate in env.observation_space
    np.testing.assert_allclose(estimate, eyes.predict(image.reshape(1, -1))[0], rtol=1e-6)
    np.testing.assert_allclose(estimate, info["position"], atol=0.06)
    np.testing.assert_array_equal(gym.make(env.spec).reset(seed=0)[0], estimate)


def test_an_estimate_of_arrival_is_not_an_arrival():
    env = EstimatePosition(make(), constant(0, 0))
    env.reset(seed=0, options={"start": (0.4, 0.4)})
    estimate, reward, terminated, _, info = env.step(np.zeros(2, np.float32))
    assert (estimate.tolist(), reward, terminated, info["is_success"]) == ([0, 0], 0, False, False)


def test_distance_shaping_pays_as_it_does_without_a_camera():
    bonuses = []
    for env, options in (
        (make(noise=0), {}),
        (gym.make("Positioning-v0", noise=0), {"target": (0, 0)}),
    ):
        shaped = RewardDistanceReduction(env)
        shaped.reset(seed=0, options={"start": (0.4, 0.2)} | options)
        bonuses.append(shaped.step(np.float32([-1, -1]))[1])
    assert bonuses[0] == bonuses[1] != 0


def test_estimates_are_clipped_and_nan_is_refused():
    assert EstimatePosition(make(), constant(7, -0.25)).reset()[0].tolist() == [1, -0.25]
    with pytest.raises(ValueError, match="not finite"):
        EstimatePosition(make(), constant(np.nan, 0)).reset()


def test_an_unsuitable_regressor_is_refused_at_once(eyes):
    one_output = DummyRegressor().fit([[0]], [0])
    for env, regressor, message in [
        (make(image_size=32), eyes, r"shape \(32, 32, 1\)"),
        (make(), Ridge(), "not fitted"),
        (make(), one_output, "2 coordinates, but gives 1"),
        (make(), PCA(), "predict method"),
        (gym.make("GridWorld-v0"), eyes, "must have images"),
    ]:
        with pytest.raises(ValueError, match=message):
            EstimatePosition(env, regressor)


def test_feature_images_show_each_vector_about_zero():
    vectors = np.arange(24.0).reshape(2, 12)
    figure = feature_images({"PCA": vectors, "ORF": -vectors[0]}, (3, 4, 1))
    shown = [ax.images[0] for ax in figure.axes]
    np.testing.assert_array_equal(shown[1].get_array(), vectors[1].reshape(3, 4))
    assert [image.get_clim() for image in shown] == [(-11, 11), (-23, 23), (-11, 11)]
    with pytest.raises(ValueError, match="16 entries"):
        feature_images({"PCA": vectors}, (4, 4))
