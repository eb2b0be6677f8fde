"""Exact measurements while an SB3 model trains."""

import warnings
from contextlib import suppress
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from bellgym.adapters.sb3_models import SB3Reader, has_action_values
from bellgym.core import checks
from bellgym.core.support import single_envs
from bellgym.planning import Model, evaluate, evaluate_q, evaluate_v
from bellgym.planning.solvers.auto import best_optimum
from bellgym.planning.sources.envs import NormalizedRewards, judged_model, model_without
from bellgym.wrappers.shaping.single import gamma_conflict
from bellgym.wrappers.shaping.wrapper import ShapingWrapper


class ExactGapCallback(BaseCallback):
    """Logs how far the model is from the optimum, both when it acts greedily and when it samples.

    The keys are `exact/greedy_gap`, `exact/greedy_value`, `exact/stochastic_gap` and
    `exact/stochastic_value`. For the policy that `deterministic` chooses, there are also
    `exact/gap`, `exact/value`, `exact/is_optimal` and `exact/success_probability`.

    A DQN or QR-DQN adds `exact/q_bias` and `exact/q_rmse`, as `evaluate_q` gives them. Without a
    `problem`, a model with a critic adds `exact/v_bias` and `exact/v_rmse` from `evaluate_v`.
    Under `VecNormalize`, each measurement uses the model's statistics as they then are.

    Args:
        problem: The env or `Model` to judge on; by default the training env without its shaping.
        every: Steps between measurements. One more is made when training ends.
        stop_when_optimal: End training at the first optimal policy.
        deterministic: Whether `exact/gap` and `stop_when_optimal` are about the greedy policy.

    Attributes:
        history: A dict for each measurement, with the logged values and `timesteps`.
    """

    def __init__(
        self,
        problem: Any = None,
        every: int = 1000,
        *,
        stop_when_optimal: bool = False,
        deterministic: bool = True,
    ) -> None:
        super().__init__()
        self._given = self._task = None if problem is None else judged_model(problem)
        self._trained_on: Model | None = None
        self._every, self._due = checks.integer("every", every, 1), 0
        self._stop_when_optimal, self._deterministic = stop_when_optimal, deterministic
        self.history: list[dict[str, Any]] = []

    def _on_training_start(self) -> None:
        gamma, env = getattr(self.model, "gamma", 0.99), self.training_env  # ARS has none.
        self._task = self._given or model_without(env, (ShapingWrapper, NormalizedRewards))
        self._trained_on = None
        has_critic = SB3Reader(self.model).has_critic
        with suppress(ValueError):  # The training env need not have one exact optimum.
            if conflict := gamma_conflict(single_envs(env)[0], gamma):
                warnings.warn(conflict, stacklevel=1)
            if has_action_values(self.model) or (has_critic and not self._given):
                best_optimum(trained_on := judged_model(env), gamma)
                self._trained_on = trained_on
        self._due = self.model.num_timesteps + self._every

    def _on_step(self) -> bool:
        if self.num_timesteps < self._due:
            return True
        self._due = (self.num_timesteps // self._every + 1) * self._every
        return not (self._measure() and self._stop_when_optimal)

    def _on_training_end(self) -> None:
        self._measure()
        self.logger.dump(self.num_timesteps)

    def _errors_of_values(self) -> dict[str, float]:
        if self._trained_on and has_action_values(self.model):
            q = evaluate_q(self.model, self._trained_on)
            return {"q_bias": q.bias, "q_rmse": q.rmse}
        with suppress(ValueError):  # With γ = 1, for one, a policy's values may be infinite.
            if self._trained_on:
                v = evaluate_v(self.model, self._trained_on)
                return {"v_bias": v.bias, "v_rmse": v.rmse}
        return {}

    def _measure(self) -> bool:
        result = evaluate(self.model, self._task, deterministic=self._deterministic)
        names = ("gap", "value", "is_optimal", "success_probability")
        entry = {name: getattr(result, name) for name in names}
        both = {self._deterministic: result}
        with suppress(ValueError):  # A policy that gains by illegal actions has no gap.
            other = not self._deterministic
            both[other] = evaluate(self.model, self._task, deterministic=other)
        for is_greedy, judged in both.items():
            kind = "greedy" if is_greedy else "stochastic"
            entry |= {f"{kind}_gap": judged.gap, f"{kind}_value": judged.value}
        entry |= self._errors_of_values()
        for name, value in entry.items():
            if value is not None:
                self.logger.record(f"exact/{name}", float(value))
        if self.history and self.history[-1]["timesteps"] == self.num_timesteps:
            self.history.pop()
        self.history.append({"timesteps": self.num_timesteps} | entry)
        return result.is_optimal
