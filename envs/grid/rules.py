"""GridWorld's rules: where each move leads, and what it pays."""

from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Ints
from bellgym.core.jit import compiled, inlined
from bellgym.core.world import CONTINUES, FAILS, SUCCEEDS
from bellgym.envs.grid.layout import CLIFF, FREE, GOAL, HOLE, WALL, Cell
from bellgym.envs.shared.lattice import Lattice

#: Up, down, left, right, then up-left, up-right, down-left, down-right.
MOVES = np.array([(-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)])
_SIDES = [(2, 3), (2, 3), (0, 1), (0, 1), (5, 6), (4, 7), (4, 7), (5, 6)]
_BUMP = WALL  # The first payoffs are numbered like the tiles.


class Rules(NamedTuple):
    """GridWorld's checked arguments."""

    n_moves: int
    slip: float
    step_reward: float
    bump_reward: float
    goal_reward: float
    hole_reward: float
    cliff_reward: float
    wind: Ints  # (rows or 1, columns, 2) cells down and to the right
    portals: list[tuple[Cell, Cell, float]]
    cell_rewards: dict[Cell, float]


@inlined
def _destination(tiles: Ints, row: int, col: int, down: int, right: int) -> int:
    """Walk towards (row + down, col + right) until a wall or a wall's corner is in the way."""
    rows, columns = tiles.shape
    to_row, to_col = row + down, col + right
    while row != to_row or col != to_col:
        r, c = row + np.sign(to_row - row), col + np.sign(to_col - col)
        if not (0 <= r < rows and 0 <= c < columns):
            break
        if tiles[r, c] == WALL or tiles[r, col] == WALL or tiles[row, c] == WALL:
            break
        row, col = r, c
    return int(row * columns + col)


@compiled
def _fill(
    tiles: Ints, moves: Ints, wind: Ints, on_entry: Ints, home: int, neighbors: Ints, payoffs: Ints
) -> None:
    rows, columns = tiles.shape
    flat = tiles.ravel()
    for state in range(rows * columns):
        row, col = divmod(state, columns)
        gust = wind[min(row, len(wind) - 1), col]
        for move in range(len(moves)):
            down, right = moves[move, 0] + gust[0], moves[move, 1] + gust[1]
            if gust[0] or gust[1]:  # In the wind, the agent slides along the map's edge.
                down = min(max(down, -row), rows - 1 - row)
                right = min(max(right, -col), columns - 1 - col)
            walkable = flat[state] == FREE or flat[state] == GOAL  # plan() may move the goal.
            target = _destination(tiles, row, col, down, right) if walkable else state
            payoffs[state, move] = _BUMP if target == state else on_entry[target]
            neighbors[state, move] = home if flat[target] == CLIFF else target


def build_lattice(tiles: Ints, rules: Rules, home: int) -> Lattice:
    """The dynamics on a map whose start is a free tile. A cliff sends the agent `home`."""
    by_tile = {
        FREE: rules.step_reward,
        _BUMP: rules.bump_reward,
        HOLE: rules.hole_reward,
        CLIFF: rules.cliff_reward,
        GOAL: rules.goal_reward,
    }
    rewards = [by_tile[tile] for tile in sorted(by_tile)]
    dtype = np.min_scalar_type(len(rewards) + len(rules.cell_rewards) + len(rules.portals))
    on_entry = tiles.astype(dtype)
    for cell, reward in rules.cell_rewards.items():
        on_entry[cell] = len(rewards)
        rewards.append(reward)

    neighbors = np.empty((*tiles.shape, rules.n_moves), np.uint32)
    payoffs = np.empty(neighbors.shape, dtype)
    tables = neighbors.reshape(tiles.size, -1), payoffs.reshape(tiles.size, -1)
    _fill(tiles, MOVES[: rules.n_moves], rules.wind, on_entry.ravel(), home, *tables)
    for source, target, reward in rules.portals:
        neighbors[source] = np.ravel_multi_index(target, tiles.shape)
        payoffs[source] = len(rewards)
        rewards.append(reward)

    endings = np.full(GOAL + 1, CONTINUES, np.int8)
    endings[[HOLE, GOAL]] = FAILS, SUCCEEDS
    veers = np.array([(move, *_SIDES[move]) for move in range(rules.n_moves)], np.uint8)
    return Lattice(*tables, np.array(rewards), endings[tiles.ravel()], veers, rules.slip)


def joined(lattices: list[Lattice]) -> Lattice:
    """Maps of one size and with one set of rules, the states of each after those of the last."""
    n = len(lattices[0].endings)
    return lattices[0]._replace(
        neighbors=np.concatenate([one.neighbors + k * n for k, one in enumerate(lattices)]),
        payoffs=np.concatenate([one.payoffs for one in lattices]),
        endings=np.concatenate([one.endings for one in lattices]),
    )
