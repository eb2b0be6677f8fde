"""ROS occupancy maps: a YAML file beside an image."""

from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
import yaml
from PIL import Image

from bellgym.core import checks
from bellgym.core.arrays import Array, Bools
from bellgym.core.files import read_text
from bellgym.envs.grid.layout import FREE, WALL, Frame, Layout, check_size

#: What map savers write for unexplored cells. ROS 2's also writes a `free_thresh` that frees them.
_UNEXPLORED_GREY = 205

Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]
Finite = Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]


class _Description(msgspec.Struct):
    image: str
    resolution: Annotated[float, msgspec.Meta(gt=0, le=1e6)]
    origin: tuple[Finite, Finite, Finite]
    free_thresh: Fraction
    occupied_thresh: Fraction
    negate: bool
    mode: str = "trinary"


def read_ros_map(path: Path) -> Layout:
    """The map that a YAML file describes."""
    text = read_text(path, max_megabytes=0.02)
    try:
        # Every value is read as text, so quoted and bare numbers are converted alike.
        given = msgspec.convert(yaml.load(text, yaml.BaseLoader), dict[str, str | list[str]])
        fields = {key.lower(): _plain(value) for key, value in given.items()}
        described = msgspec.convert(
            fields | {"image": given.get("image")}, _Description, strict=False
        )
    except (yaml.YAMLError, msgspec.ValidationError, RecursionError) as error:
        raise ValueError(f"{path} is not a ROS map: {error}") from None
    mode = checks.keyword(f"{path}: mode", described.mode, ["trinary", "scale", "raw"])
    picture = path.parent / described.image
    try:
        with Image.open(picture) as image:
            check_size(image.height, image.width)
            if image.mode.startswith(("I", "F")):
                raise ValueError(f"{picture} must have 8 bits per channel.")
            pixels = np.asarray(image.convert("RGBA"))
    except (OSError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path} names an image that cannot be read: {error}") from None
    free, unknown = _free_and_unknown(pixels, described, mode)
    tiles = np.where(free, np.uint8(FREE), np.uint8(WALL))
    frame = Frame(described.resolution, *described.origin, rows=len(tiles))
    return Layout(tiles, frame=frame, unknown=unknown)


def _free_and_unknown(pixels: Array, described: _Description, mode: str) -> tuple[Bools, Bools]:
    """Every other cell is occupied."""
    grey = pixels[..., :3].mean(axis=2)
    darkness = grey if described.negate else 255 - grey
    occupancy = grey / 100 if mode == "raw" else darkness / 255
    occupied = occupancy > described.occupied_thresh
    free = (occupancy < described.free_thresh) & ~occupied
    unknown = pixels[..., 3] < 255
    if mode == "trinary":
        unknown |= ~occupied & (~free | (darkness == 255 - _UNEXPLORED_GREY))
    elif mode == "raw":
        unknown |= occupancy > 1
    return free & ~unknown, unknown


def _plain(value: str | list[str]) -> object:
    """Numbers as people type them, such as .5 or +1, which msgspec alone would refuse."""
    if isinstance(value, list):
        return [_plain(part) for part in value]
    try:
        return int(number) if (number := float(value)).is_integer() else number
    except ValueError:
        return value
