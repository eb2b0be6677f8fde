"""An agent's memory: all that it learns or remembers, as named arrays."""

import hashlib
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from bellgym.agents.parts.lists import GrowingList, Pause
from bellgym.agents.runtime.seen_states import SeenStates
from bellgym.core.arrays import Array
from bellgym.core.keys import Space
from bellgym.core.random import Random

MAX_BYTES = 16e9
_FIRST_ROWS = 64
_CACHE_LINE = 64  # bytes
_LONGEST_EPISODE = 2**24


class Earlier(NamedTuple):
    """The memory of an agent that is being rebuilt, copied or loaded."""

    arrays: Mapping[str, Array]
    scratch: Mapping[str, Array] = {}
    lists: Mapping[str, GrowingList] = {}
    is_from_file: bool = False
    seen: SeenStates | None = None
    is_outgrown: bool = False  # whether tables now get more rows


def _zeros(name: str, shape: int | tuple[int, ...], dtype: type) -> Array:
    size = math.prod(shape if isinstance(shape, tuple) else [shape]) * np.dtype(dtype).itemsize
    if size > MAX_BYTES:
        raise ValueError(
            f"The agent's {name} of shape {shape} would take {size / 1e9:,.0f} GB; the limit "
            f"is {MAX_BYTES / 1e9:.0f} GB. Use fewer states, or a smaller capacity."
        )
    room = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE  # A row of four or eight then lies within one line.
    return room[start : start + size].view(dtype).reshape(shape)


def _digest(array: Array) -> bytes:
    return hashlib.sha256(array.tobytes()).digest()


