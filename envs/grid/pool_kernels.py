"""The compiled parts of a pool of mazes.

A level is a maze with a goal. The state of an agent in a level is level × cells + cell.
"""

import math
from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import kernel
from bellgym.core.random import Random, below
from bellgym.core.world import SUCCEEDS, Outcome
from bellgym.envs.grid.layout import FREE, GOAL
from bellgym.envs.shared.lattice import Lattice
from bellgym.envs.shared.lattice_distances import CHESSBOARD, SQUARED
from bellgym.planning.transitions import Transition


@kernel
class Levels(NamedTuple):
    """The dynamics of all levels. Those of one maze share its tables."""

    lattice: Lattice  # the joined mazes, which pay the number of a reward in place of its size
    rewards: Floats
    n_cells: int
    mazes: Ints  # (levels,)
    goals: Ints  # (levels,) the cell that was drawn as the goal, or `NO_GOAL`

    def in_lattice(self, state: int) -> int:
        level, cell = divmod(state, self.n_cells)
        place: int = self.mazes[level] * self.n_cells + cell
        return place

    def in_level(self, state: int, move: Transition) -> Transition:
        """What a move in the lattice comes to, for an agent that made it from `state`."""
        level, payoff, ending = state // self.n_cells, int(move.reward), move.ending
        cell = move.successor - self.mazes[level] * self.n_cells
        if cell == self.goals[level]:  # A portal or a cell with a reward of its own keeps that.
            payoff, ending = GOAL if payoff == FREE else payoff, SUCCEEDS
        return Transition(level * self.n_cells + cell, self.rewards[payoff], ending)

    def sample(self, state: int, action: int, rng: Random) -> Transition:
        return self.in_level(state, self.lattice.sample(self.in_lattice(state), action, rng))

    def n_outcomes(self, state: int, action: int) -> int:
        return self.lattice.n_outcomes(self.in_lattice(state), action)

    def outcome(self, state: int, action: int, k: int) -> tuple[float, Transition]:
        chance, move = self.lattice.outcome(self.in_lattice(state), action, k)
        return chance, self.in_level(state, move)


def levels_of(lattice: Lattice, n_cells: int, mazes: Ints, goals: Ints) -> Levels:
    """The dynamics, from the joined mazes as they are without the drawn goals."""
    numbered = lattice._replace(rewards=np.arange(len(lattice.rewards), dtype=float))
    return Levels(numbered, lattice.rewards, n_cells, mazes, goals)


@kernel
class Urns(NamedTuple):
    """Urn k holds `items[bounds[k]:bounds[k + 1]]`."""

    bounds: Ints
    items: Ints

    def draw(self, k: int, rng: Random) -> int:
        item: int = self.items[self.bounds[k] + below(self.bounds[k + 1] - self.bounds[k], rng)]
        return item


def urns(owners: Ints, items: Ints, n: int) -> Urns:
    """n urns, from each item and the urn that it is in. Those numbers are in rising order."""
    return Urns(np.searchsorted(owners, np.arange(n + 1)), np.array(items))


@kernel
class PoolWorld(NamedTuple):
    """Draws a maze, then one of its goals, and then a start."""

    dynamics: Levels
    mazes: Ints
    levels: Urns  # for each maze
    starts: Urns  # likewise
    states: Ints
    rngs: Random

    def reset(self, i: int) -> None:
        rng = self.rngs[i]
        maze = self.mazes[below(len(self.mazes), rng)]
        level = self.levels.draw(maze, rng)
        cell = self.starts.draw(maze, rng)
        while cell == self.dynamics.goals[level]:
            cell = self.starts.draw(maze, rng)
        self.states[i] = level * self.dynamics.n_cells + cell

    def step(self, i: int, action: int) -> Outcome:
        self.states[i], reward, ending = self.dynamics.sample(self.state(i), action, self.rngs[i])
        return Outcome(reward, ending)

    def state(self, i: int) -> int:
        state: int = self.states[i]
        return state

    def observe(self, i: int) -> int:
        return self.state(i)


@kernel
class GoalDistance(NamedTuple):
    """How far a state is from the nearest goal of its own level, with nothing in the way."""

    goals: Ints  # (levels, goals, 2) rows and columns
    n_cells: int
    columns: int
    metric: int
    unit: float

    def read(self, state: int) -> float:
        level, cell = divmod(state, self.n_cells)
        row, col = divmod(cell, self.columns)
        nearest = math.inf
        for k in range(self.goals.shape[1]):
            down, right = abs(self.goals[level, k, 0] - row), abs(self.goals[level, k, 1] - col)
            if self.metric == SQUARED:
                nearest = min(nearest, math.sqrt(down * down + right * right))
            else:
                moves = max(down, right) if self.metric == CHESSBOARD else down + right
                nearest = min(nearest, float(moves))
        return nearest / self.unit
