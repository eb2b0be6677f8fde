"""The compiled loops over the copies of a vector env."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import empty, ndarray  # Python cannot cache the look-up in `np.empty`.

from bellgym.core.arrays import Array, Bools, Floats, Ints
from bellgym.core.jit import hot_loop
from bellgym.core.world import CONTINUES, SUCCEEDS, World
from bellgym.envs.shared.env import checked_commands

_INVALID_ACTION = -1
#: Takes the actions, and gives the rewards, the flags and the number of copies stepped.
Advance = Callable[[Any], tuple[Floats, Bools, int]]


@hot_loop
def step_copies(
    world: World,
    elapsed: Ints,
    ended: Bools,
    limit: int,
    n_actions: int,
    first: int,
    stop: int,
    actions: Array,
    rewards: Floats,
    flags: Bools,
) -> int:
    """Step the copies from `first` to `stop`, but reset those that had ended.

    The rows of `flags` are terminated, truncated, succeeded and stepped.
    Returns how many copies were stepped.
    """
    invalid = False
    if n_actions:
        for action in actions.flat:
            invalid |= (action < 0) | (action >= n_actions)
    if invalid:
        return _INVALID_ACTION
    n_stepped = 0
    for i in range(first, stop):
        stepped = not ended[i]
        if stepped:
            reward, ending = world.step(i, actions[i])
            steps = elapsed[i] + 1
        else:
            world.reset(i)
            reward, ending, steps = 0.0, CONTINUES, 0
        terminated, truncated = ending != CONTINUES, steps >= limit
        elapsed[i], rewards[i], ended[i] = steps, reward, terminated | truncated
        flags[0, i], flags[1, i] = terminated, truncated
        flags[2, i], flags[3, i] = ending == SUCCEEDS, stepped
        n_stepped += stepped
    return n_stepped


@hot_loop
def reset_copies(world: World, elapsed: Ints, ended: Bools, chosen: Bools) -> None:
    for i in range(len(chosen)):
        if chosen[i]:
            world.reset(i)
            elapsed[i], ended[i] = 0, False


def advancer(step: Callable[..., int], shape: tuple[int, ...], n_actions: int) -> Advance:
    """A bound `step_copies` that takes any actions of this shape, and gives fresh arrays."""
    n, flags_shape, flag = shape[0], (4, shape[0]), np.dtype(bool)
    ready = np.dtype(np.int64) if n_actions else None

    def refusal(actions: Any) -> ValueError:
        return ValueError(
            f"actions must be {n} integers from 0 to {n_actions - 1}; got {actions!r}."
        )

    def converted(actions: Any) -> Array:
        if not n_actions:
            return checked_commands(actions, shape)
        array = np.asarray(actions)
        if array.dtype.kind not in "iu" or array.shape != shape:
            raise refusal(actions)
        return np.array(array, np.int64)

    def advance(actions: Any) -> tuple[Floats, Bools, int]:
        if not (
            type(actions) is ndarray
            and actions.dtype is ready
            and actions.shape == shape
            and actions.flags.c_contiguous
        ):
            actions = converted(actions)
        rewards, flags = empty(n), empty(flags_shape, flag)
        if (n_stepped := step(actions, rewards, flags)) < 0:
            raise refusal(actions)
        return rewards, flags, n_stepped

    return advance
