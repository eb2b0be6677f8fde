"""The pairs that were seen to lead to each state."""

from typing import Any, NamedTuple

import numpy as np

from bellgym.agents.parts.lists import GrowingList
from bellgym.agents.protocols import Experience
from bellgym.agents.runtime.memory import Memory, indices_below
from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import kernel


@kernel
class Predecessors(NamedTuple):
    """A linked list for each state. A link is 1 + a row of `entries`, or 0 at the end."""

    heads: Ints
    entries: GrowingList  # a state, an action, and the next link

    def add(self, step: Experience) -> None:
        row = self.entries.append()
        row[0], row[1], row[2] = step.state, step.action, self.heads[step.next_state]
        self.heads[step.next_state] = self.entries.size()

    def first(self, state: int) -> int:
        return int(self.heads[state])

    def follow(self, link: int) -> tuple[int, int, int]:
        """The state and action at a link, and the next link."""
        row = self.entries.rows[link - 1]
        return int(row[0]), int(row[1]), int(row[2])


def predecessors(memory: Memory, n_states: int, n_actions: int) -> Predecessors:
    def are_entries(rows: Floats) -> Any:
        leads_back = rows[:, 2] <= np.arange(len(rows))
        return leads_back.all() and indices_below((n_states, n_actions, np.inf))(rows)

    room = min(4 * n_states * n_actions, 2**21)  # Pages that are never written take no memory.
    entries = memory.growing_list("predecessors", 3, room, saved=True, valid=are_entries)
    is_link = indices_below(entries.size() + 1)
    heads = memory.array("last_predecessors", n_states, np.int64, valid=is_link)
    return Predecessors(heads, entries)
