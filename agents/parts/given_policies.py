"""A policy that the user gives, for an agent to follow."""

import copy
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bellgym.agents.agent import Agent
from bellgym.agents.parts.exploring_policies import draw_by_chance
from bellgym.agents.protocols import Experience
from bellgym.agents.runtime.memory import Memory
from bellgym.agents.values.legality import legality_of
from bellgym.core import checks
from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.frozen import read_only
from bellgym.core.jit import kernel
from bellgym.core.random import Random
from bellgym.core.spaces import Numbering
from bellgym.core.world import Env
from bellgym.planning import Model, solve
from bellgym.planning.evaluation.asking import accepted
from bellgym.planning.evaluation.policies import action_probabilities
from bellgym.planning.evaluation.readers import Predicts


@kernel
class GivenPolicy(NamedTuple):
    """It ignores the values."""

    chances: Floats  # a row for each state, or one for whichever is the current state
    rng: Random

    def choose(self, q: Floats, state: int, time: int) -> int:
        return draw_by_chance(self.probabilities(q, state, time), self.rng)

    def probabilities(self, q: Floats, state: int, time: int) -> Floats:
        row: Floats = self.chances[state if len(self.chances) > 1 else 0]
        return row

    def note(self, step: Experience) -> None:
        pass


class Chances:
    """Keeps the rows of a `GivenPolicy` up to date, for a policy that `checked_policy` has passed.

    Attributes:
        rows: A row for each state, or one for the current state.
        ask: Gives the row for an observation and its mask, if Python must find it at each step.
        follows_arrivals: Whether it is "random", and must be told each state's legal actions.
    """

    def __init__(
        self, policy: Any, env: Env, n_states: int | None, n_actions: int, memory: Memory, name: str
    ) -> None:
        self.ask: Callable[..., Floats] | None = None
        self._legal: Bools | None = None
        self.follows_arrivals = False
        self._env, self._n_states, self._is_random = env, n_states, isinstance(policy, str)
        if isinstance(policy, np.ndarray):
            self.rows = policy.copy()
            return
        known = legality_of(env, n_states).known if self._is_random else None
        self.rows = memory.scratch(name, (1 if known is None else len(known), n_actions))
        self.follows_arrivals = self._is_random and known is None
        if not self._is_random:
            self.ask = asking(policy, env, n_actions)

    @property
    def is_momentary(self) -> bool:
        """Whether `rows` holds only for the current state."""
        return self.ask is not None or (self.follows_arrivals and not self.rows.all())

    def follow_env(self) -> None:
        """Take on the env's action masks. One of the current state stays until the next arrives."""
        if self._is_random and not (self.follows_arrivals and self.rows.any()):
            known = legality_of(self._env, self._n_states).known
            self.rows[:] = evenly(np.ones(self.rows.shape) if known is None else known)

    def sense(self, observation: Any) -> None:
        """The env now shows this observation."""
        if self.ask:
            self.rows[0] = self.ask(observation, self._legal)

    def restrict(self, legal: Bools) -> None:
        """The env now allows these actions."""
        self._legal = None if legal.all() else legal[0]
        if self.follows_arrivals:
            self.rows[:] = legal / np.count_nonzero(legal)


def evenly(legal: Any) -> Floats:
    """The same chance for each legal action. A state without any keeps them all."""
    flags = np.asarray(legal, bool)
    flags = flags | ~flags.any(axis=-1, keepdims=True)
    return np.asarray(flags / flags.sum(axis=-1, keepdims=True))


def live_states(env: Env) -> Ints | None:
    """The numbers of the observations in which an action is taken, if the env has a model."""
    with suppress(ValueError):
        model = Model.from_env(env)
        shown = model.present(np.flatnonzero(~model.terminal))
        return Numbering(env.observation_space).numbers(shown)
    return None


def checked_policy(
    policy: Any, env: Env, gamma: float, n_states: int | None, n_actions: int
) -> Any:
    """One of "random", a read-only (states, actions) table, and a function of one observation."""
    if isinstance(policy, str):
        if checks.keyword("policy", policy, ["random", "optimal"]) == "random":
            return "random"
        policy = solve(env, gamma)
    if n_states is None:
        if not (callable(policy) or isinstance(policy, Predicts)):
            raise ValueError(
                'Where states are not numbered, policy must be "random", an agent or a function.'
            )
        if isinstance(policy, Agent):  # It may go on learning. The copy shares only its env.
            return copy.deepcopy(policy, {id(policy.env): policy.env})
        return policy
    return read_only(_table(policy, env, Numbering(env.observation_space), n_actions))


def _table(policy: Any, env: Env, numbering: Numbering, n_actions: int) -> Floats:
    is_array = isinstance(policy, np.ndarray | list | tuple)
    if is_array and np.shape(policy) == (numbering.size, n_actions) and _are_chances(policy):
        return np.array(policy, float, order="C")
    model = None
    with suppress(ValueError):
        model = Model.from_env(env)
    if model is not None:
        table, live = (
            np.full((numbering.size, n_actions), 1 / n_actions),
            np.flatnonzero(~model.terminal),
        )
        table[numbering.numbers(model.present(live))] = action_probabilities(policy, model)[live]
        return table
    if is_array and len(policy) == numbering.size:
        return np.array([chances_in(answer, n_actions) for answer in policy])
    if not (callable(policy) or isinstance(policy, Predicts)):
        raise ValueError(
            f"policy must give an action or {n_actions} probabilities for each of "
            f"{numbering.size} states: as an array, a function or an agent."
        )
    ask, first = asking(policy, env, n_actions), numbering.each()
    table = np.array(list(map(ask, first)))
    if not np.array_equal(table, list(map(ask, numbering.each()))):
        raise ValueError(
            "The policy gave different answers for one observation. Return the action "
            "probabilities instead of sampling."
        )
    return table


def _are_chances(rows: Any) -> bool:
    rows = np.asarray(rows, float)
    return bool((rows >= 0).all() and (abs(rows.sum(axis=-1) - 1) < 1e-6).all())


def chances_in(answer: Any, n_actions: int, first_action: int = 0) -> Floats:
    """A policy's answer for one state, which is an action or probabilities, as probabilities."""
    given = np.asarray(answer, float)
    chances = np.arange(n_actions) + first_action == given if given.shape == () else given
    if chances.shape != (n_actions,) or not _are_chances(chances):
        raise ValueError(
            f"The policy gave {answer!r}, which is neither an action nor {n_actions} "
            "probabilities that sum to 1."
        )
    return np.asarray(chances, float)


def asking(policy: Any, env: Env, n_actions: int) -> Callable[..., Floats]:
    """A function or an agent's greedy policy, as a function from an observation to π(· | s)."""
    first, takes_masks = int(env.action_space.start), False  # type: ignore[attr-defined]
    if isinstance(policy, Predicts):
        takes_masks = bool(accepted(policy.predict, action_masks=None))
        policy = partial(policy.predict, **accepted(policy.predict, deterministic=True))

    def ask(observation: Any, legal: Any = None) -> Floats:
        masks = {"action_masks": legal} if takes_masks and legal is not None else {}
        answer = policy(observation, **masks)
        is_prediction = isinstance(answer, tuple) and answer[-1] is None
        return chances_in(answer[0] if is_prediction else answer, n_actions, first)

    return ask
