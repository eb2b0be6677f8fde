"""Compiled code cannot allocate or solve. These two kernels let it ask Python to."""

from typing import NamedTuple

from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import kernel


@kernel
class Pause(NamedTuple):
    """An agent's `memory.pause`."""

    flags: Ints  # whether the loop must stop after this step, and whether a rule asked for that

    def request(self) -> None:
        """Have the agent's `on_pause` called after this step, before the next action is chosen."""
        self.flags[0] = self.flags[1] = 1


@kernel
class GrowingList(NamedTuple):
    """Rows of floats, from an agent's `memory.growing_list`. State numbers fit in them exactly."""

    rows: Floats
    length: Ints
    stop: Ints

    def size(self) -> int:
        """How many rows there are."""
        return int(self.length[0])

    def row(self, i: int) -> Floats:
        """The i-th row, which can be written to."""
        if not 0 <= i < self.length[0]:
            raise IndexError("The list has no such row.")
        row: Floats = self.rows[i]
        return row

    def append(self) -> Floats:
        """Add a row, and return it to be filled."""
        if self.length[0] >= len(self.rows):
            raise IndexError("One step added too many rows. Give growing_list more `rows`.")
        row: Floats = self.rows[self.length[0]]
        self.length[0] += 1
        if self.is_crowded():
            self.stop[0] = 1
        return row

    def keep(self, n: int) -> None:
        """Drop all but the first n rows."""
        self.length[0] = max(0, min(n, self.length[0]))

    def is_crowded(self) -> bool:
        return bool(4 * self.length[0] > 3 * len(self.rows))
