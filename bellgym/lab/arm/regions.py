"""The part of the configuration space that one obstacle blocks."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from scipy.ndimage import distance_transform_cdt

from bellgym.core.arrays import Floats
from bellgym.envs.arm.collisions import Collisions
from bellgym.envs.arm.read_arm import read_arm
from bellgym.envs.arm.read_obstacles import read_obstacles
from bellgym.lab.arm.obstacles import MOST_OBSTACLES, Obstacle, as_tables

#: Along each side of the map, which shows a whole turn of each joint.
PIXELS = 480
_LABEL_STRIDE = 6


@cache
def _poses() -> Floats:
    """(rows, columns, 2) The pose in the middle of each pixel. Joint 1 rises toward the top."""
    angles = (np.arange(PIXELS) + 0.5) * 360 / PIXELS - 180
    return np.stack(np.meshgrid(angles, angles[::-1]), axis=-1)


@lru_cache(maxsize=4 * MOST_OBSTACLES)
def region_of(
    obstacle: Obstacle, links: tuple[float, ...], radius: float, clearance: float
) -> dict[str, Any]:
    """A bit for each pixel, and the pose at which the obstacle's number fits best, if any does.

    A drag moves one obstacle, so the regions of the others are remembered.
    """
    arm = read_arm({"links": links, "radius": radius})
    collisions = Collisions(arm, read_obstacles(as_tables([obstacle]), 2), clearance)
    blocked, coarse = ~collisions.is_free(_poses()), np.s_[::_LABEL_STRIDE, ::_LABEL_STRIDE]
    depths = distance_transform_cdt(np.pad(blocked[coarse], 1), "taxicab")[1:-1, 1:-1]
    deepest = _poses()[coarse][depths == depths.max()]
    label = deepest[len(deepest) // 2] if depths.any() else None
    return {"bits": np.packbits(blocked).tobytes(), "label": label}
