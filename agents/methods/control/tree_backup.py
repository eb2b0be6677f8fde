"""n-step tree backup (Precup, Sutton and Singh, 2000; Sutton and Barto, section 7.5)."""

from typing import NamedTuple

from bellgym.agents.parts.latest_steps import LatestSteps
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Update, Values, highest
from bellgym.core.jit import kernel


@kernel
class TreeBackupRule(NamedTuple):
    """G ← R_t + γ·Σ π(a | S_t)·Q(S_t, a), with the later G in place of Q(S_t, A_t).

    π is the greedy policy, or else the one that the agent follows.
    """

    gamma: float
    is_greedy: bool
    latest: LatestSteps

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        self.latest.add(step)
        error = 0.0
        for tau in range(self.latest.first_due(step), self.latest.last_due(step) + 1):
            target, state, taken = 0.0, step.next_state, UNDECIDED
            for t in range(step.age, tau - 1, -1):
                if t < step.age or not step.terminated:
                    target = self.backed_up(values, policy, state, taken, target, step.time)
                state, taken, reward = self.latest.step(t)
                target = reward + self.gamma * target
            error = values.move_toward(self.latest.pair(tau, step), target)
        return Update(error, UNDECIDED)

    def backed_up(
        self, values: Values, policy: Policy, state: int, taken: int, later: float, time: int
    ) -> float:
        """A state's value under π, if the action that was taken there is worth `later`."""
        q = values.row(state)
        if self.is_greedy:  # Among equals, it prefers the action that was taken.
            best = highest(q)
            return later if taken != UNDECIDED and q[taken] == best else best
        chances, total = policy.probabilities(q, state, time), 0.0
        for action in range(len(q)):
            if chances[action] > 0:
                total += chances[action] * (later if action == taken else q[action])
        return total
