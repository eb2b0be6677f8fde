"""Pulling a path taut. Every new stretch is certified."""

from bellgym.core.arrays import Floats
from bellgym.core.jit import hot_loop, inlined
from bellgym.core.random import Random, uniform
from bellgym.robots.certify import Certifier, can_move
from bellgym.robots.search import copy, distance, interpolate

_ROUNDS = 2
#: A change that saves fewer radians than this is not worth certifying.
_LEAST_PULL, _LEAST_CUT = 0.01, 0.04


@inlined
def _skip_waypoints(certifier: Certifier, path: Floats, count: int) -> int:
    """From each waypoint, go straight to the last one that can be reached."""
    here = kept = 0
    while here < count - 1:
        ahead = count - 1
        while ahead > here + 1 and not can_move(certifier, path[kept], path[ahead]):
            ahead -= 1
        here, kept = ahead, kept + 1
        copy(path[ahead], path[kept])
    return kept + 1


@inlined
def _pull(certifier: Certifier, path: Floats, corner: int, rng: Random, trial: Floats) -> None:
    """Move some joints of a waypoint toward the line between its neighbours.

    An obstacle seldom constrains every joint, so the others can be straightened.
    """
    before, here, after = path[corner - 1], path[corner], path[corner + 1]
    first, second = distance(before, here), distance(here, after)
    interpolate(before, after, first / (first + second + 1e-300), trial)
    for j in range(len(trial)):
        trial[j] = trial[j] if uniform(rng) < 0.5 else here[j]
    gain = first + second - distance(before, trial) - distance(trial, after)
    if (
        gain > _LEAST_PULL
        and can_move(certifier, before, trial)
        and can_move(certifier, trial, after)
    ):
        copy(trial, here)


@inlined
def _cut_corners(certifier: Certifier, path: Floats, count: int, spare: Floats) -> int:
    """Replace each waypoint by a point on either side of it, if those can be joined."""
    copy(path[0], spare[0])
    kept = 1
    for corner in range(1, count - 1):
        here, one, other, share = path[corner], spare[kept], spare[kept + 1], 0.5
        while True:
            interpolate(here, spare[kept - 1], share, one)
            interpolate(here, path[corner + 1], share, other)
            if distance(one, here) + distance(here, other) - distance(one, other) <= _LEAST_CUT:
                copy(here, one)
                kept += 1
                break
            if can_move(certifier, one, other):
                kept += 2
                break
            share /= 2
    copy(path[count - 1], spare[kept])
    for row in range(kept + 1):
        copy(spare[row], path[row])
    return kept + 1


@hot_loop
def shorten(certifier: Certifier, path: Floats, count: int, spare: Floats, rng: Random) -> int:
    """Shorten the first `count` rows of `path` in place. Returns how many there are then."""
    for _ in range(_ROUNDS):
        count = _skip_waypoints(certifier, path, count)
        for corner in range(1, count - 1):
            _pull(certifier, path, corner, rng, spare[0])
        if 2 * count <= len(path):
            count = _cut_corners(certifier, path, count, spare)
    return _skip_waypoints(certifier, path, count)
