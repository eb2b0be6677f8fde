"""What the constructors of `Model` are given. Each kind has a source in `planning.sources`."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from bellgym.core.files import PathLike

#: Lists (probability, next state, reward, terminated) for a state and an action.
Outcomes = Callable[[Any, int], Iterable[tuple[float, Hashable, float, bool]] | None]
#: Says from a last step's observation, reward and info whether the episode was a success.
Verdict = Callable[[Any, float, dict[str, Any]], bool]

MAX_EXPLORED_STATES = 100_000


class GivenArrays(NamedTuple):
    """The arguments of `Model.from_arrays`."""

    transitions: Any
    rewards: Any = None
    terminal: ArrayLike | None = None
    start: ArrayLike | None = None
    goal: ArrayLike | None = None
    action_mask: ArrayLike | None = None
    axes: str | None = None
    pairs: tuple[ArrayLike, ArrayLike] | None = None


class GivenFunction(NamedTuple):
    """The arguments of `Model.from_function`."""

    outcomes: Outcomes
    start: Any
    n_actions: int
    goal: Callable[[Any], bool] | None
    max_states: int


class GivenStart(NamedTuple):
    """An env whose start is given, and need not be found out."""

    env: Any
    start: ArrayLike


class ToExplore(NamedTuple):
    """The arguments of `Model.explore`."""

    env: Any
    seeds: Any = None
    ignore: Any = ()
    max_states: int = MAX_EXPLORED_STATES
    is_success: Verdict | None = None


class SavedFile(NamedTuple):
    """The argument of `Model.load`."""

    path: PathLike
