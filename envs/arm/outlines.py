"""Obstacles as flat faces, for drawing."""

from itertools import product

import numpy as np

from bellgym.core.arrays import Floats
from bellgym.envs.arm.obstacles import Ball, Box, Obstacle

_BOX_CORNERS = np.array(list(product((-1, 1), repeat=3)))
_BOX_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def _unit_ball(dims: int) -> Floats:
    around = np.linspace(0, 2 * np.pi, 64 if dims == 2 else 25)
    ring = np.column_stack([np.cos(around), np.sin(around), np.zeros_like(around)])
    if dims == 2:
        return ring[None]
    up = np.linspace(-np.pi / 2, np.pi / 2, 13)[:, None, None]
    mesh = np.cos(up) * ring + np.sin(up) * (0, 0, 1)
    corners = [mesh[:-1, :-1], mesh[:-1, 1:], mesh[1:, 1:], mesh[1:, :-1]]
    return np.stack(corners, axis=2).reshape(-1, 4, 3)


def faces(obstacle: Obstacle, dims: int) -> Floats:
    """(faces, vertices, 3) An obstacle's surface."""
    if isinstance(obstacle, Ball):
        return obstacle.center + obstacle.radius * _unit_ball(dims)
    if isinstance(obstacle, Box):
        corners = obstacle.center + (_BOX_CORNERS * obstacle.half_size) @ obstacle.axes
        return np.asarray(corners[_BOX_FACES])
    return obstacle.vertices[None]
