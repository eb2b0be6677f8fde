"""Finding out which of an env's actions are legal."""

from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text import TaxiEnv

from bellgym.agents.runtime.fusion import Fusion, fuse
from bellgym.core.arrays import Bools, Floats
from bellgym.core.countable import count_of
from bellgym.core.spaces import Numbering
from bellgym.core.world import Env, layers, require_same_actions
from bellgym.envs.shared.env import CompiledEnv


class Legality(NamedTuple):
    """What an env tells of its legal actions.

    Attributes:
        known: (states, actions) All the masks, if it tells them at once.
        ask: Its `action_masks`, if that must be called at each step.
        in_info: Whether an "action_mask" in a step's `info` counts.
        is_given: Whether it is sure to give masks.
    """

    known: Bools | None = None
    ask: Callable[[], Any] | None = None
    in_info: bool = False
    is_given: bool = False

    def now(self, info: dict[str, Any]) -> Any:
        """The mask after a step from Python that gave this `info`, or None."""
        if self.ask:
            return self.ask()
        return info.get("action_mask") if self.in_info else None


def legality_of(env: Env, n_states: int | None) -> Legality:
    """How to find out which of the env's actions are legal."""
    base: Any = env.unwrapped
    if not env.has_wrapper_attr("action_masks"):
        return _legality_in_info(env, n_states)
    if (ask := env.get_wrapper_attr("action_masks")) is None:
        return Legality()
    is_ours = isinstance(base, CompiledEnv) and ask == base.action_masks
    if is_ours and base.default_task.legal_actions(base.copies.states) is None:
        return _legality_in_info(env, n_states)
    require_same_actions(env)
    if not is_ours:
        return Legality(None, ask, is_given=True)
    task = base.default_task
    is_in_order = task.can_be_fused() and getattr(task, "n_states", None) == n_states
    if n_states is None or not (is_in_order and _shows_the_states(env, n_states)):
        return Legality(None, ask, is_given=True)
    known = np.array(task.legal_actions(np.arange(n_states)), bool, order="C")
    return Legality(known, None if isinstance(fuse(env), Fusion) else ask, is_given=True)


def _legality_in_info(env: Env, n_states: int | None) -> Legality:
    if any(isinstance(layer, gym.ActionWrapper) for layer in layers(env)):
        return Legality()  # It passes `info` on, whose mask is then about other actions.
    if not isinstance(base := env.unwrapped, TaxiEnv):
        return Legality(in_info=True)
    if n_states is None or not _shows_the_states(env, n_states):
        return Legality(in_info=True, is_given=True)
    known = np.array([base.action_mask(state) for state in range(n_states)], bool)
    return Legality(known, in_info=True, is_given=True)


def _shows_the_states(env: Env, n_states: int) -> bool:
    """Whether the agent's states and actions are those of the bare env."""
    space, base = env.observation_space, env.unwrapped
    return (
        Numbering.suits(space)
        and count_of(space) == n_states
        and (space, env.action_space) == (base.observation_space, base.action_space)
        and not any(isinstance(layer, gym.ObservationWrapper) for layer in layers(env))
    )


def checked_masks(masks: Any, shape: tuple[int, ...] | None = None) -> Bools:
    """Flags with a row for each mask. A mask that allows nothing allows everything."""
    given = np.asarray(masks)
    flags = given.astype(bool)
    if given.shape != (shape or given.shape) or (flags != given).any():
        raise ValueError(
            f"An action mask must be flags of shape {shape}, with 1 or True for a legal action; "
            f"got {masks!r}. To learn without masks, set env.action_masks = None."
        )
    return np.atleast_2d(flags | ~flags.any(axis=-1, keepdims=True))


def among_legal(rows: Floats, legal: Bools) -> Floats:
    """Values with −∞ for illegal actions. If that leaves none, the legal ones are all worth 0."""
    masked = np.where(legal, rows, -np.inf)
    return np.where(legal & np.isneginf(masked).all(axis=1, keepdims=True), 0.0, masked)
