"""From GridWorld's `layout` argument, in any of its forms, to a map."""

import os
from collections.abc import Mapping, Set
from dataclasses import replace
from pathlib import Path
from reprlib import repr as brief
from typing import Any

import numpy as np
from PIL import Image

from bellgym.core import checks
from bellgym.core.arrays import Array, Ints
from bellgym.core.files import is_binary, read_text
from bellgym.core.pictures import opened_picture
from bellgym.envs.grid.cells import numbered, tiles_of, tiles_of_numbers
from bellgym.envs.grid.generators import GENERATORS
from bellgym.envs.grid.layout import MAX_SIDE, START, Layout, check_size
from bellgym.envs.grid.legend import Legend
from bellgym.envs.grid.picture_maps import as_picture, is_picture, picture_layout
from bellgym.envs.grid.presets import PRESETS
from bellgym.envs.grid.text_maps import parse_map

LAYOUT_NAMES = (*GENERATORS, *PRESETS)
Shape = tuple[int, int] | None

_PICTURES = ".png .pgm .pbm .ppm .pnm .bmp .gif .jpg .jpeg .tif .tiff .webp".split()  # noqa: SIM905
_OTHER_FILES = {
    ".toml": "is a scene or a study. RobotArm-v0 takes a scene, and `bellgym sweep` a study",
    ".scen": "holds scenarios. `bellgym plan` runs them, and their .map file is the layout",
    **dict.fromkeys([".xlsx", ".xls", ".ods"], "is a workbook. Save its sheet as CSV"),
    **dict.fromkeys(
        [".npz", ".mat", ".pkl", ".pickle"], "is an archive. Save the map in it with np.save"
    ),
}


def load_layout(
    layout: Any,
    shape: Any = None,
    seed: object = None,
    wall_density: object = None,
    legend: object = None,
) -> Layout:
    """A map from a name, a path, text, rows of cells, an array or a picture."""
    shape = None if shape is None else _checked_shape(shape)
    if isinstance(layout, str) and layout in LAYOUT_NAMES:
        _refuse(legend=legend)
        if layout in GENERATORS:
            return _generated(layout, shape or (5, 5), seed, wall_density)
    _refuse(layout_seed=seed, wall_density=wall_density)
    if not isinstance(layout, Layout):
        loaded = _read(layout, legend, shape)
        if np.count_nonzero(loaded.tiles == START) > 1:
            is_file = isinstance(layout, str | os.PathLike) and os.path.isfile(layout)  # noqa: PTH113
            source = layout if is_file else "layout"
            raise ValueError(f'{source} has more than one S. Keep one, or use start="random".')
        return replace(loaded, read_with=(legend, shape))
    if layout.read_with != (legend, shape):
        raise ValueError("This layout is loaded already, with another legend or shape.")
    return layout


def load_tiles(name: str, given: Any, legend: object, named: Mapping[str, str]) -> Ints:
    """The tiles of another env's argument `name`: one of its `named` maps, or the user's own."""
    if isinstance(given, str) and not _is_text(given, legend) and not os.path.isfile(given):  # noqa: PTH113
        if given not in named:
            raise ValueError(
                f"{name} {given!r} is neither a file nor one of {', '.join(named)}."
                + checks.suggestion(given, named)
            )
        _refuse(legend=legend)
    return _read(named.get(given, given) if isinstance(given, str) else given, legend, None).tiles


def _refuse(**arguments: object) -> None:
    generated = f"the layouts {', '.join(GENERATORS)}"
    uses = {"shape": f"pictures and {generated}", "legend": "your own text, arrays and pictures"}
    for name, value in arguments.items():
        if value is not None:
            raise ValueError(f"{name} applies only to {uses.get(name, generated)}.")


def _checked_shape(shape: Any) -> tuple[int, int]:
    if np.shape(shape) != (2,):
        raise ValueError(f"shape must be (rows, columns); got {shape!r}.")
    rows, columns = (checks.integer("shape", side, 1, MAX_SIDE) for side in shape)
    return rows, columns


def _generated(name: str, shape: tuple[int, int], seed: object, density: object) -> Layout:
    rng = np.random.default_rng(0 if seed is None else checks.integer("layout_seed", seed))
    share = None if density is None else checks.number("wall_density", density, 0, 1)
    if share and name == "empty":
        raise ValueError('wall_density needs layout="random" or "maze": "empty" has no walls.')
    return Layout(GENERATORS[name](shape, rng, share))


