"""Two matrices of sums that learning adds to, and that Python reads as sparse arrays."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy import sparse

from bellgym.agents.parts.lists import GrowingList
from bellgym.agents.runtime.memory import Memory, indices_below
from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import hot_loop, kernel

ROW, COLUMN, SUMS = range(3)
# Multiples of two irrational numbers, taken modulo 1, spread evenly. These have 31 binary places.
_BITS = 31
_ROW_STRIDE, _COLUMN_STRIDE = (int(2**_BITS * share) | 1 for share in (0.7548776662, 0.569840291))


class Sums(Protocol):
    def add(self, which: int, row: int, column: int, amount: float) -> None:
        """Add to an entry of matrix 0 or 1."""

    def matrix(self, which: int, size: int) -> Any:
        """That matrix, for Python."""


@kernel
class DenseSums(NamedTuple):
    sums: Floats  # (2, size, size)

    def add(self, which: int, row: int, column: int, amount: float) -> None:
        self.sums[which, np.uint64(row), np.uint64(column)] += amount

    def matrix(self, which: int, size: int) -> Any:
        return sparse.csr_array(self.sums[which])


@kernel
class SparseSums(NamedTuple):
    """Keeps only the entries that have come up, and finds them through a hash table."""

    entries: GrowingList  # a row, a column, and each matrix's sum there
    slots: Ints  # 1 + an entry's place in that list, or 0; their number is a power of two

    def add(self, which: int, row: int, column: int, amount: float) -> None:
        slot = self.slot_of(row, column)
        if not self.slots[slot]:
            entry = self.entries.append()
            entry[ROW], entry[COLUMN], entry[SUMS], entry[SUMS + 1] = row, column, 0.0, 0.0
            self.slots[slot] = self.entries.size()
        self.entries.rows[self.slots[slot] - 1, SUMS + which] += amount

    def slot_of(self, row: int, column: int) -> int:
        scattered = (row * _ROW_STRIDE + column * _COLUMN_STRIDE) & (2**_BITS - 1)
        slot: int = scattered * len(self.slots) >> _BITS
        while self.slots[slot]:
            entry = self.entries.rows[self.slots[slot] - 1]
            if entry[ROW] == row and entry[COLUMN] == column:
                return slot
            slot = (slot + 1) & (len(self.slots) - 1)
        return slot

    def table(self) -> Floats:
        """The entries, for Python."""
        return self.entries.rows[: self.entries.size()]

    def matrix(self, which: int, size: int) -> Any:
        table = self.table()
        places = table[:, ROW].astype(int), table[:, COLUMN].astype(int)
        return sparse.csr_array((table[:, SUMS + which], places), (size, size))


@hot_loop
def _fill_slots(sums: SparseSums) -> None:
    for place in range(sums.entries.size()):
        entry = sums.entries.rows[place]
        sums.slots[sums.slot_of(int(entry[ROW]), int(entry[COLUMN]))] = place + 1


def sparse_sums(
    memory: Memory, name: str, limit: int, most_per_step: int, room: int = 256
) -> SparseSums:
    """Saved sums in rows and columns below `limit`. A step adds at most so many new entries."""

    def is_valid(table: Floats) -> bool:
        return bool(np.isfinite(table).all() and indices_below(limit)(table[:, :SUMS]).all())

    rows = max(room, 8 * most_per_step)
    entries = memory.growing_list(name, 4, rows, saved=True, valid=is_valid)
    sums = SparseSums(entries, np.zeros(2 << (len(entries.rows) - 1).bit_length(), np.int64))
    if entries.size():
        _fill_slots(sums)
    return sums


def product_sums(memory: Memory, name: str, size: int, most_active: int) -> Sums:
    """Saved sums for the products of two states' features: dense, unless few are active."""
    if most_active > 1 and size <= 64 * most_active:
        return DenseSums(memory.array(name, (2, size, size), valid=np.isfinite))
    return sparse_sums(memory, name, size, 2 * most_active**2)
