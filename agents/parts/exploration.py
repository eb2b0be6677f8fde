"""Ways to explore, as settings. Their kernels are in `exploring_policies` and `upper_bounds`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from bellgym.agents.parts.exploring_policies import BoltzmannPolicy, EpsilonGreedyPolicy
from bellgym.agents.parts.schedules import Scheduled, ramp_of
from bellgym.agents.parts.settings import Part
from bellgym.agents.parts.upper_bounds import IntervalPolicy, UCBPolicy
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
    """π(a | s) ∝ exp(Q(s, a) / T). The `temperature` T is a constant or a schedule; 0 is greedy."""

    temperature: Scheduled = 1.0

    def __post_init__(self) -> None:
        ramp_of("temperature", self.temperature, 0)

    def policy(self, memory: Memory, n_states: int | None, n_actions: int) -> Policy:
        temperature = ramp_of("temperature", self.temperature, 0)
        return BoltzmannPolicy(temperature, memory.random("exploration_rng"), np.zeros(n_actions))


@dataclass(frozen=True)
class UCB(Exploration):
    """The action with the highest Q(s, a) + c·√(ln t / N(s, a)), at the t-th visit to s.

    N counts tries, so untried actions come first. c is in the units of Q. This suits bandits; to
    seek out states that are some steps away, use `IntervalEstimation`.

    Example:
        >>> from bellgym.agents import UCB, QLearning, VisitDecay
        >>> agent = QLearning("Bandit-v0", learning_rate=VisitDecay(1), exploration=UCB(), seed=0)
        >>> bool(agent.learn(1000).q.argmax() == agent.env.unwrapped.means.argmax())
        True
    """

    c: float = 2.0

    def __post_init__(self) -> None:
        checks.number("c", self.c, 0)

    def policy(self, memory: Memory, n_states: int | None, n_actions: int) -> UCBPolicy:
        if n_states is None:
            raise ValueError("Upper bounds come from counting visits, so they need tabular states.")
        visits = memory.array("exploration_visits", (n_states, n_actions), np.int64)
        greedy = Greedy().policy(memory, n_states, n_actions)
        return UCBPolicy(float(self.c), visits, greedy, np.zeros(n_actions))


@dataclass(frozen=True)
class IntervalEstimation(Exploration):
    """The action with the highest Q(s, a) + width·M·√(ln t / N(s, a)) + W(s, a).

    The middle term is `UCB`'s bonus, where M is the size of the largest reward so far, or at
    least 1. W learns nine tenths of the bonus in the states that the action leads to, its own W
    included. So doubt spreads backward as value does, and draws the agent from afar. Q is left
    as it is.

    It needs numbered states. If all rewards are far below 1, lower `width` to match.
    """

    width: float = 1.0

    def __post_init__(self) -> None:
        checks.number("width", self.width, 0)

    def policy(self, memory: Memory, n_states: int | None, n_actions: int) -> Policy:
        ucb = UCB(self.width).policy(memory, n_states, n_actions)
        return IntervalPolicy(
            ucb,
            memory.array("exploration_scale", 1, valid=np.isfinite),
            memory.array("exploration_onward", ucb.visits.shape, valid=np.isfinite),
            memory.array("exploration_hopes", len(ucb.visits), fill=np.inf),
        )
