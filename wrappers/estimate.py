"""Turning a camera's images into estimates of the position."""

from typing import Any, Protocol, runtime_checkable

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs

from bellgym.core import checks
from bellgym.core.arrays import Array
from bellgym.core.frozen import FixedSettings
from bellgym.core.world import Env
from bellgym.envs.camera.env import VisualPositioningEnv


@runtime_checkable
class Regressor(Protocol):
    """Anything with scikit-learn's `predict`."""

    def predict(self, images: Array, /) -> Any:
        """A row of estimates for each row of pixels."""


class EstimatePosition(FixedSettings, gym.ObservationWrapper[Any, Any, Any], RecordConstructorArgs):
    """Replaces each image by a regressor's estimate of position − target.

    `VisualPositioning-v0` then has the spaces of `Positioning-v0`, so the same agents apply.
    Rewards, endings and `info` still come from the true position.

    Args:
        env: An env with `Box` observations.
        regressor: Already fitted, on images flattened to rows as `collect_images` gives them.
        limit: Estimates are clipped to ± this, the bounds of the observation space.
    """

    changeable = ("regressor",)

    def __init__(self, env: Env, regressor: Regressor, limit: float = 1.0) -> None:
        RecordConstructorArgs.__init__(self, regressor=regressor, limit=limit)
        gym.ObservationWrapper.__init__(self, env)
        images = env.observation_space
        if not isinstance(images, spaces.Box):
            raise ValueError(f"env must have images, in a Box, as observations; got {images}.")
        if not isinstance(regressor, Regressor):
            raise ValueError(f"regressor must have a predict method; got {regressor!r}.")
        self.regressor, self.limit = regressor, checks.number("limit", limit, above=0)
        example = np.clip(np.arange(images.low.size) % 256, images.low.ravel(), images.high.ravel())
        try:
            n_axes = np.size(regressor.predict(example.astype(images.dtype)[None]))
        except (ValueError, AttributeError) as error:
            raise ValueError(
                f"regressor must be fitted on this env's images of shape {images.shape}, each "
                f"flattened to {example.size:,} pixels. It said: {error}"
            ) from error
        base = env.unwrapped
        dims = base.task.dims if isinstance(base, VisualPositioningEnv) else n_axes
        if n_axes != dims:
            raise ValueError(f"regressor must estimate {dims} coordinates, but gives {n_axes}.")
        self.observation_space = spaces.Box(-self.limit, self.limit, (n_axes,), np.float32)

    def observation(self, observation: Array) -> Array:
        """The estimate for one image."""
        estimate = np.ravel(self.regressor.predict(observation.reshape(1, -1)))
        if estimate.shape != self.observation_space.shape or not np.isfinite(estimate).all():
            raise ValueError(f"The estimate {estimate} is not finite, or has the wrong size.")
        return np.array(estimate.clip(-self.limit, self.limit), np.float32)
