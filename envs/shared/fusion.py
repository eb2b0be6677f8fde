"""A stack of wrappers as one compiled world."""

from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

from bellgym.core.support import WrapsWorld, support
from bellgym.core.world import World
from bellgym.envs.shared.env import CompiledEnv
from bellgym.envs.shared.task import NO_LIMIT


@runtime_checkable
class JoinsFusion(Protocol):
    """A layer that needs more than `wrap_world`: it ends episodes, or keeps records in Python."""

    def join(self, fusion: "Fusion") -> bool:
        """Add the layer to a fusion, or return False if it has to be stepped from Python."""


class Fusion:
    """A stack of wrappers as one compiled world, which works on the layers' own arrays.

    Attributes:
        world: The compiled stack.
        limit: The shortest episode limit in it.
        afterwards: Callbacks that bring the layers' Python state up to date after a run.
    """

    def __init__(self, base: CompiledEnv) -> None:
        self.base = base
        self.world: World = base.default_task.world(base.copies)
        self.limit = base.default_task.max_steps or NO_LIMIT
        self.afterwards: list[Callable[[], None]] = []

    def add(self, layer: Any) -> bool:
        """Compile the next wrapper in, or return False if it has to be stepped from Python."""
        wrapper = support(layer)
        if isinstance(wrapper, WrapsWorld):
            if (world := wrapper.wrap_world(self.world)) is not None:
                self.world = world
            return world is not None
        return isinstance(wrapper, JoinsFusion) and wrapper.join(self)

    def hand_back(self, age: int) -> None:
        """Leave every layer as if it had been stepped from Python."""
        self.base.copies.elapsed[0] = age
        for update in self.afterwards:
            update()
