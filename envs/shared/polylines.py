"""Paths of straight stretches, in any number of dimensions, and how to pull them taut."""

from collections.abc import Callable

import numpy as np

from bellgym.core.arrays import Bools, Floats

#: Whether the straight stretch from a point, or from each of several, to each of others is free.
CanMove = Callable[[Floats, Floats], Bools]

_PASSES = 4
_LOOKAHEAD = 400  # waypoints, so that the work grows with a path's length and not its square


def lengths(waypoints: Floats) -> Floats:
    """Of each stretch."""
    return np.asarray(np.sqrt(((waypoints[1:] - waypoints[:-1]) ** 2).sum(axis=1)))


def subdivided(waypoints: Floats, longest: float) -> Floats:
    """The same path, with waypoints added until no stretch is longer than `longest`."""
    counts = np.ceil(lengths(waypoints) / longest).astype(int)
    stretch = np.repeat(np.arange(len(counts)), counts)
    steps_in = np.arange(len(stretch)) - (counts.cumsum() - counts)[stretch]
    step = np.diff(waypoints, axis=0)[stretch] / counts[stretch, None]
    return np.concatenate([steps_in[:, None] * step + waypoints[stretch], waypoints[-1:]])


def evenly_spaced(waypoints: Floats, count: int) -> Floats:
    """`count` points along a path, from its first to its last."""
    travelled = np.append(0, lengths(waypoints).cumsum())
    marks = np.linspace(0, travelled[-1], count)
    return np.column_stack([np.interp(marks, travelled, values) for values in waypoints.T])


def skipping_ahead(waypoints: Floats, can_move: CanMove) -> Floats:
    """From each waypoint, go straight to the last one that a certified stretch reaches."""
    kept = [0]
    while (here := kept[-1]) < len(waypoints) - 1:
        ahead = waypoints[here + 2 : here + _LOOKAHEAD]
        reachable = np.flatnonzero(can_move(waypoints[here], ahead))
        kept.append(here + 2 + int(reachable[-1]) if len(reachable) else here + 1)
    return waypoints[kept]


def shortened(waypoints: Floats, can_move: CanMove, spacing: float) -> Floats:
    """Pull a path taut, from each end in turn. Every new stretch is certified.

    Args:
        waypoints: (n, dims) A path that is free already.
        can_move: The certifier.
        spacing: How far apart the points are at which a shortcut may join the path.
    """
    for _ in range(_PASSES if spacing else 0):
        waypoints = skipping_ahead(subdivided(waypoints, spacing), can_move)[::-1]
    return waypoints
