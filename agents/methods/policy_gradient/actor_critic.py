"""Actor–critic with eligibility traces (Sutton and Barto, sections 13.5 and 13.6)."""

from typing import NamedTuple

import numpy as np

from bellgym.agents.bases.policy_gradient import PolicyGradientAgent, Rescaling
from bellgym.agents.parts.schedules import Ramp, Scheduled, ramp_of
from bellgym.agents.parts.step_sizes import LearningRate, Normalized, positive_ramp
from bellgym.agents.parts.weight_traces import WeightTraces, weight_traces
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values, step_from
from bellgym.agents.values.default_features import GivenFeatures
from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.core.jit import kernel
from bellgym.core.world import Env


@kernel
class ActorCriticRule(NamedTuple):
    gamma: float
    decay: float  # γλ
    critic: Values
    critic_traces: WeightTraces
    actor_traces: WeightTraces
    discount: Floats  # I = γᵗ
    rescaling: Rescaling
    is_continuing: bool
    average_rate: Ramp
    average: Floats  # R̄, or 0 in the episodic form

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        if step.terminated and self.is_continuing:
            raise ValueError("average_rate is for tasks that never end, but an episode has ended.")
        future = 0.0 if step.terminated else self.critic.row(step.next_state)[0]
        error = step.reward - self.average[0] + self.gamma * future - self.critic.row(step.state)[0]
        self.average[0] += self.average_rate.at(step.time) * error
        self.critic.note_error(step_from(step.state, 0, step), error)
        self.discount[0] = self.gamma * self.discount[0] if step.age else 1.0

        self.critic_traces.shrink(self.decay if step.age else 0.0)
        self.critic_traces.add(self.critic, step.state, 0, step.time, 1.0)
        self.critic_traces.credit(self.critic, error)

        self.actor_traces.shrink(self.decay if step.age else 0.0)
        chances = policy.probabilities(values.row(step.state), step.state, step.time)
        for action in range(len(chances)):
            gradient = self.discount[0] * ((action == step.action) - chances[action])
            self.actor_traces.add(values, step.state, action, step.time, gradient)
        self.actor_traces.credit(values, self.rescaling.of(error))
        return Update(error, UNDECIDED)


class ActorCritic(PolicyGradientAgent):
    """After each step, the TD error δ of a critic V moves both the critic and the policy.

    With z ← γλ·z + ∇V(S), the critic's weights move by `critic_rate`·δ·z. With
    z ← γλ·z + γᵗ·∇ ln π(A | S), the preferences θ move by α·δ·z. π is their softmax. `weights`
    shows θ, and `v` the critic.

    Args:
        env: Any env with `Discrete` actions, or its id.
        gamma: The discount.
        learning_rate: α, as a constant or a schedule. The default suits any scale of rewards and
            features: it is 0.05 over ‖φ‖² and over the recent root mean square of δ.
        seed: Seeds the agent and, at its first reset, the env.
        features: φ. By default a table if the states can be numbered, or else tiles.
        trace_decay: λ, for both traces. 0 gives the one-step method.
        critic_rate: The critic's step size. By default `Normalized(0.1)`.
        average_rate: For a task that never ends, where γᵗ would stop all learning. It then learns
            without a discount from r − R̄, and R̄ moves by this rate times δ.

    Example:
        >>> from bellgym.agents import ActorCritic
        >>> agent = ActorCritic("GridWorld-v0", gamma=0.9, seed=0).learn(100_000)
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
        trace_decay: float = 0.0,
        critic_rate: LearningRate | None = None,
        average_rate: Scheduled | None = None,
    ) -> None:
        super().__init__(env, gamma, learning_rate, seed, features)
        self.trace_decay = checks.number("trace_decay", trace_decay, 0, 1)
        self.critic_rate = Normalized(0.1) if critic_rate is None else critic_rate
        if average_rate is not None:
            positive_ramp("average_rate", average_rate, 1)
        self.average_rate = average_rate

    def v_criterion(self) -> str:
        """Whether `v` holds discounted values, or differential ones for the average reward."""
        return "discounted" if self.average_rate is None else "average"

    def update_rule(self) -> Rule:
        memory, represented = self.memory, self.representation
        is_continuing = self.average_rate is not None
        gamma = 1.0 if is_continuing else self.gamma
        average = memory.array("average_reward", 1, valid=np.isfinite)
        return ActorCriticRule(
            gamma,
            gamma * self.trace_decay,
            self.state_values(self.critic_rate),
            weight_traces(memory, "critic_traces", represented, 1),
            weight_traces(memory, "actor_traces", represented, self.n_actions),
            memory.scratch("discount", 1),
            self.rescaling(),
            is_continuing,
            ramp_of("average_rate", self.average_rate or 0, 0, 1),
            average if is_continuing else np.zeros(1),
        )
