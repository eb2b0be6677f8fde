"""Dyna-Q+ (Sutton, 1990; Sutton and Barto, section 8.3)."""

import math
from typing import Literal, NamedTuple

import numpy as np

from bellgym.agents.methods.planning.dyna_q import DynaQ
from bellgym.agents.methods.planning.models import LearnedModel, PairModel
from bellgym.agents.parts.experiences import Experiences
from bellgym.agents.parts.exploration import Exploration
from bellgym.agents.parts.lists import GrowingList
from bellgym.agents.parts.replay import Replay
from bellgym.agents.parts.step_sizes import LearningRate
from bellgym.agents.protocols import Experience
from bellgym.agents.runtime.memory import indices_below
from bellgym.core import checks
from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import kernel
from bellgym.core.random import Random, below
from bellgym.core.world import Env

_DEFAULT_SHARE = 0.002


@kernel
class Curious(NamedTuple):
    """A model that adds κ·√τ to the reward of a pair that was last tried τ steps ago."""

    inner: PairModel
    bonus: float
    is_relative: bool  # whether κ is that times the size of the best reward
    best_reward: Floats  # the highest so far that is not 0
    visited: GrowingList  # the states in which an action was tried
    tried_at: Ints  # (S, A) 1 + the time of each pair's last try; 0 if untried

    def record(self, step: Experience) -> None:
        if not self.tried_at[step.state].any():
            self.visited.append()[0] = step.state
        self.tried_at[step.state, step.action] = step.time + 1
        if step.reward and (step.reward > self.best_reward[0] or not self.best_reward[0]):
            self.best_reward[0] = step.reward
        self.inner.record(step)

    def sample(self, batch: Experiences, n: int, rng: Random, time: int) -> None:
        for i in range(n):
            batch.put(i, self.make_up(rng, time))

    def make_up(self, rng: Random, time: int) -> Experience:
        state = int(self.visited.rows[below(self.visited.size(), rng), 0])
        action = below(self.tried_at.shape[1], rng)
        reward, next_state, terminated = 0.0, state, False
        if self.tried_at[state, action]:
            seen = self.inner.draw(state, action, rng, time)
            reward, next_state, terminated = seen.reward, seen.next_state, seen.terminated
        kappa = self.bonus * abs(self.best_reward[0]) if self.is_relative else self.bonus
        reward += kappa * math.sqrt(max(time + 1 - self.tried_at[state, action], 0))
        return Experience(state, action, reward, next_state, terminated, False, 0, time)


class DynaQPlus(DynaQ):
    """Dyna-Q that plans with the reward r + κ·√τ, for a pair that was last tried τ steps ago.

    So it goes back to look, and notices when the world has changed for the better. Planning draws
    any action of a visited state, and takes an untried one to stay there and pay 0. The bonuses
    are part of `q`. The other arguments are `DynaQ`'s.

    Args:
        bonus: κ. The default is 0.002·(1 − γ) times the size of the best reward other than 0,
            which hardly disturbs the greedy policy. With a larger one it looks again sooner.

    Example:
        >>> import gymnasium as gym
        >>> from bellgym.agents import DynaQPlus
        >>> DynaQPlus(gym.make("GridWorld-v0"), bonus=0.001, seed=0).learn(1000)
        DynaQPlus(seed=0, bonus=0.001)
    """

    def __init__(
        self,
        env: Env | str,
        gamma: float = 0.99,
        learning_rate: LearningRate | None = None,
        exploration: Exploration | None = None,
        replay: Replay | bool | None = None,
        seed: int | None = None,
        *,
        initial_q: float = 0.0,
        planning_steps: int = 10,
        model: Literal["counts", "latest"] = "counts",
        bonus: float | None = None,
    ) -> None:
        shared = env, gamma, learning_rate, exploration, replay, seed
        super().__init__(*shared, initial_q=initial_q, planning_steps=planning_steps, model=model)
        self.bonus = None if bonus is None else checks.number("bonus", bonus, 0)
        if self.gamma == 1:
            raise ValueError("DynaQPlus needs gamma below 1, or its bonuses add up without limit.")

    def learned_model(self) -> LearnedModel:
        memory, shape = self.memory, (self.n_states, self.n_actions)
        return Curious(
            self.model_of_pairs(),
            _DEFAULT_SHARE * (1 - self.gamma) if self.bonus is None else self.bonus,
            self.bonus is None,
            memory.array("best_reward", 1, valid=np.isfinite),
            memory.growing_list("visited", 1, saved=True, valid=indices_below(self.n_states)),
            memory.array("tried_at", shape, np.int64),
        )
