"""Eligibility traces, kept as lists whose cost ignores the table's size."""

from typing import Literal, NamedTuple, TypeAlias

from bellgym.agents.parts.lists import GrowingList
from bellgym.agents.protocols import Experience, Policy, Rule, Update, Values, highest
from bellgym.agents.runtime.memory import Memory
from bellgym.core.arrays import Floats
from bellgym.core.jit import kernel

Traces: TypeAlias = Literal["always", "until exploring"]

_FAINT = 1e-4  # Below this weight, a pair's credit is paid in batches.
_BELOW_ROUNDING = 1e-16


@kernel
class FaintTraces(NamedTuple):
    """Most traces are faint. All shrink alike, so one running sum serves them all."""

    pairs: GrowingList  # state, action, weight / fade, and what was owed when it joined
    ledger: Floats  # fade, the decay since the last payment; and owed, the sum of fade × error

    def join(self, state: int, action: int, weight: float) -> None:
        if weight >= _BELOW_ROUNDING and self.pairs.size() < len(self.pairs.rows):
            row = self.pairs.append()
            row[0], row[1], row[2], row[3] = state, action, weight / self.ledger[0], self.ledger[1]

    def pay(self, values: Values, time: int) -> None:
        rows, fade, owed, kept = self.pairs.rows, self.ledger[0], self.ledger[1], 0
        for i in range(self.pairs.size()):
            values.credit(int(rows[i, 0]), int(rows[i, 1]), rows[i, 2] * (owed - rows[i, 3]), time)
            if rows[i, 2] * fade >= _BELOW_ROUNDING:
                rows[kept, 0], rows[kept, 1] = rows[i, 0], rows[i, 1]
                rows[kept, 2], rows[kept, 3] = rows[i, 2] * fade, 0.0
                kept += 1
        self.pairs.keep(kept)
        self.ledger[0], self.ledger[1] = 1.0, 0.0


@kernel
class Traced(NamedTuple):
    """Each TD error also updates the episode's earlier pairs, weighted by (γλ)^age."""

    inner: Rule
    decay: float
    cut_by_exploring: bool
    replacing: bool
    recent: GrowingList  # state, action and weight
    faint: FaintTraces

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        q, ledger = values.row(step.state), self.faint.ledger
        is_cut = step.age == 0 or (self.cut_by_exploring and q[step.action] < highest(q))
        update = self.inner.update(values, policy, step)
        if is_cut:
            self.recent.keep(0)
        else:
            ledger[0] *= self.decay
        self.credit_recent(values, step, update.error)
        ledger[1] += 0.0 if is_cut else ledger[0] * update.error
        is_over = is_cut or step.terminated or step.truncated
        if is_over or ledger[0] < _FAINT:
            self.faint.pay(values, step.time)
            if is_over:
                self.faint.pairs.keep(0)
        return update

    def credit_recent(self, values: Values, step: Experience, error: float) -> None:
        rows, kept, own_weight = self.recent.rows, 0, 1.0
        for i in range(self.recent.size()):
            state, action, weight = int(rows[i, 0]), int(rows[i, 1]), rows[i, 2] * self.decay
            is_again = state == step.state and action == step.action
            if is_again and self.replacing:
                continue
            if weight < _FAINT:
                self.faint.join(state, action, weight)
                continue
            if error != 0:
                values.credit(state, action, weight * error, step.time)
            if is_again:
                own_weight += weight
            else:
                rows[kept, 0], rows[kept, 1], rows[kept, 2] = rows[i, 0], rows[i, 1], weight
                kept += 1
        self.recent.keep(kept)
        row = self.recent.append()
        row[0], row[1], row[2] = step.state, step.action, own_weight


def traced_steps(memory: Memory) -> int:
    """How far back the traces can reach before their lists next grow."""
    return memory.capacity("traces") + memory.capacity("faint_traces")


def with_traces(rule: Rule, memory: Memory, decay: float, kind: Traces, replacing: bool) -> Rule:
    """`rule` with traces that shrink by `decay` each step. They never outlive an episode."""
    faint = FaintTraces(memory.growing_list("faint_traces", 4), memory.scratch("trace_ledger", 2))
    recent = memory.growing_list("traces", 3)
    return Traced(rule, decay, kind == "until exploring", replacing, recent, faint)
