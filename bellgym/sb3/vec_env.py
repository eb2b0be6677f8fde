"""Our native vector envs in the form of SB3's `VecEnv`."""

import time
from collections.abc import Callable
from contextlib import suppress
from itertools import repeat
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator
from stable_baselines3.common import env_util
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from bellgym.core.arrays import Array, Bools
from bellgym.core.support import single_envs
from bellgym.core.world import Env, known_layer
from bellgym.envs.shared.vector import NativeVectorEnv
from bellgym.wrappers.vector import VECTOR_FORMS, NeedsPython, VectorShaping

_GOING_ON = {"is_success": False, "TimeLimit.truncated": False}


@known_layer
class NativeVecEnv(VecEnv):
    """Behaves like a `DummyVecEnv` of monitored envs, in one compiled call per step.

    As in SB3's `make_vec_env`, the monitor reports returns without shaping.

    Args:
        base: The copies.
        shaper: A vector shaping wrapper around them, if any.
    """

    def __init__(self, base: NativeVectorEnv, shaper: VectorShaping | None = None) -> None:
        self._base, self._shaper = base, shaper
        self._outer: Any = shaper or base
        self._returns, self._began = np.zeros(base.num_envs), time.time()
        self._actions: Any = None
        super().__init__(base.num_envs, base.single_observation_space, base.single_action_space)
        self.metadata = dict(base.prototype.metadata)

    def reset(self) -> Any:
        seeds, options = self._seeds, self._options
        if all(one is options[0] or not (one or options[0]) for one in options):
            observations, _ = self._outer.reset(seed=seeds, options=options[0])
        else:
            for i, one in enumerate(options):
                only = {"reset_mask": np.arange(self.num_envs) == i}
                observations, _ = self._outer.reset(seed=seeds, options=(one or {}) | only)
        self.reset_infos = [{} for _ in range(self.num_envs)]
        _spread(self._base.task.details(self._base.copies.states), self.reset_infos)
        self._returns[:] = 0
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Array, Bools, list[dict[str, Any]]]:
        base, task, before = self._base, self._base.task, dict(self._base.varied)
        rewards, flags, _ = base.advance(self._actions)
        dones = flags[0] | flags[1]
        self._returns += rewards
        infos = list(map(dict.copy, repeat(_GOING_ON, self.num_envs)))
        if task.has_details:
            _spread(task.details(base.copies.states), infos)
        if len(ended := dones.nonzero()[0]):
            self._close_episodes(ended.tolist(), flags, infos)
        base.restart_ended(dones if len(ended) else None)
        if self._shaper:
            bonuses = self._shaper.bonuses(before, np.ones_like(dones), flags[0])
            for info, raw, bonus in zip(infos, rewards.tolist(), bonuses.tolist(), strict=True):
                info["raw_reward"], info["shaping_bonus"] = raw, bonus
            rewards += bonuses
        return base.observations(), rewards.astype(np.float32), dones, infos

    def _close_episodes(self, ended: list[int], flags: Bools, infos: list[dict[str, Any]]) -> None:
        base, seconds = self._base, round(time.time() - self._began, 6)
        for i in ended:
            info = infos[i]
            info["is_success"] = flags.item(2, i)
            info["TimeLimit.truncated"] = not flags.item(0, i)
            info["terminal_observation"] = base.observation_of(i)
            episode_return, length = round(self._returns.item(i), 6), base.copies.elapsed.item(i)
            info["episode"] = {"r": episode_return, "l": length, "t": seconds}
            self._returns[i] = 0

    def close(self) -> None:
        self._outer.close()

    def get_images(self) -> Any:
        return list(self._base.render() or [None] * self.num_envs)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The attribute of the env that all copies were made from."""
        return [getattr(self._base.prototype, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if len(set(self._get_indices(indices))) < self.num_envs:
            raise ValueError("The copies share one env, so an attribute can only be set for all.")
        setattr(self._base.prototype, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Call a method that reads a copy's state, or that needs none, such as `compute_reward`."""
        if method_name in ("step", "reset"):
            raise ValueError(f"Call {method_name}() on the VecEnv itself.")
        if method_name in ("action_masks", "render"):
            answers = getattr(self._base, method_name)()
            return [None if answers is None else answers[i] for i in self._get_indices(indices)]
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        present = (Monitor, self._shaper.single) if self._shaper else (Monitor,)
        return [wrapper_class in present for _ in self._get_indices(indices)]

    def single_envs(self) -> list[Env]:
        """One env with the same task, for exact answers."""
        return single_envs(self._outer)


def _spread(details: dict[str, Array], infos: list[dict[str, Any]]) -> None:
    for key, rows in details.items():
        for info, row in zip(infos, rows, strict=True):
            info[key] = row


def _has_native_form(spec: EnvSpec) -> bool:
    entry = spec.vector_entry_point
    cls = load_env_creator(entry) if isinstance(entry, str) else entry
    is_native = isinstance(cls, type) and issubclass(cls, NativeVectorEnv)
    return is_native and not spec.additional_wrappers


def make_vec_env(
    env_id: str,
    n_envs: int = 1,
    seed: int | None = None,
    env_kwargs: dict[str, Any] | None = None,
    wrapper_class: Callable[..., Env] | None = None,
    wrapper_kwargs: dict[str, Any] | None = None,
) -> VecEnv:
    """Like SB3's `make_vec_env`, but native for our envs and shaping wrappers.

    Any other env or wrapper gets SB3's own `DummyVecEnv`, so no layer is ever left out.
    """
    env_kwargs = {"render_mode": "rgb_array"} | (env_kwargs or {})
    wrapper_kwargs = wrapper_kwargs or {}
    spec = gym.registry.get(env_id.removeprefix("bellgym:"))
    if spec and _has_native_form(spec) and wrapper_class in (None, *VECTOR_FORMS):
        base: Any = gym.make_vec(spec, n_envs, "vector_entry_point", **env_kwargs)
        with suppress(NeedsPython):
            shaper = VECTOR_FORMS[wrapper_class](base, **wrapper_kwargs) if wrapper_class else None
            vec_env = NativeVecEnv(base, shaper)
            vec_env.seed(seed)
            return vec_env
    return env_util.make_vec_env(
        lambda: gym.make(env_id, **env_kwargs),
        n_envs,
        seed,
        wrapper_class=wrapper_class,
        wrapper_kwargs=wrapper_kwargs,
    )
