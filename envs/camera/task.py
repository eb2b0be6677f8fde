"""The positioning task with a camera. A state is the positioning state, then an exposure."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import spaces
from PIL import Image

from bellgym.core import checks
from bellgym.core.arrays import Array, Floats
from bellgym.core.jit import entry_point, kernel
from bellgym.core.random import Random
from bellgym.core.world import Outcome, World
from bellgym.envs.camera.drawing import draw_view
from bellgym.envs.camera.optics import EXPOSURE_COLUMNS, Camera, photograph
from bellgym.envs.positioning.task import PositioningTask
from bellgym.envs.shared.task import EpisodeArrays

#: The middle of the workspace. As it is the origin, a position is also an error.
TAUGHT_POSE = (0.0, 0.0)


@kernel
class Filmed(NamedTuple):
    """A world whose episodes each have their own light, and whose steps their own sensor noise."""

    inner: World
    camera: Camera
    states: Floats
    rngs: Random

    def reset(self, i: int) -> None:
        self.inner.reset(i)
        self.camera.change_light(self.states[i, -EXPOSURE_COLUMNS:], self.rngs[i])
        self.camera.change_noise(self.states[i, -EXPOSURE_COLUMNS:], self.rngs[i])

    def step(self, i: int, action: Any) -> Outcome:
        self.camera.change_noise(self.states[i, -EXPOSURE_COLUMNS:], self.rngs[i])
        return self.inner.step(i, action)

    def state(self, i: int) -> Any:
        return self.inner.state(i)

    def observe(self, i: int) -> Any:
        return self.inner.observe(i)


class VisualPositioningTask(PositioningTask):
    """See `VisualPositioningEnv` for the arguments."""

    observable_when_fused = False
    has_info_entries = True

    def __init__(self, scene: Image.Image, camera: Camera, **positioning: Any) -> None:
        super().__init__(dims=2, observation="error", **positioning)
        self.scene, self.camera = scene, camera
        self.fixed[self.dims :] = TAUGHT_POSE
        self.observation_space = spaces.Box(0, 255, camera.image_shape, np.uint8)

    def blank_states(self, n: int) -> Array:
        return np.pad(super().blank_states(n), [(0, 0), (0, EXPOSURE_COLUMNS)])

    def world(self, copies: EpisodeArrays) -> World:
        return Filmed(super().world(copies), self.camera, copies.states, copies.rngs)

    def observations(self, states: Array) -> Array:
        return photograph(self.camera, self._checked(states))

    def observer(self, states: Array) -> Callable[[], Any]:
        arguments = self.camera, self._checked(states[:1])
        shoot = partial(entry_point(photograph, *arguments), *arguments)
        return lambda: shoot()[0]

    def _checked(self, states: Array) -> Floats:
        if np.shape(states)[1:] != (width := 3 * self.dims + EXPOSURE_COLUMNS,):
            raise ValueError(f"states must be rows of {width}; got shape {np.shape(states)}.")
        return np.ascontiguousarray(states, float)

    def info_entries(self, states: Array) -> dict[str, Array]:
        return {"position": self.positions(states).copy()}

    def info_reader(self, states: Array) -> Callable[[], dict[str, Any]]:
        position = self.positions(states[0])
        return lambda: {"position": position.copy()}

    def variant(self, options: dict[str, Any]) -> Self:
        checks.known_keys("reset(options=...)", options, ["start"])
        return super().variant(options | {"target": TAUGHT_POSE})

    def draw(self, state: Any) -> Array:
        image = self.observations(state[None])[0]
        return draw_view(self.scene, self.camera, self.positions(state), self.tolerance, image)
