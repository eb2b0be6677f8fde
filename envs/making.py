"""Making the quickest vector env that does just what an id's single envs would."""

from dataclasses import replace
from typing import Any, cast

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator
from gymnasium.vector import AutoresetMode, VectorEnv

from bellgym.core.support import support
from bellgym.core.world import layers
from bellgym.envs.shared.vector import NativeVectorEnv
from bellgym.envs.standard.recognition import TASKS, standard_task
from bellgym.envs.standard.vector import StandardVectorEnv

_ADDED_BY_MAKE = gym.wrappers.PassiveEnvChecker, gym.wrappers.OrderEnforcing, gym.wrappers.TimeLimit


def _loaded(entry_point: Any) -> Any:
    return load_env_creator(entry_point) if isinstance(entry_point, str) else entry_point


def _standard_vector_env(
    spec: EnvSpec, num_envs: int, mode: AutoresetMode | str, env_kwargs: dict[str, Any]
) -> NativeVectorEnv | None:
    env = gym.make(spec, **env_kwargs)
    bare, *outer = layers(env)
    is_plain = all(type(layer) in _ADDED_BY_MAKE and support(layer) for layer in outer)
    if not (is_plain and env.spec and (task := standard_task(bare))):
        return None
    envs = StandardVectorEnv(task, num_envs, env.spec.max_episode_steps, mode)
    envs.spec = replace(env.spec, vector_entry_point=None)  # That one has its own rules.
    return envs


def _draws_its_map(spec: EnvSpec, env_kwargs: dict[str, Any]) -> bool:
    """Without a map, each FrozenLake makes up one of its own."""
    arguments = spec.kwargs | env_kwargs
    return arguments.get("map_name", "") is None and arguments.get("desc") is None


def native_vector_env(
    env_id: str, num_envs: int, mode: AutoresetMode | str, env_kwargs: dict[str, Any]
) -> NativeVectorEnv | None:
    """A `NativeVectorEnv` for the id; None if its copies have to be stepped from Python."""
    spec = gym.registry.get(env_id.removeprefix("bellgym:"))
    if spec is None or spec.additional_wrappers:
        return None
    vector_class = _loaded(spec.vector_entry_point)
    if isinstance(vector_class, type) and issubclass(vector_class, NativeVectorEnv):
        arguments: Any = {"autoreset_mode": mode} | env_kwargs
        return cast(NativeVectorEnv, gym.make_vec(spec, num_envs, **arguments))
    if _loaded(spec.entry_point) in TASKS and not _draws_its_map(spec, env_kwargs):
        return _standard_vector_env(spec, num_envs, mode, env_kwargs)
    return None


def make_vec(
    env_id: str,
    num_envs: int = 1,
    *,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    **env_kwargs: Any,
) -> VectorEnv[Any, Any, Any]:
    """A Gymnasium vector env that behaves as `SyncVectorEnv` would, and is compiled if it can be.

    It is compiled for our envs, and for Gymnasium's FrozenLake, CliffWalking, Taxi, Blackjack,
    MountainCar, CartPole and Acrobot. For any other, or a patched one, it is a `SyncVectorEnv`.

    `get_attr` and `call` answer for each copy.

    Args:
        env_id: A registered id.
        num_envs: How many copies to run.
        autoreset_mode: Any of Gymnasium's three.
        **env_kwargs: The arguments of `gymnasium.make`.

    Returns:
        The vector env. Its `reset(seed=s)` seeds copy i with `s + i`.

    Example:
        >>> import bellgym
        >>> bellgym.make_vec("Taxi-v4", 3).reset(seed=0)[0]
        array([314, 252, 128])
    """
    native = native_vector_env(env_id, num_envs, autoreset_mode, env_kwargs)
    return native or gym.make_vec(
        env_id, num_envs, "sync", {"autoreset_mode": autoreset_mode}, **env_kwargs
    )
