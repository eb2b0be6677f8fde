"""An N-dimensional lattice: a grid of cells, or an arm's joint angles."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.jit import kernel
from bellgym.core.random import Random, uniform
from bellgym.core.world import SUCCEEDS
from bellgym.envs.shared.finite import FiniteTask
from bellgym.envs.shared.gauges import Lookup
from bellgym.envs.shared.lattice_distances import CHESSBOARD, SQUARED, TAXICAB, distances_to
from bellgym.envs.shared.task import GoalGeometry
from bellgym.planning.transitions import Transition


@kernel
class Lattice(NamedTuple):
    """Moves between lattice points. With probability `slip` a move goes to one of its sides."""

    neighbors: Ints  # (S, moves) uint32: where each move leads
    payoffs: Ints  # (S, moves): which of the rewards it pays
    rewards: Floats
    endings: Ints  # (S,) int8: how entering each state ends the episode
    veers: Ints  # (moves, 3) uint8: each move, then the moves to its two sides
    slip: float

    def move(self, state: int, direction: int) -> Transition:
        here, way = np.uint32(state), np.uint32(direction)  # Unsigned indices are quicker.
        there = self.neighbors[here, way]
        reward = self.rewards[self.payoffs[here, way]]
        return Transition(int(np.int64(there)), reward, int(np.int64(self.endings[there])))

    def sample(self, state: int, action: int, rng: Random) -> Transition:
        if self.slip > 0:
            draw = uniform(rng)
            action = self.veers[action, int(draw < self.slip) + int(draw < self.slip / 2)]
        return self.move(state, action)

    def n_outcomes(self, state: int, action: int) -> int:
        return int(self.slip < 1) + 2 * int(self.slip > 0)

    def outcome(self, state: int, action: int, k: int) -> tuple[float, Transition]:
        veer = k + int(self.slip == 1)
        direction = self.veers[action, veer] if veer else action
        return self.slip / 2 if veer else 1 - self.slip, self.move(state, direction)


class Axes(NamedTuple):
    """The shape of a lattice, and the moves along it."""

    shape: tuple[int, ...]
    spacing: Floats  # (dims,) the length of a step along each axis
    wraps: Bools  # (dims,) whether the last point is next to the first
    moves: Ints  # (moves, dims) each move's steps

    def coordinates(self, states: Any) -> Ints:
        return np.stack(np.unravel_index(states, self.shape), axis=-1)

    def move_lengths(self, metric: str = "euclidean") -> Floats:
        if metric == "steps":
            return np.ones(len(self.moves))
        return np.asarray(np.linalg.norm(self.moves * self.spacing, axis=1))


class LatticeTask(FiniteTask):
    """What GridWorld and RobotArm share."""

    dynamics: Lattice
    axes: Axes
    goal_reward: float
    step_reward: float

    def observe_coordinates(self) -> None:
        self.observe_as(spaces.MultiDiscrete(list(self.axes.shape)), self.axes.coordinates)

    def goal_geometry(self) -> GoalGeometry | None:
        return self.origin._geometry

    @cached_property
    def _geometry(self) -> GoalGeometry | None:
        """Each state's straight-line distance, and its number of moves with nothing in the way."""
        shape, spacing, wraps, moves = self.axes
        if not (goals := self.dynamics.endings.reshape(shape) == SUCCEEDS).any():
            return None
        distances = np.sqrt(distances_to(goals, spacing, wraps, SQUARED))
        metric = CHESSBOARD if abs(moves).sum(axis=1).max() > 1 else TAXICAB
        n_moves = distances_to(goals, np.ones(len(shape)), wraps, metric)
        in_steps = Lookup(distances.ravel() / self.axes.move_lengths().max())
        counted = Lookup(n_moves.ravel())
        return GoalGeometry(in_steps, self.goal_reward, self.step_reward, counted)