def _is_text(layout: str, legend: object) -> bool:
    """Whether a string is the map itself, and not a file's name."""
    if "\n" in layout or set(layout) <= set("SGHC.#"):
        return True
    symbols = set("SGHCF.#01 ,;").union(*map(str, legend if isinstance(legend, Mapping) else ()))
    return (set(layout) <= symbols or "[" in layout[:20]) and not os.path.isfile(layout)  # noqa: PTH113


def _read(layout: Any, legend: object, shape: Shape) -> Layout:
    if isinstance(layout, Image.Image):
        return picture_layout(layout, legend, shape, "layout")
    if isinstance(layout, str) and (layout in PRESETS or _is_text(layout, legend)):
        _refuse(shape=shape)
        text, settings = PRESETS.get(layout, (layout, {}))
        return Layout(parse_map(text, legend), settings)
    if isinstance(layout, str | os.PathLike):
        return _from_file(Path(layout), legend, shape)
    if hasattr(layout, "__array__"):  # NumPy's protocol, which pandas and torch follow too.
        return _from_array(np.asarray(layout), legend, shape, "layout")
    _refuse(shape=shape)
    if isinstance(layout, bytes | Mapping | Set) or not np.iterable(layout):
        raise _not_a_map("layout", brief(layout))
    return _from_rows(list(layout), legend, "layout")


def _from_file(path: Path, legend: object, shape: Shape) -> Layout:
    if not os.path.isfile(path):  # noqa: PTH113  Path.is_file raises on a very long name.
        raise ValueError(
            f"layout {str(path)!r} is neither a file nor one of {', '.join(LAYOUT_NAMES)}."
            + checks.suggestion(path, LAYOUT_NAMES)
        )
    suffix = path.suffix.lower()
    if suffix in _OTHER_FILES:
        raise ValueError(f"{path} is not a map: it {_OTHER_FILES[suffix]}.")
    if suffix in (".yaml", ".yml"):
        from bellgym.envs.grid.ros import read_ros_map  # Other maps need no YAML parser.

        _refuse(shape=shape, legend=legend)
        return read_ros_map(path)
    if suffix == ".npy":
        return _from_array(_mapped_array(path), legend, shape, str(path))
    if suffix in _PICTURES or is_binary(path):
        with opened_picture(path) as picture:
            return picture_layout(picture, legend, shape, str(path))
    _refuse(shape=shape)
    return Layout(parse_map(read_text(path, max_megabytes=70), legend, str(path)))


def _mapped_array(path: Path) -> Array:
    """An array whose shape can be checked before it is read. This way never unpickles."""
    try:
        return np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except Exception as error:  # NumPy lets many kinds through from a damaged header.
        raise ValueError(
            f"{path} must hold numbers or letters, as np.save writes them, and no pickled "
            f"objects: {error}"
        ) from None


def _from_array(array: Array, legend: object, shape: Shape, source: str) -> Layout:
    if array.ndim:
        check_size(len(array), array.shape[1] if array.ndim > 1 else 1)
    if is_picture(array) and (array.ndim == 3 or legend is None):
        return picture_layout(as_picture(array, source), legend, shape, source)
    _refuse(shape=shape)
    if array.ndim != 2 and not (array.ndim == 1 and array.dtype.kind in "OSUT"):
        raise _not_a_map(source, f"shape {array.shape} and dtype {array.dtype}")
    if array.dtype.kind in "biuf":
        return Layout(tiles_of_numbers(array, Legend(legend), source))
    return _from_rows(array.tolist(), legend, source)


def _from_rows(rows: list[Any], legend: object, source: str) -> Layout:
    rows = [row.decode("latin-1") if isinstance(row, bytes) else row for row in rows]
    if all(isinstance(row, str) for row in rows):
        text = "\n".join(row.rstrip("\r\n") for row in rows)
        return Layout(parse_map(text, legend, source, quoted=True))
    try:
        return Layout(tiles_of(numbered(rows), Legend(legend), source))
    except TypeError:  # A row is no sequence, or a cell is one.
        raise _not_a_map(source, brief(rows)) from None


def _not_a_map(source: str, got: str) -> ValueError:
    return ValueError(
        f"{source} must be a name, a path, text, rows of cells, a picture, or a 2-D array with "
        f"True for walls; got {got}."
    )
