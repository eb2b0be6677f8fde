"""Seeded maps."""

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import compiled
from bellgym.envs.grid.layout import FREE, WALL


def empty(shape: tuple[int, int], rng: np.random.Generator, density: float | None) -> Ints:
    return np.full(shape, FREE, np.uint8)


def random_walls(shape: tuple[int, int], rng: np.random.Generator, density: float | None) -> Ints:
    """Each cell is a wall with probability `density`, 0.2 by default."""
    walls = rng.random(shape) < (0.2 if density is None else density)
    return np.where(walls, np.uint8(WALL), np.uint8(FREE))


def maze(shape: tuple[int, int], rng: np.random.Generator, density: float | None) -> Ints:
    """One way between any two cells. A `density` knocks out walls down to about that share."""
    tiles = np.full(shape, WALL, np.uint8)
    _dig(tiles, rng.random(tiles[::2, ::2].size))
    if density is not None:
        tiles[rng.random(shape) * (tiles == WALL).mean() >= density] = FREE
    return tiles


@compiled
def _dig(tiles: Ints, draws: Floats) -> None:
    """Depth-first search over the cells with even coordinates."""
    trail, options = np.zeros((len(draws), 2), np.int64), np.zeros((4, 2), np.int64)
    depth, n_dug = 0, 0
    tiles[0, 0] = FREE
    while depth >= 0:
        row, col, n_options = trail[depth, 0], trail[depth, 1], 0
        for r, c in ((row - 2, col), (row + 2, col), (row, col - 2), (row, col + 2)):
            if 0 <= r < tiles.shape[0] and 0 <= c < tiles.shape[1] and tiles[r, c] == WALL:
                options[n_options, 0], options[n_options, 1] = r, c
                n_options += 1
        if not n_options:
            depth -= 1
            continue
        choice = int(draws[n_dug] * n_options)
        r, c = options[choice, 0], options[choice, 1]
        tiles[r, c] = tiles[(row + r) // 2, (col + c) // 2] = FREE
        depth, n_dug = depth + 1, n_dug + 1
        trail[depth, 0], trail[depth, 1] = r, c


GENERATORS = {"empty": empty, "random": random_walls, "maze": maze}
