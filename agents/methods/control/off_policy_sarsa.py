"""Off-policy n-step Sarsa (Sutton and Barto, section 7.3)."""

from typing import NamedTuple

from bellgym.agents.bases.n_step import NStepAgent
from bellgym.agents.parts.episodes import NOTE
from bellgym.agents.parts.importance import Importance, off_policy
from bellgym.agents.parts.latest_steps import LatestSteps
from bellgym.agents.parts.step_sizes import Kesten
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Update, Values, highest
from bellgym.core.arrays import Floats
from bellgym.core.jit import inlined, kernel


@inlined
def greedy_chance(q: Floats, action: int) -> float:
    """π(action) for the greedy policy, which chooses evenly among the best actions."""
    best, ties = highest(q), 0
    for value in q:
        ties += value == best
    return 1 / ties if q[action] == best else 0.0


@kernel
class OffPolicySarsaRule(NamedTuple):
    """n-step Sarsa's update times ρ, the product of π(A | S) / b(A | S) over the later actions.

    π is greedy in the current values. b is the agent's exploration, whose chance of taking each
    action is noted when the action is drawn.
    """

    gamma: float
    importance: Importance
    latest: LatestSteps

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        self.latest.add(step)
        error, next_action = 0.0, UNDECIDED
        if not step.terminated:
            q = values.row(step.next_state)
            next_action = policy.choose(q, step.next_state, step.time)
            chances = policy.probabilities(q, step.next_state, step.time)
            self.latest.row(step.age + 1)[NOTE] = chances[next_action]
        for tau in range(self.latest.first_due(step), self.latest.last_due(step) + 1):
            target, ratio = 0.0, 1.0
            state, action = step.next_state, next_action
            if not step.terminated:
                target = values.row(state)[action]
            for t in range(step.age, tau - 1, -1):
                if action != UNDECIDED:
                    ratio *= greedy_chance(values.row(state), action) / self.latest.row(t + 1)[NOTE]
                state, action, reward = self.latest.step(t)
                target = reward + self.gamma * target
            error = self.importance.move_toward(values, self.latest.pair(tau, step), target, ratio)
        return Update(error, next_action)


def off_policy_sarsa(agent: NStepAgent) -> OffPolicySarsaRule:
    # Further scratch memory also makes a switch to this rule begin a new episode.
    ratio = agent.memory.scratch("importance_ratio", 1)
    is_default = agent.learning_rate in (None, Kesten())
    importance = off_policy(agent.memory, ratio, is_tempered=is_default)
    return OffPolicySarsaRule(agent.gamma, importance, agent.latest_steps())
