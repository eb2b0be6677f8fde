"""What takes the place of an env's generators while it is explored."""

import random
import sys
import threading
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from gymnasium.utils import seeding

from bellgym.planning.exploring import scripted
from bellgym.planning.exploring.chance import Chance
from bellgym.planning.exploring.draws import Draw
from bellgym.planning.exploring.interruptions import Refusal

#: For each kind of generator: how to make a real one from a seed, and its scripted form.
KINDS: dict[type, tuple[Any, Any]] = {
    np.random.Generator: (np.random.default_rng, scripted.ScriptedGenerator),
    np.random.RandomState: (np.random.RandomState, scripted.ScriptedRandomState),
    random.Random: (random.Random, scripted.ScriptedRandom),
}
_MODULES = {random: random.Random, np.random: np.random.RandomState}


def generator_behind(value: Any) -> Any:
    """The real generator that a value is, or is a method of; or else None."""
    owners = (value, getattr(value, "__self__", None)) if callable(value) else (value,)
    return next((owner for owner in owners if issubclass(type(owner), tuple(KINDS))), None)


def state_of(generator: Any) -> Any:
    """What `set_state` takes. A generator of the operating system has none."""
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    return None if isinstance(generator, random.SystemRandom) else generator.__getstate__()


def set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    elif state is not None:
        generator.__setstate__(state)


class TorchGenerator:
    """PyTorch's global generator, for those two functions. Nothing can stand in for it."""

    def __getstate__(self) -> bytes:
        return bytes(sys.modules["torch"].get_rng_state().numpy())

    def __setstate__(self, state: bytes) -> None:
        torch = sys.modules["torch"]
        torch.set_rng_state(torch.frombuffer(bytearray(state), dtype=torch.uint8))


class StandIn:
    """Passes for a generator of some kind, and hands each call to whichever is now in charge."""

    def __init__(self, kind: type, in_charge: Callable[[type], Any]) -> None:
        self._kind, self._in_charge = kind, in_charge

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._kind

    def __getattr__(self, name: str) -> Any:
        generator = self._in_charge(self._kind)
        if (found := getattr(generator, name, None)) is None and name in dir(self._kind):
            raise scripted.unsupported(name)
        return found or getattr(generator, name)

    def __deepcopy__(self, _: object) -> "StandIn":
        return self


class _Disguised(type):
    """A class that makes something else, but still knows the instances of the class `real`."""

    real: type
    make: Callable[..., Any]

    def __call__(cls, *arguments: Any, **options: Any) -> Any:
        return cls.make(*arguments, **options)

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, cls.real)


def _disguised(real: type, make: Callable[..., Any], **members: Any) -> type:
    return _Disguised(real.__name__, (real,), {"real": real, "make": make, **members})


#: A `float` that lets a draw through.
LAZY_FLOAT = _disguised(
    float, lambda x=0.0: x if isinstance(x, Draw) else float(x), dtype=np.dtype(float)
)


def _seeded_in_reset(_: type) -> Any:
    raise Refusal("its reset() gives a generator a fixed seed, so its steps are not left to chance")


class Generators:
    """All the stand-ins of one exploration. They are scripted, or else draw real numbers."""

    def __init__(self, chance: Chance) -> None:
        self._chance, self._thread = chance, threading.get_ident()
        self._scripted = {kind: form(chance) for kind, (_, form) in KINDS.items()}
        self._in_charge: Callable[[type], Any] = self._scripted.__getitem__
        self.stand_ins = {kind: StandIn(kind, self._generator) for kind in KINDS}

    def _generator(self, kind: type) -> Any:
        return self._in_charge(kind)

    def draw_really(self, seed: int | None) -> None:
        self._in_charge = cache(lambda kind: KINDS[kind][0](seed))  # Most envs use one kind only.

    def draw_by_script(self) -> None:
        self._in_charge = self._scripted.__getitem__

    def close(self) -> None:
        """Let a stand-in work on if someone still holds it, as a module just imported may."""
        self._thread = 0
        self.draw_really(None)

    def choose(self, chances: Sequence[float]) -> int:
        return int(self.stand_ins[np.random.Generator].choice(len(chances), p=chances))

    def in_place_of(self, value: Any, is_fixed: bool = False) -> Any:
        """The stand-in for a real generator or one of its methods. A fixed one refuses to draw."""
        generator = generator_behind(value)
        kind = next(kind for kind in KINDS if isinstance(generator, kind))
        stand_in = StandIn(kind, _seeded_in_reset) if is_fixed else self.stand_ins[kind]
        return stand_in if value is generator else self._method(value, stand_in, value.__name__)

    def _method(self, real: Any, stand_in: StandIn, name: str) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            is_explored = threading.get_ident() == self._thread
            return (getattr(stand_in, name) if is_explored else real)(*arguments, **options)

        return call

    def _maker(self, real: Any, unseeded: Any) -> Callable[..., Any]:
        def make(seed: Any = None) -> Any:
            is_open = seed is None or type(seed) is StandIn
            return unseeded if is_open and threading.get_ident() == self._thread else real(seed)

        return make

    def replacements(self) -> list[tuple[Any, str, Any]]:
        """Each library function that draws or makes a generator: its module, name and stand-in."""
        new = self.stand_ins[np.random.Generator]
        found: list[tuple[Any, str, Any]] = [
            (np.random, "default_rng", self._maker(np.random.default_rng, new)),
            (seeding, "np_random", self._maker(seeding.np_random, (new, 0))),
        ]
        for module, kind in _MODULES.items():
            stand_in = self.stand_ins[kind]
            found.append((module, kind.__name__, _disguised(kind, self._maker(kind, stand_in))))
            for name in set(module.__all__) & {*dir(kind), "ranf", "sample"}:
                found.append((module, name, self._method(getattr(module, name), stand_in, name)))
        return found
