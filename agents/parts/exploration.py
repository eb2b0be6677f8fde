"""Ways to explore. All break ties at random, and never take an action whose value is −∞."""

import math
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bellgym.agents.parts.schedules import Ramp, Scheduled, ramp_of
from bellgym.agents.parts.settings import Part
from bellgym.agents.protocols import Experience, Policy, highest
from bellgym.agents.runtime.guards import guarded_policy
from bellgym.agents.runtime.memory import Memory
from bellgym.core import checks
from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import inlined, kernel
from bellgym.core.random import Random, below, uniform
from bellgym.core.users_code import is_ours

_ANY_LEGAL = -sys.float_info.max


@inlined
def _count_from(q: Floats, threshold: float) -> int:
    count = 0
    for action in range(len(q)):
        count += q[action] >= threshold
    return count


@inlined
def draw_from(q: Floats, threshold: float, rng: Random) -> int:
    """One of the actions that are worth at least `threshold`, each equally likely."""
    # Whole numbers keep this short, and the next step has to wait for it.
    skip, choice = (below(2**40, rng) * _count_from(q, threshold)) >> 40, 0
    for action in range(len(q) - 1):
        skip -= q[action] >= threshold
        choice += skip >= 0
    return choice


@inlined
def draw_by_chance(probabilities: Floats, rng: Random) -> int:
    """An action, each with its probability."""
    remaining, choice = uniform(rng), 0
    for action in range(len(probabilities)):
        if probabilities[action] > 0 and remaining >= 0:
            choice = action
        remaining -= probabilities[action]
    return choice


@kernel
class EpsilonGreedyPolicy(NamedTuple):
    epsilon: Ramp
    rng: Random
    scratch: Floats

    def choose(self, q: Floats, state: int, time: int) -> int:
        explores = uniform(self.rng) < self.epsilon.at(time)
        return draw_from(q, _ANY_LEGAL if explores else highest(q), self.rng)

    def probabilities(self, q: Floats, state: int, time: int) -> Floats:
        epsilon, best = self.epsilon.at(time), highest(q)
        if_legal = epsilon / _count_from(q, _ANY_LEGAL)
        if_best = (1 - epsilon) / _count_from(q, best)
        for action in range(len(q)):
            is_legal, is_best = q[action] >= _ANY_LEGAL, q[action] == best
            self.scratch[action] = if_legal * is_legal + if_best * is_best
        return self.scratch

    def note(self, step: Experience) -> None:
        pass


@kernel
class BoltzmannPolicy(NamedTuple):
    temperature: Ramp
    rng: Random
    scratch: Floats

    def choose(self, q: Floats, state: int, time: int) -> int:
        return draw_by_chance(self.probabilities(q, state, time), self.rng)

    def probabilities(self, q: Floats, state: int, time: int) -> Floats:
        temperature, best, total = max(self.temperature.at(time), 1e-300), highest(q), 0.0
        for action in range(len(q)):
            # No exponent is positive, so nothing overflows.
            self.scratch[action] = math.exp((q[action] - best) / temperature)
            total += self.scratch[action]
        for action in range(len(q)):
            self.scratch[action] /= total
        return self.scratch

    def note(self, step: Experience) -> None:
        pass


@kernel
class IntervalPolicy(NamedTuple):
    width: float
    visits: Ints
    rng: Random
    scratch: Floats

    def upper_bounds(self, q: Floats, state: int) -> Floats:
        visits, total, scale = self.visits[state], 1.0, 0.0
        for action in range(len(q)):
            total += visits[action]
            scale = max(scale, abs(q[action]) if q[action] >= _ANY_LEGAL else 0.0)
        spread = self.width * (scale if scale > 0 else 1.0) * math.sqrt(math.log(total))
        for action in range(len(q)):
            bonus = spread / math.sqrt(visits[action]) if visits[action] > 0 else math.inf
            self.scratch[action] = q[action] + bonus if q[action] >= _ANY_LEGAL else -math.inf
        return self.scratch

    def choose(self, q: Floats, state: int, time: int) -> int:
        bounds = self.upper_bounds(q, state)
        return draw_from(bounds, highest(bounds), self.rng)

    def probabilities(self, q: Floats, state: int, time: int) -> Floats:
        bounds = self.upper_bounds(q, state)
        best = highest(bounds)
        share = 1 / _count_from(bounds, best)
        for action in range(len(q)):
            bounds[action] = share * (bounds[action] == best)
        return bounds

    def note(self, step: Experience) -> None:
        self.visits[step.state, step.action] += 1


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
