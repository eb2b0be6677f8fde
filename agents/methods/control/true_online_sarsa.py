"""True online Sarsa(λ) (van Seijen and Sutton, 2014; Sutton and Barto, section 12.7)."""

import math
from typing import NamedTuple

import numpy as np

from bellgym.agents.bases.td import TDAgent
from bellgym.agents.parts.lists import GrowingList
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values
from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import kernel

INDEX, ACTION, TRACE, FADE = range(4)
_BELOW_ROUNDING = 1e-16


@kernel
class TrueOnlineSarsaRule(NamedTuple):
    """z ← γλ·z + β·(1 − γλ·zᵀφ)·φ, and then w ← w + (δ + Q − Q_old)·z − β·(Q − Q_old)·φ.

    β is part of z, so that it may differ between steps and between weights.
    """

    gamma: float
    decay: float
    traces: GrowingList  # the entries of z that are not 0
    places: Ints  # (features, actions) 1 + each weight's row in that list, or 0
    q_old: Floats

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        future, next_action = 0.0, UNDECIDED
        if not step.terminated:
            next_q = values.row(step.next_state)
            next_action = policy.choose(next_q, step.next_state, step.time)
            future = next_q[next_action]
        q = values.row(step.state)[step.action]
        if q == -math.inf:  # The env has withdrawn the action since it was chosen.
            q = step.reward + self.gamma * future
        error, drift = step.reward + self.gamma * future - q, q - self.q_old[0] if step.age else 0.0
        values.note_error(step, error)

        self.shrink(self.decay if step.age else 0.0)
        overlap = 0.0
        for k in range(values.n_active(step.state)):
            index, level = values.feature(step.state, k)
            overlap += self.trace_of(index, step.action)[TRACE] * level
        for k in range(values.n_active(step.state)):
            index, level = values.feature(step.state, k)
            rate, trace = (
                values.step_size(step.state, k, step.action, step.time),
                self.trace_of(index, step.action),
            )
            trace[TRACE], trace[FADE] = trace[TRACE] + rate * (1 - overlap) * level, 1.0
            values.add(index, step.action, -rate * drift * level)
        for i in range(self.traces.size()):
            trace = self.traces.rows[i]
            values.add(int(trace[INDEX]), int(trace[ACTION]), (error + drift) * trace[TRACE])
        self.q_old[0] = future
        return Update(error, next_action)

    def trace_of(self, index: int, action: int) -> Floats:
        if not self.places[index, action]:
            row = self.traces.append()
            row[INDEX], row[ACTION], row[TRACE] = index, action, 0.0
            self.places[index, action] = self.traces.size()
        return self.traces.row(self.places[index, action] - 1)

    def shrink(self, factor: float) -> None:
        rows, kept = self.traces.rows, 0
        for i in range(self.traces.size()):
            index, action, fade = int(rows[i, INDEX]), int(rows[i, ACTION]), rows[i, FADE] * factor
            rows[kept, INDEX], rows[kept, ACTION] = index, action
            rows[kept, TRACE], rows[kept, FADE] = rows[i, TRACE] * factor, fade
            stays = fade >= _BELOW_ROUNDING
            kept += stays
            self.places[index, action] = kept * stays
        self.traces.keep(kept)


def true_online_sarsa(agent: TDAgent) -> Rule:
    memory, represented = agent.memory, agent.representation
    return TrueOnlineSarsaRule(
        agent.gamma,
        agent.gamma * agent.trace_decay,
        memory.growing_list("dutch_traces", 4, max(64, 8 * represented.most_active)),
        memory.scratch("trace_places", (represented.n_features, agent.n_actions), np.int64),
        memory.scratch("q_old", 1),
    )
