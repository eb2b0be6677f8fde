"""The problems' frames, as arrays."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.world import CONTINUES, FAILS, SUCCEEDS
from bellgym.envs.grid.drawing import AGENT_COLOR, TILE_COLORS, add_disc, board
from bellgym.envs.grid.layout import FREE, GOAL, WALL

_WIDTH, _MARGIN, _FINE = 640, 40, 3  # Shapes are drawn finer, then shrunk, for smooth edges.
_MOST_LABELS = 21
_PAPER, _INK, _GREEN = (tuple(TILE_COLORS[tile].tolist()) for tile in (FREE, WALL, GOAL))
_GREY = (205, 208, 212)
_BY_ENDING = {CONTINUES: _GREY, FAILS: _INK, SUCCEEDS: _GREEN}

Color = tuple[int, ...]


class _Sheet:
    def __init__(self, height: int) -> None:
        self._image = Image.new("RGB", (_FINE * _WIDTH, _FINE * height), _PAPER)
        self._pen = ImageDraw.Draw(self._image)
        self._font = ImageFont.load_default(14 * _FINE)

    def box(self, x: float, y: float, to_x: float, to_y: float, color: Color) -> None:
        corners = x, min(y, to_y), to_x, max(y, to_y)
        self._pen.rectangle([_FINE * value for value in corners], color)

    def disc(self, x: float, y: float, radius: float, color: Color) -> None:
        self._pen.circle((_FINE * x, _FINE * y), _FINE * radius, color)

    def text(self, x: float, y: float, text: object, anchor: str = "mm") -> None:
        self._pen.text((_FINE * x, _FINE * y), str(text), _INK, self._font, anchor)

    def pixels(self) -> Array:
        return np.array(self._image.reduce(_FINE))


def chain(here: int, endings: Ints, names: Sequence[object] = ()) -> Array:
    """States in a row, with the current one lit. Of a long row, only it and the ends show."""
    sheet, n = _Sheet(112), len(endings)
    places = np.linspace(_MARGIN, _WIDTH - _MARGIN, n)
    sheet.box(places[0], 45, places[-1], 47, _GREY)
    for state in range(n) if n <= _MOST_LABELS else (0, n - 1):
        sheet.disc(places[state], 46, 12, _BY_ENDING[endings[state]])
        sheet.text(places[state], 78, names[state] if names else state)
    sheet.disc(places[here], 46, 12 if endings[here] == CONTINUES else 8, AGENT_COLOR)
    if n > _MOST_LABELS:
        sheet.text(places[here], 18, here)
    return sheet.pixels()


def stocks(rows: Sequence[tuple[str, int, int]]) -> Array:
    """For each (title, count, most), a row of slots of which `count` are filled."""
    sheet = _Sheet(24 + 68 * len(rows))
    for row, (title, count, most) in enumerate(rows):
        top, width = 44 + 68 * row, (_WIDTH - 2 * _MARGIN) / most
        sheet.text(_MARGIN, top - 14, title, "lm")
        for slot in range(most):
            left = _MARGIN + slot * width
            sheet.box(left, top, left + 0.85 * width, top + 24, _GREY)
            if slot < count:
                sheet.box(left, top, left + 0.85 * width, top + 24, AGENT_COLOR)
    return sheet.pixels()


def bars(heights: Floats) -> Array:
    """A bar for each action, with the highest in green."""
    sheet, width = _Sheet(256), (_WIDTH - 2 * _MARGIN) / len(heights)
    low, high = min(heights.min(), 0), max(heights.max(), 0)
    *tips, zero = 196 - 164 * (np.append(heights, 0) - low) / ((high - low) or 1)
    sheet.box(_MARGIN, zero, _WIDTH - _MARGIN, zero + 1, _INK)
    for action, (height, tip) in enumerate(zip(heights, tips, strict=True)):
        middle = _MARGIN + (action + 0.5) * width
        color = _GREEN if height == heights.max() else _GREY
        sheet.box(middle - 0.35 * width, zero, middle + 0.35 * width, tip, color)
        if len(heights) <= 14:
            sheet.text(middle, tip + (12 if height < 0 else -12), f"{height:.2f}")
            sheet.text(middle, 238, action)
    return sheet.pixels()


def on_board(tiles: Ints, cell: tuple[int, int], trail: Sequence[tuple[int, int]] = ()) -> Array:
    """The agent on a map, after a fainter disc in each cell of its trail."""
    image = board(tiles)
    scale = len(image) // len(tiles)
    for row, col in trail:
        if 0 <= row < len(tiles) and 0 <= col < tiles.shape[1]:
            add_disc(image, (row, col), scale, (170, 200, 235))
    add_disc(image, cell, scale, AGENT_COLOR)
    return image
