"""What counts as a policy or a learner, and how its actions and values are read."""

import inspect
from collections.abc import Callable
from functools import partial, singledispatch
from itertools import count
from typing import Any, Protocol, runtime_checkable

import numpy as np
from gymnasium import spaces

from bellgym.core.arrays import Array, Ints
from bellgym.core.support import load_adapters
from bellgym.core.world import Class
from bellgym.planning.model import Model, model_of
from bellgym.planning.observations import Shown, each

_BATCH_NUMBERS = 2**22  # how many numbers a batch of observations may hold, even when one-hot
_ASKED_TWICE = 100  # Enough to catch ε = 0.1 more than 999 times in 1,000.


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
            return _from_zero(ask(partial(policy.predict, **options), model), model)
        return _from_zero(ask(policy, model), model) if callable(policy) else policy

    def q_table(self, model: Model) -> Any:
        """(S, A) The action values."""
        learner = self.policy
        if isinstance(learner, EstimatesQ):
            return by_state(model, lambda states: learner.q_values(model.present(states)))
        return ask(learner, model) if callable(learner) else getattr(learner, "q", learner)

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
        return ask(learner, model) if callable(learner) else learner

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


def _from_zero(answers: Array, model: Model) -> Array:
    """Actions as the env numbers them, in the model's numbers."""
    return (
        answers - model.first_action * ~model.terminal
        if answers.ndim == 1 and model.first_action
        else answers
    )


def for_states(table: Array, model: Model) -> Array:
    """A table with a row for each `Discrete` observation, as one with a row for each state."""
    space = model.observation_space
    if isinstance(space, spaces.Discrete) and table.shape[:1] == (space.n,) != (model.n_states,):
        return np.asarray(table[model.present(np.arange(model.n_states)) - space.start])
    return table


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


@singledispatch
def as_array(reply: Any) -> Array:
    """What a policy has answered. An adapter registers its library's own arrays here."""
    return np.asarray(reply)


def accepted(function: Any, **options: Any) -> dict[str, Any]:
    """Those options that a function takes."""
    parameters = inspect.signature(function).parameters
    return {name: value for name, value in options.items() if name in parameters}


def by_state(model: Model, answer: Callable[[Ints], Array]) -> Array:
    """The answers for all states, asked in batches. Terminal states get zeros."""
    live = np.flatnonzero(~model.terminal)
    shape = getattr(model.observation_space, "shape", None)
    width = int(np.prod(shape)) if shape else model.n_states
    batches = np.array_split(live, min(len(live), len(live) * width // _BATCH_NUMBERS + 1))
    given = np.concatenate([answer(states) for states in batches])
    table = np.zeros((model.n_states, *given.shape[1:]), given.dtype)
    table[live] = given
    return table


def ask(function: Callable[[Any], Any], model: Model) -> Array:
    """A function's answer for the observation of each state, shown one at a time."""

    def replies(states: Ints) -> Array:
        observations = each(model.observation_space, model.present(states))
        rows = np.array([_plain(function(one)) for one in observations])
        is_row = rows.shape[1:] == (model.n_actions,) and rows.dtype.kind == "f"
        return rows[:, 0] if rows.shape[1:2] == (1,) and not is_row else rows  # batches of one

    table = by_state(model, replies)
    live = np.flatnonzero(~model.terminal)
    again = live[np.arange(_ASKED_TWICE) * len(live) // _ASKED_TWICE]
    is_numeric = table.dtype.kind in "iufb"
    if is_numeric and not np.allclose(replies(again), table[again], equal_nan=True):
        raise ValueError(
            "The function gave different answers for one observation, so a table of its answers "
            "would be a matter of luck. Return the action probabilities instead of sampling."
        )
    return table


def _plain(reply: Any) -> Any:
    """`predict` gives (action, None), which must not be taken for two probabilities."""
    if isinstance(reply, tuple) and reply[-1] is None:
        reply = reply[0]
    return reply if type(reply) is int else as_array(reply)
