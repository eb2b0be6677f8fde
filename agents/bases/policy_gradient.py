"""The base of methods that learn a softmax policy directly, beside the values of states."""

import math
from typing import Any, ClassVar, NamedTuple

import numpy as np

from bellgym.agents.bases.discrete import DiscreteAgent
from bellgym.agents.parts.exploration import Boltzmann
from bellgym.agents.parts.schedules import Scheduled
from bellgym.agents.parts.step_sizes import LearningRate, Normalized, positive_ramp
from bellgym.agents.protocols import Policy, Values
from bellgym.agents.values.default_features import GivenFeatures
from bellgym.core.arrays import Floats
from bellgym.core.jit import kernel
from bellgym.core.world import Env

_DEFAULT_SHARE = 0.05
_REMEMBERED_STEPS = 10_000


@kernel
class Rescaling(NamedTuple):
    """Divides advantages by their recent root mean square, if it `is_on`."""

    is_on: bool
    sums: Floats  # fading sums of their squares and of 1

    def of(self, advantage: float) -> float:
        if not self.is_on:
            return advantage
        fade = 1 - 1 / _REMEMBERED_STEPS
        self.sums[0] = fade * self.sums[0] + advantage * advantage
        self.sums[1] = fade * self.sums[1] + 1
        return advantage / math.sqrt(self.sums[0] / self.sums[1]) if self.sums[0] else 0.0


class PolicyGradientAgent(DiscreteAgent):
    """π is the softmax of the preferences θ, which `weights` shows.

    So ∇ ln π(A | s) is (1[a = A] − π(a | s))·φ(s) for the weights of each action a.
    """

    refused_settings: ClassVar[dict[str, str]] = {
        "replay": "its gradient holds only for actions that today's policy has drawn",
        "exploration": "it explores by drawing from the policy that it learns",
    }

    def __init__(
        self,
        env: Env | str,
        gamma: float,
        learning_rate: Scheduled | None,
        seed: int | None,
        features: GivenFeatures | None,
    ) -> None:
        super().__init__(env, gamma, seed, features)
        if learning_rate is not None:
            positive_ramp("learning_rate", learning_rate, math.inf)
        self.learning_rate = learning_rate

    def value_store(self) -> Values:
        return self.new_values("preferences", self.learning_rate or Normalized(_DEFAULT_SHARE))

    def behavior(self) -> Policy:
        return Boltzmann(1.0).policy(self.memory, self.n_states, self.n_actions)

    def state_values(self, learning_rate: LearningRate) -> Values:
        """The store that `v` shows, for a baseline or a critic."""
        return self.new_values("v", learning_rate, per_action=False)

    def rescaling(self) -> Rescaling:
        """What makes the default step size suit any scale of rewards."""
        sums = self.memory.array("advantage_spread", 2, valid=lambda sums: sums >= 0)
        return Rescaling(self.learning_rate is None, sums)

    @property
    def v(self) -> Floats:
        """(states,) The learned values of the states. Writing to a table takes effect."""
        return self.all_rows("v")[:, 0]

    @v.setter
    def v(self, v: Any) -> None:
        if self.features is not None:
            raise AttributeError("v is computed from the features, so it cannot be assigned.")
        self.write_store("v", "v", v, np.ravel)

    def v_values(self, observation: Any) -> Floats:
        """V(x) for one observation, or for each in a batch."""
        batch = self.representation.batch(observation)
        return self.representation.read("v", batch).reshape(batch.shape)[()]
