"""The camera: from a position and a light to an image."""

from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from bellgym.core import checks
from bellgym.core.arrays import Array, Floats
from bellgym.core.jit import compiled, inlined, kernel
from bellgym.core.random import Random, below, uniform
from bellgym.envs.positioning.world import HALF_WIDTH

# The columns of an exposure, which is all that decides an image besides the position.
GAIN, SLOPE_X, SLOPE_Y, OFFSET, NOISE_SEED = range(5)
EXPOSURE_COLUMNS = 5


@inlined
def _either_way(limit: float, rng: Random) -> float:
    return limit * (2 * uniform(rng) - 1)


@inlined
def _share_of_workspace(x: float) -> float:
    return min(max(0.0, 0.5 + x / (2 * HALF_WIDTH)), 1.0)


@kernel
class Camera(NamedTuple):
    """Looks straight down on a scene from the tool's position, with x to the right and y up.

    A pixel at (u, v) ∈ [−1, 1]² in the image, over a point of the scene with brightness s, reads

        s·(gain + slope_x·u + slope_y·v) + offset + noise,

    rounded and clipped to 0, ..., 255. Between the scene's pixels, s is interpolated bilinearly.
    """

    scene: Array  # float32 (side, side × channels), with pixels as large as the image's
    channels: int
    travel: float  # the pixels that the view moves as the tool crosses the workspace
    across: Array  # float32: u for each entry of an image's row
    lighting: float
    sensor_noise: float  # in grey levels
    normals: Array  # float32; each row of an image takes its noise from a random place in them

    @property
    def image_shape(self) -> tuple[int, int, int]:
        size = len(self.across) // self.channels
        return size, size, self.channels

    def change_light(self, exposure: Floats, rng: Random) -> None:
        exposure[GAIN] = 1 + _either_way(self.lighting, rng)
        exposure[SLOPE_X] = exposure[GAIN] * _either_way(self.lighting / 4, rng)
        exposure[SLOPE_Y] = exposure[GAIN] * _either_way(self.lighting / 4, rng)
        exposure[OFFSET] = _either_way(64 * self.lighting, rng)

    def change_noise(self, exposure: Floats, rng: Random) -> None:
        exposure[NOISE_SEED] = below(2**53, rng)

    def corner_of_view(self, x: float, y: float) -> tuple[float, float]:
        """The scene's column and row that the image's top left pixel sees."""
        return _share_of_workspace(x) * self.travel, _share_of_workspace(-y) * self.travel

    def expose(self, x: float, y: float, exposure: Floats, rng: Random, image: Array) -> None:
        """Fill `image`, shaped (rows, columns × channels). `rng` is only room for a stream."""
        single, (height, width) = np.float32, image.shape
        left, top = self.corner_of_view(x, y)
        right_share, lower_share = single(left % 1), single(top % 1)
        first, second = int(left) * self.channels, (int(left) + 1) * self.channels
        slope, offset = single(exposure[SLOPE_X]), single(exposure[OFFSET] + 0.5)
        sigma, rng[0] = single(self.sensor_noise), np.uint64(exposure[NOISE_SEED])
        for row in range(height):
            # Slices, not offsets in the index, so that the inner loop is vectorised.
            above, under = self.scene[int(top) + row], self.scene[int(top) + row + 1]
            a, b, c, d = above[first:], above[second:], under[first:], under[second:]
            noise = self.normals[below(len(self.normals) - width, rng) :]
            gain = single(exposure[GAIN] + exposure[SLOPE_Y] * (1 - 2 * row / (height - 1)))
            for j in range(width):
                upper = a[j] + right_share * (b[j] - a[j])
                lower = c[j] + right_share * (d[j] - c[j])
                brightness = upper + lower_share * (lower - upper)
                level = brightness * (gain + slope * self.across[j]) + offset + sigma * noise[j]
                image[row, j] = min(max(np.int32(level), np.int32(0)), np.int32(255))


@compiled
def photograph(camera: Camera, states: Floats) -> Array:
    """An image for each state, which begins with (x, y) and ends with an exposure."""
    rng, size = np.empty(1, np.uint64), len(camera.across) // camera.channels
    frames = np.empty((len(states), size, size * camera.channels), np.uint8)
    for i in range(len(states)):
        camera.expose(states[i, 0], states[i, 1], states[i, -EXPOSURE_COLUMNS:], rng, frames[i])
    return frames.reshape(len(states), size, size, camera.channels)


@cache
def _normals() -> Array:
    """Drawing a normal number for each pixel would cost several times the rest of a step."""
    half = np.random.default_rng(0).standard_normal(2**15, np.float32)
    return np.concatenate([half, -half])


def build_camera(
    scene: Image.Image,
    image_size: int,
    color: bool,
    field_of_view: float,
    lighting: float,
    sensor_noise: float,
) -> Camera:
    """A camera whose view sweeps a square scene as the tool sweeps the workspace."""
    size = checks.integer("image_size", image_size, 4, 512)
    channels = 3 if checks.flag("color", color) else 1
    travel = size / checks.number("field_of_view", field_of_view, 0.25, 20)
    side = size + int(travel) + 1
    resized = scene.convert("RGB" if channels == 3 else "L").resize(
        (side, side), Image.Resampling.LANCZOS
    )
    pixels = np.array(resized, np.float32)
    if not np.ptp(pixels, axis=(0, 1)).any():
        raise ValueError("scene is blank, so its images would say nothing about the position.")
    return Camera(
        pixels.reshape(side, -1),
        channels,
        travel,
        np.linspace(-1, 1, size, dtype=np.float32).repeat(channels),
        checks.number("lighting", lighting, 0, 0.9),
        255 * checks.number("sensor_noise", sensor_noise, 0, 1),
        _normals(),
    )
