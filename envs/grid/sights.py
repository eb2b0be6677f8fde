"""What a network is shown of a maze: a picture, or the view from the agent's own cell."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from bellgym.core.arrays import Array, Ints
from bellgym.core.jit import compiled
from bellgym.envs.grid.drawing import AGENT_COLOR, TILE_COLORS
from bellgym.envs.grid.layout import FREE, GOAL

NO_GOAL = -1
_COLORS, _AGENT = np.vstack([TILE_COLORS, AGENT_COLOR]).astype(np.uint8), len(TILE_COLORS)
_SMALLEST_IMAGE = 36  # what Stable-Baselines3's CnnPolicy needs


def image_scale(shape: tuple[int, ...]) -> int:
    """The side of a cell in pixels."""
    return -(-_SMALLEST_IMAGE // min(shape))


def image_space(shape: tuple[int, ...]) -> spaces.Box:
    scale = image_scale(shape)
    return spaces.Box(0, 255, (shape[0] * scale, shape[1] * scale, 3), np.uint8)


def egocentric_space(shape: tuple[int, ...]) -> spaces.MultiBinary:
    """Wide enough to show the whole map from any of its corners."""
    return spaces.MultiBinary([2, 2 * shape[0] - 1, 2 * shape[1] - 1])


def images(tiles: Ints, mazes: Ints, goals: Ints, cells: Ints) -> Array:
    """A picture for each of n agents.

    Args:
        tiles: (mazes, rows, columns) The maps.
        mazes: (n,) Which of them each agent is in.
        goals: (n,) The number of a cell that is a goal too, or `NO_GOAL`.
        cells: (n,) The number of the agent's own cell.
    """
    n, scale = len(cells), image_scale(tiles.shape[1:])
    shown = tiles.reshape(len(tiles), -1)[mazes]
    shown[goals != NO_GOAL, goals[goals != NO_GOAL]] = GOAL
    shown[np.arange(n), cells] = _AGENT
    wide = _COLORS.repeat(scale, axis=0).reshape(len(_COLORS), scale, 3).take(shown, axis=0)
    return wide.reshape(n, tiles.shape[1], tiles.shape[2] * scale, 3).repeat(scale, axis=1)


@compiled
def _look(tiles: Ints, mazes: Ints, goals: Ints, cells: Ints, views: Array) -> None:
    _, rows, columns = tiles.shape
    for i in range(len(cells)):
        top, left = rows - 1 - cells[i] // columns, columns - 1 - cells[i] % columns
        for row in range(rows):
            maze = tiles[mazes[i], row]
            obstacles, ends = views[i, 0, top + row, left:], views[i, 1, top + row, left:]
            for col in range(columns):
                obstacles[col] = (maze[col] != FREE) & (maze[col] != GOAL)
                ends[col] = (maze[col] == GOAL) | (row * columns + col == goals[i])


def egocentric_views(tiles: Ints, mazes: Ints, goals: Ints, cells: Ints) -> Array:
    """The obstacles and the goals, with the agent in the middle. The arguments are `images`'.

    Holes, cliffs and all that lies beyond the map count as obstacles.
    """
    views = np.zeros((len(cells), 2, 2 * tiles.shape[1] - 1, 2 * tiles.shape[2] - 1), np.int8)
    views[:, 0] = 1
    _look(tiles, mazes, goals, cells, views)
    return views


class Sight(NamedTuple):
    """The space of an observation on a map of some shape, and what makes a batch of them."""

    space: Callable[[tuple[int, ...]], spaces.Space[Any]]
    show: Callable[[Ints, Ints, Ints, Ints], Array]


SIGHTS = {
    "image": Sight(image_space, images),
    "egocentric": Sight(egocentric_space, egocentric_views),
}
