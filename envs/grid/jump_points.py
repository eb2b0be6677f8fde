"""Jump point search: A* that only stops where a path can bend round a wall's corner.

An open map has a great many shortest paths, which differ only in the order of their moves. It is
enough to look at those that make their diagonal moves first (Harabor and Grastien, 2011 and 2014).
Between two corners, such a path is one diagonal stretch and then one straight stretch.

Cells are numbered row by row, on the map with a wall around it, so a move is a number to add.
"""

import heapq
import math
from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Bools, Ints
from bellgym.core.jit import compiled, inlined, kernel
from bellgym.envs.grid.layout import Cell

#: The method needs a diagonal to cost more than one straight move, and less than two. This much
#: breaks those ties, and on the largest map cannot add up to a whole move.
_TIE_BREAK = 2.0**-26


@kernel
class Sightlines(NamedTuple):
    """What can be seen along rows and columns. It is found when first asked for, and then kept."""

    free: Bools  # (cells,)
    runs: Ints  # (cells, 4) int16: the moves to the next wall or corner, or 0 if not yet known
    width: int

    def passes_corner(self, cell: int, ahead: int, side: int) -> bool:
        """Whether a wall on that side has ended with the move into this cell."""
        return bool(self.free[cell + side] > self.free[cell + side - ahead])

    def across(self, ahead: int) -> int:
        return self.width + 1 - abs(ahead)

    def run(self, cell: int, ahead: int) -> int:
        known, side = self.runs[:, 2 * int(abs(ahead) == 1) + int(ahead > 0)], self.across(ahead)
        last = cell
        while known[last] == 0:
            beyond = last + ahead
            if (
                not self.free[beyond]
                or self.passes_corner(beyond, ahead, side)
                or self.passes_corner(beyond, ahead, -side)
            ):
                known[last] = 1
            else:
                last = beyond
        while last != cell:
            known[last - ahead] = known[last] + 1
            last -= ahead
        return int(known[cell])

    def look(self, cell: int, ahead: int, goal: int, seen: Ints, n_seen: int) -> int:
        """Add the goal or corner that lies straight ahead to `seen`. Returns the new count."""
        stop = cell + ahead * self.run(cell, ahead)
        if cell == goal or (
            min(cell, stop) <= goal <= max(cell, stop) and (goal - cell) % ahead == 0
        ):
            stop = goal
        seen[n_seen, 0], seen[n_seen, 1] = stop, ahead
        return n_seen + int(self.free[stop])

    def look_on(self, cell: int, ahead: int, is_start: bool, goal: int, seen: Ints) -> int:
        """List where a path can go on to, if it came to this cell by the move `ahead`."""
        n_seen = self.look(cell, ahead, goal, seen, 0)
        for side in (-self.across(ahead), self.across(ahead)):
            if is_start or self.passes_corner(cell, ahead, side):
                n_seen, at = self.look(cell, side, goal, seen, n_seen), cell
                while self.free[at + ahead] & self.free[at + side] & self.free[at + ahead + side]:
                    at += ahead + side
                    n_seen = self.look(at, ahead, goal, seen, n_seen)
                    n_seen = self.look(at, side, goal, seen, n_seen)
        return n_seen


@inlined
def _distance(one: int, other: int, width: int, diagonal: float) -> float:
    """With no wall in the way."""
    columns = np.uint32(width)  # Unsigned division is much quicker.
    rows = int(np.int64(np.uint32(other) // columns) - np.int64(np.uint32(one) // columns))
    down, right = abs(rows), abs(other - one - rows * width)
    return abs(down - right) + diagonal * min(down, right)


@compiled
def _search(lines: Sightlines, start: int, goal: int, diagonal: float, previous: Ints) -> bool:
    """Whether there is a path. If so, `previous` leads from the goal back along its corners."""
    width, n_cells = lines.width, len(lines.free)
    # Only `reached` is cleared, so that a short query costs little on a large map.
    reached, costs = np.zeros(n_cells, np.bool_), np.empty(n_cells)
    reached[start], costs[start] = True, 0.0
    seen = np.empty((4 * width + 4, 2), np.int64)
    # The estimate, minus the cost so far (so that the deeper entry wins a tie), cell and last move.
    queue = [(0.0, 0.0, start, -1), (0.0, 0.0, start, 1)]
    while queue:
        _, minus_cost, cell, ahead = heapq.heappop(queue)
        if cell == goal:
            return True
        if -minus_cost > costs[cell]:
            continue
        for k in range(lines.look_on(cell, ahead, cell == start, goal, seen)):
            corner = seen[k, 0]
            cost = costs[cell] + _distance(cell, corner, width, diagonal)
            if not reached[corner] or cost < costs[corner]:
                reached[corner], costs[corner], previous[corner] = True, cost, cell
                estimate = cost + _distance(corner, goal, width, diagonal)
                heapq.heappush(queue, (estimate, -cost, corner, seen[k, 1]))
    return False


@compiled
def _cells(previous: Ints, start: int, goal: int, width: int, diagonals: bool) -> list[int]:
    """Each cell from the goal back to the start. So each leg's straight stretch comes first."""
    cell, cells = goal, [goal]
    while cell != start:
        corner = previous[cell]
        while cell != corner:
            down, right = corner // width - cell // width, corner % width - cell % width
            if abs(down) >= abs(right):
                cell += width * np.sign(down)
            if abs(down) < abs(right) or (diagonals and abs(down) == abs(right)):
                cell += np.sign(right)
            cells.append(cell)
    return cells


def sightlines(free: Bools) -> Sightlines:
    """For a map, given as its (rows, columns) free cells."""
    walled = np.pad(free, 1)
    return Sightlines(walled.ravel(), np.zeros((walled.size, 4), np.int16), walled.shape[1])


def path_between(
    lines: Sightlines, start: Cell, goal: Cell, diagonal: float = math.sqrt(2)
) -> Ints | None:
    """The (n, 2) cells of a shortest path, if there is one.

    Args:
        diagonal: What a diagonal move costs, from 1 to 2. It needs all four cells to be free, so
            at 2 it stands for two straight moves, and the path has only those.
    """
    first, last = ((row + 1) * lines.width + col + 1 for row, col in (start, goal))
    previous = np.empty(len(lines.free), np.int32)
    cost = min(max(diagonal, 1 + _TIE_BREAK), 2 - _TIE_BREAK)
    cost = round(cost * 2**37) / 2**37  # Sums are then exact, and equal ways are seen to be equal.
    if not _search(lines, first, last, cost, previous):
        return None
    cells = np.array(_cells(previous, first, last, lines.width, diagonal < 2)[::-1])
    return np.column_stack(np.divmod(cells - lines.width - 1, lines.width))
