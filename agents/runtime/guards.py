"""What stands between a user's rule or exploration and our kernels, which check nothing."""

import math
from collections.abc import Iterator
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values
from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.jit import inlined, kernel
from bellgym.core.users_code import is_ours

#: How many rows a user's rule can hold at once.
ROWS_KEPT = 256


@inlined
def _require_index(index: int, size: int) -> None:
    if not 0 <= index < size:  # Bounds checks alone would let −1 pass for the last.
        raise IndexError("A rule used a state, an action or a feature that does not exist.")


@inlined
def _require_finite(number: float) -> None:
    if not math.isfinite(number):
        raise ValueError("A rule gave a target, an error or a change that is NaN or infinite.")


@kernel
class LiveRows(NamedTuple):
    """A table's rows stay valid as they are."""

    def lend(self, row: Floats) -> Floats:
        return row


@kernel
class CopiedRows(NamedTuple):
    """Computed rows share one array. These copies do not, and writing to them is an error."""

    rows: Floats
    read_only: Floats
    turn: Ints

    def lend(self, row: Floats) -> Floats:
        self.turn[0] = (self.turn[0] + 1) % len(self.rows)
        for action in range(len(row)):
            self.rows[self.turn[0], action] = row[action]
        copy: Floats = self.read_only[self.turn[0]]
        return copy


def copied_rows(width: int) -> CopiedRows:
    rows = np.zeros((ROWS_KEPT, width))
    read_only = rows.view()
    read_only.flags.writeable = False
    return CopiedRows(rows, read_only, np.zeros(1, np.int64))


@kernel
class GuardedValues(NamedTuple):
    inner: Values
    n_states: int
    n_features: int
    n_actions: int
    lender: LiveRows | CopiedRows

    def require_pair(self, state: int, action: int) -> None:
        _require_index(state, self.n_states)
        _require_index(action, self.n_actions)

    def encode(self, observation: Any) -> int:
        state = self.inner.encode(observation)
        _require_index(state, self.n_states)
        return state

    def row(self, state: int) -> Floats:
        _require_index(state, self.n_states)
        row = self.inner.row(state)
        for action in range(len(row)):
            if not row[action] < math.inf:
                raise ValueError("A rule has made an action value NaN or infinite.")
        return self.lender.lend(row)

    def move_toward(self, step: Experience, target: float) -> float:
        self.require_pair(step.state, step.action)
        if not math.isfinite(target) and self.inner.row(step.state)[step.action] == -math.inf:
            return 0.0  # Replay has met an action that is no longer legal.
        _require_finite(target)
        return self.inner.move_toward(step, target)

    def credit(self, state: int, action: int, error: float, time: int) -> None:
        self.require_pair(state, action)
        _require_finite(error)
        self.inner.credit(state, action, error, time)

    def n_active(self, state: int) -> int:
        _require_index(state, self.n_states)
        return self.inner.n_active(state)

    def feature(self, state: int, k: int) -> tuple[int, float]:
        _require_index(k, self.n_active(state))
        return self.inner.feature(state, k)

    def weight(self, index: int, action: int) -> float:
        _require_index(index, self.n_features)
        _require_index(action, self.n_actions)
        return self.inner.weight(index, action)

    def add(self, index: int, action: int, change: float) -> None:
        if self.weight(index, action) > -math.inf:
            _require_finite(change)
            self.inner.add(index, action, change)

    def note_error(self, step: Experience, error: float) -> None:
        self.require_pair(step.state, step.action)
        _require_finite(error)
        self.inner.note_error(step, error)

    def step_size(self, state: int, k: int, action: int, time: int) -> float:
        _require_index(k, self.n_active(state))
        _require_index(action, self.n_actions)
        return self.inner.step_size(state, k, action, time)


@inlined
def _require_legal(action: int, q: Floats, n_actions: int) -> None:
    if not 0 <= action < n_actions:
        raise IndexError("A rule or an exploration chose an action that does not exist.")
    if len(q) == n_actions and q[action] == -math.inf:
        raise ValueError("A rule or an exploration chose an illegal action, whose value is −∞.")


@kernel
class GuardedPolicy(NamedTuple):
    inner: Policy
    n_states: int
    n_actions: int
    width: int  # of the rows that it acts on
    lender: CopiedRows

    def require_row(self, q: Floats, state: int) -> None:
        _require_index(state, self.n_states)
        if len(q) != self.width:
            raise IndexError("The policy needs a whole row of values.")
        for action in range(len(q)):
            if math.isnan(q[action]):
                raise ValueError("The policy was given a value that is NaN.")

    def choose(self, q: Floats, state: int, time: int) -> int:
        self.require_row(q, state)
        chosen = self.inner.choose(q, state, time)
        _require_finite(chosen)
        if chosen != int(chosen):
            raise ValueError("An exploration chose an action that is not a whole number.")
        _require_legal(int(chosen), q, self.n_actions)
        return int(chosen)

    def probabilities(self, q: Floats, state: int, time: int) -> Floats:
        self.require_row(q, state)
        chances, total = self.inner.probabilities(q, state, time), 0.0
        for action in range(len(chances)):
            total += abs(chances[action]) if chances[action] >= 0 else math.nan
            if chances[action] > 0:
                _require_legal(action, q, self.n_actions)
        if len(chances) != self.n_actions or not abs(total - 1) < 1e-6:
            raise ValueError("An exploration must give a probability for each action, 1 in all.")
        return self.lender.lend(chances)

    def note(self, step: Experience) -> None:
        _require_index(step.state, self.n_states)
        _require_index(step.action, self.n_actions)
        self.inner.note(step)


def guarded_policy(policy: Policy, n_states: int | None, n_actions: int, width: int) -> Policy:
    return GuardedPolicy(policy, n_states or 2**62, n_actions, width, copied_rows(n_actions))


@kernel
class GuardedRule(NamedTuple):
    inner: Rule
    n_actions: int

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        update = self.inner.update(values, policy, step)
        _require_finite(update.error)
        if update.next_action != UNDECIDED:
            q = values.row(step.next_state)
            _require_legal(
                update.next_action, q[: 0 if step.terminated else len(q)], self.n_actions
            )
        return Update(1.0 * update.error, update.next_action)


def users_arrays(part: Any, name: str = "", is_users: bool = False) -> Iterator[tuple[str, Array]]:
    """The arrays in the users' kernels within a learner, each once and under a lasting name."""
    if isinstance(part, tuple):
        if type(part) is not tuple:
            is_users = not is_ours(type(part))
            name = name or type(part).__name__ * is_users
        for field, member in zip(getattr(part, "_fields", range(len(part))), part, strict=True):
            if is_users or isinstance(member, tuple):
                yield from users_arrays(member, name and f"{name}.{field}", is_users)
    elif isinstance(part, np.ndarray):
        yield name, part
    elif not (part is None or isinstance(part, Number | np.generic | str)):
        raise ValueError(
            f"{name} is a {type(part).__name__}, which could be neither compiled nor saved. A "
            "kernel holds numbers, arrays and other kernels; self.memory gives random streams "
            "and growing lists."
        )
