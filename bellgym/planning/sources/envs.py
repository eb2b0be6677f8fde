"""The model of a whole stack of wrappers. A layer is applied or explored, never skipped."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import gymnasium as gym
from numpy.typing import ArrayLike

from bellgym.core.errors import RemembersState, UnknownLayer
from bellgym.core.support import KeepsMoves, WrapsModel, implements, is_vector, support, unknown
from bellgym.core.users_code import is_ours
from bellgym.core.world import Env, is_known, known_layer, layers
from bellgym.planning.exploring.sandbox import only_keeps_time
from bellgym.planning.model import HasModel, Model, find_model, model_of, what_defines
from bellgym.planning.observations import Shown
from bellgym.planning.problems import GivenStart
from bellgym.planning.sources.entries import start_distribution
from bellgym.planning.sources.explored import by_exploring
from bellgym.planning.sources.playing import require_agreement
from bellgym.planning.sources.toy_text import from_table
from bellgym.planning.sources.validity import checked_model
from bellgym.planning.sources.vector_envs import common_answer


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
    if not isinstance(problem, gym.Wrapper) or not implements(support(problem), WrapsModel):
        return None
    # An env is explored with its time limit, which may be all that bounds its states.
    inner = find_model(problem.env, by_exploring if only_keeps_time(problem) else None)
    if inner is None:
        return None
    model = _wrapped(inner, problem)
    if not is_ours(type(support(problem))):
        require_agreement(problem, model, "its wrap_model")
    return model


def with_layer(model: Model, layer: Any) -> Model:
    """A wrapper applied to any model, such as that of the env inside it without its shaping."""
    if not is_ours(type(support(layer))):
        with suppress(RemembersState):  # A user's wrapper is tried on the env that it really has.
            from_wrapper(layer)
    return _wrapped(model, layer)


def from_own_rules(problem: Any) -> Model | None:
    """The model of a finite env of ours, of one that is built like them, or of an adapted one."""
    if implements(supported := support(problem), HasModel):
        return supported.exact_model()
    return None


def from_vector_env(problem: Any) -> Model | None:
    """The model of a vector env whose copies all run one task."""
    return common_answer(problem, model_of, what_defines) if is_vector(problem) else None


def _starting_in(start: ArrayLike, env: Any) -> Model:
    bare, *outer = layers(env)
    if all(implements(support(x), WrapsModel) for x in outer) and (own := from_table(bare, start)):
        return reduce(with_layer, outer, own)
    model = model_of(env)
    weights = start_distribution(start, model.terminal)
    if isinstance(model.present, Shown) and weights[model.terminal].any():
        raise ValueError("start is a state in which no episode of this env goes on.")
    return replace(model, start=weights)


def from_given_start(problem: Any) -> Model | None:
    """See `Model.from_env`."""
    if not isinstance(problem, GivenStart):
        return None
    return common_answer(problem.env, partial(_starting_in, problem.start), what_defines)


@contextmanager
def without_layers(env: Any, kinds: tuple[type, ...]) -> Iterator[None]:
    """Step an env past the known wrappers of these kinds that are inside it, for a while."""
    links = [(layer, layer.env) for layer in layers(env) if isinstance(layer, gym.Wrapper)]
    try:
        for layer, _ in links:
            while isinstance(layer.env, kinds) and is_known(layer.env):
                vars(layer)["env"] = layer.env.env  # type: ignore[attr-defined]
        yield
    finally:
        for layer, inner in links:
            vars(layer)["env"] = inner


def model_without(problem: Any, kinds: tuple[type, ...]) -> Model:
    """The model of a problem, leaving out its known wrappers of these kinds."""
    if is_vector(problem):
        return common_answer(problem, partial(model_without, kinds=kinds), what_defines)
    if not any(isinstance(layer, kinds) for layer in layers(problem)):
        return model_of(problem)
    inner = problem.env
    if isinstance(problem, kinds) and is_known(problem):
        return model_without(inner, kinds)
    if implements(support(problem), WrapsModel):
        return with_layer(model_without(inner, kinds), problem)
    with without_layers(problem, kinds):
        return model_of(problem)


def judged_model(problem: Any) -> Model:
    """The model on which a policy is judged: normalising the rewards is no part of a task."""
    if isinstance(problem, Model):
        return problem
    return model_without(problem, (NormalizedRewards,))
