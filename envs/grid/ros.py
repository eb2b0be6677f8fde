"""ROS occupancy maps: a YAML file beside an image, read as Nav2's map server reads them."""

import re
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

import msgspec
import numpy as np
import yaml

from bellgym.core import checks
from bellgym.core.arrays import Bools
from bellgym.core.files import read_text
from bellgym.core.pictures import eight_bit, opened_picture
from bellgym.envs.grid.layout import FREE, WALL, Frame, Layout, check_size
from bellgym.envs.grid.picture_maps import UNEXPLORED_GREY

_FLAGS = dict.fromkeys(["y", "yes", "on"], True) | dict.fromkeys(["n", "no", "off"], False)
_NAN = re.compile(r"[-+]?\.?nan(\(ind\))?", re.IGNORECASE)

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
    described = _described(path)
    mode = checks.keyword(f"{path}: mode", described.mode, ["trinary", "scale", "raw"])
    with opened_picture(_image_file(path, described.image)) as stored:
        check_size(stored.height, stored.width)
        picture = eight_bit(stored).convert("RGBA")
    grey, seen = np.asarray(picture.convert("L")), np.asarray(picture.getchannel("A")) == 255
    free, unknown = _free_and_unknown(described, mode)
    tiles = np.where(free[grey] & seen, np.uint8(FREE), np.uint8(WALL))
    frame = Frame(described.resolution, *described.origin, rows=len(tiles))
    return Layout(tiles, frame=frame, unknown=unknown[grey] | ~seen)


def _described(path: Path) -> _Description:
    text = read_text(path, max_megabytes=0.02).replace("\t", " ")  # PyYAML refuses tabs.
    try:
        # Every value is read as text, so quoted and bare numbers are converted alike.
        given = msgspec.convert(yaml.load(text, yaml.BaseLoader), dict[str, Any])
        fields = {
            key.lower(): x if key.lower() == "image" else _plain(x) for key, x in given.items()
        }
        if isinstance(origin := fields.get("origin"), list):
            # ROS's saver writes the yaw as -nan if the map was published without a rotation.
            fields["origin"] = [
                0 if k == 2 and _is_nan(x) else _plain(x) for k, x in enumerate(origin)
            ]
        return msgspec.convert(fields, _Description, strict=False)
    except (yaml.YAMLError, msgspec.ValidationError, RecursionError) as error:
        raise ValueError(f"{path} is not a ROS map: {error}") from None


def _is_nan(value: object) -> bool:
    return isinstance(value, str) and _NAN.fullmatch(value) is not None


def _plain(value: object) -> object:
    """Values as people type them, such as .5, +1 or no, which msgspec alone would refuse."""
    if not isinstance(value, str):
        return value
    try:
        return int(number) if (number := float(value)).is_integer() else number
    except ValueError:
        return _FLAGS.get(value.lower(), value)


def _image_file(path: Path, named: str) -> Path:
    """Savers write the folder that they saved to, so a map that was moved names a stale one."""
    places = [path.parent / named, path.parent / PureWindowsPath(named).name]
    for place in places:
        if place.is_file():
            return place
    raise ValueError(f"{path} names the image {named!r}, which is neither there nor beside it.")


def _free_and_unknown(described: _Description, mode: str) -> tuple[Bools, Bools]:
    """For each of the 256 greys. Every other grey is occupied."""
    grey = np.arange(256)
    if mode == "raw":
        return grey == 0, grey > 100
    darkness = grey if described.negate else 255 - grey
    free = darkness / 255 <= described.free_thresh
    unknown = ~free & (darkness / 255 < described.occupied_thresh)
    # ROS 2's saver writes this grey for unexplored cells, with a `free_thresh` that frees them.
    unknown |= free & (darkness == 255 - UNEXPLORED_GREY)
    unknown &= mode == "trinary"
    return free & ~unknown, unknown
