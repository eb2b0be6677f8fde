"""Checked models from a function that lists the outcomes of a state and an action."""

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.world import CONTINUES, FAILS
from bellgym.planning.model import Model
from bellgym.planning.problems import GivenFunction, Outcomes
from bellgym.planning.sources.entries import Entries, assembled
from bellgym.planning.sources.validity import SUM_TOLERANCE


def _checked(outcomes: Outcomes, state: Hashable, action: int) -> Iterator[tuple[Any, ...]]:
    """The outcomes that can happen. An error in the user's function is left as it is."""
    listed, total = list(outcomes(state, action) or ()), 0.0
    for outcome in listed:
        try:
            probability, successor, reward, terminated = outcome
            hash(successor)
            is_valid = probability >= 0 and math.isfinite(reward) and terminated in (0, 1)
        except (TypeError, ValueError):
            is_valid = False
        if not is_valid:
            raise ValueError(
                f"outcomes({state!r}, {action}) gave {outcome!r}, but each outcome must be "
                "(probability, next_state, reward, terminated), with a hashable state such as a "
                "tuple, and a finite reward."
            )
        total += probability
        if probability:
            yield probability, successor, reward, terminated
    if listed and abs(total - 1) > SUM_TOLERANCE:
        raise ValueError(
            f"The probabilities of outcomes({state!r}, {action}) must sum to 1, but sum to "
            f"{float(total):.9g}."
        )


def from_function(problem: Any) -> Model | None:
    """See `Model.from_function`."""
    if not isinstance(problem, GivenFunction):
        return None
    n_actions = checks.integer("n_actions", problem.n_actions, 1)
    max_states = checks.integer("max_states", problem.max_states, 1)
    start = {problem.start: 1} if isinstance(problem.start, Hashable) else problem.start
    if not isinstance(start, Mapping):
        raise ValueError(f"start must be a dict of states and their probabilities; got {start!r}.")
    numbers = {state: number for number, state in enumerate(start)}
    queue, queued, listed = list(start), set(start), []
    for state in queue:
        for action in range(n_actions):
            row = numbers[state] * n_actions + action
            for chance, successor, reward, ends in _checked(problem.outcomes, state, action):
                number = numbers.setdefault(successor, len(numbers))
                listed.append((row, number, chance, reward, FAILS if ends else CONTINUES))
                if not ends and successor not in queued:
                    queued.add(successor)
                    queue.append(successor)
        if len(numbers) > max_states:
            raise ValueError(
                f"The function reaches more than max_states={max_states:,} states, such as "
                f"{queue[-1]!r}. Bound whatever grows in them, or raise max_states."
            )
    weights = np.zeros(len(numbers))
    weights[: len(start)] = list(start.values())
    if not (weights >= 0).all() or abs(weights.sum() - 1) > SUM_TOLERANCE:
        raise ValueError(f"start must hold probabilities that sum to 1; got {weights.sum():g}.")
    entries = Entries.of(listed)
    goals = np.array(list(map(problem.goal, numbers)), bool) if problem.goal else None
    legal = entries.defined((len(numbers), n_actions))
    return replace(assembled("outcomes", entries, legal, weights, goals), labels=tuple(numbers))
