"""Choosing between the native `VecEnv` and SB3's own."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gymnasium.vector import AutoresetMode
from stable_baselines3.common import env_util
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecEnv

from bellgym.core.frozen import arguments_of
from bellgym.core.world import Env
from bellgym.envs.making import native_vector_env
from bellgym.sb3.vec_env import NativeVecEnv
from bellgym.wrappers.shaping.vector_wrapper import NeedsPython
from bellgym.wrappers.vector import VECTOR_FORMS


def _native(
    env_id: str,
    n_envs: int,
    env_kwargs: dict[str, Any],
    wrapper_class: Any,
    wrapper_kwargs: dict[str, Any],
) -> NativeVecEnv | None:
    form: Any = VECTOR_FORMS.get(wrapper_class)
    if wrapper_class and not (form and wrapper_kwargs.keys() <= arguments_of(form)):
        return None
    mode = AutoresetMode.NEXT_STEP
    try:  # SB3 asks for pictures, of the envs that take a render_mode.
        base = native_vector_env(env_id, n_envs, mode, {"render_mode": "rgb_array"} | env_kwargs)
    except TypeError:
        base = native_vector_env(env_id, n_envs, mode, env_kwargs)
    with suppress(NeedsPython):
        return NativeVecEnv(base, form and form(base, **wrapper_kwargs)) if base else None
    return None


def make_vec_env(
    env_id: str | Callable[..., Env],
    n_envs: int = 1,
    seed: int | None = None,
    env_kwargs: dict[str, Any] | None = None,
    wrapper_class: Callable[..., Env] | None = None,
    wrapper_kwargs: dict[str, Any] | None = None,
    *,
    start_index: int = 0,
    monitor_dir: str | None = None,
    vec_env_cls: type[DummyVecEnv | SubprocVecEnv] | None = None,
    vec_env_kwargs: dict[str, Any] | None = None,
    monitor_kwargs: dict[str, Any] | None = None,
) -> VecEnv:
    """SB3's `make_vec_env`, but native wherever `bellgym.make_vec` is, also with our shaping.

    Anything that needs an env object for each copy gets SB3's own `VecEnv`, so no layer and no
    argument is ever left out.

    Args:
        env_id: A registered id, or a function that makes an env.
        n_envs: How many copies to run.
        seed: Copy i is seeded with `seed + i` at the first reset.
        env_kwargs: The env's arguments.
        wrapper_class: A wrapper for each copy.
        wrapper_kwargs: Its arguments.
        start_index: The number of the first copy's monitor file.
        monitor_dir: A folder for a monitor file of each copy.
        vec_env_cls: One of SB3's classes, to use in any case.
        vec_env_kwargs: Its arguments.
        monitor_kwargs: The arguments of each `Monitor`.

    Returns:
        A `VecEnv` with a monitor.

    Example:
        >>> from bellgym.sb3 import make_vec_env
        >>> make_vec_env("GridWorld-v0", n_envs=3, seed=0).reset()
        array([0, 0, 0])
    """
    env_kwargs, wrapper_kwargs = env_kwargs or {}, wrapper_kwargs or {}
    needs_single_envs = monitor_dir is not None or vec_env_cls or vec_env_kwargs or monitor_kwargs
    has_window = env_kwargs.get("render_mode") == "human"
    if isinstance(env_id, str) and not (needs_single_envs or has_window):
        envs = _native(env_id, n_envs, env_kwargs, wrapper_class, wrapper_kwargs)
        if envs is not None:
            envs.seed(seed)
            return envs
    return env_util.make_vec_env(
        env_id,
        n_envs,
        seed,
        start_index,
        monitor_dir,
        wrapper_class,
        env_kwargs,
        vec_env_cls,
        vec_env_kwargs,
        monitor_kwargs,
        wrapper_kwargs,
    )
