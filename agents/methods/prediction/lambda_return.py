"""The offline λ-return algorithm (Sutton and Barto, section 12.1)."""

from typing import NamedTuple

from bellgym.agents.bases.predictor import next_value
from bellgym.agents.parts.episodes import REWARD, Episode
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Update, Values, step_from
from bellgym.core.jit import kernel


@kernel
class LambdaReturnRule(NamedTuple):
    """After an episode, V(S_t) moves toward G_t = R_t+1 + γ·((1 − λ)·V(S_t+1) + λ·G_t+1)."""

    gamma: float
    trace_decay: float
    episode: Episode  # Each step's reward becomes its λ-return.

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        self.episode.add(step)
        if step.terminated or step.truncated:
            later = next_value(values, step)
            for t in range(step.age, -1, -1):
                state, _, reward = self.episode.step(t)
                total = self.episode.row(t)[REWARD] = reward + self.gamma * later
                later = (1 - self.trace_decay) * values.row(state)[0] + self.trace_decay * total
            for t in range(step.age + 1):
                state, _, total = self.episode.step(t)
                values.move_toward(step_from(state, 0, step), total)
        return Update(0.0, UNDECIDED)
