"""Borrowing a user's env. Whatever happens, it and every generator are left as they were."""

import gc
import io
import random
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, MutableMapping, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any, Protocol, runtime_checkable

import numpy as np
from gymnasium import Space, spaces
from gymnasium.wrappers import TimeLimit

from bellgym.core.support import Onlooker, implements, support
from bellgym.core.users_code import is_ours
from bellgym.core.world import Env, is_patched, layers
from bellgym.planning.exploring.chance import Chance
from bellgym.planning.exploring.interruptions import Refusal
from bellgym.planning.exploring.snapshots import Snapshot, Snapshots
from bellgym.planning.exploring.stand_ins import (
    Generators,
    TorchGenerator,
    generator_behind,
    set_state,
    state_of,
)
from bellgym.planning.exploring.surroundings import surroundings

_one_at_a_time = threading.RLock()  # The stand-ins for `random` and `np.random` are global.
_ABSENT = object()
_ALLOCATIONS_PER_COLLECTION = 100_000  # Snapshots pile up, and hold no garbage.


@runtime_checkable
class Explorable(Protocol):
    """A compiled env that can also run in Python."""

    def python_form(self, choose: Callable[[Sequence[float]], int]) -> dict[str, Any] | None:
        """The attributes with which it leaves each draw to `choose`, if it can."""


def only_keeps_time(layer: Any) -> bool:
    """Whether a layer only watches or limits the episodes of the env inside it."""
    is_limit = type(layer) is TimeLimit and not is_patched(layer)
    return is_limit or isinstance(support(layer), Onlooker)


def without_timekeepers(env: Any) -> tuple[Env, int | None]:
    """The outermost layer that does more than that, and the limit of those around it."""
    limits = []
    while only_keeps_time(env):
        limits += [env._max_episode_steps] if isinstance(env, TimeLimit) else []
        env = env.env
    return env, min(limits, default=None)


