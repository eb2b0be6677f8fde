"""Replacing eligibility traces, kept as a short list whose cost ignores the table's size."""

import math
from typing import NamedTuple

import numpy as np

from bellgym.agents.protocols import Experience, Policy, Rule, Update, Values, highest
from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import kernel

_NEGLIGIBLE = 1e-4
_MOST_TRACES = 10_000


@kernel
class Traced(NamedTuple):
    """Each TD error also updates the episode's earlier pairs, weighted by (γλ)^age."""

    inner: Rule
    decay: float
    cut_by_exploring: bool
    pairs: Ints  # (capacity, 2) state and action, oldest first
    weights: Floats
    length: Ints

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        q = values.row(step.state)
        if step.age == 0 or (self.cut_by_exploring and q[step.action] < highest(q)):
            self.length[0] = 0
        update = self.inner.update(values, policy, step)
        kept = 0
        for i in range(int(self.length[0] == len(self.weights)), self.length[0]):
            state, action, weight = self.pairs[i, 0], self.pairs[i, 1], self.weights[i] * self.decay
            if weight >= _NEGLIGIBLE and (state != step.state or action != step.action):
                values.credit(state, action, weight * update.error, step.time)
                self.pairs[kept, 0], self.pairs[kept, 1], self.weights[kept] = state, action, weight
                kept += 1
        self.pairs[kept, 0], self.pairs[kept, 1], self.weights[kept] = step.state, step.action, 1.0
        self.length[0] = kept + 1
        return update


def trace_capacity(decay: float) -> int:
    """How many pairs can have a trace at once."""
    lifetime = math.log(_NEGLIGIBLE) / math.log(decay) if 0 < decay < 1 else decay * _MOST_TRACES
    return min(int(lifetime) + 2, _MOST_TRACES)


def with_traces(rule: Rule, decay: float, cut_by_exploring: bool) -> Rule:
    """`rule` with traces that shrink by `decay` each step. They never outlive an episode."""
    capacity = trace_capacity(decay)
    lists = np.zeros((capacity, 2), np.int64), np.zeros(capacity), np.zeros(1, np.int64)
    return Traced(rule, decay, cut_by_exploring, *lists)
