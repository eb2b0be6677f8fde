"""The model of a whole stack of wrappers. A layer is applied or refused, never skipped."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial, reduce
from typing import Any, TypeVar

import gymnasium as gym
import numpy as np
from gymnasium import spaces, wrappers
from gymnasium.vector import SyncVectorEnv
from gymnasium.vector.utils import iterate

from bellgym.core.arrays import Array, Ints
from bellgym.core.errors import UnknownLayer
from bellgym.core.world import Env, is_known, is_patched, layers
from bellgym.planning.model import Model
from bellgym.planning.sources import toy_text

Answer = TypeVar("Answer")

# By name, so that Stable-Baselines3 need not be imported.
_ONLOOKERS = {
    "gymnasium.wrappers.common.OrderEnforcing",
    "gymnasium.wrappers.common.PassiveEnvChecker",
    "gymnasium.wrappers.common.RecordEpisodeStatistics",
    "gymnasium.wrappers.rendering.HumanRendering",
    "gymnasium.wrappers.rendering.RecordVideo",
    "gymnasium.wrappers.rendering.RenderCollection",
    "stable_baselines3.common.monitor.Monitor",
}
_SB3 = "stable_baselines3.common.vec_env."
_VEC_ONLOOKERS = {_SB3 + "vec_monitor.VecMonitor", _SB3 + "vec_transpose.VecTransposeImage"}


def _full_name(layer: object) -> str:
    return f"{type(layer).__module__}.{type(layer).__name__}"


def unknown(layer: object) -> UnknownLayer:
    return UnknownLayer(
        f"bellgym cannot tell what {type(layer).__name__} does to the task, so there is no exact "
        "answer for it. Pass a single env without that layer. If the layer changes what a policy "
        "sees or does, judge a function that makes the same change around the policy. If it "
        "scales rewards, set them on the env instead, as with goal_reward=1."
    )


def single_envs(problem: Any) -> list[Env]:
    """The env itself, or the distinct envs inside a vector env."""
    if isinstance(problem, gym.Env):
        return [problem]
    if _full_name(problem) in _VEC_ONLOOKERS:
        return single_envs(problem.venv)
    if _full_name(problem) == _SB3 + "dummy_vec_env.DummyVecEnv" or type(problem) is SyncVectorEnv:
        return list(problem.envs)
    if type(problem) is wrappers.vector.RecordEpisodeStatistics:
        return single_envs(problem.env)
    if type(problem) is wrappers.vector.FlattenObservation:
        return [wrappers.FlattenObservation(env) for env in single_envs(problem.env)]
    if is_known(problem):
        return [problem.single_env()]
    if hasattr(problem, "num_envs"):
        raise unknown(problem)
    raise ValueError(f"Expected an env or a bellgym.Model; got {problem!r}.")


def common_answer(
    problem: Any, answer: Callable[[Any], Answer], parts: Callable[[Answer], Iterable[Any]]
) -> Answer:
    """The answer for a `Model`, an env, or a vector env whose copies agree on its `parts`."""
    first, *others = [problem] if isinstance(problem, Model) else single_envs(problem)
    found = answer(first)
    for other in map(answer, others):
        if not all(map(np.array_equal, parts(found), parts(other))):
            raise ValueError("The envs in this vector env differ. Pass one of them.")
    return found


def each(space: spaces.Space[Any] | None, batch: Any) -> Iterator[Any]:
    """The single observations in a batch."""
    if space is None or isinstance(space, spaces.Discrete):
        numbers: list[int] = batch.tolist()
        return iter(numbers)
    return iter(iterate(space, batch)) if isinstance(space, spaces.Dict) else iter(batch)


def _flattened(space: spaces.Space[Any], present: Callable[[Ints], Any], states: Ints) -> Array:
    return np.array([spaces.flatten(space, one) for one in each(space, present(states))])


def bare_model(env: Any) -> Model:
    """The model of an env without wrappers."""
    if not hasattr(env, "exact_model"):
        return toy_text.model_of(env)
    if not is_known(env):
        raise unknown(env)
    model: Model = env.exact_model()
    return model


def keeps_moves(layer: Env) -> bool:
    """Whether a layer is known to change nothing but rewards, observations or the time limit."""
    harmless = type(layer) in (wrappers.TimeLimit, wrappers.FlattenObservation)
    return is_known(layer) or (
        (harmless or _full_name(layer) in _ONLOOKERS) and not is_patched(layer)
    )


def with_layer(model: Model, layer: Any) -> Model:
    """The model after one more wrapper."""
    if is_patched(layer):
        raise unknown(layer)
    if _full_name(layer) in _ONLOOKERS:
        return model
    if type(layer) is wrappers.TimeLimit:
        limit = layer._max_episode_steps
        return replace(model, max_steps=min(model.max_steps or limit, limit))
    if type(layer) is wrappers.FlattenObservation:
        present = partial(_flattened, layer.env.observation_space, model.present)
        return replace(model, observation_space=layer.observation_space, present=present)
    if is_known(layer) and hasattr(layer, "wrap_model"):
        wrapped: Model = layer.wrap_model(model)
        return wrapped
    raise unknown(layer)


def _stack_model(env: Env) -> Model:
    bare, *outer = layers(env)
    return reduce(with_layer, outer, bare_model(bare))


def what_defines(model: Model) -> tuple[Any, ...]:
    """The parts that are equal in two models of one task."""
    return *model.table, model.start, model.action_mask, model.max_steps


def model_of(problem: Any) -> Model:
    """The model of a `Model`, an env, or a vector env whose copies all run one task."""
    if isinstance(problem, Model):
        return problem
    return common_answer(problem, _stack_model, what_defines)
