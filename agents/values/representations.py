"""How an agent sees observations: as a table's rows, or as features. A method works on either."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bellgym.agents.parts.step_sizes import Kesten, LearningRate, step_sizes
from bellgym.agents.protocols import Values
from bellgym.agents.runtime.memory import Memory
from bellgym.agents.runtime.seen_states import SeenStates
from bellgym.agents.values.masks import Masks, StateMasks
from bellgym.agents.values.table import Table
from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.spaces import Numbering


class Demands(NamedTuple):
    """What a method asks of its values."""

    gamma: float
    looks_back: int = 0
    replayed_steps: int = 0
    trace_decay: float = 0.0


class Batch(NamedTuple):
    """Checked observations: a row of `inputs` and a number for each, and the batch's shape."""

    inputs: Any
    states: Ints
    shape: tuple[int, ...]
    legal: Bools | None = None  # a row of flags for each, if the asker gives them


class Representation(ABC):
    """Makes an agent's stores of values, and reads them from Python.

    Attributes:
        n_states: How many states there are, or None if they are not numbered.
        n_features: How many rows of weights a store has.
        most_active: The most features that a state has.
        groups_states: Whether every state has a single feature, which is 1.
        weights: Each store's (features, columns) array, by name.
        needs_python: Whether `sense` calls a user's function.
        masks: Keeps the stores from illegal actions.
    """

    n_states: int | None = None
    n_features: int
    most_active = 1
    groups_states = True
    needs_python = False
    masks: Masks

    def __init__(self) -> None:
        self.weights: dict[str, Floats] = {}

    @abstractmethod
    def new_values(
        self, name: str, columns: int, rate: LearningRate | None, initial: float, masked: bool
    ) -> Values:
        """A store. All of an agent's stores share their numbers for states."""

    @abstractmethod
    def sense(self, observation: Any) -> Any:
        """One observation, checked and ready for a store's `encode`."""

    @abstractmethod
    def batch(self, observation: Any) -> Batch:
        """One observation or several, checked and ready for `read`."""

    @abstractmethod
    def read(self, name: str, batch: Batch) -> Floats:
        """A store's values, with a fresh row for each observation."""

    def expose(self, name: str) -> Floats:
        """A view of a store's weights, which the user may write to."""
        return self.weights[name].view()

    def notice_edits(self) -> None:  # noqa: B027
        """Allow for what the user has written."""

    def check_health(self) -> None:  # noqa: B027
        """Raise if the values have blown up."""


class NumberedStates(Representation):
    """The states of a finite space, whose illegal actions are known or can be asked for."""

    n_states: int
    masks: StateMasks

    def __init__(self, numbering: Numbering | SeenStates, n_actions: int, memory: Memory) -> None:
        super().__init__()
        self.numbering, self.n_states, self._memory = numbering, numbering.size, memory
        self.masks = StateMasks(memory, self.n_states, n_actions)

    @cached_property
    def sense(self) -> Callable[[Any], int]:
        return self.numbering.number  # Not a method that calls it, which costs each step 4%.

    def batch(self, observation: Any) -> Batch:
        numbers = self.numbering.numbers(observation)
        return Batch(None, numbers.ravel(), numbers.shape)


class Tables(NumberedStates):
    """A value of its own for every state."""

    @property
    def n_features(self) -> int:  # type: ignore[override]
        return self.n_states

    def new_values(
        self, name: str, columns: int, rate: LearningRate | None, initial: float, masked: bool
    ) -> Values:
        shape = self.n_states, columns
        q = self._memory.array(name, shape, fill=initial, valid=lambda q: q < np.inf)
        self.weights[name] = q
        if masked:
            self.masks.cover(name, q, initial)
        return Table(q, step_sizes(Kesten() if rate is None else rate, self._memory, shape, name))

    def read(self, name: str, batch: Batch) -> Floats:
        self.masks.restore(batch.states)
        rows = self.weights[name].take(batch.states, axis=0)
        return self.masks.lift(name, rows, batch.states, batch.legal)

    def expose(self, name: str) -> Floats:
        self.masks.expose()
        return super().expose(name)

    def notice_edits(self) -> None:
        self.masks.restore()
