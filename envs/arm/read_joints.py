"""The limits and locks in the `[arm]` table of a scene."""

import math
from collections.abc import Collection, Mapping, Sequence

from bellgym.core import checks
from bellgym.envs.arm.arm import MAX_ANGLE
from bellgym.robots import fields

_FREE = [-math.inf, math.inf]


def _range(key: str, value: object, slides: bool) -> list[float]:
    if isinstance(value, str):
        checks.keyword(key, value, ["free"])
        return _FREE
    low, high = fields.numbers(key, value, 2, "angles, low and high", -MAX_ANGLE, MAX_ANGLE)
    if not slides:
        fields.refuse_radians(key, [low, high])
    if low >= high:
        raise ValueError(
            f"{key} must go from low to high; got [{low:g}, {high:g}]. "
            "To hold a joint still, use arm.locked_deg."
        )
    return [low, high]


def read_limits(value: object, n_links: int, sliding: Collection[int] = ()) -> list[list[float]]:
    """Each joint's range, from `arm.limits_deg`."""
    if value is None:
        return [_FREE] * n_links
    ranges = fields.items("arm.limits_deg", value, "ranges, one for each joint", n_links)
    return [_range(f"arm.limits_deg[{k}]", one, k in sliding) for k, one in enumerate(ranges)]


def read_locks(
    value: object,
    limits: list[list[float]],
    names: Sequence[str] = (),
    sliding: Collection[int] = (),
) -> dict[int, float]:
    """The angle of each joint that `arm.locked_deg` calls by its number, or by its name."""
    # TOML's keys are text, and a dict's may be numbers.
    if isinstance(value, Mapping):
        value = {str(joint): angle for joint, angle in value.items()}
    locks = {}
    joints = {str(k): k for k in range(len(limits))} | {name: k for k, name in enumerate(names)}
    for joint, angle in fields.table("arm.locked_deg", value, (), joints).items():
        if joints[joint] in sliding:
            raise ValueError(f"The joint {joint} slides. Hold it with arm.locked_m, by its name.")
        low, high = (min(max(limit, -MAX_ANGLE), MAX_ANGLE) for limit in limits[joints[joint]])
        locks[joints[joint]] = checks.number(f"arm.locked_deg.{joint}", angle, low, high)
        fields.refuse_radians(f"arm.locked_deg.{joint}", [locks[joints[joint]]])
    if len(locks) == len(limits):
        raise ValueError("arm.locked_deg locks every joint. Leave at least one to move.")
    return locks
