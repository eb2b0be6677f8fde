"""The model of a whole stack of wrappers. A layer is applied or refused, never skipped."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial, reduce
from typing import Any, TypeVar

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from bellgym.core.errors import UnknownLayer
from bellgym.core.support import KeepsMoves, WrapsModel, implements, is_vector, support, unknown
from bellgym.core.support import single_envs as single_envs
from bellgym.core.users_code import is_ours
from bellgym.core.world import Env, is_known, known_layer, layers
from bellgym.planning.model import HasModel, Model, model_of, what_defines
from bellgym.planning.problems import GivenStart
from bellgym.planning.sources.entries import start_distribution
from bellgym.planning.sources.playing import require_agreement
from bellgym.planning.sources.toy_text import HasTable, from_table
from bellgym.planning.sources.validity import checked_model

Answer = TypeVar("Answer")


@known_layer
class NormalizedRewards(gym.Wrapper[Any, Any, Any, Any], KeepsMoves):
    """Stands for a vector wrapper that scales rewards by running statistics, as an aid to learning.

    That makes no fixed task, so it cannot be solved. Policies are judged without it.
    """

    def __init__(self, env: Env, name: str) -> None:
        super().__init__(env)
        self._name = name

    def wrap_model(self, model: Model) -> Model:
        raise UnknownLayer(
            f"{self._name} scales the rewards by statistics that keep changing, so there is no "
            "exact answer for it. Pass the env inside it."
        )


def common_answer(
    problem: Any, answer: Callable[[Any], Answer], parts: Callable[[Answer], Iterable[Any]]
) -> Answer:
    """The answer for a single problem, or for a vector env whose copies agree on its `parts`."""
    first, *others = single_envs(problem) if is_vector(problem) else [problem]
    found = answer(first)
    for other in map(answer, others):
        if not all(map(np.array_equal, parts(found), parts(other))):
            raise ValueError("The envs in this vector env differ. Pass one of them.")
    return found


def _wrapped(model: Model, layer: Any) -> Model:
    if not implements(wrapper := support(layer), WrapsModel):
        raise unknown(layer)
    wrapped: Model = wrapper.wrap_model(model)
    if is_ours(type(wrapper)):
        return wrapped
    name = f"{type(layer).__name__}.wrap_model's model"
    checked = checked_model(wrapped, name)
    if layer.action_space != gym.spaces.Discrete(checked.n_actions):
        raise ValueError(f"{name} has {checked.n_actions} actions, but not {layer.action_space}.")
    return checked


def from_wrapper(problem: Any) -> Model | None:
    """The model of a wrapper, from that of the env inside it."""
    if not isinstance(problem, gym.Wrapper):
        return None
    model = _wrapped(model_of(problem.env), problem)
    if not is_ours(type(support(problem))):
        require_agreement(problem, model, "its wrap_model")
    return model


def with_layer(model: Model, layer: Any) -> Model:
    """A wrapper applied to any model, such as that of the env inside it without its shaping."""
    if not is_ours(type(support(layer))) and _has_model(layer.env):
        from_wrapper(layer)  # A user's wrapper can only be tried on the env that it really has.
    return _wrapped(model, layer)


def _has_model(env: Env) -> bool:
    try:
        return bool(model_of(env))
    except UnknownLayer:
        return False


def from_own_rules(problem: Any) -> Model | None:
    """The model of a finite env of ours, of one that is built like them, or of an adapted one."""
    if implements(supported := support(problem), HasModel):
        return supported.exact_model()
    if implements(problem, HasModel):
        raise unknown(problem)
    return None


def from_vector_env(problem: Any) -> Model | None:
    """The model of a vector env whose copies all run one task."""
    return common_answer(problem, model_of, what_defines) if is_vector(problem) else None


def _starting_in(start: ArrayLike, env: Any) -> Model:
    bare, *outer = layers(env)
    if isinstance(bare, HasModel) or not isinstance(bare, HasTable):
        model = model_of(env)
        return replace(model, start=start_distribution(start, model.terminal))
    return reduce(with_layer, outer, model_of(from_table(bare, start)))


def from_given_start(problem: Any) -> Model | None:
    """See `Model.from_env`."""
    if not isinstance(problem, GivenStart):
        return None
    return common_answer(problem.env, partial(_starting_in, problem.start), what_defines)


def model_without(problem: Any, kinds: tuple[type, ...]) -> Model:
    """The model of a problem, leaving out its known wrappers of these kinds."""
    if is_vector(problem):
        return common_answer(problem, partial(model_without, kinds=kinds), what_defines)
    if not any(isinstance(layer, kinds) for layer in layers(problem)):
        return model_of(problem)
    inner = model_without(problem.env, kinds)
    return inner if isinstance(problem, kinds) and is_known(problem) else with_layer(inner, problem)


def judged_model(problem: Any) -> Model:
    """The model on which a policy is judged: normalising the rewards is no part of a task."""
    if isinstance(problem, Model):
        return problem
    return model_without(problem, (NormalizedRewards,))
