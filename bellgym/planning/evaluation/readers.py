"""What counts as a policy or a learner, and how its actions and values are read."""

from collections.abc import Callable
from functools import partial, singledispatch
from itertools import count
from typing import Any, Protocol, runtime_checkable

import numpy as np

from bellgym.core.arrays import Array, Ints
from bellgym.core.support import load_adapters
from bellgym.core.world import Class
from bellgym.planning.evaluation.asking import accepted, ask, ask_about_states, by_state, from_zero
from bellgym.planning.model import Model, model_of
from bellgym.planning.observations import Shown


@runtime_checkable
class TabulatesPolicy(Protocol):
    """Gives its whole policy at once, as our agents do."""

    def policy_table(self, model: Model, deterministic: bool) -> Array:
        """(S,) An action for each state, or (S, A) their probabilities."""


@runtime_checkable
class Result(Protocol):
    """An answer that holds a policy for its own model, as a `Solution` does."""

    model: Any
    policy: Any


@runtime_checkable
class Predicts(Protocol):
    """Chooses an action for an observation, as Stable-Baselines3 and scikit-learn ask for it."""

    def predict(self, observation: Any, /) -> Any: ...


@runtime_checkable
class EstimatesQ(Protocol):
    """Gives a row of action values for each observation of a batch."""

    def q_values(self, observations: Any) -> Array: ...


@runtime_checkable
class EstimatesV(Protocol):
    """Gives a value for each observation of a batch: that of following its own policy."""

    def v_values(self, observations: Any) -> Array: ...


@runtime_checkable
class NamesCriterion(Protocol):
    """An `EstimatesV` whose values need not be discounted ones."""

    def v_criterion(self) -> str:
        """ "discounted" or "average". Raises `ValueError` if no values are being learned."""


class PolicyReader:
    """Reads arrays, functions, and whatever follows one of the protocols above.

    For another kind of policy, override a method and use `register_policy`.
    """

    def __init__(self, policy: Any) -> None:
        self.policy = policy

    def policy_table(self, model: Model, deterministic: bool) -> Any:
        """(S,) An action for each state, or (S, A) their probabilities."""
        policy = self.policy
        if isinstance(policy, np.ndarray):
            return policy
        if isinstance(policy, TabulatesPolicy):
            return policy.policy_table(model, deterministic)
        if isinstance(policy, Result) and isinstance(policy.model, Model):
            return _carried_over(policy, model)
        if isinstance(policy, Predicts):
            self.require_deterministic(deterministic)
            options = accepted(policy.predict, deterministic=True)
            return from_zero(ask(partial(policy.predict, **options), model), model)
        return from_zero(ask_about_states(policy, model), model) if callable(policy) else policy

    def q_table(self, model: Model) -> Any:
        """(S, A) The action values."""
        learner = self.policy
        if isinstance(learner, EstimatesQ):
            return by_state(model, lambda states: learner.q_values(model.present(states)))
        return (
            ask_about_states(learner, model)
            if callable(learner)
            else getattr(learner, "q", learner)
        )

    @property
    def has_critic(self) -> bool:
        """Whether the learner has both a policy and an estimate of that policy's values."""
        return isinstance(self.policy, EstimatesV)

    def v_table(self, model: Model) -> Any:
        """(S,) The values of the states."""
        learner = self.policy
        if isinstance(learner, EstimatesV):
            return by_state(model, lambda states: learner.v_values(model.present(states)))
        if isinstance(learner, EstimatesQ):
            raise only_action_values(learner)
        return ask_about_states(learner, model) if callable(learner) else learner

    def learned_model(self, problem: Any) -> Model:
        """The model whose values the learner was to learn on this problem."""
        return model_of(problem)

    def require_deterministic(self, deterministic: bool) -> None:
        """Refuse a request for action probabilities."""
        if not deterministic:
            raise ValueError(
                f"The action probabilities of a {type(self.policy).__name__} are unknown. "
                "Pass a function that returns them."
            )


def only_action_values(learner: Any) -> ValueError:
    """The error for a learner that has no values of states."""
    return ValueError(
        f"{type(learner).__name__} learns the values of actions. Use bellgym.evaluate_q, with "
        "policy= to compare them with those of a policy."
    )


def _share_states(one: Model, other: Model) -> bool:
    """Whether a number means the same state in both. A search numbers states as it finds them."""
    if not any(isinstance(x.present, Shown) and not x.numbering for x in (one, other)):
        return True
    moves = ((x.table.offsets, x.table.successors, x.start) for x in (one, other))
    return one is other or all(map(np.array_equal, *moves))


def _carried_over(result: Any, model: Model) -> Any:
    """A result's policy in a model that may number the states in another way."""
    own = result.model
    if own.labels and model.labels and own.labels != model.labels:
        return by_state(model, partial(_by_label, result, dict(zip(own.labels, count())), model))
    if _share_states(own, model):
        return result.policy
    if not isinstance(result, Predicts):
        raise ValueError("The policy belongs to a model whose states are numbered in another way.")
    first = own.first_action
    return by_state(model, lambda states: result.predict(model.present(states))[0] - first)


def _by_label(result: Any, numbers: dict[Any, int], model: Model, states: Ints) -> Array:
    try:
        return np.asarray(result.policy[[numbers[model.states[s]] for s in states.tolist()]])
    except KeyError as unknown:
        raise ValueError(
            f"The policy was found for another problem, which lacks the state {unknown}."
        ) from None


@singledispatch
def _reader(policy: Any) -> PolicyReader:
    return PolicyReader(policy)


def register_policy(*kinds: type) -> Callable[[Class], Class]:
    """Register a `PolicyReader` for these classes and their subclasses. The nearest class wins."""

    def register(reader: Class) -> Class:
        for kind in kinds:
            _reader.register(kind, reader)
        return reader

    return register


def reader_of(policy: Any) -> PolicyReader:
    """The reader for a policy or a learner."""
    if isinstance(policy, type):
        raise ValueError(f"policy is the class {policy.__name__}. Pass an instance of it.")
    load_adapters()
    return _reader(policy)


def problem_of(learner: Any, problem: Any) -> Any:
    """The problem that was given, or else the learner's own env."""
    if problem is None and (problem := getattr(learner, "env", None)) is None:
        raise ValueError(
            f"This {type(learner).__name__} has no env of its own. Pass problem=, an env or a "
            "bellgym.Model."
        )
    return problem
