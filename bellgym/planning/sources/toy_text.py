"""Gymnasium's toy_text convention: `P[s][a]` lists (probability, s′, reward, terminated)."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from bellgym.core.errors import UnknownLayer
from bellgym.core.world import FAILS, SUCCEEDS, is_patched
from bellgym.planning.model import Model
from bellgym.planning.sources.arrays import normalised, start_distribution
from bellgym.planning.transitions import from_entries

Outcomes = dict[int, list[tuple[float, int, float, bool]]]


def _is_toy_text(cls: type) -> bool:
    return cls.__module__.startswith("gymnasium.envs.toy_text")


def _check_that_p_is_the_whole_story(env: Any) -> None:
    name, ancestry = type(env).__name__, type(env).__mro__
    discrete = [env.observation_space, env.action_space]
    if not hasattr(env, "P") or not all(
        isinstance(space, spaces.Discrete) and space.start == 0 for space in discrete
    ):
        raise UnknownLayer(
            f"{name} has no exact model: that takes one of bellgym's finite envs, or an env with "
            "Discrete spaces and a table P[state][action]."
        )
    stepper = next(cls for cls in ancestry if "step" in vars(cls))
    if is_patched(env) or (any(map(_is_toy_text, ancestry)) and not _is_toy_text(stepper)):
        raise UnknownLayer(f"{name} overrides step(), so its table P may not describe it.")
    if getattr(env, "fickle_passenger", False):
        raise UnknownLayer(f"{name}'s table P leaves out fickle_passenger. Set it to False.")


def model_of(env: Any) -> Model:
    """The model of a bare env with `P`."""
    _check_that_p_is_the_whole_story(env)
    shape = n_states, n_actions = int(env.observation_space.n), int(env.action_space.n)
    try:
        entries = [
            (state * n_actions + action, probability, successor, reward, terminated)
            for state, action in np.ndindex(shape)
            for probability, successor, reward, terminated in env.P[state][action]
            if probability != 0
        ]
        rows, probabilities, successors, rewards, ends = np.array(entries, float).T
    except (LookupError, TypeError, ValueError) as error:
        raise ValueError(
            "P[state][action] must list (probability, next_state, reward, terminated) for every "
            f"state and action: {error!r}"
        ) from None
    if not np.isfinite(rewards).all() or not np.isin(successors, np.arange(n_states)).all():
        raise ValueError("P holds a reward that is not finite, or a next state that is no state.")
    rows, successors, ends = rows.astype(np.int64), successors.astype(np.int64), ends > 0
    probabilities = normalised("P", rows, probabilities, np.ones(shape, bool))

    states = rows // n_actions
    idle = ends & (successors == states) & (rewards == 0)
    terminal = np.bincount(states[~idle], minlength=n_states) == 0
    endings = ends * SUCCEEDS  # Taxi and CliffWalking end in no other way.
    if type(env).__name__ == "FrozenLakeEnv":
        endings = ends * np.where(env.desc.ravel() == b"G", SUCCEEDS, FAILS)[successors]
    endings = np.maximum(endings, terminal[successors] * FAILS)
    live = ~terminal[states]
    columns = (column[live] for column in (rows, successors, probabilities, rewards, endings))
    return Model(
        from_entries(shape, *columns),
        terminal,
        start_distribution(getattr(env, "initial_state_distrib", None), terminal),
        np.repeat(~terminal[:, None], n_actions, axis=1),
        knows_goals=_is_toy_text(type(env)),
    )


class TableP(Mapping[int, Outcomes]):
    """A model as `P`. Each state's entry is made when it is asked for."""

    def __init__(self, model: Model) -> None:
        self._model = model

    def __getitem__(self, state: int) -> Outcomes:
        if not 0 <= state < len(self):
            raise KeyError(state)
        table, outcomes = self._model.table, {}
        for action in range(table.n_actions):
            merged: dict[tuple[int, float, bool], float] = defaultdict(float)
            for k in range(table.n_outcomes(state, action)):
                probability, (successor, reward, ending) = table.outcome(state, action, k)
                merged[successor, reward, bool(ending)] += float(probability)
            listed = [(probability, *outcome) for outcome, probability in merged.items()]
            outcomes[action] = listed or [(1.0, int(state), 0.0, True)]
        return outcomes

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return self._model.n_states
