"""Monte Carlo control (Sutton and Barto, sections 5.3, 5.4 and 5.7)."""

from typing import ClassVar, NamedTuple

from bellgym.agents.bases.td import TDAgent
from bellgym.agents.methods.control.expected_sarsa import expected_future
from bellgym.agents.methods.control.off_policy_monte_carlo import off_policy_monte_carlo
from bellgym.agents.parts.episodes import (
    Episode,
    FirstVisits,
    episode_capacity,
    first_visits,
    kept_episode,
)
from bellgym.agents.parts.exploration import EpsilonGreedy, Exploration
from bellgym.agents.parts.exploring_starts import with_exploring_starts
from bellgym.agents.parts.step_sizes import LearningRate
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values, step_from
from bellgym.agents.values.default_features import GivenFeatures
from bellgym.core import checks
from bellgym.core.jit import kernel
from bellgym.core.world import Env


@kernel
class MonteCarloRule(NamedTuple):
    gamma: float
    episode: Episode
    visits: FirstVisits

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        self.episode.add(step)
        self.visits.note(self.episode, step)
        if step.terminated or step.truncated:
            self.episode.sum_rewards(self.gamma, expected_future(values, policy, step))
            for t in range(self.episode.size()):
                state, action, total = self.episode.step(t)
                if self.visits.is_first(state, action, t):
                    values.move_toward(step_from(state, action, step), total)
        return Update(0.0, UNDECIDED)


class MonteCarlo(TDAgent):
    """After each episode, Q(s, a) moves toward the return that followed the pair's first visit.

    Like Sarsa, it learns the values of the policy that it follows. If a time limit cuts an
    episode short, the last state's learned value stands in for the rest of the return.

    Args:
        env: Any env with `Discrete` actions and episodes that end, or its id.
        gamma: The discount.
        learning_rate: α. `VisitDecay(1)` averages all returns, as the book does. The default,
            `Kesten()` on a table, forgets those of earlier policies.
        exploration: As for `TabularAgent`, but `EpsilonGreedy(0.1)` on features or off policy.
        seed: Seeds the agent and, at its first reset, the env.
        features: φ. By default a table if the states can be numbered, or else tiles.
        initial_q: The value that every action in a table starts with.
        first_visit: If False, every visit counts.
        exploring_starts: Draw each episode's first action evenly. If the env can start in any
            state, `exploration=Greedy()` then gives the book's Monte Carlo ES.
        off_policy: Learn the greedy policy's values, by weighted importance sampling. That counts
            every visit, sets its own step sizes, and needs a table.

    Example:
        >>> from bellgym.agents import MonteCarlo
        >>> float(MonteCarlo("GridWorld-v0", seed=0).learn(100_000).q.max())
        100.0
    """

    refused_settings: ClassVar[dict[str, str]] = {
        "replay": "it learns from the returns of whole episodes, and replay gives it single steps",
        "trace_decay": "its target is the whole return already, which is λ = 1",
        "n_steps": "its target is the whole return already",
    }

    def __init__(
        self,
        env: Env | str,
        gamma: float = 0.99,
        learning_rate: LearningRate | None = None,
        exploration: Exploration | None = None,
        seed: int | None = None,
        *,
        features: GivenFeatures | None = None,
        initial_q: float = 0.0,
        first_visit: bool = True,
        exploring_starts: bool = False,
        off_policy: bool = False,
    ) -> None:
        self.off_policy = checks.flag("off_policy", off_policy)
        super().__init__(env, gamma, learning_rate, exploration, None, seed, features, 0, initial_q)
        self.first_visit = checks.flag("first_visit", first_visit)
        self.exploring_starts = checks.flag("exploring_starts", exploring_starts)

    def default_exploration(self) -> Exploration:
        # Off policy, an episode teaches nothing from before its last exploring action.
        return EpsilonGreedy(0.1) if self.off_policy else super().default_exploration()

    @property
    def looks_back(self) -> int:
        return episode_capacity(self.memory)

    def behavior(self) -> Policy:
        policy = super().behavior()
        return with_exploring_starts(policy, self.memory) if self.exploring_starts else policy

    def update_rule(self) -> Rule:
        if self.off_policy:
            return off_policy_monte_carlo(self)
        n_states = self.n_states if self.first_visit else None
        visits = first_visits(self.memory, n_states, self.n_actions)
        return MonteCarloRule(self.gamma, kept_episode(self.memory), visits)
