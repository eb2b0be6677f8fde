"""The compiled loops over the copies of a vector env."""

from bellgym.core.arrays import Array, Bools, Floats, Ints
from bellgym.core.jit import hot_loop
from bellgym.core.world import CONTINUES, SUCCEEDS, World

_INVALID_ACTION = -1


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
