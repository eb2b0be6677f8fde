"""Dyna-Q (Sutton, 1990)."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple

from bellgym.agents.methods.control.q_learning import QLearning
from bellgym.agents.parts.exploration import Exploration
from bellgym.agents.parts.learned_models import (
    LearnedModel,
    PairModel,
    counted_outcomes,
    latest_outcomes,
)
from bellgym.agents.parts.replay import Replay
from bellgym.agents.parts.step_sizes import LearningRate
from bellgym.agents.protocols import Experience, Policy, Rule, Update, Values
from bellgym.core import checks
from bellgym.core.jit import kernel
from bellgym.core.random import Random
from bellgym.core.world import Env

_MODELS: dict[str, Callable[..., PairModel]] = {
    "counts": counted_outcomes,
    "latest": latest_outcomes,
}


@kernel
class Planning(NamedTuple):
    inner: Rule
    plain: Rule
    planning_steps: int
    model: LearnedModel
    rng: Random

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        update = self.inner.update(values, policy, step)
        self.model.record(step)
        for _ in range(self.planning_steps):
            self.plain.update(values, policy, self.model.sample(self.rng, step.time))
        return update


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
        model: str = "counts",
    ) -> None:
        shared = env, gamma, learning_rate, exploration, replay, seed
        super().__init__(*shared, trace_decay=trace_decay, initial_q=initial_q)
        self.planning_steps = checks.integer("planning_steps", planning_steps, 0, 100_000)
        self.model = checks.one_of("model", model, _MODELS)

    def model_of_pairs(self) -> PairModel:
        """What the `model` argument comes to."""
        return _MODELS[self.model](self.memory, self.n_states, self.n_actions)

    def learned_model(self) -> LearnedModel:
        """What planning draws its steps from."""
        return self.model_of_pairs()

    def with_planning(self, rule: Rule, plain: Rule) -> Rule:
        model, rng = self.learned_model(), self.memory.random("planning_rng")
        return Planning(rule, plain, self.planning_steps, model, rng)
