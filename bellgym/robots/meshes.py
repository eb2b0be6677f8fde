"""Finding and reading mesh files."""

import io
import os
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import unquote

import numpy as np

from bellgym.core.arrays import Floats
from bellgym.core.extras import require
from bellgym.core.files import PathLike
from bellgym.robots.shapes import Shape, corners_of, transformed
from bellgym.robots.xml_files import parse_xml

MAX_MEGABYTES, MAX_TRIANGLES = 64, 1_000_000
FORMATS = (".stl", ".obj", ".dae", ".ply", ".off")
#: Each package's folder, or one or more folders that hold packages.
Packages: TypeAlias = Mapping[str, PathLike] | Sequence[PathLike] | PathLike


def _package_folders(name: str, folder: Path, packages: Packages) -> list[Path]:
    if isinstance(packages, Mapping):
        if name in packages:
            return [Path(packages[name])]
        packages = []
    given = [packages] if isinstance(packages, str | os.PathLike) else packages
    places = [*(Path(place).absolute() for place in given), folder, *folder.parents]
    return [x for place in places for x in (place / name, place) if x.name == name]


def find_mesh(address: str, folder: Path, packages: Packages) -> Path:
    """The file that a URDF in `folder` means by a path, a file:// or a package:// address."""
    scheme, _, rest = address.rpartition("://")
    advice = ""
    if scheme == "package":
        name, _, inside = rest.lstrip("/").partition("/")
        candidates = [place / inside for place in _package_folders(name, folder, packages)]
        advice = f" Say where its package is, with packages={{{name!r}: folder}}."
    elif scheme in ("", "file"):
        candidates = [folder / (unquote(rest) if scheme else rest)]
    else:
        raise ValueError(f"The mesh {address} is no local file, and the network is never used.")
    for path in candidates:
        if path.is_file():
            return path
    raise ValueError(f"The mesh {address} is missing.{advice}")


@lru_cache(maxsize=64)
def _triangles(content: bytes, path: Path) -> tuple[Floats, Floats]:
    """A file's triangles in metres, and the corners of their hull."""
    require("trimesh", "robots")
    import trimesh

    kind, unit = path.suffix.lower()[1:], "1"
    if kind == "dae":
        require("collada", "robots")
        entries = (x for section in parse_xml(content, path) for x in section)
        declared = next((x for x in entries if x.tag.rpartition(":")[2] == "unit"), None)
        unit = unit if declared is None else declared.get("meter", unit)
    try:
        # Given only the bytes, trimesh opens no other file that they may name.
        scene: Any = trimesh.load_scene(io.BytesIO(content), kind, process=False)
        placed = (scene.graph[node] for node in scene.graph.nodes_geometry)
        parts = [(pose, scene.geometry[name]) for pose, name in placed]
        parts = [(pose, part) for pose, part in parts if isinstance(part, trimesh.Trimesh)]
        metres = float(unit)
    except Exception as error:  # Each format's reader fails in its own ways.
        raise ValueError(f"{path} cannot be read as a mesh: {error!r}.") from None
    if not 0 < (count := sum(len(part.faces) for _, part in parts)) <= MAX_TRIANGLES:
        raise ValueError(f"{path} has {count:,} triangles; a mesh needs 1 to {MAX_TRIANGLES:,}.")
    triangles = np.concatenate([transformed(x, part.vertices)[part.faces] for x, part in parts])
    if not np.isfinite(triangles).all():
        raise ValueError(f"{path} has a vertex that is not a finite number.")
    return triangles * metres, corners_of(triangles.reshape(-1, 3)) * metres


def read_mesh(path: Path, scale: Sequence[float]) -> Shape:
    """A mesh's convex hull, with its triangles, scaled along x, y and z."""
    if path.suffix.lower() not in FORMATS:
        raise ValueError(f"The mesh {path} must be one of {', '.join(FORMATS)}.")
    if not path.is_file():
        raise ValueError(f"The mesh {path} is missing.")
    if path.stat().st_size > MAX_MEGABYTES * 1e6:
        raise ValueError(f"{path} is too large: the limit for a mesh is {MAX_MEGABYTES} MB.")
    triangles, corners = _triangles(path.read_bytes(), path)
    return Shape(corners * scale, surface=triangles * scale, file=path)
