"""From the states that a search has found to a model, with as few states as it needs."""

from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from bellgym.core.arrays import Array, Ints
from bellgym.core.spaces import Numbering
from bellgym.planning.exploring.search import Search
from bellgym.planning.model import Model
from bellgym.planning.observations import Shown, stacked
from bellgym.planning.sources.entries import Entries, assembled

_MOST_UNSEEN = 200_000  # States are numbered as the observations are if this many more will do.


def _scrambled(numbers: Array) -> Array:
    """SplitMix64's finaliser, under which a sum of numbers is as good as their multiset."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        numbers = (numbers ^ (numbers >> np.uint64(shift))) * np.uint64(factor)
    return numbers


def _ranks(*columns: Array) -> Ints:
    """Equal rows get equal numbers."""
    ranks = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        values, own = np.unique(column, return_inverse=True)
        ranks = np.unique(ranks * len(values) + own, return_inverse=True)[1]
    return ranks


def equivalent_states(looks: Ints, entries: Entries, n_actions: int) -> Ints:
    """A class for each state. Within one, no sequence of actions can tell two states apart.

    States begin in classes by their looks. A class is split until all its states have the same
    outcomes, as classes, with the same probabilities and rewards.
    """
    states, actions = np.divmod(entries.rows, n_actions)
    kinds = _ranks(actions, entries.probabilities.round(14), entries.rewards, entries.endings)
    kinds, classes = _scrambled(kinds.astype(np.uint64) + np.uint64(1)), _ranks(looks)
    while classes.max() + 1 < len(classes):
        futures = np.zeros(len(classes), np.uint64)
        np.add.at(
            futures, states, _scrambled(kinds + classes[entries.successors].astype(np.uint64))
        )
        if (finer := _ranks(classes, futures)).max() == classes.max():
            break
        classes = finer
    return classes


def _as_observations(space: Any, observations: list[Any]) -> tuple[Numbering, Ints] | None:
    """The observations' own numbers, if they have any and those are not too many."""
    is_plain = isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.Tuple)
    if not is_plain or not Numbering.suits(space):
        return None
    if (numbering := Numbering(space)).size > len(observations) + _MOST_UNSEEN:
        return None
    try:
        return numbering, np.array(list(map(numbering.number, observations)))
    except ValueError:  # The env shows something outside its space.
        return None


def model_from(search: Search) -> tuple[Model, int]:
    """The model, and how many of its live states look like another."""
    n_actions, space = search.runner.n_actions, search.runner.env.observation_space
    entries = Entries.of([
        (number * n_actions + action, state, chance, reward, ending)
        for (number, action), outcomes in search.outcomes.items()
        for (state, reward, ending, _), chance in outcomes.items()
    ])  # fmt: skip
    is_live = np.isin(np.arange(len(search.states)), search.queue)
    sights = np.array([state.observation for state in search.states])
    legal = np.frombuffer(b"".join(x.mask or b"\1" * n_actions for x in search.states), bool)
    legal = legal.reshape(-1, n_actions) & is_live[:, None]
    classes = equivalent_states(_ranks(sights, is_live, *legal.T), entries, n_actions)

    # The first state of each class stands for it.
    used = np.union1d(search.queue, entries.successors).astype(int)
    kept = np.sort(used[np.unique(classes[used], return_index=True)[1]])
    live, by_class = kept[is_live[kept]], np.zeros(classes.max() + 1, int)
    n_alike = int((np.bincount(sights[live])[sights[live]] > 1).sum())
    shown = [search.observations[sight] for sight in sights[kept]]
    if not n_alike and (own := _as_observations(space, shown)):
        by_class[classes[kept]], shown = own[1], list(own[0].each())
    else:
        by_class[classes[kept]] = np.arange(len(kept))
        if isinstance(space, spaces.Discrete) and len(shown) == space.n:
            shown.append(shown[0])  # So an array by observations is never taken for one by states.
    numbers = by_class[classes]

    entries = entries.where(np.isin(entries.rows // n_actions, live))
    states, actions = np.divmod(entries.rows, n_actions)
    entries = entries._replace(
        rows=numbers[states] * n_actions + actions, successors=numbers[entries.successors]
    )
    mask = np.zeros((len(shown), n_actions), bool)
    mask[numbers[live]] = legal[live]
    start = np.bincount(numbers[list(search.starts)], list(search.starts.values()), len(shown))
    model = replace(
        assembled("The env's outcomes", _merged(entries), mask, start),
        knows_goals=search.knows_goals,
        observation_space=space,
        present=Shown(stacked(space, shown)),
        first_action=search.runner.first_action,
    )
    return model, n_alike


def _merged(entries: Entries) -> Entries:
    """With one entry in place of those that differ only in their probability."""
    groups = _ranks(entries.rows, entries.successors, entries.rewards, entries.endings)
    firsts = np.unique(groups, return_index=True)[1]
    merged = Entries._make(column[firsts] for column in entries)
    return merged._replace(probabilities=np.bincount(groups, entries.probabilities).astype(float))
