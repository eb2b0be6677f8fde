"""From a problem's definition to a table of outcomes that is quick to sample."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from bellgym.core.arrays import Ints
from bellgym.envs.shared.guided_table import GuidedTable, guided
from bellgym.planning.transitions import from_entries

MOST_OUTCOMES = 20_000_000


class Branch(NamedTuple):
    """One way in which a step can go. Each field is a number, or an array over the states and
    actions. A last axis that is longer than 1 stands for several branches.
    """

    probability: Any
    successor: Any
    reward: Any
    ending: Any = None  # By default, that of the successor.


def require_room(n_outcomes: int) -> None:
    """Refuse a problem that is too large, before its memory is taken."""
    if n_outcomes > MOST_OUTCOMES:
        raise ValueError(
            f"This problem would have at least {n_outcomes:,} outcomes; the limit is "
            f"{MOST_OUTCOMES:,}. Choose a smaller one."
        )


def table_of(
    branches: Iterable[Branch], shape: tuple[int, ...], n_actions: int, endings: Ints
) -> GuidedTable:
    """The table of all the branches that can happen.

    Args:
        branches: Their arrays have a row for each state that is not terminal.
        shape: The sizes of a state's coordinates. Successors are given by their coordinates.
        n_actions: How many actions there are.
        endings: How entering each state ends the episode.
    """
    pairs = np.flatnonzero(endings == 0)[:, None, None] * n_actions + np.arange(n_actions)[:, None]
    columns, size = [], 0
    for probability, successor, reward, ending in branches:
        *coordinates, rows, probability, reward, ending = np.broadcast_arrays(
            *(successor if len(shape) > 1 else [successor]),
            *(pairs, probability, reward, -1 if ending is None else ending),
        )
        possible = probability > 0
        require_room(size := size + int(np.count_nonzero(possible)))
        successor = np.ravel_multi_index([axis[possible] for axis in coordinates], shape)
        ending = np.where(ending[possible] < 0, endings[successor], ending[possible])
        columns.append((rows[possible], successor, probability[possible], reward[possible], ending))
    entries = map(np.concatenate, zip(*columns, strict=True))
    return guided(from_entries((len(endings), n_actions), *entries))
