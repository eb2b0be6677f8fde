"""Training one agent through its budget, and measuring it on the way."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bellgym.agents import Agent
from bellgym.core.world import Env
from bellgym.experiments.exact_judge import Measurement
from bellgym.experiments.measuring import Judge
from bellgym.experiments.setting import Setting
from bellgym.experiments.task_returns import TrainingRecord

_ENDLESS = 2**62


class MeasuredTraining:
    """The training of a fresh agent on its env.

    Attributes:
        curve: A measurement before training, and one at each checkpoint.
        custom: What the setting's own `measure` gave at each checkpoint.
    """

    def __init__(self, agent: Any, env: Env, setting: Setting, judge: Judge) -> None:
        self._agent, self._env, self._setting, self._judge = agent, env, setting, judge
        self._record = TrainingRecord(agent, env)
        self._episodes, self._steps_of_episodes, self._regret = 0, 0, 0.0
        self.curve: list[Measurement] = []
        self.custom: list[Any] = []

    def run(self) -> None:
        self._measure(self._tally(0))
        if not isinstance(self._agent, Agent):
            self._run_sb3()
            return
        for checkpoint in self._setting.checkpoints:
            if self._setting.unit == "steps":
                self._record.learn(checkpoint - self._agent.num_timesteps)
            else:
                self._record.learn_episodes(checkpoint - self._episodes)
            self._measure(self._tally(self._agent.num_timesteps))

    def _run_sb3(self) -> None:
        """SB3 learns in one call, and may go past its steps to fill a rollout and learn from it."""
        agent, waiting = self._agent, self._setting.checkpoints[::-1]
        in_steps, ended = self._setting.unit == "steps", 0
        last: list[dict[str, float]] = []

        def on_step(variables: dict[str, Any], _: object) -> bool:
            nonlocal ended
            ended += int(variables["dones"][0])
            if waiting and (agent.num_timesteps if in_steps else ended) >= waiting[-1]:
                waiting.pop()
                report: Callable[[Any], None] = self._measure if waiting else last.append
                report(self._tally(agent.num_timesteps))
            return in_steps or bool(waiting)

        agent.learn(waiting[0] if in_steps else _ENDLESS, callback=on_step)
        self._measure(last[0])

    def _tally(self, steps: int) -> dict[str, float]:
        """The fields of a measurement that come from the training episodes."""
        returns, lengths = self._record.episodes(self._episodes)
        if (yardstick := self._judge.yardstick) is None:
            self._regret = np.nan
        elif yardstick.counts_steps:
            self._regret = yardstick.of_steps(steps, self._record.return_so_far)
        else:
            self._regret += yardstick.of_episodes(returns, lengths, self._steps_of_episodes)
        self._episodes += len(returns)
        self._steps_of_episodes += int(lengths.sum())
        return {
            "training_return": float(returns.sum()) / len(returns) if len(returns) else np.nan,
            "regret": self._regret,
            "steps": steps,
            "episodes": self._episodes,
        }

    def _measure(self, tally: dict[str, float]) -> None:
        with self._record.paused():
            self._judge.adopt_statistics(self._env)
            measured = self._judge(self._agent)
            if self._setting.measure and self.curve:  # It may need an agent that has learned.
                self.custom.append(np.array(self._setting.measure(self._agent), float).ravel())
        self.curve.append(measured._replace(**tally))
