"""A priority queue of state–action pairs."""

from typing import NamedTuple

import numpy as np

from bellgym.agents.runtime.memory import Memory, indices_below
from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import kernel


@kernel
class PriorityQueue(NamedTuple):
    """A binary heap that holds each pair at most once. Its first entry has the place 1."""

    pairs: Ints  # state × actions + action; place 0 holds how many there are
    priorities: Floats
    places: Ints  # by pair: where it is, or 0

    def size(self) -> int:
        return int(self.pairs[0])

    def push(self, pair: int, priority: float) -> None:
        """Add a pair. If it is waiting already, it keeps the higher priority."""
        place = self.places[pair]
        if not place:
            place = self.pairs[0] = min(self.size() + 1, len(self.places))
        elif priority <= self.priorities[place]:
            return
        while place > 1 and self.priorities[place >> 1] < priority:
            self.put(place, self.pairs[place >> 1], self.priorities[place >> 1])
            place >>= 1
        self.put(place, pair, priority)

    def pop(self) -> int:
        """Take out the pair with the highest priority."""
        first, size = int(self.pairs[1]), self.size() - 1
        last, priority, place = self.pairs[size + 1], self.priorities[size + 1], 1
        while 2 * place <= size:
            child = 2 * place
            child += self.priorities[min(child + 1, size)] > self.priorities[child]
            if self.priorities[child] <= priority:
                break
            self.put(place, self.pairs[child], self.priorities[child])
            place = child
        self.put(place, last, priority)
        self.pairs[0], self.places[first] = size, 0
        return first

    def put(self, place: int, pair: int, priority: float) -> None:
        self.pairs[place], self.priorities[place], self.places[pair] = pair, priority, place


def priority_queue(memory: Memory, n_pairs: int) -> PriorityQueue:
    def are_pairs(pairs: Ints) -> bool:
        return bool(0 <= pairs[0] <= n_pairs and indices_below(n_pairs)(pairs[1:]).all())

    return PriorityQueue(
        memory.array("queue", n_pairs + 1, np.int64, valid=are_pairs),
        memory.array("queue_priorities", n_pairs + 1),
        memory.array("queue_places", n_pairs, np.int64, valid=indices_below(n_pairs + 1)),
    )
