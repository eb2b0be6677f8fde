"""Judging an agent on the unshaped task, while it trains and without disturbing it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from bellgym.agents import Agent
from bellgym.core.errors import UnknownLayer
from bellgym.core.world import Env
from bellgym.planning.evaluation import evaluate
from bellgym.planning.from_env import model_of
from bellgym.planning.model import Model

_FIRST_EPISODE_SEED = 10**9  # Every agent meets the same episodes, and none has trained on them.
_LONGEST_EPISODE = 10_000  # for envs without a limit


class Measurement(NamedTuple):
    """The greedy policy's quality. What cannot be known is NaN.

    Attributes:
        gap: The exact gap, where there is a model.
        is_optimal: 1 or 0, where there is a model.
        success_rate: Exact where there is a model, or else over fresh episodes.
        value: The exact discounted value, or else the mean return of those episodes.
    """

    gap: float
    is_optimal: float
    success_rate: float
    value: float


class Judge:
    """Measures exactly if the env has a model, or else over `episodes` fresh episodes."""

    def __init__(self, env: Env, episodes: int) -> None:
        self.env, self.episodes = env, episodes
        self.model: Model | None
        try:
            self.model = model_of(env)
        except UnknownLayer:
            self.model = None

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
    if isinstance(agent, Agent):
        return [judge(agent.learn(steps - agent.num_timesteps)) for steps in checkpoints]
    curve: list[Measurement] = []

    def on_step(*_: object) -> bool:
        while len(curve) < len(checkpoints) - 1 and agent.num_timesteps >= checkpoints[len(curve)]:
            curve.append(judge(agent))
        return True

    agent.learn(checkpoints[-1], callback=on_step)
    return [*curve, judge(agent)]
