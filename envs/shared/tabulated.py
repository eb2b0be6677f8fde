"""Functions of a state's number, looked up in a table where that is small."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from bellgym.core.arrays import Array, Ints

_MOST_BYTES = 2**25


class Tabulated:
    """Gives what `compute` gives: a fresh row for each state of a batch."""

    def __init__(self, compute: Callable[[Ints], Array], n_states: int) -> None:
        self._compute, self._n_states = compute, n_states

    @cached_property
    def _table(self) -> Array | None:
        n_bytes = self._n_states * self._compute(np.zeros(1, np.int64)).nbytes
        return self._compute(np.arange(self._n_states)) if n_bytes <= _MOST_BYTES else None

    def __call__(self, states: Ints) -> Array:
        return self._compute(states) if self._table is None else self._table.take(states, axis=0)

    def reader(self, states: Ints) -> Callable[[], Any]:
        """A function that gives the row of whatever state is then the first in `states`."""
        table, state = self._table, states.item
        if table is None:
            return lambda: self._compute(states[:1])[0]
        return lambda: table[state(0)].copy()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_table"}
