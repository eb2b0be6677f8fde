"""Watching what an agent is about to do.

Compiled code cannot be watched, but the same kernels also run as plain Python. So the training loop
takes the next step on a copy of the world and of the learner, random streams included, and each
write to a table is noted. The real agent then takes the very same step.
"""

import copy
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from bellgym.agents.bases.discrete import DiscreteAgent
from bellgym.agents.parts.importance import OffPolicy
from bellgym.agents.protocols import Experience
from bellgym.agents.runtime.loop import interact
from bellgym.agents.values.table import Table
from bellgym.core.arrays import Array, Floats

_ENOUGH_WRITES = 12  # Planning and replay may go on to make millions.


class Write(NamedTuple):
    """One change to one value. `target` and `error` are None where the rule did not name them."""

    table: str
    state: int
    action: int
    before: float
    after: float
    step_size: float
    target: float | None = None
    error: float | None = None


@dataclass
class Rehearsal:
    """What the next step will be.

    Attributes:
        before: The agent's memory before the step, by name.
        step: The step itself.
        rule: The copy of the method's own rule, as the step has left it.
        writes: The first changes to the tables, in order.
        choices: The actions that the policy drew after the step, before any write.
        chances: The probabilities that the policy gave the rule.
        weighed: The target and the ratio of each update by importance sampling.
    """

    before: dict[str, Array]
    step: Experience = field(init=False)
    rule: Any = field(init=False)
    writes: list[Write] = field(default_factory=list)
    choices: list[int] = field(default_factory=list)
    chances: list[Floats] = field(default_factory=list)
    weighed: list[tuple[float, float]] = field(default_factory=list)


class _Enough(Exception):
    """Ends a rehearsal early."""


class _WatchedTable:
    def __init__(self, table: Table, name: str, seen: Rehearsal) -> None:
        self._table, self._name, self._seen = table, name, seen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._table, name)

    def _note(self, state: int, action: int, before: float, time: int, **named: float) -> None:
        after, size = (
            self._table.weight(state, action),
            self._table.step_size(state, 0, action, time),
        )
        write = Write(self._name, int(state), int(action), before, after, size, **named)
        self._seen.writes.append(write)
        if len(self._seen.writes) == _ENOUGH_WRITES:
            raise _Enough

    def move_toward(self, step: Experience, target: float) -> float:
        before = self._table.weight(step.state, step.action)
        error = self._table.move_toward(step, target)
        self._note(step.state, step.action, before, step.time, target=target, error=error)
        return error

    def credit(self, state: int, action: int, error: float, time: int) -> None:
        before = self._table.weight(state, action)
        self._table.credit(state, action, error, time)
        self._note(state, action, before, time, error=error)

    def add(self, index: int, action: int, change: float) -> None:
        before = self._table.weight(index, action)
        self._table.add(index, action, change)
        self._note(index, action, before, self._seen.step.time)


class _WatchedPolicy:
    def __init__(self, policy: Any, seen: Rehearsal, learns: bool) -> None:
        self._policy, self._seen, self._learns = policy, seen, learns

    def __getattr__(self, name: str) -> Any:
        return getattr(self._policy, name)

    def note(self, step: Experience) -> None:
        self._seen.step = step
        self._seen.choices.clear()
        if not self._learns:
            raise _Enough
        self._policy.note(step)

    def choose(self, q: Floats, state: int, time: int) -> int:
        self._seen.choices.append(int(self._policy.choose(q, state, time)))
        return self._seen.choices[-1]

    def probabilities(self, q: Floats, state: int, time: int) -> Floats:
        self._seen.chances.append(np.array(self._policy.probabilities(q, state, time)))
        return self._seen.chances[-1]


class _WatchedImportance:
    def __init__(self, importance: OffPolicy, seen: Rehearsal) -> None:
        self._importance, self._seen = importance, seen

    def move_toward(self, values: Any, step: Experience, target: float, ratio: float) -> float:
        self._seen.weighed.append((target, ratio))
        return self._importance.move_toward(values, step, target, ratio)


def own_rule(learner: Any) -> Any:
    """A method's rule, from within any traces, planning and replay."""
    rule = learner.rule
    while "inner" in rule._fields:
        rule = rule.inner
    return rule


def _watched(kernel: Any, names: dict[int, str], seen: Rehearsal) -> Any:
    """The same nest of kernels, with each table in it watched."""
    if isinstance(kernel, Table):
        return _WatchedTable(kernel, names[id(kernel.q)], seen)
    if isinstance(kernel, OffPolicy):
        return _WatchedImportance(kernel, seen)
    if isinstance(kernel, tuple) and type(kernel) is not tuple:
        return type(kernel)(*(_watched(part, names, seen) for part in kernel))
    return kernel


def rehearse(agent: DiscreteAgent, *, learns: bool) -> Rehearsal:
    """The agent's next step, and if it `learns`, the start of its update. It is left as it is."""
    agent.prepare()
    seen = Rehearsal({name: array.copy() for name, array in agent.memory.arrays.items()})
    assert agent._training is not None
    world, position, limit = agent._training.standing()
    world, learner, tables = copy.deepcopy((world, agent.learner, agent.representation.weights))
    learner = _watched(learner, {id(table): name for name, table in tables.items()}, seen)
    learner = learner._replace(policy=_WatchedPolicy(learner.policy, seen, learns))
    seen.rule = own_rule(learner)
    log = np.empty(1), np.empty(1, np.int64)
    with suppress(_Enough):
        interact(world, learner, (False,), position, position.time + 1, limit, *log)
    return seen
