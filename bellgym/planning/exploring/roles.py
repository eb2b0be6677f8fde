"""Which of an env's attributes can be kept out of its state, such as a count of its steps.

Each guess here is put to the test in every step of the search, and dropped as soon as it fails.
"""

from collections import deque
from collections.abc import Iterator, MutableMapping, Sequence
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.planning.exploring.counters import Log, Matters, Path, Tally
from bellgym.planning.exploring.members import attributes, is_open
from bellgym.planning.exploring.snapshots import Snapshots

_DEEPEST = 4
_WIDEST = 100


def _entries(value: Any) -> MutableMapping[str, Any] | None:
    if isinstance(value, dict):
        return value
    kind: Any = type(value)
    return attributes(value) if kind is FunctionType or is_open(kind) else None


def home_of(path: Path, snapshots: Snapshots) -> MutableMapping[str, Any]:
    """The mapping in which a path's last name is. It is empty if the path leads nowhere."""
    home = snapshots.layers[path[0]]
    for name in path[1:-1]:
        home = _entries(home.get(name)) or {}
    return home


def named_values(snapshots: Snapshots) -> Iterator[tuple[Path, Any]]:
    """Every attribute of the layers, and what is nested under names in those."""
    queue: list[tuple[Path, Any]] = [((i,), layer) for i, layer in enumerate(snapshots.layers)]
    seen = set(map(id, snapshots.layers))
    for path, home in queue:
        for name, value in home.items():
            yield (*path, name), value
            if len(path) < _DEEPEST and id(value) not in seen and id(value) not in snapshots.sealed:
                inner = _entries(value)
                if inner and len(inner) < _WIDEST and all(isinstance(key, str) for key in inner):
                    seen.add(id(value))
                    queue.append(((*path, name), inner))


def is_number(value: Any) -> bool:
    return type(value) in (int, float) or issubclass(type(value), np.number)


def is_collection(value: Any) -> bool:
    return isinstance(value, list | deque | set | dict | np.ndarray)


def holds_numbers(value: Any) -> bool:
    """Whether indexing can only lead to numbers, which no code tells apart with `is`."""
    if isinstance(value, np.ndarray):
        return not value.dtype.hasobject
    if isinstance(value, list | dict):
        return all(map(holds_numbers, value.values() if isinstance(value, dict) else value))
    return is_number(value)


def numbers_in(snapshots: Snapshots) -> dict[Path, Any]:
    return {path: value for path, value in named_values(snapshots) if is_number(value)}


def name_of(path: Path) -> str:
    return ".".join(path[1:])


class UnknownName(ValueError):
    """The user has named an attribute that the env does not have."""


def paths_named(names: Sequence[str], snapshots: Snapshots) -> list[Path]:
    """The attributes that a user means by these names, at any depth and in any layer."""
    paths, found = [path for path, _ in named_values(snapshots)], []
    for name in names:
        if not (fitting := [x for x in paths if f".{name_of(x)}".endswith(f".{name}")]):
            hint = checks.suggestion(name, list(map(name_of, paths)))
            raise UnknownName(f"ignore names {name!r}, but the env has no such attribute.{hint}")
        found += [path for path in fitting if len(path) == min(map(len, fitting))]
    return found


@dataclass
class Roles:
    """What is believed of the attributes that change.

    Attributes:
        held: Those that the user wants held at their value after the reset.
        unread: Those that no step reads before it has written them.
        tallies: Numbers that are only added to, and collections that are only written to.
        logs: Whether each collection that was ever taken for a tally holds just numbers.
        clocks: The first values of the numbers that rise by 1 with every step.
        growing: Numbers that rise from episode to episode.
        histories: Lists that get longer with every step, and for how many steps that was seen.
        clock_in_state: A clock that has proved to matter, if there is one.
    """

    held: list[Path] = field(default_factory=list)
    unread: set[Path] = field(default_factory=set)
    tallies: set[Path] = field(default_factory=set)
    logs: dict[Path, bool] = field(default_factory=dict)
    clocks: dict[Path, float] = field(default_factory=dict)
    growing: set[Path] = field(default_factory=set)
    histories: dict[Path, int] = field(default_factory=dict)
    clock_in_state: Path | None = None
    _tried: set[tuple[str, Path]] = field(default_factory=set)

    def suppose(self, unread: set[Path], tallies: set[Path]) -> bool:
        """Add the guesses that have not failed before, and say whether there were any."""
        n_tried = len(self._tried)
        for role, paths in {"unread": unread, "tallies": tallies}.items():
            fresh = {x for x in paths if (role, x) not in self._tried}
            self._tried |= {(role, path) for path in fresh}
            kept = (x for x in fresh if not any(x[: len(held)] == held for held in self.held))
            getattr(self, role).update(kept)
        return len(self._tried) > n_tried

    def stand_in(self, path: Path, now: float | None, flips: dict[int, Path]) -> Tally:
        """What takes the place of a tally."""
        return Log(path, self.logs[path]) if path in self.logs else Tally(path, now, flips)

    def fits(self, path: Path, value: Any) -> bool:
        """Whether a real value is of the kind that the tally stands in for."""
        return is_collection(value) if path in self.logs else is_number(value)

    def drop(self, path: Path) -> None:
        """Put back into the state an attribute that matters."""
        self.tallies.discard(path)
        if path in self.clocks:  # The state then tells the time, so no clock needs to be withheld.
            self.clock_in_state = path
            self.tallies -= self.clocks.keys()


class Read(Matters):
    """A step has read an attribute that was taken away."""


class Watch:
    """Stands in a class for an attribute, and so notices a read that the instance cannot serve."""

    def __init__(self, name: str, default: list[Any], taken: dict[tuple[int, str], Path]) -> None:
        self._name, self._default, self._taken = name, default, taken

    def __get__(self, instance: Any, owner: type) -> Any:
        if path := self._taken.get((id(instance), self._name)):
            raise Read(path)
        if not self._default:
            raise AttributeError(f"{owner.__name__!r} object has no attribute {self._name!r}")
        return self._default[0]
