"""Obstacles, read from the dicts that a scene lists."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.robots import fields, shapes
from bellgym.robots.meshes import read_mesh
from bellgym.robots.polygons import Polygon

MAX_OBSTACLES, MAX_TRIANGLES = 1000, 200_000
_REQUIRED = {
    "sphere": ("center", "radius"),
    "box": ("center", "size"),
    "cylinder": ("center", "radius", "length"),
    "capsule": ("center", "radius", "length"),
    "mesh": ("file",),
}
_OPTIONAL = ("name", "rpy_deg", "quaternion_xyzw")


class Obstacle(NamedTuple):
    """A solid. A mesh is its `shape.surface`, which may be concave; any other is its `shape`."""

    label: str
    pose: Floats  # (4, 4)
    shape: shapes.Shape  # about its own centre


def circle(label: str, center: Sequence[float], radius: float) -> Obstacle:
    """A sphere, which in a planar scene is a circle."""
    return Obstacle(label, shapes.transform([*center, 0.0][:3]), shapes.sphere(radius))


def label_of(noun: str, key: str, kind: str, settings: Mapping[str, Any]) -> str:
    """What messages call an obstacle."""
    if not isinstance(name := settings.get("name", ""), str):
        raise ValueError(f"{key}.name must be text; got {name!r}.")
    return f"{noun} ({kind}{name and f' {name!r}'})"


def read_pose(key: str, position: list[float], settings: Mapping[str, Any]) -> Floats:
    """(4, 4) A position, turned by the `rpy_deg` or the `quaternion_xyzw` among the settings."""
    if "quaternion_xyzw" not in settings:
        turns = fields.numbers(f"{key}.rpy_deg", settings.get("rpy_deg", (0, 0, 0)), 3, "angles")
        fields.refuse_radians(f"{key}.rpy_deg", turns)
        return shapes.transform(position, np.radians(turns))
    if "rpy_deg" in settings:
        raise ValueError(f"{key} has both rpy_deg and quaternion_xyzw. Give only one.")
    quaternion = fields.numbers(f"{key}.quaternion_xyzw", settings["quaternion_xyzw"], 4)
    if abs((norm := np.linalg.norm(quaternion)) - 1) > 0.05:
        raise ValueError(f"{key}.quaternion_xyzw must have a length of 1; it has {norm:.3g}.")
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_quat(quaternion).as_matrix(), position
    return pose


def _mesh(key: str, settings: Mapping[str, Any], folder: Path) -> shapes.Shape:
    if not isinstance(file := settings["file"], str | os.PathLike):
        raise ValueError(f"{key}.file must be a path; got {file!r}.")
    scale = settings.get("scale", 1)
    scale = scale if fields.is_list(scale) else [scale] * 3
    factors = fields.numbers(f"{key}.scale", scale, 3, "factors", fields.MIN_LENGTH)
    mesh = read_mesh(folder / file, factors)
    if mesh.n_triangles > MAX_TRIANGLES:
        raise ValueError(
            f"{key}.file has {mesh.n_triangles:,} triangles; the limit is {MAX_TRIANGLES:,}."
        )
    return mesh


def _shape(key: str, kind: str, settings: Mapping[str, Any], folder: Path) -> shapes.Shape:
    if kind == "mesh":
        return _mesh(key, settings, folder)
    if kind == "box":
        size = fields.numbers(f"{key}.size", settings["size"], 3, "side lengths", fields.MIN_LENGTH)
        return shapes.box(size)
    radius = fields.length(f"{key}.radius", settings["radius"])
    if kind == "sphere":
        return shapes.sphere(radius)
    length = fields.length(f"{key}.length", settings["length"])
    return (shapes.cylinder if kind == "cylinder" else shapes.capsule)(radius, length)


def read_obstacle(key: str, noun: str, value: Any, folder: Path = Path()) -> Obstacle:
    """One obstacle. Errors call it `key`, and a mesh's file is looked for from `folder`."""
    if isinstance(value, Obstacle):
        return value
    if not isinstance(value, Mapping):
        fields.table(key, value, ["type"])
    kind = checks.keyword(f"{key}.type, for a spatial arm,", value.get("type"), _REQUIRED)
    optional = (*_OPTIONAL, "center", "scale") if kind == "mesh" else _OPTIONAL
    fields.table(key, value, ("type", *_REQUIRED[kind]), optional)
    center = fields.numbers(f"{key}.center", value.get("center", (0, 0, 0)), 3, "coordinates")
    label, pose = label_of(noun, key, kind, value), read_pose(key, center, value)
    return Obstacle(label, pose, _shape(key, kind, value, folder))


def read_obstacles(value: object, folder: Path = Path()) -> tuple[Obstacle | Polygon, ...]:
    """The obstacles of a list of dicts."""
    given = enumerate(fields.items("obstacles", value, "tables", 0, MAX_OBSTACLES))
    return tuple(
        x
        if isinstance(x, Polygon)
        else read_obstacle(f"obstacles[{k}]", f"obstacle {k}", x, folder)
        for k, x in given
    )