class Memory:
    """Hands out an agent's arrays while it is built. Their names are the file format.

    An agent that is built again gets its earlier arrays back under the same names.

    A kernel's array that did not come from here is saved too, once learning has changed it.

    Attributes:
        flags: Those of `pause`.
        may_pause: Whether any kernel can set them.
        continues_episode: Whether all that concerns the current episode was carried over.
        seen: The observations so far, if tables have rows only for those.
    """

    def __init__(self, seed: int, earlier: Earlier) -> None:
        self.flags = np.zeros(2, np.int64)
        self.may_pause = False
        self.continues_episode = True
        self.seen: SeenStates | None = None
        self._is_outgrown = False
        self._earlier: Earlier | None = earlier
        self._seeds = np.random.SeedSequence(seed)
        self._names = {"header", "episode_returns", "episode_lengths", "file", "allow_pickle"}
        self._arrays: dict[str, Array] = {}
        self._scratch: dict[str, Array] = {}
        self._lists: dict[str, GrowingList] = {}
        self._saved_lists: list[str] = []
        self._sparse: dict[str, dict[tuple[int, int], float]] = {}
        self._optional: list[str] = []
        self._adopted: dict[str, tuple[Array, bytes]] = {}

    @property
    def pause(self) -> Pause:
        """Lets a rule stop the loop for a call to the agent's `on_pause`."""
        self.may_pause = True
        return Pause(self.flags)

    def _claim(self, name: str) -> Earlier:
        if self._earlier is None:
            raise ValueError(f"Ask for {name!r} while the agent is built, as in update_rule.")
        if name in self._names:
            raise ValueError(f"The agent's memory already has a {name!r}. Choose another name.")
        self._names.add(name)
        return self._earlier

    def array(
        self,
        name: str,
        shape: int | tuple[int, ...],
        dtype: type = float,
        *,
        fill: float = 0,
        valid: Callable[[Array], Any] | None = None,
        refit: Callable[[Array], Array] | None = None,
        optional: bool = False,
    ) -> Array:
        """An array that is saved with the agent.

        Args:
            fill: What it holds at first.
            valid: Says of each entry from a file whether compiled code can trust it.
            refit: Brings the earlier array to the new shape, if settings can change that.
            optional: Whether files leave it out while it holds only zeros.
        """
        earlier, array = self._claim(name), _zeros(name, shape, dtype)
        if name in earlier.arrays:
            kept = earlier.arrays[name]
            kept = _extended(kept, array) if earlier.is_outgrown and not refit else kept
            kept = refit(kept) if refit and kept.shape != array.shape else kept
            array = _fitting(name, kept, array, valid if earlier.is_from_file else None)
        elif earlier.is_from_file and not optional:
            raise ValueError(f"its {name} is missing")
        elif fill:
            array[...] = fill
        self._arrays[name] = array
        self._optional += [name] * optional
        return array

    def keep(self, name: str, shape: tuple[int, ...], dtype: type = float) -> None:
        """Hold on to an earlier array, if there is one, that the present settings do not use."""
        if self._earlier and name in self._earlier.arrays:
            self.array(name, shape, dtype, valid=np.isfinite)

    def sparse_table(self, name: str) -> dict[tuple[int, int], float]:
        """Numbers by row and column, for use from Python. They are saved if there are any."""
        rows = self._claim(name).arrays.get(name, np.zeros((0, 3)))
        entries = _fitting(name, rows, np.zeros((len(rows), 3)), np.isfinite).tolist()
        self._sparse[name] = {(int(row), int(column)): x for row, column, x in entries}
        return self._sparse[name]

    def random(self, name: str) -> Random:
        """A stream of random numbers of its own, which follows from the agent's seed."""
        start = self._seeds.spawn(1)[0].generate_state(1, np.uint64)[0]
        return self.array(name, 1, np.uint64, fill=start)

    def scratch(self, name: str, shape: int | tuple[int, ...], dtype: type = float) -> Array:
        """Zeros for use within an episode. They are not saved, as a loaded agent starts anew."""
        earlier, array = self._claim(name), _zeros(name, shape, dtype)
        kept = earlier.scratch.get(name)
        if kept is not None and earlier.is_outgrown:
            kept = _extended(kept, array)
        fits = kept is not None and kept.shape == array.shape
        self.continues_episode &= fits
        self._scratch[name] = kept if kept is not None and fits else array
        return self._scratch[name]

    def growing_list(
        self,
        name: str,
        columns: int,
        rows: int = _FIRST_ROWS,
        *,
        saved: bool = False,
        valid: Callable[[Array], Any] | None = None,
    ) -> GrowingList:
        """Rows of floats. Each step may add a quarter of `rows`, and room is made between steps."""
        earlier = self._claim(name)
        kept = earlier.lists.get(name)
        if kept is None or kept.rows.shape[1] != columns:
            content = np.zeros((0, columns))
            if saved and (name in earlier.arrays or earlier.is_from_file):
                stored = earlier.arrays[name]
                content = _fitting(name, stored, np.zeros((len(stored), columns)), valid)
            self.continues_episode &= saved
            kept = self._list_of(name, content, max(rows, 2 * len(content)))
        self._lists[name] = kept._replace(stop=self.pause.flags)
        self._saved_lists += [name] * saved
        return self._lists[name]

    def _list_of(self, name: str, content: Array, capacity: int) -> GrowingList:
        rows = _zeros(name, (capacity, content.shape[1]), float)
        rows[: len(content)] = content
        return GrowingList(rows, np.array([len(content)]), self.pause.flags)

    def capacity(self, name: str) -> int:
        """How many rows the growing list of this name has room for, even before it is asked for."""
        kept = (self._earlier.lists if self._earlier else self._lists).get(name)
        return _FIRST_ROWS if kept is None else len(kept.rows)

    def seen_states(self, space: Space, is_wanted: Callable[[], bool]) -> SeenStates | None:
        """Numbers for observations as they come, if those are wanted. An agent never switches."""
        earlier = self._claim(SeenStates.NAME)
        if SeenStates.NAME in earlier.arrays or (not earlier.arrays and is_wanted()):
            self.seen = SeenStates(space, self.flags)
            self.seen.take_over(earlier.arrays, earlier.seen, earlier.is_outgrown)
        return self.seen

    def make_room(self) -> bool:
        """Double the lists and tables that are nearly full. If any, the agent must be rebuilt."""
        crowded = {name: rows for name, rows in self._lists.items() if rows.is_crowded()}
        for name, rows in crowded.items():
            if name not in self._saved_lists and rows.size() > _LONGEST_EPISODE:
                raise ValueError(
                    f"One episode has filled the agent's {name} with {rows.size():,} entries. "
                    "This method needs episodes that end: give the env a time limit."
                )
            self._lists[name] = self._list_of(name, rows.rows[: rows.size()], 2 * len(rows.rows))
        self._is_outgrown = self.seen is not None and self.seen.is_crowded()
        return bool(crowded) or self._is_outgrown

    def adopt(self, name: str, array: Array) -> None:
        """Look after an array that a user's code made itself.

        Once learning has changed it, it is kept like any other. Until then it counts as a constant
        that is computed from the settings, and so follows them.
        """
        owned = [*self._arrays.values(), *self._scratch.values(), self.flags]
        owned += [part for rows in self._lists.values() for part in rows]
        owned += [known for known, _ in self._adopted.values()]
        is_new = not any(np.may_share_memory(array, one) for one in owned)
        if is_new and array.size and array.flags.writeable:
            earlier = self._claim(name)
            self._adopted[name] = array, _digest(array)
            if (kept := earlier.arrays.get(name)) is not None:
                has_grown = earlier.is_outgrown and kept.shape != array.shape
                place = array[tuple(map(slice, kept.shape))] if has_grown else array
                place[...] = _fitting(name, kept, place)

    def close(self) -> None:
        """End the building, and let go of the earlier arrays that nothing has asked for."""
        self._earlier = None
        self.may_pause |= self.seen is not None

    @property
    def arrays(self) -> dict[str, Array]:
        """All that is saved."""
        lists = {name: self._lists[name] for name in self._saved_lists}
        sparse = {name: [(*at, x) for at, x in t.items()] for name, t in self._sparse.items()}
        return (
            {name: a for name, a in self._arrays.items() if name not in self._optional or a.any()}
            | (self.seen.arrays() if self.seen else {})
            | {name: rows.rows[: rows.size()] for name, rows in lists.items()}
            | {name: np.array(entries, float) for name, entries in sparse.items() if entries}
            | {name: a for name, (a, at_first) in self._adopted.items() if _digest(a) != at_first}
        )

    def handed_on(self) -> Earlier:
        """Everything, for the same agent with other settings."""
        is_outgrown, self._is_outgrown = self._is_outgrown, False
        return Earlier(self.arrays, self._scratch, self._lists, False, self.seen, is_outgrown)


def _extended(kept: Array, wanted: Array) -> Array:
    """New rows are copies of the last, which belongs to no state and so stands for any new one."""
    more = [(0, max(0, new - old)) for old, new in zip(kept.shape, wanted.shape, strict=False)]
    return np.pad(kept, more, "edge") if kept.size and any(map(any, more)) else kept


def _fitting(
    name: str, kept: Array, wanted: Array, valid: Callable[[Array], Any] | None = None
) -> Array:
    if (kept.shape, kept.dtype) != (wanted.shape, wanted.dtype):
        raise ValueError(
            f"the agent's {name} has shape {kept.shape}, but this env and these settings need "
            f"{wanted.shape} of {wanted.dtype}, so what it holds would be lost"
        )
    if valid and not np.all(valid(kept)):
        raise ValueError(f"its {name} is out of range or not finite")
    return kept


def indices_below(limit: Any) -> Callable[[Array], Any]:
    """A test for indices: that they lie from 0 to just below `limit`."""
    return lambda array: (array >= 0) & (array < limit)
