"""REINFORCE (Williams, 1992; Sutton and Barto, sections 13.3 and 13.4)."""

from typing import NamedTuple

from bellgym.agents.bases.policy_gradient import PolicyGradientAgent, Rescaling
from bellgym.agents.parts.episodes import Episode, episode_capacity, kept_episode
from bellgym.agents.parts.schedules import Scheduled
from bellgym.agents.parts.step_sizes import LearningRate, Normalized
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values, step_from
from bellgym.agents.values.default_features import GivenFeatures
from bellgym.core import checks
from bellgym.core.jit import kernel
from bellgym.core.world import Env


@kernel
class ReinforceRule(NamedTuple):
    gamma: float
    has_baseline: bool
    baseline: Values
    episode: Episode
    rescaling: Rescaling

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        self.episode.add(step)
        if step.terminated or step.truncated:
            has_rest = self.has_baseline and not step.terminated
            rest = self.baseline.row(step.next_state)[0] if has_rest else 0.0
            self.episode.sum_rewards(self.gamma, rest)
            discount = 1.0
            for t in range(self.episode.size()):
                state, taken, advantage = self.episode.step(t)
                if self.has_baseline:
                    advantage = self.baseline.move_toward(step_from(state, 0, step), advantage)
                push = discount * self.rescaling.of(advantage)
                chances = policy.probabilities(values.row(state), state, step.time)
                for action in range(len(chances)):
                    gradient = (action == taken) - chances[action]
                    values.credit(state, action, push * gradient, step.time)
                discount *= self.gamma
        return Update(0.0, UNDECIDED)


class Reinforce(PolicyGradientAgent):
    """After each episode, θ ← θ + α·γᵗ·(G_t − b(S_t))·∇ ln π(A_t | S_t) for each of its steps.

    π is the softmax of the preferences θ, which `weights` shows. An episode that is cut short by
    a time limit counts the baseline's value for the rest, which is 0 if there is none.

    Args:
        env: Any env with `Discrete` actions and episodes that end, or its id.
        gamma: The discount.
        learning_rate: α, as a constant or a schedule. The default suits any scale of rewards and
            features: it is 0.05 over ‖φ‖² and over the recent root mean square of G − b.
        seed: Seeds the agent and, at its first reset, the env.
        features: φ. By default a table if the states can be numbered, or else tiles.
        baseline: Whether to learn the states' values `v` and use them as b. If not, b is 0.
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
        super().__init__(env, gamma, learning_rate, seed, features)
        self.baseline = checks.flag("baseline", baseline)
        self.baseline_rate = Normalized(0.1) if baseline_rate is None else baseline_rate

    @property
    def looks_back(self) -> int:
        return episode_capacity(self.memory)

    def v_criterion(self) -> str:
        """What `v` holds: discounted values, if there is a baseline."""
        if not self.baseline:
            raise ValueError("With baseline=False, Reinforce learns no values of states.")
        return "discounted"

    def update_rule(self) -> Rule:
        baseline, episode = self.state_values(self.baseline_rate), kept_episode(self.memory)
        return ReinforceRule(self.gamma, self.baseline, baseline, episode, self.rescaling())
