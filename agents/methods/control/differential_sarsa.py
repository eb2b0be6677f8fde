"""Differential Sarsa (Sutton and Barto, section 10.3)."""

import math
from typing import ClassVar, NamedTuple

import numpy as np

from bellgym.agents.bases.td import TDAgent
from bellgym.agents.parts.episodes import read_step, write_step
from bellgym.agents.parts.exploration import Exploration
from bellgym.agents.parts.schedules import Ramp, Scheduled
from bellgym.agents.parts.step_sizes import LearningRate, positive_ramp
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values, step_from
from bellgym.agents.values.default_features import GivenFeatures
from bellgym.core.arrays import Bools, Floats
from bellgym.core.jit import kernel
from bellgym.core.world import Env


@kernel
class DifferentialSarsaRule(NamedTuple):
    average_rate: Ramp
    average: Floats  # R̄
    last: Floats  # a terminal step, which waits for the next episode's first pair
    is_waiting: Bools

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        if self.is_waiting[0]:
            state, action, reward = read_step(self.last)
            future = values.row(step.state)[step.action]
            self.learn(values, step_from(state, action, step), reward, future)
        self.is_waiting[0] = step.terminated
        if step.terminated:
            write_step(self.last, step)
            return Update(0.0, UNDECIDED)
        q = values.row(step.next_state)
        next_action = policy.choose(q, step.next_state, step.time)
        return Update(self.learn(values, step, step.reward, q[next_action]), next_action)

    def learn(self, values: Values, step: Experience, reward: float, future: float) -> float:
        if future == -math.inf:  # The env has withdrawn the action since it was chosen.
            return 0.0
        error = values.move_toward(step, reward - self.average[0] + future)
        self.average[0] += self.average_rate.at(step.time) * error
        return error


class DifferentialSarsa(TDAgent):
    """δ = r − R̄ + Q(s′, a′) − Q(s, a). Then Q(s, a) moves by α·δ, and R̄ by `average_rate`·δ.

    It seeks the highest reward per step in a task that goes on for ever. Where episodes end, it
    takes them as one long run, in which the next episode's first state follows a terminal step.

    Args:
        env: Any env with `Discrete` actions, or its id.
        gamma: Plays no part in learning. `evaluate` and studies judge it by this discount, unless
            they are given another criterion.
        learning_rate: α, as for `TabularAgent`, or on features as for `LinearAgent`.
        exploration: Likewise.
        seed: Seeds the agent and, at its first reset, the env.
        features: φ. By default a table if the states can be numbered, or else tiles.
        average_rate: The step size of R̄: a constant or a schedule.

    Example:
        >>> from bellgym.agents import DifferentialSarsa
        >>> agent = DifferentialSarsa("AccessControl-v0", seed=0).learn(500_000)
        >>> 2.4 < agent.average_reward < 2.9
        True
    """

    refused_settings: ClassVar[dict[str, str]] = {
        "replay": "R̄ is the average along its own run, which old steps in another order would bias"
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
        average_rate: Scheduled = 0.001,
    ) -> None:
        super().__init__(env, gamma, learning_rate, exploration, None, seed, features, 0)
        self.average_rate = average_rate
        self._average = self.memory.array("average_reward", 1, valid=np.isfinite)

    @property
    def average_reward(self) -> float:
        """R̄, its estimate of the reward per step, exploration included."""
        return float(self._average[0])

    @property
    def looks_back(self) -> int:
        return max(super().looks_back, 1)

    def update_rule(self) -> Rule:
        return DifferentialSarsaRule(
            positive_ramp("average_rate", self.average_rate, 1),
            self._average,
            self.memory.scratch("terminal_step", 3),
            self.memory.scratch("terminal_step_waits", 1, bool),
        )
