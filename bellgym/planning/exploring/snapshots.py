"""Recording the attributes of an env and its wrappers, and returning them to any record."""

from collections import Counter
from collections.abc import Hashable, Iterator, MutableMapping, Sequence
from itertools import chain, count, zip_longest
from typing import Any, NamedTuple

from bellgym.planning.exploring.contents import PLAIN, Contents
from bellgym.planning.exploring.counters import Log, Tally
from bellgym.planning.exploring.draws import Draw
from bellgym.planning.exploring.interruptions import Restart
from bellgym.planning.exploring.members import attributes

_LARGE = 1000  # An attribute of more items than this is taken for constant, until it changes.


class Part(NamedTuple):
    """The record of one attribute."""

    value: Any
    key: Hashable
    contents: Contents | None = None  # None if nothing in it changes
    stand_in: Draw | Tally | None = None  # one that is in it, in place of a number


_ABSENT = Part(object(), Part)
Snapshot = tuple[Part, ...]


class Snapshots:
    """Takes snapshots in place, so closures and references between objects keep their meaning.

    Only the attributes that a step has changed are read anew.

    Args:
        layers: The env and the wrappers whose attributes are the state.
        others: Layers that are left out of it.

    Attributes:
        places: The layer's number and the name of each part of a snapshot.
        met: The closed objects that were met since this list was last emptied, with their places.
        weight: Roughly how many items all the different parts hold.
    """

    def __init__(self, layers: Sequence[Any], others: Sequence[Any]) -> None:
        self.layers: list[MutableMapping[str, Any]] = list(map(attributes, layers))
        self._not_state = [getattr(layer, "not_state", ()) for layer in layers]
        self._indices: list[dict[str, int]] = [{} for _ in layers]
        self.places: list[tuple[int, str]] = []
        self.sealed: dict[int, Hashable] = {id(x): i for i, x in enumerate([*layers, *others])}
        self.named: set[int] = set()
        self.met: list[tuple[str, Any]] = []
        self.weight = 0
        self._codes: dict[Hashable, Hashable] = {}
        self._constants: dict[int, Part] = {}
        self._current: Snapshot = ()
        self._is_stale = True

    def _part(self, layer: int, name: str, value: Any) -> Part:
        if type(value) in PLAIN:
            return Part(value, value)
        if name in self._not_state[layer]:
            return Part(value, None)
        contents = Contents(value, self.sealed, self.named)
        self.met += [(name, thing) for thing in contents.met]
        if (code := self._codes.get(contents.key)) is None:  # A short key is quicker to compare.
            code = self._codes[contents.key] = (len(self._codes),)
            self.weight += contents.weight
        contents.key = None
        stand_in = next((x for x in contents.met if type(x) in (Draw, Tally, Log)), None)
        return Part(value, code, contents if contents.ids else None, stand_in)

    def take(self) -> Snapshot:
        """A record of every attribute as it is now."""
        before = self._current
        parts = [_ABSENT] * len(self.places)
        before += (_ABSENT,) * (len(parts) - len(before))
        for layer, (values, indices) in enumerate(zip(self.layers, self._indices, strict=True)):
            for name, value in values.items():
                if (index := indices.get(name)) is None:
                    indices[name] = len(parts)
                    self.places.append((layer, name))
                    parts.append(self._part(layer, name, value))
                    continue
                part = before[index]
                if part[0] is not value or (part[2] and part[2].has_changed()):
                    part = self._part(layer, name, value)
                parts[index] = part
        while parts and parts[-1] is _ABSENT:
            parts.pop()
        self._current, self._is_stale = tuple(parts), False
        return self._current

    def touch(self) -> None:
        """Note that the env may change before the next snapshot."""
        self._is_stale = True

    def return_to(self, snapshot: Snapshot) -> None:
        """Make every attribute what it was, before the env's code runs again."""
        now = self.take() if self._is_stale else self._current
        for index, (old, new) in enumerate(zip_longest(snapshot, now, fillvalue=_ABSENT)):
            if old is not new:
                self._put(index, old)
        self._current, self._is_stale = snapshot, True

    def _put(self, index: int, part: Part) -> None:
        layer, name = self.places[index]
        if part is _ABSENT:
            self.layers[layer].pop(name, None)
        else:
            self.layers[layer][name] = part.value
        if part.contents:
            part.contents.put_back()

    def force(self, snapshot: Snapshot) -> None:
        """As `return_to`, even if the env's code or our own was interrupted halfway."""
        for values in self.layers:
            values.clear()
        for index, part in zip_longest(range(len(self.places)), snapshot, fillvalue=_ABSENT):
            self._put(index, self._constants.get(index, part))  # type: ignore[arg-type]
        self._current, self._is_stale = snapshot, True

    def with_constants(self, snapshot: Snapshot) -> Snapshot:
        """Stop looking into the large parts of the current snapshot at every step, such as `P`."""
        parts = list(snapshot)
        for index, part in enumerate(snapshot):
            if part.contents and part.contents.weight > _LARGE:
                self._constants[index], parts[index] = part, part._replace(contents=None)
                self.sealed |= {x: (index, k) for k, x in enumerate(part.contents.ids)}
        self._current = tuple(parts)
        return self._current

    @property
    def constant_weight(self) -> int:
        return sum(part.contents.weight for part in self._constants.values() if part.contents)

    def check_constants(self, base: list[Part]) -> None:
        """If a large part has changed after all, follow it from now on, in the base too."""
        for index, part in self._constants.items():
            if part.contents and part.contents.has_changed():
                self.force(tuple(base))
                base[index] = self._constants.pop(index)
                self._current = tuple(base)
                for identity in part.contents.ids:
                    self.sealed.pop(identity, None)
                raise Restart

    def completed(self, snapshot: Snapshot, base: Snapshot) -> Snapshot:
        """A snapshot with the attributes that it lacks taken from another."""
        pairs = zip_longest(snapshot, base, fillvalue=_ABSENT)
        return tuple(other if part is _ABSENT else part for part, other in pairs)

    def differences(self, one: Snapshot, other: Snapshot) -> Iterator[tuple[int, str]]:
        """The places at which two snapshots hold something else."""
        pairs = zip_longest(one, other, fillvalue=_ABSENT)
        return (place for place, (a, b) in zip(self.places, pairs, strict=False) if a.key != b.key)


def unshared(snapshot: Snapshot) -> list[bool]:
    """Whether each attribute holds only objects that no other attribute refers to."""
    ids = [part.contents.ids if part.contents else [] for part in snapshot]
    holders = Counter(chain.from_iterable(ids))
    return [all(holders[x] == 1 for x in some) for some in ids]


def key_of_snapshot(snapshot: Snapshot) -> Hashable:
    """Equal for two snapshots that hold the same, and whose attributes share the same objects."""
    keys = tuple([part[1] for part in snapshot])
    ids = [x for part in snapshot if part[2] for x in part[2].ids]
    if len(set(ids)) == len(ids):
        return keys
    return keys, tuple(map(dict[int, int]().setdefault, ids, count()))
