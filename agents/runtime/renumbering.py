"""Fusing a `TabularMDP` that shows its model's own observations, which a kernel cannot make.

It need not make them. An observation is a function of the state, and so is its row in a table.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from bellgym.agents.runtime.fusion import Fusion
from bellgym.agents.runtime.seen_states import SeenStates
from bellgym.core.arrays import Ints
from bellgym.core.countable import as_columns, singles
from bellgym.core.jit import kernel
from bellgym.core.keys import key_function
from bellgym.core.spaces import Numbering
from bellgym.core.support import support
from bellgym.core.users_code import is_ours
from bellgym.core.world import Env, Outcome, World, is_known, layers
from bellgym.envs.tabular import TabularMDPEnv

_UNSEEN = -1


@kernel
class Renumbered(NamedTuple):
    """A world that shows rows of a table, and hands out new ones as `SeenStates` would."""

    inner: World
    first_alike: Ints  # for each state, the first that looks like it
    rows: Ints  # for each of those
    owners: Ints  # the state that each new row went to
    n_rows: Ints
    most_rows: int
    stop: Ints

    def reset(self, i: int) -> None:
        self.inner.reset(i)
        self.observe(i)

    def step(self, i: int, action: int) -> Outcome:
        return self.inner.step(i, action)

    def state(self, i: int) -> Any:
        return self.inner.state(i)

    def observe(self, i: int) -> int:
        state = self.first_alike[self.inner.state(i)]
        if self.rows[state] == _UNSEEN:
            self.rows[state], self.owners[self.n_rows[0]] = self.n_rows[0], state
            self.n_rows[0] += 1
            if self.n_rows[0] > self.most_rows:
                self.stop[0] = 1
        row: int = self.rows[state]
        return row


class _Looks(NamedTuple):
    first_alike: Ints
    first_by_key: dict[Hashable, int]


_looks: WeakKeyDictionary[Any, _Looks] = WeakKeyDictionary()


def _shown(task: Any, states: Ints) -> list[Any]:
    space = task.observation_space
    return list(singles(space, as_columns(space, task.observations(states))[0]))


def _looks_of(task: Any) -> _Looks:
    if task not in _looks:
        keys = map(key_function(task.observation_space), _shown(task, np.arange(task.n_states)))
        firsts: dict[Hashable, int] = {}
        alike = [firsts.setdefault(key, state) for state, key in enumerate(keys)]
        _looks[task] = _Looks(np.array(alike), firsts)
    return _looks[task]


def needs_renumbering(env: Env) -> bool:
    """Whether `fuse_renumbered` is the way to fuse this stack."""
    base: Any = env.unwrapped
    return (
        type(base) is TabularMDPEnv
        and is_known(base)
        and not base.default_task.can_be_fused()
        and base.render_mode != "human"
        and base.observation_space is base.default_task.observation_space
        and base.action_space is base.default_task.action_space
    )


def fuse_renumbered(env: Env, numbering: Numbering | SeenStates) -> Fusion | Env:
    """The compiled stack, or else the innermost layer that might look at the observations."""
    base: Any = env.unwrapped
    task = base.default_task
    fusion = Fusion(base, task, base.copies)
    for layer in list(layers(env))[1:]:
        is_blind = layer.observation_space is base.observation_space
        if not (is_blind and is_ours(type(support(layer))) and fusion.add(layer)):
            return layer
    if isinstance(numbering, SeenStates):
        _number_as_seen(fusion, numbering)
    else:
        states, unused = np.arange(task.n_states), np.zeros(1, np.int64)
        rows = numbering.numbers(task.observations(states))
        fusion.world = Renumbered(fusion.world, states, rows, unused, unused, 0, unused)
    return fusion


def _number_as_seen(fusion: Fusion, seen: SeenStates) -> None:
    first_alike, first_by_key = _looks_of(fusion.task)
    rows = np.full(len(first_alike), _UNSEEN)
    for row, key in enumerate(seen.keys):
        if key in first_by_key:
            rows[first_by_key[key]] = row
    owners, count = np.zeros(seen.size, np.int64), np.array([seen.count])

    def take_note() -> None:
        if count[0] > seen.count:
            for observation in _shown(fusion.task, owners[seen.count : count[0]]):
                seen.number(observation)

    fusion.world = Renumbered(
        fusion.world, first_alike, rows, owners, count, seen.most_rows, seen.stop
    )
    fusion.afterwards.append(take_note)
    fusion.conditions.append(lambda: count.item() == seen.count)
