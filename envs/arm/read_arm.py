"""The `[arm]` table of a scene."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.envs.arm.kinematics import MAX_ANGLE, Arm
from bellgym.envs.arm.presets import ARMS
from bellgym.robots import fields

MAX_LINKS = 64
_KEYS = (
    "links",
    "dh",
    "convention",
    "preset",
    "radius",
    "limits_deg",
    "locked_deg",
    "self_collision",
)
_DH_BOUNDS = {
    "d": fields.MAX_LENGTH,
    "a": fields.MAX_LENGTH,
    "alpha_deg": MAX_ANGLE,
    "offset_deg": MAX_ANGLE,
}
_FREE = [-math.inf, math.inf]


def _dh_row(key: str, row: object) -> list[float]:
    given, numbers = fields.table(key, row, (), _DH_BOUNDS), []
    for name, bound in _DH_BOUNDS.items():
        numbers.append(x := checks.number(f"{key}.{name}", given.get(name, 0), -bound, bound))
        if name.endswith("_deg"):
            fields.refuse_radians(f"{key}.{name}", [x])
    return numbers


def _dh_table(settings: Mapping[str, Any]) -> list[list[float]]:
    if "links" in settings:
        links = enumerate(fields.items("arm.links", settings["links"], "lengths", 1, MAX_LINKS))
        return [[0.0, fields.length(f"arm.links[{k}]", a, 0), 0.0, 0.0] for k, a in links]
    rows = fields.items("arm.dh", settings["dh"], "tables", 1, MAX_LINKS)
    return [_dh_row(f"arm.dh[{k}]", row) for k, row in enumerate(rows)]


def _from_modified(rows: list[list[float]]) -> tuple[list[list[float]], tuple[float, float]]:
    """Craig's table as a standard one, and its base: each a and α belongs to the joint before."""
    base, *later = [(a, alpha) for _, a, alpha, _ in rows]
    shifted = zip(rows, [*later, (0.0, 0.0)], strict=True)
    return [[d, a, alpha, offset] for (d, _, _, offset), (a, alpha) in shifted], base


def _range(key: str, value: object) -> list[float]:
    if isinstance(value, str):
        checks.keyword(key, value, ["free"])
        return _FREE
    low, high = fields.numbers(key, value, 2, "angles, low and high", -MAX_ANGLE, MAX_ANGLE)
    fields.refuse_radians(key, [low, high])
    if low >= high:
        raise ValueError(
            f"{key} must go from low to high; got [{low:g}, {high:g}]. "
            "To hold a joint still, use arm.locked_deg."
        )
    return [low, high]


def _limits(value: object, n_links: int) -> list[list[float]]:
    if value is None:
        return [_FREE] * n_links
    ranges = fields.items("arm.limits_deg", value, "ranges, one for each joint", n_links)
    return [_range(f"arm.limits_deg[{k}]", one) for k, one in enumerate(ranges)]


def _locks(value: object, limits: list[list[float]]) -> dict[int, float]:
    # TOML's keys are text, and a dict's may be numbers.
    if isinstance(value, Mapping):
        value = {str(joint): angle for joint, angle in value.items()}
    locks = {}
    joints = [str(joint) for joint in range(len(limits))]
    for joint, angle in fields.table("arm.locked_deg", value, (), joints).items():
        low, high = np.clip(limits[int(joint)], -MAX_ANGLE, MAX_ANGLE)
        locks[int(joint)] = checks.number(f"arm.locked_deg.{joint}", angle, low, high)
        fields.refuse_radians(f"arm.locked_deg.{joint}", [locks[int(joint)]])
    if len(locks) == len(limits):
        raise ValueError("arm.locked_deg locks every joint. Leave at least one to move.")
    return locks


def read_arm(value: object) -> Arm:
    """The arm that a scene's `arm` table describes."""
    settings = fields.table("arm", value, (), _KEYS)
    if sum(key in settings for key in ("links", "dh", "preset")) != 1:
        raise ValueError("arm needs exactly one of the keys 'links', 'dh' and 'preset'.")
    if "convention" in settings and "dh" not in settings:
        raise ValueError("arm.convention applies only to a table of your own, in arm.dh.")
    if "preset" in settings:
        settings = ARMS[checks.keyword("arm.preset", settings["preset"], ARMS)] | dict(settings)
    dh, base = _dh_table(settings), (0.0, 0.0)
    convention = settings.get("convention", "standard")
    if checks.keyword("arm.convention", convention, ["standard", "modified"]) == "modified":
        dh, base = _from_modified(dh)
    limits = _limits(settings.get("limits_deg"), len(dh))
    locks = _locks(settings.get("locked_deg", {}), limits)
    joints = tuple(joint for joint in range(len(dh)) if joint not in locks)
    arm = Arm(
        dh=np.array(dh),
        radius=fields.length("arm.radius", settings.get("radius", 0), 0),
        dims=2 if "links" in settings else 3,
        joints=joints,
        locked_deg=locks,
        limits_deg=np.array([limits[joint] for joint in joints]),
        self_collision=checks.flag("arm.self_collision", settings.get("self_collision", True)),
        base=base,
    )
    if arm.reach < fields.MIN_LENGTH:
        raise ValueError(f"arm.{'links' if arm.dims == 2 else 'dh'} gives the arm no length.")
    return arm
