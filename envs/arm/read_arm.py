"""The `[arm]` table of a scene."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bellgym.core import checks
from bellgym.envs.arm.arm import MAX_ANGLE, Arm
from bellgym.envs.arm.presets import ARMS, HOUSINGS
from bellgym.envs.arm.read_joints import read_limits, read_locks
from bellgym.envs.arm.read_urdf_arm import read_urdf_arm
from bellgym.envs.arm.table_arm import Table, table_arm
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


def read_arm(value: object, folder: Path = Path()) -> Arm:
    """The arm that a scene's `arm` table describes. Its paths start from `folder`."""
    if isinstance(value, Mapping) and "urdf" in value:
        return read_urdf_arm(value, folder)
    settings = fields.table("arm", value, (), (*_KEYS, "urdf"))
    if sum(key in settings for key in ("links", "dh", "preset")) != 1:
        raise ValueError("arm needs exactly one of the keys 'links', 'dh', 'preset' and 'urdf'.")
    if "convention" in settings and "dh" not in settings:
        raise ValueError("arm.convention applies only to a table of your own, in arm.dh.")
    housing = ""
    if "preset" in settings:
        preset = checks.keyword("arm.preset", settings["preset"], ARMS)
        housing = preset if preset in HOUSINGS and "radius" not in settings else ""
        settings = ARMS[preset] | dict(settings)
    dh, base = _dh_table(settings), (0.0, 0.0)
    convention = settings.get("convention", "standard")
    if checks.keyword("arm.convention", convention, ["standard", "modified"]) == "modified":
        dh, base = _from_modified(dh)
    limits = read_limits(settings.get("limits_deg"), len(dh))
    locks = read_locks(settings.get("locked_deg", {}), limits)
    table = Table(
        tuple(map(tuple, dh)),
        base,
        tuple(map(tuple, limits)),
        tuple(locks.items()),
        fields.length("arm.radius", settings.get("radius", 0), 0),
        housing,
        checks.flag("arm.self_collision", settings.get("self_collision", True)),
    )
    if table.length < fields.MIN_LENGTH:
        raise ValueError(f"arm.{'links' if 'links' in settings else 'dh'} gives the arm no length.")
    return table_arm(table, 2 if "links" in settings else 3)
