"""Cumulative regret: what the training episodes paid, against the best that could be expected."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.core.errors import UnboundedValues
from bellgym.planning import Model, evaluate, solve
from bellgym.planning.model import what_defines
from bellgym.planning.solvers.auto import find_optimum
from bellgym.planning.solvers.horizon import solve_within
from bellgym.planning.solvers.look_alike import all_look_alike

_MOST_REMEMBERED = 10_000
#: Every job builds its env anew, and a long horizon can take seconds to solve.
_best_returns: dict[str, float] = {}


def never_ends(model: Model) -> bool:
    """Whether a task is one endless episode."""
    return model.max_steps is None and not model.is_episodic


def _solved(model: Model) -> float:
    if never_ends(model):
        return solve(model, criterion="average").value
    try:
        if all_look_alike(model):  # No agent can do better than the best way to draw actions.
            best = solve(model, 1.0)
            return evaluate(best, model, deterministic=False, horizon=model.max_steps).value
        if model.max_steps is not None:
            return solve_within(model, 1.0, model.max_steps).value
        values = find_optimum(model, 1.0, None).choices.values
    except UnboundedValues:
        return np.nan
    return float(model.start[model.start_states] @ values[model.start_states])


def model_digest(model: Model) -> str:
    """The same for all models of one task."""
    digest = hashlib.sha256()
    for part in what_defines(model):
        digest.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return digest.hexdigest()


def best_return(model: Model) -> float:
    """The optimal undiscounted return of an episode or, if the task `never_ends`, of a step.

    It is NaN where an episode without a time limit can earn or cost without bound.
    """
    if (key := model_digest(model)) not in _best_returns:
        if len(_best_returns) >= _MOST_REMEMBERED:
            _best_returns.clear()
        best = _solved(model)
        _best_returns[key] = best if np.isfinite(best) else np.nan
    return _best_returns[key]


class Yardstick:
    """What regret is counted against.

    Args:
        models: The task's, in its own rewards. A maze that changes has one for each phase.
        change_steps: After how many steps each later one begins.
    """

    def __init__(self, models: Sequence[Model], change_steps: Ints | Sequence[int] = ()) -> None:
        self._models, self._change_steps = models, np.asarray(change_steps)

    @cached_property
    def _best(self) -> Floats:
        return np.array([best_return(model) for model in self._models])

    @cached_property
    def counts_steps(self) -> bool:
        """Whether there are no episodes to count."""
        return never_ends(self._models[0])

    def of_episodes(self, returns: Floats, lengths: Ints, first_step: int) -> float:
        """The regret of consecutive episodes. Each is held to the phase in which it began."""
        if not len(returns):
            return 0.0
        if len(self._models) == 1:
            return float((self._best[0] - returns).sum())
        beginnings = first_step + np.cumsum(lengths) - lengths
        phases = np.searchsorted(self._change_steps, beginnings, "right")
        return float((self._best[phases] - returns).sum())

    def of_steps(self, steps: int, total_reward: float) -> float:
        """The regret of an endless episode so far."""
        return float(steps * self._best[0] - total_reward)
