"""The base of temporal-difference methods that keep a value for every state and action."""

from typing import ClassVar

from bellgym.agents.bases.td import TDAgent
from bellgym.agents.parts.exploration import Exploration
from bellgym.agents.parts.replay import Replay
from bellgym.agents.parts.step_sizes import Kesten, LearningRate
from bellgym.core.world import Env


class TabularAgent(TDAgent):
    """A table of action values. A new method only has to give its `update_rule`.

    Args:
        env: Any env with `Discrete` actions and observations made of whole numbers or texts, or its
            id. If it gives action masks, only legal actions are used.
        gamma: The discount.
        learning_rate: α: a constant, a schedule, `VisitDecay()`, or by default `Kesten()`.
        exploration: By default ε-greedy, with ε falling from 1 to 0.1 over 2,000 steps for each
            entry of the table, or over 500,000 steps if the table `grows`.
        replay: `Replay()`, to go over stored paths again.
        seed: Seeds the agent and, at its first reset, the env.
        trace_decay: λ, for replacing traces. They cost the same on a table of any size. Once a
            trace is below 10⁻⁴, its credit is paid in batches, at the latest when the episode ends.
        initial_q: The value that every action starts with. A high one makes the agent curious.
    """

    n_states: int
    fixed_settings: ClassVar[tuple[str, ...]] = ("seed", "initial_q")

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
    ) -> None:
        learning_rate = Kesten() if learning_rate is None else learning_rate
        shared = env, gamma, learning_rate, exploration, replay, seed
        super().__init__(*shared, None, trace_decay, initial_q)

    def features_for(self, features: object) -> None:
        return None