class Sandbox:
    """An env with stand-ins for its generators, and without its recorders and windows.

    Attributes:
        env: The layer to step.
        limit: The time limit around it, if there is one.
        base: The parts of the snapshot from which each episode is reset.
        variables: What its code reads outside itself.
    """

    def __init__(self, env: Env, undo: ExitStack) -> None:
        self._undo, self.chance = undo, Chance()
        self.generators = Generators(self.chance)
        undo.callback(self.generators.close)
        self.env, self.limit = without_timekeepers(env)
        self.layers = [x for x in layers(self.env) if not isinstance(support(x), Onlooker)]
        others = [layer for layer in layers(env) if layer not in self.layers]
        self.snapshots = Snapshots(self.layers, others)
        self._real: list[tuple[Any, Any]] = []
        self._prepare_layers()
        self._replace_generators()
        self.snapshots.met.clear()
        self.base = list(self.snapshots.with_constants(self.snapshots.take()))
        undo.callback(lambda: self.snapshots.force(tuple(self.base)))

    def replace(self, home: Any, name: Any, value: Any) -> None:
        """Set an entry of a container, or an attribute of a class, until the env is given back."""
        if isinstance(home, type):
            old = vars(home).get(name, _ABSENT)
            self._undo.callback(
                *(delattr, home, name) if old is _ABSENT else (setattr, home, name, old)
            )
            setattr(home, name, value)
            return
        if isinstance(home, MutableMapping) and name not in home:
            self._undo.callback(home.pop, name, None)
        else:
            self._undo.callback(home.__setitem__, name, home[name])
        home[name] = value

    def _prepare_layers(self) -> None:
        bare = self.layers[0]
        for inner, outer in zip(self.layers, self.layers[1:], strict=False):
            self.replace(vars(outer), "env", inner)
        if bare.render_mode == "human":
            self.replace(vars(bare), "render_mode", None)
        self.replace(vars(bare), "_np_random", self.generators.stand_ins[np.random.Generator])
        self.replace(vars(bare), "_np_random_seed", 0)
        if any(map(is_ours, type(bare).__mro__)):
            form = (
                bare.python_form(self.generators.choose) if implements(bare, Explorable) else None
            )
            if form is None:
                raise Refusal("its compiled steps are continuous, noisy or changing")
            for name, value in form.items():
                self.replace(vars(self.layers[0]), name, value)

    def _replace_generators(self) -> None:
        snapshot, sealed = self.snapshots.take(), self.snapshots.sealed
        met = [thing for _, thing in self.snapshots.met]
        self.require_no_iterators()
        self.variables = surroundings([*map(type, self.layers), *met], sealed)
        outside = [variable for namesakes in self.variables.values() for variable in namesakes]
        for variable in outside:
            met += variable.contents.met
            self.snapshots.named.update(variable.contents.ids)
        real = [*map(generator_behind, [random.random, np.random.rand, *met])]
        for generator in filter(None, [*real, sys.modules.get("torch") and TorchGenerator()]):
            self._real.append((generator, state := state_of(generator)))
            self._undo.callback(set_state, generator, state)
        library = self.generators.replacements()
        stand_ins = {id(getattr(module, name)): new for module, name, new in library}
        for home, name, value, _ in outside:
            if id(value) in stand_ins or generator_behind(value) is not None:
                self.replace(
                    home, name, stand_ins.get(id(value)) or self.generators.in_place_of(value)
                )
        for module, name, new in library:
            self.replace(vars(module), name, new)
        for home, name, value in self._generators_in(snapshot, (x.contents for x in outside)):
            self.replace(home, name, self.generators.in_place_of(value))
        for space in (thing for thing in met if isinstance(thing, Space)):
            self._replace_in_space(space)

    def _replace_in_space(self, space: Space[Any]) -> None:
        self.replace(vars(space), "_np_random", self.generators.stand_ins[np.random.Generator])
        if isinstance(space, spaces.Dict | spaces.Tuple):
            for part in space.values() if isinstance(space, spaces.Dict) else space:
                self._replace_in_space(part)

    def _generators_in(self, snapshot: Snapshot, more: Iterable[Any] = ()) -> list[tuple[Any, ...]]:
        """The container, the key and the value of each real generator."""
        containers: list[Any] = list(self.snapshots.layers)
        for contents in [*(part.contents for part in snapshot), *more]:
            if contents and any(generator_behind(thing) is not None for thing in contents.met):
                containers += [container for container, _ in contents.containers]
        return [
            (home, key, value)
            for home in containers
            if isinstance(home, MutableMapping | list)
            for key, value in (enumerate(home) if isinstance(home, list) else home.items())
            if generator_behind(value) is not None
        ]

    def replace_new_generators(self, are_fixed: bool) -> None:
        """Put stand-ins in place of those that a seeded reset has just made."""
        for home, key, value in self._generators_in(self.snapshots.take()):
            home[key] = self.generators.in_place_of(value, are_fixed)
        self.snapshots.take()

    def require_no_iterators(self) -> None:
        for name, thing in self.snapshots.met:
            if isinstance(thing, Iterator) and not isinstance(thing, io.IOBase):
                raise Refusal(
                    f"its attribute {name} holds an iterator, which cannot be wound back. Keep "
                    "an index in its place"
                )

    def has_escaped(self) -> bool:
        """Whether a real generator has drawn a number, although it was replaced."""
        return any(repr(state_of(real)) != repr(state) for real, state in self._real)

    def changed_variables(self) -> set[tuple[str, str]]:
        """The module and name of each variable outside the env that has changed since the start."""
        return {
            name
            for name, namesakes in self.variables.items()
            if all(variable.keeps_changing() for variable in namesakes)
        }


class _Nowhere(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def borrowed(env: Env) -> Iterator[Sandbox]:
    """The env in a sandbox. Whatever it prints there is dropped."""
    with _one_at_a_time, ExitStack() as undo, redirect_stdout(_Nowhere()):
        undo.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
        yield Sandbox(env, undo)
