"""An arm's configuration space, as a lattice of poses joined by certified motions."""

import math
from typing import Any

import numpy as np

from bellgym.core.arrays import Array, Bools, Floats, Ints
from bellgym.envs.arm.collisions import Collisions
from bellgym.envs.arm.edges import (
    NO_REGION,
    Survey,
    block_all,
    connect,
    disconnect,
    label_regions,
    list_points,
)
from bellgym.envs.arm.joint_axes import joint_axes, require_room
from bellgym.envs.arm.machine import share_out

_POSES_PER_CHUNK = 2**14
_EDGES_PER_CHUNK = 2**18


class ConfigurationSpace:
    """Everything about a scene that does not depend on its start and goal.

    Args:
        collisions: The arm among its obstacles.
        resolution: Lattice points per full turn, for each moving joint.
        one_joint: Whether a move turns one joint only.

    Attributes:
        axes: The lattice's shape and moves.
        ticks: For each moving joint, the angles along its axis.
        steps: How far apart those are.
        free: (S,) Whether each state's pose is free. Reshape it to `axes.shape` for a map.
        neighbors: (S, moves) Where each move leads: back to the state itself if it is blocked.
        regions: (S,) Equal for states that are connected; −1 for poses in collision.
        movable: (S,) Whether a state has any move that is not blocked.
    """

    def __init__(
        self, collisions: Collisions, resolution: tuple[int, ...], one_joint: bool
    ) -> None:
        self.arm, self.collisions, self.resolution = collisions.arm, collisions, resolution
        require_room(self.arm, resolution, one_joint)
        self.axes, self.ticks = joint_axes(self.arm, resolution, one_joint)
        self.steps = self.axes.spacing / self.arm.weights
        self._all_ticks = np.concatenate(self.ticks)
        self._first_ticks = np.array((0, *self.axes.shape[:-1])).cumsum()
        n_states = math.prod(self.axes.shape)
        self.free = np.empty(n_states, bool)
        self.neighbors = np.empty((n_states, len(self.axes.moves)), np.uint32)
        self._certify_edges(self._measure_states())
        self.regions = label_regions(self.neighbors, self.free)
        if collisions.planner.scenery.closed_meshes:
            self._drop_buried_regions()
        # A region bears the number of its first state, which can move if others follow it.
        followers = self.free & (self.regions != np.arange(n_states))
        self.movable = followers.copy()
        self.movable[self.regions[followers]] = True
        self._latest_search: tuple[tuple[float, ...], Ints] = (), np.zeros(0, np.int64)

    def __repr__(self) -> str:
        shape, n_moves = " × ".join(map(str, self.axes.shape)), len(self.axes.moves)
        return f"<ConfigurationSpace: {shape} poses, {self.free.mean():.0%} free, {n_moves} moves>"

    def _measure_states(self) -> Survey:
        """Fill in `free`, and find how much of its edges each state vouches for."""
        (shape, spacing, wraps, moves), batches = self.axes, self.collisions.planner.batches
        numbers: dict[tuple[int, ...], int] = {}
        kinds = [numbers.setdefault(tuple(move), len(numbers)) for move in abs(moves).tolist()]
        turns = np.radians(spacing) * list(numbers)
        shares = np.empty((len(self.free), len(turns)), np.float32)

        def measure(part: slice) -> None:
            block_all(self.neighbors, part.start, part.stop)
            q = self.arm.to_radians(self._points(part)[1])
            self.free[part], shares[part] = batches.measure(q, turns)

        share_out(measure, len(self.free), _POSES_PER_CHUNK, "Checking poses")
        strides = moves @ np.array([math.prod(shape[j + 1 :]) for j in range(len(shape))])
        return Survey(np.array(shape), wraps, moves, strides, np.array(kinds), shares, self.free)

    def _certify_edges(self, survey: Survey) -> None:
        """Fill in `neighbors`."""
        batches, turns = (
            self.collisions.planner.batches,
            np.radians(self.axes.spacing) * survey.moves,
        )

        def certify(part: slice) -> None:
            coordinates, poses = self._points(part)
            most = len(poses) * len(turns) // 2
            doubts, vouched = np.empty((most, 2), np.int64), np.empty((most, 2))
            count = connect(survey, part.start, coordinates, self.neighbors, doubts, vouched)
            states, moves = doubts[:count].T
            starts = self.arm.to_radians(poses.take(states - part.start, axis=0))
            blocked = ~batches.certify(starts, starts + turns.take(moves, axis=0), vouched[:count])
            disconnect(self.neighbors, states[blocked], moves[blocked])

        share_out(certify, len(self.free), 1 + _EDGES_PER_CHUNK // len(turns), "Certifying motions")

    def _drop_buried_regions(self) -> None:
        """A link inside a mesh touches no triangle, but no edge leads there from outside."""
        firsts = np.flatnonzero(self.regions == np.arange(len(self.regions)))
        buried = firsts[~self.collisions.is_free(self.angles(firsts))]
        states = np.flatnonzero(np.isin(self.regions, buried))
        self.free[states], self.regions[states] = False, NO_REGION
        self.neighbors[states] = states[:, None]

    def _points(self, part: slice) -> tuple[Ints, Floats]:
        """The indices and the poses of a run of states."""
        size = (part.stop - part.start, len(self.ticks))
        coordinates, poses = np.empty(size, np.int64), np.empty(size)
        list_points(np.array(self.axes.shape), self._all_ticks, part.start, coordinates, poses)
        return coordinates, poses

    def angles(self, states: Any) -> Floats:
        """(..., joints) The poses of states, given by their numbers."""
        return self.angles_at(self.axes.coordinates(states))

    def angles_at(self, coordinates: Ints) -> Floats:
        """(..., joints) The poses at lattice indices."""
        return np.asarray(self._all_ticks.take(coordinates + self._first_ticks))

    def legal_moves(self, states: Ints) -> Bools:
        """(states, moves) Which moves are not blocked."""
        legal: Bools = self.neighbors.take(states, axis=0) != states[:, None]
        return legal

    def features(self, states: Ints) -> Array:
        """The observations that `RobotArmEnv` calls "features"."""
        poses, parts = self.angles(states), []
        for angles, (low, high) in zip(poses.T, self.arm.limits_deg, strict=True):
            if np.isinf(low):
                parts += [np.cos(np.radians(angles)), np.sin(np.radians(angles))]
            else:
                parts.append(2 * (angles - low) / (high - low) - 1)
        tool = self.arm.tool_position(poses) - self.arm.hub[: self.arm.dims]
        parts += list(tool.T / self.arm.reach)
        return np.stack(parts, axis=1, dtype=np.float32)

    def states_near(self, position: Floats, tolerance: float) -> Ints:
        """The free states whose tool is within `tolerance` of `position`."""
        key = (*position.tolist(), tolerance)
        if key != self._latest_search[0]:  # Most resets and plans keep the goal.
            # The allowance keeps rounding from deciding about a pose exactly at the tolerance.
            near = self.tool_distances(position) <= tolerance * (1 + 1e-9)
            self._latest_search = key, np.flatnonzero(near)
        return self._latest_search[1]

    def tool_distances(self, position: Floats) -> Floats:
        """(S,) How far the tool is from `position`; ∞ in poses that collide."""
        distances = np.empty(len(self.free))

        def measure(part: slice) -> None:
            offsets = self.arm.tool_position(self._points(part)[1]) - position
            distances[part] = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))

        share_out(measure, len(distances), _POSES_PER_CHUNK, "Finding the goal")
        distances[~self.free] = np.inf
        return distances
