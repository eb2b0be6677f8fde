"""Copies of one of Gymnasium's envs, stepped in one compiled call."""

import copy
from collections.abc import Sequence
from functools import partial
from types import MappingProxyType
from typing import Any

import gymnasium as gym
from gymnasium.vector import AutoresetMode

from bellgym.core.arrays import Bools
from bellgym.core.frozen import FixedSettings, Unchangeable, snapshot
from bellgym.core.world import Env, known_layer
from bellgym.envs.shared.task import EpisodeArrays, Task
from bellgym.envs.shared.vector import Info, NativeVectorEnv
from bellgym.envs.standard.task import StandardTask

_USE_SINGLE_ENVS = (
    'To change it, use single envs: gymnasium.make_vec(..., vectorization_mode="sync"), or '
    "bellgym.sb3.make_vec_env(..., vec_env_cls=DummyVecEnv)."
)


def _locked(value: Any) -> Any:
    """A container in a form that refuses edits, which could not reach the kernel."""
    if isinstance(value, dict):
        return MappingProxyType({key: _locked(part) for key, part in value.items()})
    return tuple(value) if isinstance(value, list) else snapshot(value)


class _HoldsTheRules(FixedSettings):
    def refuse_if_fixed(self, name: str) -> None:
        if name in self._fixed:
            raise Unchangeable(f"{name} is fixed in a native vector env. {_USE_SINGLE_ENVS}")


class CopyView(_HoldsTheRules, gym.Env[Any, Any]):
    """Has the attributes and methods of Gymnasium's env, as they are for one running copy."""

    def __init__(self, task: StandardTask, copies: EpisodeArrays) -> None:
        self.task, self.copies, env = task, copies, task.env
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self.metadata, self.spec, self.render_mode = env.metadata, env.spec, env.render_mode

    def _fixed_names(self) -> frozenset[str]:
        return frozenset([*dir(self.task.env), *self.task.episode])

    def _call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        self.task.write(self.copies)
        return getattr(self.task.env, name)(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name not in self._fixed or name.startswith("__"):
            raise AttributeError(f"The env has no attribute {name!r}.")
        self.task.write(self.copies)
        value = getattr(self.task.env, name)
        return partial(self._call, name) if callable(value) else _locked(value)

    @property
    def _np_random(self) -> Any:  # type: ignore[override]
        """What `np_random` gives: a generator that stands where this copy's does."""
        self.task.write(self.copies)
        return copy.deepcopy(self.task.env.np_random)

    def render(self) -> Any:
        return self._call("render")


@known_layer
class StandardVectorEnv(_HoldsTheRules, NativeVectorEnv):
    """Behaves as Gymnasium's envs would in `SyncVectorEnv`. `bellgym.make_vec` makes one.

    Args:
        task: The rules, read from an env that nobody else uses.
        num_envs: How many copies to run.
        max_episode_steps: The episode limit.
        autoreset_mode: Any of Gymnasium's three.
    """

    task: StandardTask
    changeable = ()

    def __init__(
        self,
        task: StandardTask,
        num_envs: int,
        max_episode_steps: int | None,
        autoreset_mode: AutoresetMode | str,
    ) -> None:
        super().__init__(num_envs, max_episode_steps, autoreset_mode, task=task)

    def _env_and_task(self, env_kwargs: dict[str, Any]) -> tuple[Env, Task]:
        return env_kwargs["task"].env, env_kwargs["task"]

    def _settings_of_env(self) -> frozenset[str]:
        names = (*vars(self.prototype), *self.task.settings, *self.task.episode)
        return frozenset(name for name in names if name[0] != "_") - {"spec"}

    def _new_view(self, i: int) -> Env:
        return CopyView(self.task, self._rows(i))

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, Info]:
        is_for_all = "reset_mask" not in (options or {}) or seed is not None
        if is_for_all and not self.task.is_current():
            name = type(self.prototype).__name__
            raise Unchangeable(f"{name} was changed after this vector env was made. Make it again.")
        return super().reset(seed=seed, options=options)

    def _restart(self, task: Task, chosen: Bools) -> None:
        super()._restart(task, chosen)
        self.varied.clear()  # Options only decide where an episode starts.

    def close_extras(self, **kwargs: Any) -> None:
        self.prototype.close()

    def __repr__(self) -> str:
        return f"StandardVectorEnv({self.prototype}, num_envs={self.num_envs})"
