"""Dyna-Q (Sutton, 1990)."""

from collections.abc import Callable
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from bellgym.agents.methods.control.q_learning import QLearning
from bellgym.agents.methods.planning.models import (
    BATCH,
    LearnedModel,
    PairModel,
    counting_model,
    latest_model,
)
from bellgym.agents.parts.experiences import Experiences
from bellgym.agents.parts.exploration import Exploration
from bellgym.agents.parts.replay import Replay
from bellgym.agents.parts.step_sizes import KestenSteps, LearningRate
from bellgym.agents.protocols import Experience, Policy, Rule, Update, Values
from bellgym.agents.values.table import Table
from bellgym.core import checks
from bellgym.core.jit import kernel
from bellgym.core.prefetch import prefetch
from bellgym.core.random import Random
from bellgym.core.world import Env

_MODELS: dict[str, Callable[..., PairModel]] = {"counts": counting_model, "latest": latest_model}
_CACHED_PAIRS = 2**15  # A table of this size stays in the processor's cache.


@kernel
class Planning(NamedTuple):
    inner: Rule
    plain: Rule
    planning_steps: int
    model: LearnedModel
    rng: Random
    batch: Experiences
    is_large: bool

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        update = self.inner.update(values, policy, step)
        self.model.record(step)
        for done in range(0, self.planning_steps, BATCH):
            n = min(BATCH, self.planning_steps - done)
            self.model.sample(self.batch, n, self.rng, step.time)
            if self.is_large:
                self.fetch_rows(values, n)
            for i in range(n):
                self.plain.update(values, policy, self.batch.recall(i, step.time))
        return update

    def fetch_rows(self, values: Values, n: int) -> None:
        """Wait for memory once, and not at each update."""
        for i in range(n):
            made_up = self.batch.recall(i, 0)
            prefetch(values.row(made_up.state), made_up.action)
            prefetch(values.row(made_up.next_state), 0)


class DynaQ(QLearning):
    """Q-learning, and after each real step more updates on steps that a learned model makes up.

    Planning draws evenly from the pairs (s, a) that were tried. The other arguments are
    `TabularAgent`'s.

    If one outcome keeps coming, in a run that the counts give a chance below 10⁻⁹, the world has
    changed. That pair's older counts are then dropped.

    Args:
        planning_steps: How many updates follow each real step.
        model: "counts" draws each outcome as often as it was seen. "latest" is the book's model,
            which keeps only a pair's last outcome, and so suits only deterministic worlds.

    Example:
        >>> from bellgym.agents import DynaQ
        >>> float(DynaQ("GridWorld-v0", planning_steps=5, seed=0).learn(5000).q.max())
        100.0
    """

    fixed_settings: ClassVar[tuple[str, ...]] = (*QLearning.fixed_settings, "model")

    def __init__(
        self,
        env: Env | str,
        gamma: float = 0.99,
        learning_rate: LearningRate | None = None,
        exploration: Exploration | None = None,
        replay: Replay | bool | None = None,
        seed: int | None = None,
        *,
        trace_decay: float = 0.0,
        initial_q: float = 0.0,
        planning_steps: int = 10,
        model: Literal["counts", "latest"] = "counts",
    ) -> None:
        shared = env, gamma, learning_rate, exploration, replay, seed
        super().__init__(*shared, trace_decay=trace_decay, initial_q=initial_q)
        self.planning_steps = checks.integer("planning_steps", planning_steps, 0, 100_000)
        self.model = checks.one_of("model", model, _MODELS)

    def value_store(self) -> Values:
        values = super().value_store()
        if isinstance(values, Table) and isinstance(values.steps, KestenSteps):
            return values._replace(steps=values.steps._replace(is_scattered=True))
        return values

    def model_of_pairs(self) -> PairModel:
        """What the `model` argument comes to."""
        return _MODELS[self.model](self.memory, self.n_states, self.n_actions)

    def learned_model(self) -> LearnedModel:
        """What planning draws its steps from."""
        return self.model_of_pairs()

    def with_planning(self, rule: Rule, plain: Rule) -> Rule:
        model, rng = self.learned_model(), self.memory.random("planning_rng")
        batch = Experiences(np.zeros((BATCH, 4), np.int64), np.zeros(BATCH))
        is_large = self.n_actions * (self.n_states or 0) > _CACHED_PAIRS
        return Planning(rule, plain, self.planning_steps, model, rng, batch, is_large)
