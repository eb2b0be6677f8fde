"""True online Sarsa(λ) (van Seijen and Sutton, 2014; Sutton and Barto, section 12.7)."""

import math
from typing import NamedTuple

from bellgym.agents.bases.td import TDAgent
from bellgym.agents.parts.weight_traces import DutchTraces, dutch_traces
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values
from bellgym.core.jit import kernel


@kernel
class TrueOnlineSarsaRule(NamedTuple):
    gamma: float
    traces: DutchTraces

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        future, next_action = 0.0, UNDECIDED
        if not step.terminated:
            next_q = values.row(step.next_state)
            next_action = policy.choose(next_q, step.next_state, step.time)
            future = next_q[next_action]
        q, target = values.row(step.state)[step.action], step.reward + self.gamma * future
        if q == -math.inf:  # The env has withdrawn the action since it was chosen.
            q = target
        self.traces.learn(values, step, q, target - q, future)
        return Update(target - q, next_action)


def true_online_sarsa(agent: TDAgent) -> Rule:
    decay = agent.gamma * agent.trace_decay
    traces = dutch_traces(agent.memory, agent.representation, agent.n_actions, decay)
    return TrueOnlineSarsaRule(agent.gamma, traces)
