"""TabularMDP-v0: any model as an env."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Array
from bellgym.core.world import known_layer
from bellgym.envs.shared.finite import FiniteEnv
from bellgym.envs.shared.guided_table import guided
from bellgym.envs.shared.noise import NoisyTask, spreads_for
from bellgym.envs.shared.task import step_limit
from bellgym.envs.shared.vector import NativeVectorEnv
from bellgym.planning.model import Model, model_of
from bellgym.planning.observations import Shown, each

_FEW_OUTCOMES = 16  # So many are as quick to go through one by one.


class ModelTask(NoisyTask):
    def __init__(self, model: Model, max_steps: int | None, observation: str = "index") -> None:
        starts, weights = model.start_states, model.start[model.start_states]
        table = guided(model.table) if model.most_outcomes > _FEW_OUTCOMES else model.table
        super().__init__(table, model.n_actions, model.terminal, starts, max_steps, weights)
        self.knows_goals = model.knows_goals
        legal = model.action_mask | model.terminal[:, None]
        if not legal.all():
            self.restrict_actions(legal.__getitem__)
        self._shown: Shown | None = None
        if observation == "original" and model.observation_space is not None:
            self.observation_space = model.observation_space
            self.observable_when_fused = model.numbering is not None
            self._shown = Shown(model.present(np.arange(model.n_states)))

    def observations(self, states: Array) -> Any:
        return self._shown(states) if self._shown else states.copy()

    def observer(self, states: Array) -> Callable[[], Any]:
        if not self._shown:
            return super().observer(states)
        return lambda: next(each(self.observation_space, self.observations(states[:1])))

    def variant(self, options: dict[str, Any]) -> "ModelTask":
        checks.known_keys("reset(options=...)", options, ["start"])
        task = self.copied(same_goals=True)
        task.set_starts([checks.integer("start", options["start"], 0, self.n_states - 1)])  # type: ignore[arg-type]
        return task


@known_layer
class TabularMDPEnv(FiniteEnv):
    """Samples from a model at compiled speed.

    ## Spaces
    States and actions are the model's numbers, unless `observation` says otherwise. If it has
    illegal actions, the legal ones are in `info["action_mask"]` and `action_masks()`.

    ## Rewards, start and end
    The model's. `reset(options={"start": state})` starts one episode elsewhere.

    Args:
        model: A `bellgym.Model`, or an env or env id that has one.
        max_steps: The episode limit, or None. "auto" is the model's own, if it has one, and
            otherwise ten steps per state but at least 1,000.
        observation: "index" shows the state's number, and "original" what the model's env showed.
        reward_noise: The standard deviation of normal noise on each reward.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> env = gym.make("TabularMDP-v0", model="CliffWalking-v1")
        >>> env.reset()[0], env.step(0)[:2]
        (36, (24, -1.0))
    """

    def __init__(
        self,
        model: Any = "FrozenLake-v1",
        max_steps: int | str | None = "auto",
        render_mode: str | None = None,
        *,
        observation: str = "index",
        reward_noise: float = 0.0,
    ) -> None:
        checks.one_of("observation", observation, ["index", "original"])
        model = model_of(gym.make(model) if isinstance(model, str) else model)
        limit = step_limit(max_steps, model.max_steps or max(1000, 10 * model.n_states))
        task = ModelTask(model, limit, observation)
        task.spreads = spreads_for(reward_noise)
        super().__init__(task, render_mode)


@known_layer
class TabularMDPVectorEnv(NativeVectorEnv):
    env_class = TabularMDPEnv
