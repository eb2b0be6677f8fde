"""Prioritized sweeping (Moore and Atkeson, 1993; Sutton and Barto, section 8.4)."""

import math
from typing import ClassVar, NamedTuple

from bellgym.agents.bases.tabular import TabularAgent
from bellgym.agents.parts.exploration import Exploration
from bellgym.agents.parts.learned_models import CountedOutcomes, counted_outcomes
from bellgym.agents.parts.predecessors import Predecessors, predecessors
from bellgym.agents.parts.priorities import PriorityQueue, priority_queue
from bellgym.agents.parts.step_sizes import LearningRate
from bellgym.agents.protocols import (
    UNDECIDED,
    Experience,
    Policy,
    Rule,
    Update,
    Values,
    highest,
    step_from,
)
from bellgym.core import checks
from bellgym.core.jit import kernel
from bellgym.core.world import Env


@kernel
class PrioritizedSweepingRule(NamedTuple):
    gamma: float
    planning_steps: int
    threshold: float
    n_actions: int
    model: CountedOutcomes
    predecessors: Predecessors
    queue: PriorityQueue

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        if not (step.terminated or self.model.has_led_on(step)):
            self.predecessors.add(step)
        self.model.record(step)
        self.enqueue(values, step.state, step.action)
        for _ in range(self.planning_steps):
            if not self.queue.size():
                break
            state, action = divmod(self.queue.pop(), self.n_actions)
            before = highest(values.row(state))
            target = self.model.expected_target(values, self.gamma, state, action)
            values.move_toward(step_from(state, action, step), target)
            link = self.predecessors.first(state) if highest(values.row(state)) != before else 0
            while link:
                earlier_state, earlier_action, link = self.predecessors.follow(link)
                self.enqueue(values, earlier_state, earlier_action)
        return Update(0.0, UNDECIDED)

    def enqueue(self, values: Values, state: int, action: int) -> None:
        target = self.model.expected_target(values, self.gamma, state, action)
        priority = abs(target - values.row(state)[action])
        if self.threshold < priority < math.inf:  # It is infinite for an illegal action.
            self.queue.push(state * self.n_actions + action, priority)


class PrioritizedSweeping(TabularAgent):
    """Plans backward from whatever has changed, and makes the largest corrections first.

    Each update moves Q(s, a) toward Σ p̂(s′, r | s, a)·(r + γ·max Q(s′, ·)), where p̂ counts the
    outcomes that it has seen. So it is right under chance too. If the state's value changes, the
    pairs that lead there join the queue.

    Args:
        env: As for `TabularAgent`, like `gamma`, `exploration`, `seed` and `initial_q`.
        learning_rate: α. The default 1 is best, since the model has averaged out the noise.
        planning_steps: The most updates after each real step.
        threshold: θ. A pair joins the queue if its error is larger.

    Example:
        >>> import bellgym
        >>> from bellgym.agents import PrioritizedSweeping
        >>> agent = PrioritizedSweeping("GridWorld-v0", seed=0).learn(5000)
        >>> bellgym.evaluate(agent, agent.env).is_optimal
        True
    """

    refused_settings: ClassVar[dict[str, str]] = {
        "replay": "its model would count each replayed step as a new one",
        "trace_decay": "its queue already carries each change back to the earlier states",
        "features": "its model and its queue need numbered states",
    }

    def __init__(
        self,
        env: Env | str,
        gamma: float = 0.99,
        learning_rate: LearningRate = 1.0,
        exploration: Exploration | None = None,
        seed: int | None = None,
        *,
        initial_q: float = 0.0,
        planning_steps: int = 10,
        threshold: float = 0.0,
    ) -> None:
        super().__init__(env, gamma, learning_rate, exploration, None, seed, initial_q=initial_q)
        self.planning_steps = checks.integer("planning_steps", planning_steps, 1, 100_000)
        self.threshold = checks.number("threshold", threshold, 0)

    def update_rule(self) -> Rule:
        memory, shape = self.memory, (self.n_states, self.n_actions)
        return PrioritizedSweepingRule(
            self.gamma,
            self.planning_steps,
            self.threshold,
            self.n_actions,
            counted_outcomes(memory, *shape),
            predecessors(memory, *shape),
            priority_queue(memory, math.prod(shape)),
        )
