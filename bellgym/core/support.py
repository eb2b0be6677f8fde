"""What each layer of an env supports. Fusion, exact models and planning all ask here.

A layer supports something by implementing its protocol. A `@known_layer` does so itself. For
another library's class, an `Adapter` does so on its behalf.
"""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any, Protocol, TypeGuard, TypeVar, runtime_checkable

import gymnasium as gym

from bellgym.core.errors import UnknownLayer
from bellgym.core.world import Class, Env, World, is_known, is_patched

Contract = TypeVar("Contract")

#: The module that adapts each library. It is loaded only once the user has imported the library.
ADAPTER_MODULES = {
    "pandas": "bellgym.adapters.pandas_tables",
    "gymnasium": "bellgym.adapters.gymnasium_wrappers",
    "gymnasium.envs.toy_text": "bellgym.adapters.gymnasium_envs",
    "torch": "bellgym.adapters.torch_modules",
    "stable_baselines3": "bellgym.adapters.sb3_models",
}


@runtime_checkable
class WrapsWorld(Protocol):
    """A wrapper that an agent can fuse."""

    def wrap_world(self, world: World) -> World | None:
        """This layer around a compiled world; None if it has to be stepped from Python."""


@runtime_checkable
class WrapsModel(Protocol):
    """A wrapper that keeps exact answers."""

    def wrap_model(self, model: Any) -> Any:
        """The `Model` of this layer, given that of the env inside it."""


class KeepsMoves:
    """Marks a wrapper that leaves alone where each action leads, so that paths still hold."""


@runtime_checkable
class Batched(Protocol):
    """Any library's vector env."""

    num_envs: int


@runtime_checkable
class HoldsEnvs(Protocol):
    """A vector env, or a wrapper of one, that can be told in single envs."""

    def single_envs(self) -> list[Env]:
        """Single envs with the same layers: one for each copy that may differ."""


class Adapter:
    """Implements the protocols for a layer from another library."""

    def __init__(self, layer: Any) -> None:
        self.layer = layer


class Onlooker(Adapter, KeepsMoves):
    """For a wrapper that only watches, such as a recorder."""

    def wrap_model(self, model: Any) -> Any:
        return model


_adapters: dict[type, Any] = {}
_loaded: set[str] = set()


def adapts(*layer_classes: type) -> Callable[[Class], Class]:
    """Register an `Adapter` for exactly these classes, and not for their subclasses."""

    def register(adapter: Class) -> Class:
        _adapters.update(dict.fromkeys(layer_classes, adapter))
        return adapter

    return register


def load_adapters() -> None:
    """Load the adapters of the libraries that are in use."""
    for library, module in ADAPTER_MODULES.items():
        if module not in _loaded and sys.modules.get(library):
            import_module(module)
            _loaded.add(module)


def support(layer: Any) -> object:
    """What implements the protocols for a layer; None if we cannot tell what the layer does."""
    if is_known(layer):
        return layer
    if type(layer) not in _adapters:
        load_adapters()
    adapter = _adapters.get(type(layer))
    return adapter(layer) if adapter and not is_patched(layer) else None


def implements(thing: object, protocol: Callable[..., Contract]) -> TypeGuard[Contract]:
    """`isinstance` for a protocol of methods. Python remembers this answer, even if it is no."""
    return issubclass(type(thing), protocol)  # type: ignore[arg-type]


def unknown(layer: object) -> UnknownLayer:
    """The error for a layer that stands in the way of an exact answer."""
    return UnknownLayer(
        f"bellgym cannot tell what {type(layer).__name__} does to the task, so there is no exact "
        "answer for it. Pass a single env without that layer. If the layer changes what a policy "
        "sees or does, judge a function that makes the same change around the policy. If it "
        "scales rewards, set them on the env instead, as with goal_reward=1."
    )


def is_vector(problem: object) -> bool:
    """Whether this is a vector env, of any library."""
    return not isinstance(problem, gym.Env) and isinstance(problem, Batched)


def single_envs(problem: Any) -> list[Env]:
    """The env itself, or the distinct envs inside a vector env."""
    if isinstance(problem, gym.Env):
        return [problem]
    if not is_vector(problem):
        raise ValueError(f"Expected an env or a bellgym.Model; got {problem!r}.")
    if implements(holder := support(problem), HoldsEnvs):
        return holder.single_envs()
    raise unknown(problem)
