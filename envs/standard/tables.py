"""FrozenLake, CliffWalking and Taxi. Their rules are whatever their table `P` holds."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate, chain
from typing import Any, ClassVar, NamedTuple

import numpy as np

from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.jit import kernel
from bellgym.core.random import Random
from bellgym.core.world import FAILS, Outcome, World
from bellgym.envs.shared.task import EpisodeArrays
from bellgym.envs.standard.generator import random
from bellgym.envs.standard.numbered import NUMBER, NumberedTask
from bellgym.envs.standard.task import CannotCompile, require, size_of

#: A state's row goes on with the latest action and the entry of P that it drew.
ACTION, ENTRY = 1, 2
_NONE_YET = -1


class Entries(NamedTuple):
    """P in flat arrays. Those of (s, a) fill `offsets[row]:offsets[row + 1]`; row = s·A + a."""

    n_actions: int
    offsets: Ints
    cumulative: Floats  # probabilities, within each row
    successors: Ints
    rewards: Floats
    endings: Ints


@kernel
class TableWorld(NamedTuple):
    """Every step and reset takes one draw, and the first outcome whose running sum exceeds it.

    If the probabilities fall short of the draw, Gymnasium takes the first outcome of all.
    """

    entries: Entries
    start_cumulative: Floats
    states: Ints
    rngs: Random

    def reset(self, i: int) -> None:
        draw, low, high = random(self.rngs[i]), 0, len(self.start_cumulative)
        while low < high:
            middle = (low + high) // 2
            is_above = self.start_cumulative[middle] <= draw
            low, high = (middle + 1, high) if is_above else (low, middle)
        self.states[i, NUMBER] = low if low < len(self.start_cumulative) else 0
        self.states[i, ACTION] = self.states[i, ENTRY] = _NONE_YET

    def step(self, i: int, action: int) -> Outcome:
        table, draw = self.entries, random(self.rngs[i])
        row = self.state(i) * table.n_actions + action
        first, last = table.offsets[row], table.offsets[row + 1] - 1
        entry = first
        if draw < table.cumulative[last]:
            for k in range(first, last):
                entry += table.cumulative[k] <= draw
        self.states[i, NUMBER] = table.successors[entry]
        self.states[i, ACTION], self.states[i, ENTRY] = action, entry
        return Outcome(table.rewards[entry], table.endings[entry])

    def state(self, i: int) -> int:
        number: int = self.states[i, NUMBER]
        return number

    def observe(self, i: int) -> int:
        return self.state(i)


def _flattened(table: Any, n_states: int, n_actions: int) -> tuple[Entries, Floats]:
    """The entries of P, and the probability of each."""
    rows = [table[state][action] for state in range(n_states) for action in range(n_actions)]
    columns = map(np.array, zip(*chain.from_iterable(rows), strict=True))
    probabilities, successors, rewards, ends = columns
    require(all(rows) and probabilities.dtype in (float, int) and (probabilities >= 0).all())
    require(successors.dtype.kind in "iu" and 0 <= successors.min() <= successors.max() < n_states)
    require(np.isfinite(rewards).all() and ends.dtype.kind in "biu")
    entries = Entries(
        n_actions,
        np.cumsum([0, *map(len, rows)]),
        np.array([total for row in rows for total in accumulate([one[0] for one in row])], float),
        successors.astype(np.int64),
        rewards.astype(float),
        np.where(ends, FAILS, 0),
    )
    return entries, probabilities


class TableTask(NumberedTask):
    """FrozenLake or CliffWalking, with any map and options, and with any edits to `P`."""

    settings: ClassVar[tuple[str, ...]] = ("initial_state_distrib",)
    episode: ClassVar[tuple[str, ...]] = ("s", "lastaction")
    helpers = ("categorical_sample",)
    row_length = 3
    has_info_entries = True

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.n_states = size_of(env.observation_space)
        try:
            self._table = {
                state: {action: [one[:] for one in listed] for action, listed in row.items()}
                for state, row in env.P.items()
            }
            self.entries, chances = _flattened(env.P, self.n_states, size_of(env.action_space))
            starts = np.asarray(env.initial_state_distrib)
            require(starts.shape == (self.n_states,) and (starts >= 0).all())
        except (AttributeError, LookupError, TypeError, ValueError):
            raise CannotCompile from None
        self.start_cumulative = starts.cumsum().astype(float)
        self.probabilities = np.append(chances, 1.0)  # The last is a reset's, at `_NONE_YET`.

    def is_current(self) -> bool:
        try:
            return super().is_current() and bool(self._table == self.env.P)
        except ValueError:  # An array in P has no single answer to ==.
            return False

    def world(self, copies: EpisodeArrays) -> World:
        return TableWorld(self.entries, self.start_cumulative, copies.states, copies.rngs)

    def read_state(self, state: Array) -> None:
        action = self.env.lastaction
        state[: ENTRY + 1] = self.env.s, _NONE_YET if action is None else action, _NONE_YET

    def write_state(self, state: Array) -> None:
        self.env.s, action = state.item(NUMBER), state.item(ACTION)
        self.env.lastaction = None if action == _NONE_YET else action

    def scatter(self, rng: np.random.Generator) -> None:
        self.env.s = int(rng.integers(self.n_states))

    def observations(self, states: Array) -> Ints:
        return self.numbers(states)

    def observer(self, states: Array) -> Callable[[], Any]:
        return partial(states.item, 0, NUMBER)

    def info_entries(self, states: Array) -> dict[str, Array]:
        return {"prob": self.probabilities.take(states[:, ENTRY])}
