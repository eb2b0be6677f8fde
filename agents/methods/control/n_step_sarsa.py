"""n-step Sarsa (Sutton and Barto, section 7.2)."""

from typing import NamedTuple

from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values, step_from
from bellgym.agents.runtime.memory import Memory
from bellgym.core.arrays import Floats
from bellgym.core.jit import kernel


@kernel
class NStepSarsaRule(NamedTuple):
    """Q(S_τ, A_τ) moves toward R_τ+1 + γ·R_τ+2 + … + γⁿ·Q(S_τ+n, A_τ+n)."""

    gamma: float
    latest: Floats  # a ring of the last n steps' state, action and reward

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        n, now, error = len(self.latest), step.age, 0.0
        row = self.latest[now % n]
        row[0], row[1], row[2] = step.state, step.action, step.reward
        next_action = UNDECIDED
        if not step.terminated:
            next_action = policy.choose(values.row(step.next_state), step.next_state, step.time)

        # When the episode ends, so does the wait of every step that is still in the ring.
        last = now if step.terminated or step.truncated else now - n + 1
        for tau in range(max(0, now - n + 1), last + 1):
            target = 0.0 if step.terminated else values.row(step.next_state)[next_action]
            for t in range(now, tau - 1, -1):
                target = self.latest[t % n, 2] + self.gamma * target
            state, action = int(self.latest[tau % n, 0]), int(self.latest[tau % n, 1])
            error = values.move_toward(step_from(state, action, step), target)
        return Update(error, next_action)


def n_step_sarsa(memory: Memory, gamma: float, n_steps: int) -> Rule:
    return NStepSarsaRule(gamma, memory.scratch("latest_steps", (n_steps, 3)))
