"""From GridWorld's `layout` argument, in any of its forms, to a map."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.files import read_text
from bellgym.envs.grid.generators import GENERATORS
from bellgym.envs.grid.layout import MAX_SIDE, WALL, Layout, check_size
from bellgym.envs.grid.presets import PRESETS
from bellgym.envs.grid.text_maps import parse_map

LAYOUT_NAMES = (*GENERATORS, *PRESETS)


def load_layout(
    layout: Any, shape: Any = None, seed: object = None, wall_density: object = None
) -> Layout:
    """A map from a name, a path, text, a list of strings, or a boolean array of walls."""
    if isinstance(layout, str) and layout in GENERATORS:
        return _generated(layout, (5, 5) if shape is None else shape, seed, wall_density)
    for name, value in {"shape": shape, "layout_seed": seed, "wall_density": wall_density}.items():
        if value is not None:
            raise ValueError(f"{name} applies only to the layouts {', '.join(GENERATORS)}.")
    if isinstance(layout, Layout):
        return layout
    if isinstance(layout, str) and layout in PRESETS:
        text, settings = PRESETS[layout]
        return Layout(parse_map(text), settings)
    if isinstance(layout, str) and ("\n" in layout or set(layout) <= set("SGHC.#")):
        return Layout(parse_map(layout))
    if isinstance(layout, str | os.PathLike):
        return _from_file(Path(layout))
    if np.iterable(layout) and all(isinstance(row, str) for row in layout):
        return Layout(parse_map("\n".join(row.rstrip() for row in layout)))
    return _from_array(layout)


def _generated(name: str, shape: Any, seed: object, density: object) -> Layout:
    if np.shape(shape) != (2,):
        raise ValueError(f"shape must be (rows, columns); got {shape!r}.")
    rows, columns = (checks.integer("shape", side, 1, MAX_SIDE) for side in shape)
    rng = np.random.default_rng(0 if seed is None else checks.integer("layout_seed", seed))
    share = None if density is None else checks.number("wall_density", density, 0, 1)
    if share and name == "empty":
        raise ValueError('wall_density needs layout="random" or "maze": "empty" has no walls.')
    return Layout(GENERATORS[name]((rows, columns), rng, share))


def _from_file(path: Path) -> Layout:
    if not os.path.isfile(path):  # noqa: PTH113  Path.is_file raises on a very long name.
        raise ValueError(
            f"layout {str(path)!r} is neither a file nor one of {', '.join(LAYOUT_NAMES)}."
            + checks.suggestion(path, LAYOUT_NAMES)
        )
    if path.suffix.lower() in (".yaml", ".yml"):
        from bellgym.envs.grid.ros import read_ros_map

        return read_ros_map(path)
    return Layout(parse_map(read_text(path, max_megabytes=20), str(path)))


def _from_array(layout: Any) -> Layout:
    if isinstance(layout, list | tuple) and len({np.size(row) for row in layout}) > 1:
        raise ValueError("layout is ragged: its rows differ in length.")
    walls = np.asarray(layout)
    if walls.ndim == 2:
        check_size(*walls.shape)
        if walls.dtype == bool or (walls.dtype.kind in "iuf" and np.isin(walls, (0, 1)).all()):
            return Layout(walls.astype(np.uint8, order="C") * np.uint8(WALL))
    raise ValueError(
        "layout must be a name, a path, a list of strings, or a 2-D array with True for walls; "
        f"got shape {walls.shape} and dtype {walls.dtype}."
    )
