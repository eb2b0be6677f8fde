"""Keeping the values of illegal actions at −∞, whichever env the agent is on."""

from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from bellgym.agents.runtime.fusion import Fusion, fuse
from bellgym.agents.runtime.memory import Memory
from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.jit import hot_loop
from bellgym.core.world import Env, layers
from bellgym.envs.shared.env import CompiledEnv


class Legality(NamedTuple):
    """What an env tells of its legal actions. Both are None if all actions are legal."""

    known: Bools | None = None  # (states, actions), if it tells them all at once
    ask: Callable[[], Any] | None = None  # if it must be asked at each step


def legality_of(env: Env, n_states: int | None) -> Legality:
    """How to find out which of the env's actions are legal."""
    if not env.has_wrapper_attr("action_masks"):
        return Legality()
    base, ask = env.unwrapped, env.get_wrapper_attr("action_masks")
    if not isinstance(base, CompiledEnv) or ask != base.action_masks:
        return Legality(None, ask)
    task = base.default_task
    if task.legal_actions(base.copies.states) is None:
        return Legality()
    is_renumbered = any(isinstance(layer, gym.ObservationWrapper) for layer in layers(env))
    if is_renumbered or n_states is None or getattr(task, "n_states", None) != n_states:
        return Legality(None, ask)
    known = np.array(task.legal_actions(np.arange(n_states)), bool, order="C")
    return Legality(known, None if isinstance(fuse(env), Fusion) else ask)


@hot_loop
def _rule_out(q: Floats, first_state: int, legal: Bools, initial_q: float) -> None:
    """Make illegal actions worth −∞. A state without any legal action keeps them all."""
    for i in range(len(legal)):
        row, any_legal = q[first_state + i], legal[i].any()
        for action in range(len(row)):
            if any_legal and not legal[i, action]:
                row[action] = -np.inf
            elif row[action] == -np.inf:
                row[action] = initial_q


class Masks:
    """Applies an env's masks to tables. An action that becomes legal starts at its first value."""

    def __init__(self, memory: Memory, n_states: int, n_actions: int) -> None:
        self._shape = n_states, n_actions
        self._tables: list[tuple[Floats, float]] = []
        self._were_applied = memory.array("has_masks", 1, bool)
        self._legality, self._is_exposed = Legality(), False

    def cover(self, table: Floats, initial: float) -> None:
        self._tables.append((table, initial))

    def follow(self, env: Env) -> None:
        """Take on the masks of this env, and drop those of any other."""
        self._legality = known, ask = legality_of(env, self._shape[0])
        if known is not None:
            self._apply(0, known)
        elif ask is None and self._were_applied[0]:
            self._apply(0, np.ones(self._shape, bool))
        self._were_applied[0] = known is not None or ask is not None

    def on_arrival(self, state: int) -> None:
        """The env, stepped from Python, is now in this state."""
        if self._legality.ask:
            self._apply(state, self._legality.ask())

    def expose(self) -> None:
        """From now on a user may write over the −∞ in a table."""
        self._is_exposed = True

    def restore(self, states: Ints | None = None) -> None:
        """Undo that, in these states or in all."""
        known = self._legality.known
        if known is None or not self._is_exposed:
            return
        if states is None or len(states) > 1:
            self._apply(0, known)
        elif len(states):
            self._apply(int(states[0]), known[states[0]])

    def _apply(self, first_state: int, masks: Any) -> None:
        """Apply one state's mask, or a row for each state from that one on."""
        legal: Bools = np.array(masks, bool, copy=None, ndmin=2, order="C")
        if legal.shape[1:] != self._shape[1:] or first_state + len(legal) > self._shape[0]:
            raise ValueError(f"action_masks() must give {self._shape[1]} flags; got {masks!r}.")
        for table, initial in self._tables:
            _rule_out(table, first_state, legal, initial)
