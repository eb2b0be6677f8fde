"""Pictures of a grid, as arrays."""

import numpy as np
from PIL import Image, ImageDraw

from bellgym.core.arrays import Array, Floats, Ints
from bellgym.envs.grid.layout import FREE, GOAL, Cell
from bellgym.envs.grid.rules import Rules

#: Free, wall, hole, cliff and goal, in the order of the tiles.
TILE_COLORS = np.array(
    [(248, 248, 245), (55, 62, 74), (205, 60, 55), (235, 150, 60), (50, 165, 90)], np.uint8
)
AGENT_COLOR, WIND_COLOR, PORTAL_COLOR = (31, 105, 200), (70, 110, 140), (123, 60, 170)
_MOST_WIND_MARKS, _MOST_CHEVRONS = 24, 4  # along a side of the map, and in one mark
_MOST_PORTAL_ARCS = 30
_FINER = 3  # Pillow's lines are jagged, so they are drawn larger and scaled down.


def tile_image(tiles: Ints, scale: int) -> Array:
    """Each tile as a square of `scale` pixels."""
    return TILE_COLORS[tiles].repeat(scale, axis=0).repeat(scale, axis=1)


def _chevrons(tips: Floats, headings: Floats, size: float) -> Floats:
    """(n, 3, 2) A V at each tip, which points along a unit vector."""
    across = headings[:, ::-1] * [1, -1]
    wings = [tips + size * (side * across - 0.8 * headings) for side in (-1, 1)]
    return np.stack([wings[0], tips, wings[1]], axis=1)


def wind_marks(tiles: Ints, wind: Ints) -> list[Floats]:
    """Lines of (row, col): a chevron for each cell of push, beside the middle of a windy cell.

    On a large map, one mark stands for a square of cells.
    """
    stride = -(-max(tiles.shape) // _MOST_WIND_MARKS)
    first = (np.minimum(stride, tiles.shape) - 1) // 2
    sampled = np.s_[first[0] :: stride, first[1] :: stride]
    pushes = np.broadcast_to(wind, (*tiles.shape, 2))[sampled]
    is_windy = pushes.any(axis=2) & (tiles[sampled] == FREE)
    cells, pushes = first + stride * np.argwhere(is_windy), pushes[is_windy]
    headings = pushes / np.linalg.norm(pushes, axis=1, keepdims=True)
    counts = np.minimum(abs(pushes).max(axis=1), _MOST_CHEVRONS)
    place, size = ((-0.2, -0.33), 0.085) if stride == 1 else ((0, 0), 0.14 * stride)
    marks: list[Floats] = []
    for k in range(_MOST_CHEVRONS):
        tips = cells + place + 1.3 * size * (k + 0.8 - counts[:, None] / 2) * headings
        marks += list(_chevrons(tips, headings, size)[k < counts])
    return marks


def portal_marks(tiles: Ints, portals: list[tuple[Cell, Cell, float]]) -> list[Floats]:
    """Lines of (row, col): a ring on each source, and a curved arrow from there to its target."""
    size = max(1, max(tiles.shape) / 40)
    angles, along = np.linspace(0, 2 * np.pi, 40), np.linspace(0, 1, 40)[:, None]
    ring = 0.44 * size * np.column_stack([np.sin(angles), np.cos(angles)])
    marks = [source + ring for source, _, _ in portals]
    for source, target, _ in portals if len(portals) <= _MOST_PORTAL_ARCS else []:
        way = np.subtract(target, source)
        if distance := np.linalg.norm(way):
            aside = way[::-1] * [-1, 1] / distance
            if aside @ (np.subtract(tiles.shape, 1) - source - target) < 0:  # Bend into the map.
                aside = -aside
            arc = source + along * way + aside * (0.3 + 0.8 * along * (1 - along))
            inset = min(0.32 * size / distance, 0.4)
            arc = arc[(inset <= along[:, 0]) & (along[:, 0] <= 1 - inset / 3)]
            heading = (arc[-1:] - arc[-2]) / np.linalg.norm(arc[-1] - arc[-2])
            marks += [arc, *_chevrons(arc[-1:], heading, 0.11 * size + 0.004 * max(tiles.shape))]
    return marks


def _add_lines(image: Array, lines: list[Floats], scale: int, color: tuple[int, ...]) -> None:
    if not lines:
        return
    finer = _FINER if scale > 1 else 1
    mask = Image.new("L", (finer * image.shape[1], finer * image.shape[0]))
    pen, width = ImageDraw.Draw(mask), round(finer * max(1.3, scale / 24))
    for line in lines:
        pen.line(((line[:, ::-1] + 0.5) * scale * finer).ravel().tolist(), 255, width, "curve")
    cover = np.asarray(mask.reduce(finer))
    share = cover[cover > 0, None] / 255
    image[cover > 0] = share * color + (1 - share) * image[cover > 0]


def board(tiles: Ints, rules: Rules | None = None) -> Array:
    """The map at a size that suits a window, with its goals, wind and portals."""
    scale = int(np.clip(640 // max(tiles.shape), 1, 48))
    image = tile_image(tiles, scale)
    if scale >= 8:
        for lines in (image[::scale], image[:, ::scale]):
            lines -= lines // 8
    for goal in np.argwhere(tiles == GOAL)[:100]:
        add_disc(image, goal, scale, TILE_COLORS[GOAL])
    if rules:
        _add_lines(image, wind_marks(tiles, rules.wind), scale, WIND_COLOR)
        _add_lines(image, portal_marks(tiles, rules.portals), scale, PORTAL_COLOR)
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
