"""The learner that most methods share: values, a policy that acts on them, and an update rule."""

from typing import Any, NamedTuple

import numpy as np

from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Values
from bellgym.agents.runtime.loop import Feedback
from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import entry_point, hot_loop, kernel

Choice = tuple[int, int]  # a state and an action


@kernel
class RuleLearner(NamedTuple):
    """The rule may hold further values of its own, such as a critic's."""

    values: Values
    policy: Policy
    rule: Rule

    def blank_decision(self) -> Choice:
        return 0, 0

    def decide(self, observation: Any, time: int) -> Choice:
        state = self.values.encode(observation)
        return state, self.policy.choose(self.values.row(state), state, time)

    def command(self, decision: Choice) -> int:
        return decision[1]

    def advance(self, decision: Choice, observation: Any, feedback: Feedback) -> Choice:
        (state, action), (reward, terminated, truncated, age, time) = decision, feedback
        next_state = self.values.encode(observation)
        step = Experience(state, action, reward, next_state, terminated, truncated, age, time)
        self.policy.note(step)
        next_action = self.rule.update(self.values, self.policy, step).next_action
        if next_action == UNDECIDED and not (terminated or truncated):
            next_action = self.policy.choose(self.values.row(next_state), next_state, time)
        return next_state, next_action


@hot_loop
def _fill_probabilities(policy: Policy, q: Floats, states: Ints, time: int, out: Floats) -> None:
    for i in range(len(q)):
        probabilities = policy.probabilities(q[i], states[i], time)
        for action in range(q.shape[1]):
            out[i, action] = probabilities[action]


def probabilities_of(policy: Policy, q: Floats, states: Ints, time: int) -> Floats:
    """π(· | s) for rows of action values."""
    out = np.empty(q.shape)
    arguments = policy, np.ascontiguousarray(q), np.array(states, np.int64), time, out
    # A plain call would take a user's redefined class for the old one of that name.
    entry_point(_fill_probabilities, *arguments)(*arguments)
    return out


def draw_actions(probabilities: Floats, rng: np.random.Generator) -> Ints:
    """An action for each row. The highest p / Exp(1) wins with chance p."""
    return np.asarray((probabilities / rng.exponential(size=probabilities.shape)).argmax(axis=-1))
