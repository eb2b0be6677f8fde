"""Our native vector envs in the form of SB3's `VecEnv`."""

import time
from array import array
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit
from stable_baselines3.common import env_util
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from bellgym.core.arrays import Array, Bools
from bellgym.core.frozen import FixedSettings, Unchangeable, writable
from bellgym.core.support import single_envs
from bellgym.core.world import Env, known_layer
from bellgym.envs.shared.env import CompiledEnv
from bellgym.envs.shared.vector import NativeVectorEnv
from bellgym.wrappers.shaping.vector_wrapper import VectorShaping


@dataclass
class _Step:
    """What changes at every step. Assigning to the VecEnv itself is checked, and so slower."""

    actions: Any = None
    number: int = 0


@known_layer
class NativeVecEnv(FixedSettings, VecEnv):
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
        self._pending = _Step()
        self._going_on = {"is_success": False} if base.task.reports_success else {}
        self._going_on["TimeLimit.truncated"] = False
        self._records = [array("d") for _ in range(base.num_envs)]  # return, length, time, ...
        self._stacks: dict[int, tuple[Env, Monitor[Any, Any]]] = {}
        self._tags: set[str] = set()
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
        _spread(self._base.task.info_entries(self._base.copies.states), self.reset_infos)
        self._returns[:] = 0
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self._pending.actions = actions
        self._pending.number += 1

    def step_wait(self) -> tuple[Any, Array, Bools, list[dict[str, Any]]]:
        base, task, before = self._base, self._base.task, dict(self._base.varied)
        rewards, flags, _ = base.advance(self._pending.actions)
        dones = flags[0] | flags[1]
        self._returns += rewards
        infos = list(map(dict.copy, repeat(self._going_on, self.num_envs)))
        if task.has_info_entries:
            _spread(task.info_entries(base.copies.states), infos)
        if len(ended := dones.nonzero()[0]):
            self._close_episodes(ended.tolist(), flags, infos)
        base.restart_ended(len(ended) > 0)
        if len(ended) and task.has_info_entries:
            fresh: list[dict[str, Any]] = [{} for _ in ended]
            _spread(task.info_entries(base.copies.states[ended]), fresh)
            for i, info in zip(ended.tolist(), fresh, strict=True):
                self.reset_infos[i] = info
        if self._shaper:
            bonuses, _ = self._shaper.bonuses(before, flags[0])
            for info, raw, bonus in zip(infos, rewards.tolist(), bonuses.tolist(), strict=True):
                info["raw_reward"], info["shaping_bonus"] = raw, bonus
            rewards += bonuses
        return base.observations(), rewards.astype(np.float32), dones, infos

    def _close_episodes(self, ended: list[int], flags: Bools, infos: list[dict[str, Any]]) -> None:
        base, seconds = self._base, round(time.time() - self._began, 6)
        for i in ended:
            info = infos[i]
            if base.task.reports_success:
                info["is_success"] = flags.item(2, i)
            info["TimeLimit.truncated"] = not flags.item(0, i)
            info["terminal_observation"] = base.observation_of(i)
            episode_return, length = round(self._returns.item(i), 6), base.copies.elapsed.item(i)
            info["episode"] = {"r": episode_return, "l": length, "t": seconds}
            self._records[i].fromlist([episode_return, length, seconds])
            self._returns[i] = 0

    def close(self) -> None:
        self._outer.close()

    def get_images(self) -> Any:
        return list(self._base.render() or [None] * self.num_envs)

    def _stack(self, i: int) -> Env:
        """The layers that a `DummyVecEnv` would hold for copy i, around a view of that copy."""
        base, view = self._base, self._base.view(i)
        if i not in self._stacks:
            env: Env = OrderEnforcing(PassiveEnvChecker(view))
            env.set_wrapper_attr("_has_reset", True)
            if base.max_episode_steps:
                env = TimeLimit(env, base.max_episode_steps)
            monitor = Monitor[Any, Any](env)
            self._stacks[i] = self._shaper.around(monitor) if self._shaper else monitor, monitor
        stack, monitor = self._stacks[i]
        news = self._records[i][3 * len(monitor.episode_returns) :]
        monitor.episode_returns += news[0::3]
        monitor.episode_lengths += map(int, news[1::3])
        monitor.episode_times += news[2::3]
        monitor.total_steps = self._pending.number
        return stack

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """The attribute of each copy, as it is now."""
        chosen = self._get_indices(indices)
        if attr_name == "render_mode":  # SB3 asks every VecEnv for it, so it builds no stacks.
            return [self._base.render_mode for _ in chosen]
        return [self._stack(i).get_wrapper_attr(attr_name) for i in chosen]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Tag copies with an attribute of your own. One that the envs would ignore is refused."""
        self._base.require_tag(attr_name)
        self.refuse_if_fixed(attr_name)
        if attr_name not in self._tags and self._stack(0).has_wrapper_attr(attr_name):
            raise Unchangeable(f"{attr_name} cannot be set in a native VecEnv. Use a DummyVecEnv.")
        self._tags.add(attr_name)
        for i in self._get_indices(indices):
            setattr(self._stack(i), attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Call a method of each copy, other than `step`."""
        chosen = self._get_indices(indices)
        if method_name == "step":
            raise ValueError("Call step() on the VecEnv itself.")
        if method_name == "reset":
            return [self._reset_copy(i, *args, **kwargs) for i in chosen]
        if method_name == "action_masks" and isinstance(self._base.prototype, CompiledEnv):
            masks = self._base.action_masks()  # MaskablePPO asks at every step.
            return [masks[i] for i in chosen]
        if method_name == "set_wrapper_attr":
            self.set_attr(*args, indices=chosen)  # type: ignore[misc]
            return [True for _ in chosen]
        return [method(*args, **kwargs) for method in self.get_attr(method_name, chosen)]

    def _reset_copy(
        self, i: int, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        i, base, info = range(self.num_envs)[i], self._base, dict[str, Any]()
        only = {"reset_mask": np.arange(self.num_envs) == i}
        self._outer.reset(seed=[seed] * self.num_envs, options=(options or {}) | only)
        self._returns[i] = 0
        _spread(base.task.info_entries(base.copies.states[i : i + 1]), [info])
        return base.observation_of(i), info

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        is_wrapped = env_util.is_wrapped(self._stack(0), wrapper_class)
        return [is_wrapped for _ in self._get_indices(indices)]

    def _fixed_names(self) -> frozenset[str]:
        return self._base._fixed | (self._shaper._fixed if self._shaper else frozenset())

    def __repr__(self) -> str:
        return f"<NativeVecEnv, {self._outer}>"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _returns=writable(state["_returns"]))

    def single_envs(self) -> list[Env]:
        """One env with the same task, for exact answers."""
        return single_envs(self._outer)


def _spread(entries: dict[str, Array], infos: list[dict[str, Any]]) -> None:
    for key, rows in entries.items():
        for info, row in zip(infos, rows, strict=True):
            info[key] = row
