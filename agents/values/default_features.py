"""What an agent's `features` argument asks for, and what it gets if it asks for nothing."""

import copy
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from bellgym.agents.values.features import Features, OneHot, Tiles, TilesAndBins
from bellgym.agents.values.legality import checked_masks, legality_of
from bellgym.core import boxes
from bellgym.core.arrays import Floats
from bellgym.core.frozen import read_only
from bellgym.core.spaces import Numbering
from bellgym.core.trials import twin_of, unnoticed
from bellgym.core.users_code import is_ours
from bellgym.core.world import Env

GivenFeatures: TypeAlias = Features | OneHot | ArrayLike | Callable[[Any], ArrayLike]

_TRIAL_STEPS = 2000
_TILES = 8
_MARGIN = 1000  # how far the tiles go on beyond what the trial saw, in multiples of that range
_MOST_JOINT_INPUTS = 8
_LOOSE = 32  # Bounds are ignored if they are this many times wider than what an input shows.
_MOST_TABULATED = 10**6


def checked_features(features: GivenFeatures | None, env: Env) -> Any:
    """A kind of features, a read-only matrix with a row for each state, or a function."""
    space = env.observation_space
    numbering = Numbering(space) if Numbering.suits(space) else None
    if features is None:
        return OneHot() if numbering else default_features(env)
    if isinstance(features, Features):
        if not is_ours(features.basis):  # Nothing would check the indices that it gives.
            raise ValueError("Give features of your own as a function or a matrix.")
        return features
    if isinstance(features, type | str):
        raise ValueError(
            f"features must be such as Tiles(), a matrix or a function; got {features!r}."
        )
    if callable(features) and not (numbering and numbering.size <= _MOST_TABULATED):
        return features
    if numbering is None:
        raise ValueError(
            f"One-hot features and a matrix of features need numbered states; got {space}. "
            "Use Tiles() or a function."
        )
    if isinstance(features, OneHot):
        return features
    return _matrix(
        list(map(features, numbering.each())) if callable(features) else features, numbering
    )


def _matrix(rows: Any, numbering: Numbering) -> Floats:
    wanted = f"features must give a row of finite numbers for each of {numbering.size} states"
    try:
        matrix = np.array(rows, float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{wanted}: {error}") from None
    if matrix.ndim != 2 or len(matrix) != numbering.size:
        raise ValueError(f"{wanted}; got shape {matrix.shape}.")
    if not (np.isfinite(matrix).all() and matrix.any()):
        raise ValueError(f"{wanted}, and not only zeros.")
    return read_only(matrix)


def default_features(env: Env) -> Features:
    """Eight tiles across each input's bounds or, if those say little, across its actual range."""
    if not isinstance(env.observation_space, spaces.Box):
        raise ValueError(
            f"An agent with default features needs Box observations; got {env.observation_space}. "
            "Wrap the env in gymnasium.wrappers.FlattenObservation, or give a function as features."
        )
    space = boxes.require_box(env.observation_space, "An agent with default features")
    kind = Tiles if space.low.size <= _MOST_JOINT_INPUTS else TilesAndBins
    low, high = boxes.bounds(space)
    is_open = np.isinf(high - low)
    least = most = low
    if (trial := twin_of(env)) is not None:
        with unnoticed():
            least, most = _range_in_a_trial(trial, space, enough=(high - low) / _LOOSE)
        is_open |= (least < most) & (most - least < (high - low) / _LOOSE)
    elif is_open.any():
        raise ValueError(
            "The observations are unbounded, and the env cannot be copied to find their range. "
            "Pass features=Tiles(limits=(low, high))."
        )
    if not is_open.any():
        return kind() if kind is Tiles else kind(hash_bits=18)
    span = np.where(most > least, most - least, np.where(most != 0, abs(most), 1.0))
    low = np.where(is_open, least - _MARGIN * span, low)
    high = np.where(is_open, least + (_MARGIN + 1) * span, np.where(high > low, high, low + 1))
    tiles = np.where(is_open, (2 * _MARGIN + 1) * _TILES, _TILES)
    hash_bits = min(max(math.ceil(space.low.size * math.log2(_TILES + 1)) + 5, 16), 18)
    return kind(tiles=tiles.tolist(), limits=[low.tolist(), high.tolist()], hash_bits=hash_bits)


def _range_in_a_trial(trial: Env, space: spaces.Box, enough: Floats) -> tuple[Floats, Floats]:
    """The least and the most of each input in random legal play, until all have varied `enough`."""
    actions = copy.deepcopy(trial.action_space)
    actions.seed(0)
    legality, (observation, info) = legality_of(trial, None), trial.reset(seed=0)
    least = most = boxes.flat_points(space, observation)
    for _ in range(_TRIAL_STEPS):
        if (most - least >= enough).all():
            break
        mask = legality.now(info)
        legal = None if mask is None else checked_masks(mask)[0].astype(np.int8)
        observation, _, terminated, truncated, info = trial.step(actions.sample(legal))
        points = [boxes.flat_points(space, observation)]
        if terminated or truncated:
            observation, info = trial.reset()
            points.append(boxes.flat_points(space, observation))
        for point in points:
            least, most = np.minimum(least, point), np.maximum(most, point)
    return least, most
