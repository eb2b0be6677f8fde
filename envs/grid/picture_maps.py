"""Maps as pictures, in which dark is wall."""

import numpy as np
from PIL import Image, ImageOps

from bellgym.core.arrays import Array, Ints
from bellgym.core.pictures import eight_bit
from bellgym.envs.grid.layout import FREE, WALL, Layout, check_size
from bellgym.envs.grid.legend import Legend, Name

#: What ROS's map savers write for unexplored cells, and for free ones.
UNEXPLORED_GREY, _SAVED_FREE = 205, 254
_DARK_IS_WALL: dict[Name, int] = {grey: WALL if grey < 128 else FREE for grey in range(256)}
#: The least share of a cell's pixels that must agree. A thin wall between cells breaks that.
_AGREEMENT = 0.9


def is_picture(array: Array) -> bool:
    """Whether an array is pixels: it has colour channels, or is bytes of which some are light."""
    if array.ndim == 3:
        return array.shape[2] in (3, 4) and (array.dtype == np.uint8 or array.dtype.kind == "f")
    return array.ndim == 2 and array.dtype == np.uint8 and array.max(initial=0) >= 128


def as_picture(pixels: Array, source: str) -> Image.Image:
    """An array of bytes, or of floats from 0 to 1 as Matplotlib reads them, as a picture."""
    if pixels.dtype.kind == "f":
        if not 0 <= pixels.min() <= pixels.max() <= 1:
            raise ValueError(f"{source} has colours as floats, which must be from 0 to 1.")
        pixels = np.rint(pixels * 255).astype(np.uint8)
    return Image.fromarray(np.ascontiguousarray(pixels))


def _grey_on_white(picture: Image.Image) -> Image.Image:
    if not picture.has_transparency_data:
        return picture.convert("L")
    paper, with_alpha = Image.new("L", picture.size, 255), picture.convert("RGBA")
    paper.paste(with_alpha.convert("L"), mask=with_alpha)
    return paper


def picture_layout(
    picture: Image.Image, given_legend: object, shape: tuple[int, int] | None, source: str
) -> Layout:
    """A cell for each pixel, or `shape` cells in all. A legend's symbols are grey levels."""
    check_size(picture.height, picture.width)
    grey = _grey_on_white(eight_bit(ImageOps.exif_transpose(picture)))
    legend, counts = Legend(given_legend, _DARK_IS_WALL), grey.histogram()
    if not legend.given.keys() <= _DARK_IS_WALL.keys():
        raise ValueError('For a picture, legend takes grey levels, as in {0: ".", 255: "#"}.')
    by_level = [legend.tile(level) for level in range(256)]
    present = {tile for tile, count in zip(by_level, counts, strict=True) if count}
    if len(present) == 1 and np.count_nonzero(counts) > 1 and not legend.given:
        darkest, lightest = grey.getextrema()
        if present == {WALL} or darkest < UNEXPLORED_GREY:  # type: ignore[operator]
            raise ValueError(
                f"{source} is {'dark' if WALL in present else 'light'} all over, with greys from "
                f"{darkest} to {lightest}. Raise its contrast, or say which greys are walls, as "
                f'in legend={{{darkest}: "#", {lightest}: "."}}.'
            )
    # The picture of a ROS map, given without its YAML file.
    is_saved_map = counts[UNEXPLORED_GREY] and 2 * counts[_SAVED_FREE] > sum(counts[206:])
    unknown = None
    if is_saved_map and UNEXPLORED_GREY not in legend.given:
        by_level[UNEXPLORED_GREY] = WALL
        unknown = None if shape else np.asarray(grey) == UNEXPLORED_GREY
    tiles = np.array(grey.point(by_level))
    if shape:
        tiles = _merged(tiles, shape, source)
    return Layout(tiles, unknown=unknown)


def _merged(pixels: Ints, shape: tuple[int, int], source: str) -> Ints:
    """The tile that fills each cell of a picture which has several pixels for a cell."""
    if shape[0] > pixels.shape[0] or shape[1] > pixels.shape[1]:
        raise ValueError(f"shape {shape} has more cells than {source} has pixels: {pixels.shape}.")
    masks = (Image.fromarray((pixels == tile) * np.uint8(255)) for tile in range(pixels.max() + 1))
    shares = np.array([mask.resize(shape[::-1], Image.Resampling.BOX) for mask in masks])
    if len(mixed := np.argwhere(shares.max(axis=0) < 255 * _AGREEMENT)):
        raise ValueError(
            f"{source} does not fit shape {shape}: the cell {tuple(mixed[0].tolist())} is partly "
            "wall. Correct the shape, or leave it out to make each pixel a cell."
        )
    return np.asarray(shares.argmax(axis=0), np.uint8)
