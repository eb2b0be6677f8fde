"""The gradient bandit (Sutton and Barto, section 2.8)."""

import math
from typing import ClassVar, NamedTuple

import numpy as np

from bellgym.agents.bases.discrete import DiscreteAgent
from bellgym.agents.parts.exploration import Boltzmann
from bellgym.agents.parts.schedules import Ramp, Scheduled
from bellgym.agents.parts.step_sizes import positive_ramp
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values
from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.core.jit import kernel
from bellgym.core.world import Env


@kernel
class GradientBanditRule(NamedTuple):
    learning_rate: Ramp
    has_baseline: bool
    mean_reward: Floats

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        self.mean_reward[0] += (step.reward - self.mean_reward[0]) / (step.time + 1)
        advantage = step.reward - self.has_baseline * self.mean_reward[0]
        push = self.learning_rate.at(step.time) * advantage
        chances = policy.probabilities(values.row(step.state), step.state, step.time)
        for action in range(len(chances)):
            values.add(step.state, action, push * ((action == step.action) - chances[action]))
        return Update(advantage, UNDECIDED)


class GradientBandit(DiscreteAgent):
    """After each pull, H(a) ← H(a) + α·(R − R̄)·(1[a = A] − π(a)) for every arm a.

    π is the softmax of the preferences H, which `weights` shows.

    Args:
        env: An env with one state and `Discrete` actions, or its id.
        learning_rate: α, as a constant or a schedule. The default suits rewards of about 1.
        seed: Seeds the agent and, at its first reset, the env.
        baseline: Whether R̄ is the mean of all rewards, the latest included. If not, it is 0.

    Example:
        >>> import gymnasium as gym
        >>> from bellgym.agents import GradientBandit
        >>> agent = GradientBandit(gym.make("Bandit-v0", arms=[0, 2, 1]), seed=0).learn(1000)
        >>> int(agent.predict(0)[0])
        1
    """

    refused_settings: ClassVar[dict[str, str]] = {
        "gamma": "a bandit has no future to discount",
        "exploration": "it draws from the softmax of its preferences",
        "replay": "its gradient is right only for actions that today's policy drew",
    }

    def __init__(
        self,
        env: Env | str,
        learning_rate: Scheduled = 0.1,
        seed: int | None = None,
        *,
        baseline: bool = True,
    ) -> None:
        super().__init__(env, 0.0, seed)
        if self.n_states != 1:
            raise ValueError(
                "GradientBandit needs an env with one state, but this one shows "
                f"{self.env.observation_space}. Reinforce is the same method for many states."
            )
        self.learning_rate, self.baseline = learning_rate, checks.flag("baseline", baseline)

    def value_store(self) -> Values:
        return self.new_values("preferences", 1.0)

    def behavior(self) -> Policy:
        return Boltzmann(1.0).policy(self.memory, self.n_states, self.n_actions)

    def update_rule(self) -> Rule:
        return GradientBanditRule(
            positive_ramp("learning_rate", self.learning_rate, math.inf),
            self.baseline,
            self.memory.array("mean_reward", 1, valid=np.isfinite),
        )
