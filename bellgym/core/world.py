"""The compiled view of an environment, and the stack of wrappers around it."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

import gymnasium as gym
from gymnasium.wrappers import StickyAction

Env: TypeAlias = gym.Env[Any, Any]
Class = TypeVar("Class", bound=type)

# How a step ends.
CONTINUES, FAILS, SUCCEEDS = 0, 1, 2


class Outcome(NamedTuple):
    """What a step pays, and how it ends: `CONTINUES`, `FAILS` or `SUCCEEDS`."""

    reward: float
    ending: int


class World(Protocol):
    """Copies of one task, numbered by `i`. Wrappers are worlds around an inner world.

    A world knows no time limit: whoever steps it counts the steps.
    """

    def reset(self, i: int) -> None:
        """Begin an episode."""

    def step(self, i: int, action: Any) -> Outcome:
        """Carry out a valid action."""

    def state(self, i: int) -> Any:
        """The true state: a number in a finite task, else a row of floats."""

    def observe(self, i: int) -> Any:
        """What a learner sees: a state's number, or a vector."""


_known_layers: set[type] = set()
_DEFINING_METHODS = {"step", "reset", "observation", "action", "reward", "step_wait"}


def known_layer(cls: Class) -> Class:
    """Vouch that a class's compiled form does all that its Python methods do.

    A known wrapper stays fused if it has `wrap_world`, and keeps exact answers if it has
    `wrap_model`. Subclasses are not covered, since they may override anything.
    """
    _known_layers.add(cls)
    return cls


def is_known(layer: object) -> bool:
    """Whether a layer's exact class was vouched for, and the instance has not been patched."""
    return type(layer) in _known_layers and not is_patched(layer)


def is_patched(layer: object) -> bool:
    """Whether someone has replaced, on this very instance, a method that defines the task."""
    if (own := vars(layer).keys()).isdisjoint(_DEFINING_METHODS):
        return False
    return not (own & _DEFINING_METHODS).isdisjoint(dir(type(layer)))


def layers(env: Env) -> Iterator[Env]:
    """The bare env, then each wrapper from the inside out."""
    stack = [env]
    while isinstance(env, gym.Wrapper):
        stack.append(env := env.env)
    return reversed(stack)


def require_same_actions(env: Env) -> None:
    """Refuse an env whose `action_masks` lies under a wrapper that may rename the actions."""
    for layer in reversed(list(layers(env))):
        if hasattr(layer, "action_masks"):
            return
        if isinstance(layer, gym.ActionWrapper) and not isinstance(layer, StickyAction):
            raise ValueError(
                f"action_masks() is about the actions inside {type(layer).__name__}, which may "
                "give them other meanings. Give that wrapper an action_masks of its own. If the "
                'meanings stay, set env.action_masks = env.get_wrapper_attr("action_masks").'
            )
