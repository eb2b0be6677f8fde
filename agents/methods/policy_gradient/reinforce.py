"""REINFORCE (Williams, 1992; Sutton and Barto, sections 13.3 and 13.4)."""

import math
from typing import NamedTuple

from bellgym.agents.bases.discrete import DiscreteAgent
from bellgym.agents.parts.exploration import Boltzmann
from bellgym.agents.parts.lists import GrowingList
from bellgym.agents.parts.schedules import Scheduled
from bellgym.agents.parts.step_sizes import LearningRate, Normalized, positive_ramp
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values, step_from
from bellgym.agents.values.default_features import GivenFeatures
from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.core.jit import kernel
from bellgym.core.world import Env

_DEFAULT_SHARE = 0.05
_REMEMBERED_STEPS = 10_000


@kernel
class ReinforceRule(NamedTuple):
    gamma: float
    has_baseline: bool
    baseline: Values
    episode: GrowingList  # each step's state, action and reward, which becomes its return
    is_rescaled: bool
    spread: Floats  # fading sums of δ² and of 1

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        self.episode.keep(step.age)
        row = self.episode.append()
        row[0], row[1], row[2] = step.state, step.action, step.reward
        if step.terminated or step.truncated:
            rows = self.episode.rows
            has_rest = self.has_baseline and not step.terminated
            later = self.baseline.row(step.next_state)[0] if has_rest else 0.0
            for t in range(self.episode.size() - 1, -1, -1):
                later = rows[t, 2] = rows[t, 2] + self.gamma * later
            discount = 1.0
            for t in range(self.episode.size()):
                state, taken, advantage = int(rows[t, 0]), int(rows[t, 1]), rows[t, 2]
                if self.has_baseline:
                    advantage = self.baseline.move_toward(step_from(state, 0, step), advantage)
                push = discount * self.rescaled(advantage)
                chances = policy.probabilities(values.row(state), state, step.time)
                for action in range(len(chances)):  # ∇ ln π(A | s) = (1[a = A] − π(a | s))·φ(s)
                    gradient = (action == taken) - chances[action]
                    values.credit(state, action, push * gradient, step.time)
                discount *= self.gamma
        return Update(0.0, UNDECIDED)

    def rescaled(self, advantage: float) -> float:
        if not self.is_rescaled:
            return advantage
        fade = 1 - 1 / _REMEMBERED_STEPS
        self.spread[0] = fade * self.spread[0] + advantage * advantage
        self.spread[1] = fade * self.spread[1] + 1
        return advantage / math.sqrt(self.spread[0] / self.spread[1]) if self.spread[0] else 0.0


class Reinforce(DiscreteAgent):
    """After each episode, θ ← θ + β·γᵗ·(G_t − b(S_t))·∇ ln π(A_t | S_t) for each of its steps.

    π is the softmax of the preferences θ, which `weights` shows. An episode that is cut short by
    a time limit counts the baseline's value for the rest, which is 0 if there is none.

    Args:
        env: Any env with `Discrete` actions and episodes that end, or its id.
        gamma: The discount.
        learning_rate: β, as a constant or a schedule. The default suits any scale of rewards and
            features: it is 0.05 over ‖φ‖² and over the recent root mean square of G − b.
        seed: Seeds the agent and, at its first reset, the env.
        features: φ. By default a table if the states can be numbered, or else tiles.
        baseline: Whether to learn the states' values and use them as b. If not, b is 0.
        baseline_rate: Their step size. By default `Normalized(0.1)`.

    Example:
        >>> from bellgym.agents import Reinforce
        >>> agent = Reinforce("GridWorld-v0", gamma=0.9, seed=0).learn(100_000)
        >>> bool(agent.episode_lengths[-100:].mean() < 9)
        True
    """

    def __init__(
        self,
        env: Env | str,
        gamma: float = 0.99,
        learning_rate: Scheduled | None = None,
        seed: int | None = None,
        *,
        features: GivenFeatures | None = None,
        baseline: bool = True,
        baseline_rate: LearningRate | None = None,
    ) -> None:
        super().__init__(env, gamma, seed, features)
        if learning_rate is not None:
            positive_ramp("learning_rate", learning_rate, math.inf)
        self.learning_rate, self.baseline = learning_rate, checks.flag("baseline", baseline)
        self.baseline_rate = Normalized(0.1) if baseline_rate is None else baseline_rate

    @property
    def looks_back(self) -> int:
        return self.memory.capacity("episode")

    def value_store(self) -> Values:
        return self.new_values("preferences", self.learning_rate or Normalized(_DEFAULT_SHARE))

    def behavior(self) -> Policy:
        return Boltzmann(1.0).policy(self.memory, self.n_states, self.n_actions)

    def update_rule(self) -> Rule:
        return ReinforceRule(
            self.gamma,
            self.baseline,
            self.new_values("baseline", self.baseline_rate, per_action=False),
            self.memory.growing_list("episode", 3),
            self.learning_rate is None,
            self.memory.array("advantage_spread", 2),
        )
