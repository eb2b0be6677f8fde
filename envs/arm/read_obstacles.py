"""The `[[obstacles]]` tables of a scene."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.robots import fields
from bellgym.robots import obstacles as spatial
from bellgym.robots.polygons import Polygon, touching_edges

MAX_VERTICES = 1000
_PLANAR_KEYS = {"circle": ("center", "radius"), "polygon": ("vertices",)}


def _position(key: str, value: object) -> list[float]:
    return [*fields.numbers(key, value, 2, "coordinates"), 0.0]


def _vertices(key: str, value: object) -> Floats:
    given = fields.items(key, value, "points", 3, MAX_VERTICES)
    points = [_position(f"{key}[{i}]", vertex) for i, vertex in enumerate(given)]
    # Repeating a vertex, as to close the ring, adds no edge.
    kept = [i for i in range(len(points)) if math.dist(points[i - 1], points[i]) > 1e-30]
    if len(kept) < 3:
        raise ValueError(f"{key} must hold at least 3 different points.")
    vertices = np.array([points[i] for i in kept])
    if touching := touching_edges(vertices):
        one, other = touching
        raise ValueError(
            f"{key} crosses itself: the edges from {points[kept[one]][:2]} and from "
            f"{points[kept[other]][:2]} meet. List the vertices in order round the outline."
        )
    return vertices


def _planar(number: int, value: Any) -> spatial.Obstacle | Polygon:
    key = f"obstacles[{number}]"
    if not isinstance(value, Mapping):
        fields.table(key, value, ["type"])
    kind = checks.keyword(f"{key}.type, for a planar arm,", value.get("type"), _PLANAR_KEYS)
    fields.table(key, value, ("type", *_PLANAR_KEYS[kind]), ["name"])
    label = spatial.label_of(f"obstacle {number}", key, kind, value)
    if kind == "polygon":
        return Polygon(label, _vertices(f"{key}.vertices", value["vertices"]))
    center = _position(f"{key}.center", value["center"])
    return spatial.circle(label, center, fields.length(f"{key}.radius", value["radius"]))


def read_obstacles(
    value: object, dims: int, folder: Path = Path()
) -> tuple[spatial.Obstacle | Polygon, ...]:
    """The obstacles that a scene lists for an arm in `dims` dimensions."""
    if dims == 3:
        return spatial.read_obstacles(value, folder)
    given = fields.items("obstacles", value, "tables", 0, spatial.MAX_OBSTACLES)
    return tuple(_planar(number, one) for number, one in enumerate(given))
