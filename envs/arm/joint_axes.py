"""Which joint angles the lattice holds, and whether it fits in memory."""

import math
from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.envs.arm import machine
from bellgym.envs.arm.arm import Arm
from bellgym.envs.arm.scene import MIN_RESOLUTION
from bellgym.envs.shared.lattice import Axes

_MAX_STATES = 2**31 - 1
_SOLVING_BYTES = 25  # for each action in each state that can move


class NoRoom(ValueError):
    """A lattice would not fit in memory."""


def _multiples(limits: Sequence[float], resolution: int, slides: bool) -> range:
    """The multiples of its step at which a joint can stand. A slide's count from its low end."""
    if slides:
        return range(1 + resolution * (limits[0] < limits[1]))
    if math.isinf(limits[0]):
        return range(-(resolution // 2), resolution - resolution // 2)
    low, high = (limit * resolution / 360 for limit in limits)
    return range(math.ceil(low - 1e-9), math.floor(high + 1e-9) + 1)


def _shape(arm: Arm, resolution: Sequence[int]) -> tuple[int, ...]:
    return tuple(map(len, map(_multiples, arm.limits_deg.tolist(), resolution, arm.slides)))


def _moves(n_joints: int, one_joint: bool) -> Ints:
    """In dictionary order, so that the k-th move from the end undoes the k-th."""
    if one_joint:
        each = np.eye(n_joints, dtype=np.int64)
        return np.concatenate([-each, each[::-1]])
    every = np.indices((3,) * n_joints, np.int64).reshape(n_joints, -1).T - 1
    return np.ascontiguousarray(every[every.any(axis=1)])


def require_room(arm: Arm, resolution: Sequence[int], one_joint: bool) -> None:
    """Refuse a lattice that would take more than half of the memory, and name one that fits."""
    n_joints, budget = len(arm.joints), machine.memory_bytes() // 2
    n_moves = 2 * n_joints if one_joint else 3**n_joints - 1

    def n_bytes(n_states: int) -> int:
        # A neighbour and a payoff per move, a share per set of joints, and room to search.
        n_sets = n_joints if one_joint else 2**n_joints - 1
        return n_states * (5 * n_moves + 4 * n_sets + 80) + 24 * n_moves * n_joints

    def too_large(resolution: Sequence[int]) -> bool:
        n_states = math.prod(max(size, 1) for size in _shape(arm, resolution))
        return n_states > _MAX_STATES or n_bytes(n_states) > budget

    if not too_large(resolution):
        return
    candidates = range(MIN_RESOLUTION, max(resolution) + 1)
    n_fitting = bisect_right(candidates, False, key=lambda n: too_large([n] * n_joints))
    advice = (
        f"resolution = {candidates[n_fitting - 1]} would fit" if n_fitting else "No resolution fits"
    )
    n_states = math.prod(_shape(arm, resolution))
    raise NoRoom(
        f"The lattice would have {_rounded(n_states)} states with {_rounded(n_moves)} actions, "
        f"and need {_rounded(-(-n_bytes(n_states) // 10**9))} GB of memory; the limit here is "
        f"{budget / 1e9:.1f} GB. {advice}. Joints in arm.locked_deg take no room"
        + ("." if one_joint else ', and moves="single" takes less.')
    )


def require_room_for_model(n_states: int, n_moves: int) -> None:
    """Refuse an exact model that could not be solved in all of the memory."""
    needed, memory = _SOLVING_BYTES * n_states * n_moves, machine.memory_bytes()
    if needed > memory:
        raise ValueError(
            f"An exact model of {n_states:,} states with {n_moves:,} actions needs about "
            f"{needed / 1e9:.2g} GB of memory, and there are {memory / 1e9:.2g} GB. Use a coarser "
            'resolution, lock joints or pass moves="single". plan() needs no model.'
        )


def _rounded(count: int) -> str:
    return f"{count:,}" if count < 10**15 else f"about 10^{math.log10(count):.0f}"


def _ticks(joint: int, limits: Sequence[float], resolution: int, slides: bool) -> Floats:
    multiples = _multiples(limits, resolution, slides)
    if len(multiples) < 2:
        held = f"{'only one' if multiples else 'no'} multiple of {360 / resolution:g}°"
        raise ValueError(
            f"arm.limits_deg[{joint}] holds {'only one value' if slides else held}, so the joint "
            "cannot move. Check that the limits are in degrees, use a finer resolution, or lock "
            "the joint."
        )
    if slides:
        return np.linspace(limits[0], limits[1], len(multiples))
    return (np.arange(multiples.start, multiples.stop) * 360 / resolution).clip(
        limits[0], limits[1]
    )


def joint_axes(arm: Arm, resolution: Sequence[int], one_joint: bool) -> tuple[Axes, list[Floats]]:
    """The lattice's axes, with their spacing in degrees, and each joint's values along its own."""
    ticks = list(map(_ticks, arm.joints, arm.limits_deg.tolist(), resolution, arm.slides))
    spans = np.where(arm.slides, (arm.limits_deg[:, 1] - arm.limits_deg[:, 0]) * arm.weights, 360)
    moves = _moves(len(ticks), one_joint)
    return Axes(tuple(map(len, ticks)), spans / resolution, arm.wraps, moves), ticks
