"""The `[[obstacles]]` tables of a scene."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.envs.arm.obstacles import Ball, Box, Obstacle, Polygon, touching_edges
from bellgym.robots import fields

MAX_OBSTACLES = 1000
MAX_VERTICES = 1000
_REQUIRED = {
    "circle": ("type", "center", "radius"),
    "polygon": ("type", "vertices"),
    "sphere": ("type", "center", "radius"),
    "box": ("type", "center", "size"),
}
_TYPES = {2: ("circle", "polygon"), 3: ("sphere", "box")}


def _position(key: str, value: object, dims: int) -> list[float]:
    return fields.numbers(key, value, dims, "coordinates") + [0.0] * (3 - dims)


def _vertices(key: str, value: object) -> Floats:
    given = fields.items(key, value, "points", 3, MAX_VERTICES)
    points = [_position(f"{key}[{i}]", vertex, 2) for i, vertex in enumerate(given)]
    # Repeating a vertex, as to close the ring, adds no edge.
    kept = [i for i in range(len(points)) if math.dist(points[i - 1], points[i]) > 1e-30]
    if len(kept) < 3:
        raise ValueError(f"{key} must hold at least 3 different points.")
    vertices = np.array([points[i] for i in kept])
    one, other = touching_edges(vertices)
    if one >= 0:
        raise ValueError(
            f"{key} crosses itself: the edges from {points[kept[one]][:2]} and from "
            f"{points[kept[other]][:2]} meet. List the vertices in order round the outline."
        )
    return vertices


def _box(key: str, label: str, center: Floats, settings: Mapping[str, Any]) -> Box:
    from scipy.spatial.transform import Rotation

    size = fields.numbers(f"{key}.size", settings["size"], 3, "side lengths", fields.MIN_LENGTH)
    turns = fields.numbers(f"{key}.rpy_deg", settings.get("rpy_deg", (0, 0, 0)), 3, "angles")
    fields.refuse_radians(f"{key}.rpy_deg", turns)
    axes = Rotation.from_euler("xyz", turns, degrees=True).as_matrix().T
    return Box(label, center, np.array(size) / 2, axes)


def _obstacle(number: int, value: object, dims: int) -> Obstacle:
    key = f"obstacles[{number}]"
    if not isinstance(value, Mapping):
        fields.table(key, value, ["type"])
    assert isinstance(value, Mapping)
    setting = f"{key}.type, for a {'planar' if dims == 2 else 'spatial'} arm,"
    kind = checks.keyword(setting, value.get("type"), _TYPES[dims])
    fields.table(key, value, _REQUIRED[kind], ("name", "rpy_deg") if kind == "box" else ("name",))
    name = value.get("name", "")
    if not isinstance(name, str):
        raise ValueError(f"{key}.name must be text; got {name!r}.")
    label = f"obstacle {number} ({kind}{name and f' {name!r}'})"
    if kind == "polygon":
        return Polygon(label, _vertices(f"{key}.vertices", value["vertices"]))
    center = np.array(_position(f"{key}.center", value["center"], dims))
    if kind == "box":
        return _box(key, label, center, value)
    return Ball(label, center, fields.length(f"{key}.radius", value["radius"]))


def read_obstacles(value: object, dims: int) -> tuple[Obstacle, ...]:
    """The obstacles that a scene lists for an arm in `dims` dimensions."""
    given = fields.items("obstacles", value, "tables", 0, MAX_OBSTACLES)
    return tuple(_obstacle(number, one, dims) for number, one in enumerate(given))
