"""`bellgym.plan` on a map."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.core.world import SUCCEEDS
from bellgym.envs.grid.any_angle import taut_path
from bellgym.envs.grid.ground import Ground
from bellgym.envs.grid.jump_points import Sightlines, path_between, sightlines
from bellgym.envs.grid.layout import CLIFF, HOLE, WALL, Cell
from bellgym.envs.grid.rules import MOVES, Rules
from bellgym.envs.shared.lattice import Lattice
from bellgym.envs.shared.polylines import lengths
from bellgym.planning.paths import Plan, shortest_path

_ACTIONS = np.zeros((3, 3), np.int64)  # by a move's steps down and to the right
_ACTIONS[*MOVES.T] = np.arange(len(MOVES))


@dataclass(frozen=True, eq=False)
class GridPlan(Plan):
    """A path on a map. `path` and `actions` are its way over (row, col) cells, unshortened.

    Attributes:
        waypoints: (n, 2) If it was shortened, its corners as fractional (row, col).
        world_xy: (n, 2) On a ROS map, those corners or else the cells' centres, in metres.
        length_m: On a ROS map, the length of the line through `world_xy`.
        ground: The map, which the plan draws itself on.
        rules: That map's wind, portals and rewards.
    """

    waypoints: Floats | None = None
    world_xy: Floats | None = None
    length_m: float | None = None
    ground: Ground = field(repr=False, kw_only=True)
    rules: Rules = field(repr=False, kw_only=True)


class GridPlanner:
    """Answers queries on one map.

    Where a move simply leads to the next cell, a path to one goal is found by jump point search.
    Wind, portals, cliffs, holes that a diagonal may graze, or several goals need Dijkstra's method.
    """

    def __init__(self, ground: Ground, rules: Rules, lattice: Lattice) -> None:
        self._ground, self._rules, self._lattice = ground, rules, lattice
        self._shape = ground.tiles.shape
        self._is_carried = bool(rules.portals or rules.wind.any())
        in_the_way = (CLIFF, HOLE) if rules.n_moves == 8 else (CLIFF,)
        self._can_jump = not (self._is_carried or any(x in ground.tiles for x in in_the_way))

    @cached_property
    def goals(self) -> list[Cell]:
        """The map's own."""
        states = np.flatnonzero(self._lattice.endings == SUCCEEDS).tolist()
        return [divmod(state, self._shape[1]) for state in states]

    @cached_property
    def _sightlines(self) -> Sightlines:
        tiles = self._ground.tiles
        return sightlines((tiles != WALL) & (tiles != HOLE) & (tiles != CLIFF))

    def plan(self, start: Cell, goals: list[Cell], metric: str, shorten: bool) -> GridPlan | None:
        """The shortest path to the nearest goal, if there is one."""
        diagonal = 2.0 if self._rules.n_moves == 4 else 1.0 if metric == "steps" else math.sqrt(2)
        move_lengths = np.repeat([1.0, diagonal], 4)[: self._rules.n_moves]
        if self._can_jump and len(goals) == 1:
            if (cells := path_between(self._sightlines, start, goals[0], diagonal)) is None:
                return None
            actions = _ACTIONS[*(cells[1:] - cells[:-1]).T]
        elif found := self._by_dijkstra(start, goals, move_lengths):
            cells, actions = np.column_stack(np.divmod(found.path, self._shape[1])), found.actions
        else:
            return None
        waypoints = self._shortened(cells, actions) if shorten else None
        length = float((move_lengths[actions] if waypoints is None else lengths(waypoints)).sum())
        world_xy, length_m = None, None
        if frame := self._ground.frame:
            world_xy = frame.to_world(cells if waypoints is None else waypoints)
            length_m = float(lengths(world_xy).sum())
        parts = cells, actions, length, waypoints, world_xy, length_m
        return GridPlan(*parts, ground=self._ground, rules=self._rules)

    def _by_dijkstra(self, start: Cell, goals: list[Cell], move_lengths: Floats) -> Plan | None:
        endings = self._lattice.endings
        if goals is not self.goals:
            endings = endings * (endings != SUCCEEDS)
            for cell in goals:
                endings.reshape(self._shape)[cell] = SUCCEEDS
        first = start[0] * self._shape[1] + start[1]
        return shortest_path(self._lattice.neighbors, endings, move_lengths, first)

    def _shortened(self, cells: Ints, actions: Ints) -> Floats:
        if self._is_carried:
            raise ValueError("A path cannot be shortened on a map with wind or portals.")
        if (cells[1:] - cells[:-1] != MOVES[actions]).any():
            raise ValueError("This path falls off a cliff, and so cannot be shortened.")
        if self._rules.n_moves == 4:  # A path with diagonals is nearer to the taut one.
            direct = path_between(self._sightlines, cells[0].tolist(), cells[-1].tolist())
            cells = cells if direct is None else direct
        return taut_path(cells, self._ground)
