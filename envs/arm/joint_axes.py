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


def _multiples(limits: Sequence[float], resolution: int) -> range:
    """The multiples of the step, 360° / resolution, at which a joint can stand."""
    if math.isinf(limits[0]):
        return range(-(resolution // 2), resolution - resolution // 2)
    low, high = (limit * resolution / 360 for limit in limits)
    return range(math.ceil(low - 1e-9), math.floor(high + 1e-9) + 1)


def _shape(arm: Arm, resolution: Sequence[int]) -> tuple[int, ...]:
    return tuple(map(len, map(_multiples, arm.limits_deg.tolist(), resolution)))


def _moves(n_joints: int, one_joint: bool) -> Ints:
    """In dictionary order, so that the k-th move from the end undoes the k-th."""
    if one_joint:
        each = np.eye(n_joints, dtype=np.int64)
        return np.concatenate([-each, each[::-1]])
    every = np.indices((3,) * n_joints, np.int64).reshape(n_joints, -1).T - 1
    return np.ascontiguousarray(every[every.any(axis=1)])


def require_room(arm: Arm, resolution: Sequence[int], one_joint: bool, n_checks: int) -> None:
    """Refuse a lattice that would take more than half of the memory, and name one that fits."""
    n_joints, budget = len(arm.joints), machine.memory_bytes() // 2
    n_moves = 2 * n_joints if one_joint else 3**n_joints - 1

    def n_bytes(n_states: int) -> int:
        # A neighbour and a payoff per move, a gap per check, and room to search for a path.
        return n_states * (5 * n_moves + 8 * n_checks + 80) + 24 * n_moves * (n_joints + n_checks)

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


def joint_axes(arm: Arm, resolution: Sequence[int], one_joint: bool) -> tuple[Axes, list[Floats]]:
    """The lattice's axes, and the angles along each."""
    ticks = []
    for joint, limits, n in zip(arm.joints, arm.limits_deg.tolist(), resolution, strict=True):
        multiples = _multiples(limits, n)
        if len(multiples) < 2:
            raise ValueError(
                f"arm.limits_deg[{joint}] holds {'only one' if multiples else 'no'} multiple of "
                f"{360 / n:g}°, so the joint cannot move. Check that the limits are in degrees, "
                "use a finer resolution, or lock the joint."
            )
        ticks.append((np.arange(multiples.start, multiples.stop) * 360 / n).clip(*limits))
    moves = _moves(len(ticks), one_joint)
    return Axes(_shape(arm, resolution), 360 / np.array(resolution), arm.wraps, moves), ticks
