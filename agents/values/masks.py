"""Keeping the values of illegal actions at −∞, whichever env the agent is on."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from bellgym.agents.runtime.fusion import Fusion, fuse
from bellgym.agents.runtime.memory import Memory
from bellgym.agents.values.legality import Legality, checked_masks, legality_of
from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.jit import hot_loop
from bellgym.core.world import Env

_MOST_REMEMBERED = 2**16


class Masks(ABC):
    """Follows an env's action masks.

    Attributes:
        legality: How the env tells them.
        is_watching: Whether `on_arrival` has work to do even if `info` holds no mask.
    """

    def __init__(self, n_actions: int) -> None:
        self.legality, self._n_actions = Legality(), n_actions
        self.is_watching = self._info_had_masks = False
        self._checked: dict[Any, Bools] = {}

    @abstractmethod
    def follow(self, env: Env) -> None:
        """Take on the masks of this env, and drop those of any other."""

    @abstractmethod
    def on_arrival(self, state: Any, info: dict[str, Any]) -> None:
        """The env, stepped from Python, is now in this state."""

    def on_first_reset(self, info: dict[str, Any]) -> None:  # noqa: B027
        """The agent has met this env for the first time."""

    @property
    def learns_on_arrival(self) -> bool:
        """Whether a state's mask, if there are any, is unknown until the env is in that state."""
        return self.legality.known is None and (self.legality.is_given or self.legality.in_info)

    @property
    def come_in_info(self) -> bool:
        """Whether the env is known to give masks in `info`, where its model may not show them."""
        return self.legality.in_info and (self.legality.is_given or self._info_had_masks)

    @property
    def needs_python(self) -> bool:
        """Whether the env gives masks that a compiled loop would miss."""
        return self.legality.known is None and self.legality.is_given

    def flags_of(self, mask: Any) -> Bools:
        """(1, actions) A checked mask. Equal masks give the same object, and quickly."""
        given = np.asarray(mask)
        key = given.tobytes(), given.shape
        if (flags := self._checked.get(key)) is None:
            flags = checked_masks(mask, (self._n_actions,))
            if len(self._checked) < _MOST_REMEMBERED and not given.dtype.hasobject:
                self._checked[key] = flags
        return flags


@hot_loop
def _rule_out(q: Floats, first_state: int, legal: Bools, initial_q: float) -> None:
    """Make illegal actions worth −∞. A state without any legal action keeps them all."""
    for i in range(len(legal)):
        row, any_legal = q[first_state + i], legal[i].any()
        for action in range(len(row)):
            if any_legal and not legal[i, action]:
                row[action] = -np.inf
            elif row[action] == -np.inf:
                row[action] = initial_q


@hot_loop
def _next_change(row: Floats, legal: Bools, initial_q: float, after: int) -> int:
    """The next action that is legal again, or illegal after some learning. It is -1 if none is."""
    for action in range(after + 1, len(row)):
        if legal[action] == (row[action] == -np.inf) and row[action] != initial_q:
            return action
    return -1


class _Covered(NamedTuple):
    table: Floats
    initial: float
    aside: dict[tuple[int, int], float]  # the values of actions that are legal only at times

    def swap(self, state: int, legal: Bools) -> None:
        row, action = self.table[state], -1
        while (action := _next_change(row, legal, self.initial, action)) >= 0:
            if legal[action]:
                row[action] = self.aside.setdefault((state, action), self.initial)
            else:
                self.aside[state, action] = row[action]


class StateMasks(Masks):
    """Applies an env's masks to tables. An action keeps its value for when it is legal again."""

    def __init__(self, memory: Memory, n_states: int, n_actions: int) -> None:
        super().__init__(n_actions)
        self._shape = n_states, n_actions
        self._memory, self._tables = memory, dict[str, _Covered]()
        self._were_given = memory.array("has_masks", 1, bool)
        self._were_in_info = memory.array("has_masks_from_info", 1, bool, optional=True)
        self._latest: dict[int, Bools] = {}  # what states' rows are known to hold already
        self._is_exposed = False

    def cover(self, name: str, table: Floats, initial: float) -> None:
        self._tables[name] = _Covered(table, initial, self._memory.sparse_table(f"{name}_aside"))

    def lift(self, name: str, rows: Floats, states: Ints, legal: Bools | None) -> Floats:
        """Rows from a table, with the values of actions that are legal now and were not lately."""
        if legal is not None and name in self._tables and (aside := self._tables[name].aside):
            for k, action in np.argwhere(legal & np.isneginf(rows)).tolist():
                rows[k, action] = aside.get((int(states[k]), action), -np.inf)
        return rows

    def follow(self, env: Env) -> None:
        self.legality = legality = legality_of(env, self._shape[0])
        is_open = legality.in_info and not legality.is_given
        may_go_on = is_open and self._were_in_info[0] and not isinstance(fuse(env), Fusion)
        if legality.known is not None:
            self._apply(0, legality.known)
        elif not (legality.is_given or may_go_on) and (self._were_given | self._were_in_info)[0]:
            self._apply(0, np.ones(self._shape, bool))
        self._were_given[0] = legality.is_given
        self._were_in_info[0] = self._info_had_masks = bool(may_go_on)
        self.is_watching = self._info_had_masks or legality.ask is not None
        self._latest.clear()

    def on_first_reset(self, info: dict[str, Any]) -> None:
        if self._info_had_masks and self.legality.now(info) is None:
            self._apply(0, np.ones(self._shape, bool))
            self._were_in_info[0] = self._info_had_masks = False

    def on_arrival(self, state: int, info: dict[str, Any]) -> None:
        if (mask := self.legality.now(info)) is None:
            if not self._info_had_masks:
                return
            mask = np.ones(self._n_actions, bool)
        if self._latest.get(state) is not (flags := self.flags_of(mask)):
            for covered in self._tables.values():
                covered.swap(state, flags[0])
            self._apply(state, flags)
            self._were_in_info[0] = self._info_had_masks = not self.legality.is_given
            self.is_watching = True
            if len(self._latest) >= _MOST_REMEMBERED:
                self._latest.clear()
            self._latest[state] = flags

    def expose(self) -> None:
        """From now on a user may write over the −∞ in a table."""
        self._is_exposed = True

    def restore(self, states: Ints | None = None) -> None:
        """Undo that, in these states or in all."""
        if not self._is_exposed:
            return
        self._latest.clear()
        if (known := self.legality.known) is None:
            return
        if states is None or len(states) > 1:
            self._apply(0, known)
        elif len(states):
            self._apply(int(states[0]), known[states])

    def _apply(self, first_state: int, legal: Bools) -> None:
        """Apply a row of flags to each state from that one on."""
        if legal.shape[1:] != self._shape[1:] or first_state + len(legal) > self._shape[0]:
            raise ValueError(f"The env's masks have shape {legal.shape}, not {self._shape}.")
        for table, initial, _ in self._tables.values():
            _rule_out(table, first_state, legal, initial)
