"""Ways to explore, as settings. `exploring_policies.py` has their kernels."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from bellgym.agents.parts.exploring_policies import (
    BoltzmannPolicy,
    EpsilonGreedyPolicy,
    IntervalPolicy,
)
from bellgym.agents.parts.schedules import Scheduled, ramp_of
from bellgym.agents.parts.settings import Part
from bellgym.agents.protocols import Policy
from bellgym.agents.runtime.guards import guarded_policy
from bellgym.agents.runtime.memory import Memory
from bellgym.core import checks
from bellgym.core.users_code import is_ours


class Exploration(Part, ABC):
    """A way to explore: a frozen dataclass of settings, which builds a `Policy` kernel."""

    @abstractmethod
    def policy(self, memory: Memory, n_states: int | None, n_actions: int) -> Policy:
        """The compiled policy. `n_states` is None where states are not numbered."""


def exploring_policy(
    exploration: Exploration, memory: Memory, n_states: int | None, n_actions: int
) -> Policy:
    """The policy that an agent's `exploration` argument asks for."""
    if not isinstance(exploration, Exploration):
        raise ValueError(
            f"exploration must be a part such as EpsilonGreedy(0.1); got {exploration!r}."
        )
    policy = exploration.policy(memory, n_states, n_actions)
    if is_ours(type(exploration)):
        return policy
    return guarded_policy(policy, n_states, n_actions, n_actions)


@dataclass(frozen=True)
class EpsilonGreedy(Exploration):
    """Any legal action with probability ε, or else a best one. ε is a constant or a schedule."""

    epsilon: Scheduled = 0.1

    def __post_init__(self) -> None:
        ramp_of("epsilon", self.epsilon, 0, 1)

    def policy(self, memory: Memory, n_states: int | None, n_actions: int) -> Policy:
        epsilon = ramp_of("epsilon", self.epsilon, 0, 1)
        return EpsilonGreedyPolicy(epsilon, memory.random("exploration_rng"), np.zeros(n_actions))


@dataclass(frozen=True)
class Greedy(Exploration):
    """Always a best action."""

    def policy(self, memory: Memory, n_states: int | None, n_actions: int) -> Policy:
        return EpsilonGreedy(0.0).policy(memory, n_states, n_actions)


@dataclass(frozen=True)
class Boltzmann(Exploration):
    """π(a | s) ∝ exp(Q(s, a) / T). T is a constant or a schedule; at 0 the policy is greedy."""

    temperature: Scheduled = 1.0

    def __post_init__(self) -> None:
        ramp_of("temperature", self.temperature, 0)

    def policy(self, memory: Memory, n_states: int | None, n_actions: int) -> Policy:
        temperature = ramp_of("temperature", self.temperature, 0)
        return BoltzmannPolicy(temperature, memory.random("exploration_rng"), np.zeros(n_actions))


@dataclass(frozen=True)
class IntervalEstimation(Exploration):
    """The action with the highest upper bound Q(s, a) + width·M·√(ln(1 + N(s)) / N(s, a)).

    N counts visits, so untried actions come first. M is the largest |Q(s, ·)|, or 1 while all are
    0, which makes `width` independent of the rewards' scale.
    """

    width: float = 1.0

    def __post_init__(self) -> None:
        checks.number("width", self.width, 0)

    def policy(self, memory: Memory, n_states: int | None, n_actions: int) -> Policy:
        if n_states is None:
            raise ValueError("IntervalEstimation counts visits, so it needs tabular states.")
        visits = memory.array("exploration_visits", (n_states, n_actions), np.int64)
        rng = memory.random("exploration_rng")
        return IntervalPolicy(float(self.width), visits, rng, np.zeros(n_actions))
