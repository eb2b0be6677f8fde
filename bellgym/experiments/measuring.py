"""Judging an agent on the unshaped task, while it trains and without disturbing it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from bellgym.agents import Agent
from bellgym.core.episodes import training_episodes
from bellgym.core.errors import UnknownLayer
from bellgym.core.world import Env
from bellgym.planning.evaluation.gap import evaluate
from bellgym.planning.model import Model
from bellgym.planning.solvers.auto import best_optimum
from bellgym.planning.sources.envs import model_of

_FIRST_EPISODE_SEED = 10**9  # Every agent meets the same episodes, and none has trained on them.
_LONGEST_EPISODE = 10_000  # for envs without a limit


class Measurement(NamedTuple):
    """The greedy policy's quality. What cannot be known is NaN.

    Attributes:
        gap: The exact gap, where there is a model.
        is_optimal: 1 or 0, where there is a model.
        success_rate: Exact where there is a model, or else over fresh episodes.
        value: The exact discounted value, or else the mean return of those episodes.
        training_return: The mean return of the training episodes that ended since the last
            measurement, as the agent saw it: with exploration and shaping.
    """

    gap: float
    is_optimal: float
    success_rate: float
    value: float
    training_return: float = np.nan


class Judge:
    """Measures exactly if the env has a model, or else over `episodes` fresh episodes."""

    def __init__(self, env: Env, episodes: int) -> None:
        self.env, self.episodes = env, episodes
        self.model: Model | None
        try:
            self.model = model_of(env)
        except UnknownLayer:
            self.model = None

    def prepare(self, gamma: float) -> None:
        """Solve the task now, so that one without an optimum fails before any training."""
        if self.model:
            best_optimum(self.model, gamma)

    def __call__(self, agent: Any) -> Measurement:
        if self.model:
            exact = evaluate(agent, self.model)
            success = np.nan if exact.success_probability is None else exact.success_probability
            return Measurement(exact.gap, float(exact.is_optimal), success, exact.value)
        seeds = range(_FIRST_EPISODE_SEED, _FIRST_EPISODE_SEED + self.episodes)
        successes, returns = np.array([self._play(agent, seed) for seed in seeds]).T
        success = np.nan if np.isnan(successes).all() else np.nan_to_num(successes).mean()
        return Measurement(np.nan, np.nan, float(success), float(returns.mean()))

    def _play(self, agent: Any, seed: int) -> tuple[float, float]:
        observation, info = self.env.reset(seed=seed)
        total, terminated = 0.0, False
        for _ in range(_LONGEST_EPISODE):
            action = np.asarray(agent.predict(observation, deterministic=True)[0])
            step = self.env.step(action if action.ndim else action.item())
            observation, reward, terminated, truncated, info = step
            total += float(reward)
            if terminated or truncated:
                break
        reaches_goal = "MountainCar" in type(self.env.unwrapped).__name__
        return float(info.get("is_success", terminated if reaches_goal else np.nan)), total


def train_and_measure(
    agent: Any, checkpoints: Sequence[int], judge: Callable[[Any], Measurement]
) -> list[Measurement]:
    """Train up to the last checkpoint, and measure at each."""
    curve: list[Measurement] = []
    n_episodes = 0

    def measure() -> None:
        nonlocal n_episodes
        returns = training_episodes(agent)[0][n_episodes:]
        n_episodes += len(returns)
        mean = float(np.sum(returns)) / len(returns) if len(returns) else np.nan
        curve.append(judge(agent)._replace(training_return=mean))

    def on_step(*_: object) -> bool:
        while len(curve) < len(checkpoints) - 1 and agent.num_timesteps >= checkpoints[len(curve)]:
            measure()
        return True

    if isinstance(agent, Agent):
        for steps in checkpoints:
            agent.learn(steps - agent.num_timesteps)
            measure()
    else:
        agent.learn(checkpoints[-1], callback=on_step)
        measure()
    return curve
