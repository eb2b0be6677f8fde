"""One path query on a large map, beside w9-pathfinding's A*.

The 1024×1024 city is MovingAI's Berlin_0_256, from the folder that BELLGYM_DATA names, smoothly
enlarged four times. A figure is the mean over 20 random pairs of cells.
"""

import math
from copy import deepcopy

import gymnasium as gym
import numpy as np
from scipy import ndimage
from timing import Row, best_seconds, print_rows, public_data
from w9_pathfinding.envs import DiagonalMovement, Grid
from w9_pathfinding.pf import AStar

import bellgym
from bellgym.envs.grid.layout import WALL


def walls_of(layout, **options):
    return gym.make("GridWorld-v0", layout=layout, **options).unwrapped.task.tiles == WALL


def against_a_star(job, walls, target, n_queries=20, repeats=3):
    regions = ndimage.label(~walls)[0]
    cells = np.argwhere(regions == np.bincount(regions[~walls]).argmax())
    queries = np.random.default_rng(0).choice(cells, (n_queries, 2)).tolist()
    env = gym.make("GridWorld-v0", layout=walls, moves=8).unwrapped
    unused = [deepcopy(env) for _ in range(repeats + 1)]  # An env keeps what its queries have seen.
    grid = Grid(
        np.where(walls, -1, 1).tolist(),
        diagonal_movement=DiagonalMovement.only_when_no_obstacle,
        diagonal_movement_cost_multiplier=math.sqrt(2),
    )
    finder = AStar(grid)

    def ours(env):
        return [bellgym.plan(env, start=start, goal=goal).length for start, goal in queries]

    def theirs():
        return [finder.find_path((x, y), (to_x, to_y)) for (y, x), (to_y, to_x) in queries]

    assert np.allclose(ours(env), [grid.calculate_cost(path) for path in theirs()])
    seconds = best_seconds(lambda: ours(unused.pop()), theirs, repeats=repeats)
    mine, peer = (1e3 * total / n_queries for total in seconds)
    return Row(job, mine, "w9-pathfinding A*", peer, "ms", target)


def rows():
    berlin = walls_of(public_data() / "movingai" / "Berlin_0_256.map")
    city = ndimage.zoom(berlin.astype(float), 4, order=1) > 0.5
    yield against_a_star("one query on a 1024×1024 city map", city, 5)
    scattered = walls_of("random", shape=(1024, 1024))
    yield against_a_star("the same with 20% scattered walls", scattered, 2)
    yield against_a_star("the same in a maze", walls_of("maze", shape=(1023, 1023)), 2, 10)


if __name__ == "__main__":
    print_rows(rows())
