"""A stack of wrappers as one compiled world."""

import operator
from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

from bellgym.core.support import KeepsMoves, Onlooker, WrapsWorld, implements, support
from bellgym.core.trials import stamp
from bellgym.core.users_code import is_ours
from bellgym.core.world import Env, World, is_patched
from bellgym.envs.shared.env import CompiledEnv
from bellgym.envs.shared.task import NO_LIMIT, EpisodeArrays, Task


@runtime_checkable
class JoinsFusion(Protocol):
    """A layer that needs more than `wrap_world`: it ends episodes, or keeps records in Python."""

    def join(self, fusion: "Fusion") -> bool:
        """Add the layer to a fusion, or return False if it has to be stepped from Python."""


def _has_other_spaces(layer: Any, inner: Any) -> bool:
    own = layer.observation_space, layer.action_space
    return bool(own != (inner.observation_space, inner.action_space))


class Fusion:
    """A stack of wrappers as one compiled world, which works on the layers' own arrays.

    Args:
        base: The bare env.
        task: Its rules.
        copies: The state of its episode.

    Attributes:
        world: The compiled stack.
        limit: The shortest episode limit in it.
        afterwards: Callbacks that bring the layers' Python state up to date after a run.
        conditions: Callbacks that tell whether a layer still has the settings that it joined with.
    """

    def __init__(self, base: Env, task: Task, copies: EpisodeArrays) -> None:
        self.base, self.task, self.copies = base, task, copies
        task.verify(copies.states)
        self.world: World = task.safe_world(copies)
        self.limit = self.task.max_steps or NO_LIMIT
        self.afterwards: list[Callable[[], None]] = []
        self.conditions: list[Callable[[], bool]] = []
        self._layers: list[Any] = [base]
        self._changeable: list[Any] = []
        self._settings: Any = []

    @staticmethod
    def can_begin_with(base: CompiledEnv) -> bool:
        """Whether the env's compiled world shows and does all that the env does."""
        task = base.default_task
        return (
            task.can_be_fused()
            and base._n_actions == task.n_discrete_actions
            and base.render_mode != "human"
            and not _has_other_spaces(base, task)
        )

    def add(self, layer: Any) -> bool:
        """Compile the next wrapper in, or return False if it has to be stepped from Python."""
        wrapper = support(layer)
        self._layers.append(layer)
        if isinstance(wrapper, KeepsMoves) and _has_other_spaces(layer, layer.env):
            return False
        if not implements(wrapper, WrapsWorld):
            return implements(wrapper, JoinsFusion) and wrapper.join(self)
        if (world := self._wrapped(wrapper, layer)) is None:
            return False
        self.world = world
        if not isinstance(wrapper, Onlooker) and not is_ours(type(layer)):
            self._changeable.append(layer)
            self._settings = self._stamp()
        return True

    def _wrapped(self, wrapper: WrapsWorld, layer: Any) -> World | None:
        if is_ours(type(wrapper)):
            return wrapper.wrap_world(self.world)
        guard, copies = self.task.guard, self.copies
        world = wrapper.wrap_world(guard(self.world, layer.env, copies))
        return None if world is None else guard(world, layer, copies)

    def _stamp(self) -> Any:
        return [stamp(list(vars(layer).values())) for layer in self._changeable]

    def is_current(self) -> bool:
        """False if a wrapper has been changed since the last run. Ours refuse changes."""
        return (
            self.base.render_mode != "human"
            and not any(map(is_patched, self._layers))
            and all(map(operator.call, self.conditions))
            and not (self._changeable and self._settings != self._stamp())
        )

    def hand_back(self, age: int) -> None:
        """Leave every layer as if it had been stepped from Python."""
        self.copies.elapsed[0] = age
        for update in self.afterwards:
            update()
        if self._changeable:
            self._settings = self._stamp()
