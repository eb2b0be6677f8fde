"""Choosing between the native `VecEnv` and SB3's own."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator
from stable_baselines3.common import env_util
from stable_baselines3.common.vec_env import VecEnv

from bellgym.core.frozen import arguments_of
from bellgym.core.world import Env
from bellgym.envs.shared.vector import NativeVectorEnv
from bellgym.sb3.vec_env import NativeVecEnv
from bellgym.wrappers.vector import VECTOR_FORMS, NeedsPython


def _has_native_form(spec: EnvSpec) -> bool:
    entry = spec.vector_entry_point
    cls = load_env_creator(entry) if isinstance(entry, str) else entry
    is_native = isinstance(cls, type) and issubclass(cls, NativeVectorEnv)
    return is_native and not spec.additional_wrappers


def _has_vector_form(wrapper_class: Any, arguments: dict[str, Any]) -> bool:
    form: Any = VECTOR_FORMS.get(wrapper_class)
    return wrapper_class is None or bool(form and arguments.keys() <= arguments_of(form))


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

    Args:
        env_id: A registered id.
        n_envs: How many copies to run.
        seed: Copy i is seeded with `seed + i` at the first reset.
        env_kwargs: The env's arguments.
        wrapper_class: A wrapper for each copy.
        wrapper_kwargs: Its arguments.

    Returns:
        A `VecEnv` with a monitor.

    Example:
        >>> from bellgym.sb3 import make_vec_env
        >>> make_vec_env("GridWorld-v0", n_envs=3, seed=0).reset()
        array([0, 0, 0])
    """
    env_kwargs = {"render_mode": "rgb_array"} | (env_kwargs or {})
    wrapper_kwargs = wrapper_kwargs or {}
    spec = gym.registry.get(env_id.removeprefix("bellgym:"))
    if spec and _has_native_form(spec) and _has_vector_form(wrapper_class, wrapper_kwargs):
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
