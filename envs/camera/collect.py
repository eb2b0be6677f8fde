"""Labelled images to train an estimator on."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bellgym.core import checks
from bellgym.core.arrays import Array, Floats
from bellgym.core.jit import hot_loop
from bellgym.core.random import Random
from bellgym.core.world import layers
from bellgym.envs.camera.env import VisualPositioningEnv
from bellgym.envs.camera.optics import EXPOSURE_COLUMNS, Camera
from bellgym.envs.positioning.world import HALF_WIDTH

_MOST_BYTES = 4 * 10**9


@hot_loop
def _draw_exposures(camera: Camera, states: Floats, rng: Random) -> None:
    for i in range(len(states)):
        camera.change_light(states[i, -EXPOSURE_COLUMNS:], rng)
        camera.change_noise(states[i, -EXPOSURE_COLUMNS:], rng)


def _given_positions(positions: ArrayLike) -> Floats:
    places = np.array(positions, float)
    if places.ndim != 2 or places.shape[1] != 2 or not (np.abs(places) <= HALF_WIDTH).all():
        raise ValueError(
            f"positions must be a count, or (x, y) rows within ±{HALF_WIDTH}; got {positions!r}."
        )
    return places


def collect_images(
    env: Any, positions: int | ArrayLike, *, seed: int | None = None, flatten: bool = True
) -> tuple[Array, Floats]:
    """Images from the camera of a `VisualPositioning-v0`, each in a light of its own.

    The env's episode and random numbers are left alone.

    Args:
        positions: Where to take them, or how many to take at uniformly random positions.
        seed: Seeds the positions, the light and the noise.
        flatten: Give each image as a row, as estimators take it, not in the observation's shape.

    Returns:
        The uint8 images, and the true positions, shaped (images, 2).
    """
    base, *wrappers = layers(env)
    if not isinstance(base, VisualPositioningEnv):
        raise ValueError(f"env must be one VisualPositioning-v0, as gym.make gives; got {env!r}.")
    for wrapper in wrappers:
        if wrapper.observation_space != base.observation_space:
            raise ValueError(
                f"{type(wrapper).__name__} changes the observations, which the camera's images "
                "would not show. Pass env.unwrapped to collect those all the same."
            )
    task = base.default_task
    rng = np.random.default_rng(None if seed is None else checks.integer("seed", seed, 0, 2**128))
    most = _MOST_BYTES // max(math.prod(task.camera.image_shape), 256)
    if np.ndim(positions) == 0:
        count = checks.integer("The number of images", positions, 1, most)
        places = rng.uniform(-HALF_WIDTH, HALF_WIDTH, (count, 2))
    else:
        places = _given_positions(positions)
        checks.integer("The number of images", len(places), 1, most)
    states = task.blank_states(len(places))
    task.errors(states)[:] = places
    _draw_exposures(task.camera, states, rng.bit_generator.random_raw(1))
    images = task.observations(states)
    return images.reshape(len(images), -1) if checks.flag("flatten", flatten) else images, places
