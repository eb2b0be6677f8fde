"""Monte Carlo control by weighted importance sampling (Sutton and Barto, section 5.7)."""

import math
from typing import NamedTuple

import numpy as np

from bellgym.agents.bases.td import TDAgent
from bellgym.agents.parts.episodes import NOTE, Episode, kept_episode
from bellgym.agents.parts.exploration import Boltzmann, EpsilonGreedy
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values, highest
from bellgym.core.arrays import Floats
from bellgym.core.jit import kernel
from bellgym.core.users_code import is_ours

_HEAVIEST = 1e250  # so that the sums of weights stay finite


@kernel
class OffPolicyMonteCarloRule(NamedTuple):
    """Learns from the end of each episode, as far back as its actions were greedy."""

    gamma: float
    episode: Episode  # with b(A_t | S_t) for a note
    weight_sums: Floats  # C(s, a)

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        chances = policy.probabilities(values.row(step.state), step.state, step.time)
        self.episode.add(step)[NOTE] = chances[step.action]
        if step.terminated or step.truncated:
            total, weight = 0.0 if step.terminated else highest(values.row(step.next_state)), 1.0
            for t in range(self.episode.size() - 1, -1, -1):
                state, action, reward = self.episode.step(t)
                total, q = reward + self.gamma * total, values.row(state)
                if q[action] == -math.inf:  # The env has withdrawn the action since.
                    break
                self.weight_sums[state, action] += weight
                share = weight / self.weight_sums[state, action]
                values.add(state, action, share * (total - q[action]))
                chance = self.episode.row(t)[NOTE]
                if action != values.row(state).argmax() or weight > _HEAVIEST * chance:
                    break
                weight /= chance
        return Update(0.0, UNDECIDED)


def off_policy_monte_carlo(agent: TDAgent) -> Rule:
    if agent.features is not None or agent.learning_rate is not None:
        raise ValueError(
            "With off_policy=True, each Q(s, a) is a weighted mean of its own returns, so there is "
            "no place for features or a learning_rate."
        )
    exploration = agent.exploration
    is_soft = isinstance(exploration, EpsilonGreedy | Boltzmann) or not is_ours(type(exploration))
    if not is_soft:
        raise ValueError(
            "Importance sampling needs every action to have a chance, as under EpsilonGreedy or "
            f"Boltzmann; got {exploration!r}."
        )
    shape = agent.n_states, agent.n_actions
    sums = agent.memory.array("weight_sums", shape, valid=lambda c: np.isfinite(c) & (c >= 0))
    return OffPolicyMonteCarloRule(agent.gamma, kept_episode(agent.memory), sums)
