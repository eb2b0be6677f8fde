"""Pictures of a grid, as arrays."""

import numpy as np

from bellgym.core.arrays import Array, Ints

#: Free, wall, hole, cliff and goal, in the order of the tiles.
TILE_COLORS = np.array(
    [(248, 248, 245), (55, 62, 74), (205, 60, 55), (235, 150, 60), (50, 165, 90)], np.uint8
)
AGENT_COLOR = (31, 105, 200)


def tile_image(tiles: Ints, scale: int) -> Array:
    """Each tile as a square of `scale` pixels."""
    return TILE_COLORS[tiles].repeat(scale, axis=0).repeat(scale, axis=1)


def board(tiles: Ints) -> Array:
    """The map at a size that suits a window, with lines between large cells."""
    scale = int(np.clip(640 // max(tiles.shape), 1, 48))
    image = tile_image(tiles, scale)
    if scale >= 8:
        for lines in (image[::scale], image[:, ::scale]):
            lines -= lines // 8
    return image


def add_disc(
    image: Array, cell: tuple[int, int], scale: int, color: Array | tuple[int, ...]
) -> None:
    """Mark a cell with a disc that stays visible on a large map."""
    radius = max(0.36 * scale, max(image.shape) / 160)
    y, x = ((index + 0.5) * scale for index in cell)
    top, left = max(0, int(y - radius - 1)), max(0, int(x - radius - 1))
    patch = image[top : int(y + radius + 2), left : int(x + radius + 2)]
    rows, cols = np.ogrid[: patch.shape[0], : patch.shape[1]]
    distance = np.hypot(rows + top + 0.5 - y, cols + left + 0.5 - x)
    cover = np.clip(radius + 0.5 - distance, 0, 1)[..., None]
    patch[:] = cover * color + (1 - cover) * patch
