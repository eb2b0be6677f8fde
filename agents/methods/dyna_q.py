"""Dyna-Q (Sutton, 1990)."""

from typing import Any, NamedTuple

import numpy as np

from bellgym.agents.methods.q_learning import QLearning
from bellgym.agents.parts.experiences import Experiences, allocate_experiences
from bellgym.agents.protocols import Experience, Policy, Rule, Update, Values
from bellgym.core import checks
from bellgym.core.arrays import Ints
from bellgym.core.jit import kernel
from bellgym.core.random import Random, below
from bellgym.core.world import Env


@kernel
class Planning(NamedTuple):
    inner: Rule
    plain: Rule
    planning_steps: int
    model: Experiences  # the latest outcome of each (s, a) that was tried
    slots: Ints  # (S, A) 1 + where in the model it is; 0 if untried
    n_tried: Ints
    rng: Random

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        update = self.inner.update(values, policy, step)
        if not self.slots[step.state, step.action]:
            self.n_tried[0] = min(self.n_tried[0] + 1, self.slots.size)
            self.slots[step.state, step.action] = self.n_tried[0]
        self.model.put(self.slots[step.state, step.action] - 1, step)
        for _ in range(self.planning_steps):
            imagined = self.model.recall(below(self.n_tried[0], self.rng), step.time)
            self.plain.update(values, policy, imagined)
        return update


class DynaQ(QLearning):
    """Q-learning, and after each real step `planning_steps` more updates from a learned model.

    The model is the latest outcome of each (s, a). Planning draws from those evenly.
    """

    def __init__(self, env: Env | str, *args: Any, planning_steps: int = 10, **kwargs: Any) -> None:
        self.planning_steps = checks.integer("planning_steps", planning_steps, 0, 100_000)
        super().__init__(env, *args, **kwargs)
        self.settings["planning_steps"] = self.planning_steps

    def with_planning(self, rule: Rule, plain: Rule) -> Rule:
        shape, size, memory = (self.n_states, self.n_actions), self.q.size, self.memory
        return Planning(
            rule,
            plain,
            self.planning_steps,
            allocate_experiences(memory, "model", size, *shape),
            memory.array("model_slots", shape, np.int64, below=size + 1),
            memory.array("model_size", 1, np.int64, below=size + 1),
            memory.random("planning_rng"),
        )
