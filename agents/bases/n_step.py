"""The bases of temporal-difference methods whose targets can look several steps ahead."""

from bellgym.agents.bases.linear import LinearAgent
from bellgym.agents.bases.tabular import TabularAgent
from bellgym.agents.bases.td import TDAgent
from bellgym.agents.parts.exploration import Exploration
from bellgym.agents.parts.latest_steps import LatestSteps, latest_steps
from bellgym.agents.parts.replay import Replay
from bellgym.agents.parts.step_sizes import LearningRate
from bellgym.agents.values.default_features import GivenFeatures
from bellgym.core import checks
from bellgym.core.world import Env


class NStepAgent(TDAgent):
    """What the tabular and the linear base share.

    Args:
        n_steps: How many rewards the target takes in before it uses Q.
    """

    def look_ahead(self, n_steps: int, has_traces: bool = False) -> None:
        """Take on `n_steps`. `has_traces` says that the rule keeps traces of its own."""
        self.n_steps = checks.integer("n_steps", n_steps, 1, 10**6)
        if self.n_steps > 1 and (self.trace_decay or has_traces):
            raise ValueError("n_steps and traces are two ways to look ahead. Use one of them.")
        if self.n_steps > 1 or has_traces:
            self.replayable = False

    @property
    def looks_back(self) -> int:
        return max(super().looks_back, self.n_steps - 1)

    def latest_steps(self) -> LatestSteps:
        """The ring that an n-step rule keeps."""
        return latest_steps(self.memory, self.n_steps)


class NStepTabularAgent(NStepAgent, TabularAgent):
    """A `TabularAgent` whose targets take in `n_steps` rewards before they use Q."""

    def __init__(
        self,
        env: Env | str,
        gamma: float = 0.99,
        learning_rate: LearningRate | None = None,
        exploration: Exploration | None = None,
        replay: Replay | bool | None = None,
        seed: int | None = None,
        *,
        trace_decay: float = 0.0,
        initial_q: float = 0.0,
        n_steps: int = 1,
    ) -> None:
        shared = env, gamma, learning_rate, exploration, replay, seed
        TabularAgent.__init__(self, *shared, trace_decay=trace_decay, initial_q=initial_q)
        self.look_ahead(n_steps)


class NStepLinearAgent(NStepAgent, LinearAgent):
    """A `LinearAgent` whose targets take in `n_steps` rewards before they use Q."""

    def __init__(
        self,
        env: Env | str,
        gamma: float = 0.99,
        learning_rate: LearningRate | None = None,
        exploration: Exploration | None = None,
        replay: Replay | bool | None = None,
        seed: int | None = None,
        *,
        features: GivenFeatures | None = None,
        trace_decay: float = 0.0,
        n_steps: int = 1,
    ) -> None:
        shared = env, gamma, learning_rate, exploration, replay, seed
        LinearAgent.__init__(self, *shared, features=features, trace_decay=trace_decay)
        self.look_ahead(n_steps)
