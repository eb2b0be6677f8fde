"""What is fixed on a map: its tiles, wind and portals."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bellgym.core.arrays import Floats, Ints
from bellgym.envs.grid.drawing import (
    PORTAL_COLOR,
    TILE_COLORS,
    WIND_COLOR,
    portal_marks,
    wind_marks,
)
from bellgym.envs.grid.layout import CLIFF, FREE, GOAL, HOLE, LETTERS
from bellgym.envs.grid.rules import Rules
from bellgym.plots.maps import Map, degree_ticks

MOST_NUMBERS, _MOST_LETTERS = 14, 30  # cells per side
ARROW_LIFT = 0.13  # in cells, to leave room for a number below
CENTRED: dict[str, Any] = {"ha": "center", "va": "center", "zorder": 4}
_MOST_PORTAL_LABELS = 8


def _draw_lines(ax: Axes, lines: list[Floats], color: Any, width: float, label: str) -> None:
    if lines:
        broken = np.concatenate([part for line in lines for part in (line, [[np.nan] * 2])])
        style: dict[str, Any] = {"color": np.divide(color, 255), "lw": width, "label": label}
        ax.plot(*broken.T[::-1], scalex=False, scaley=False, zorder=2.7, **style)


def _draw_rules(ax: Axes, tiles: Ints, rules: Rules) -> None:
    """Wind and portals, with what a portal pays."""
    side = max(tiles.shape)
    width, label = np.clip(16 / side, 0.9, 1.8), "wind (one › per cell of push)"
    _draw_lines(ax, wind_marks(tiles, rules.wind), WIND_COLOR, width, label)
    _draw_lines(ax, portal_marks(tiles, rules.portals), PORTAL_COLOR, width, "portal")
    if side <= MOST_NUMBERS and len(rules.portals) <= _MOST_PORTAL_LABELS:
        style = {"color": np.divide(PORTAL_COLOR, 255), "fontsize": min(13, 88 / side)}
        for (row, col), _, reward in rules.portals:
            text = f"{reward:+.3g}".replace("-", "−")
            ax.text(col, row - ARROW_LIFT, text, weight="bold", **style, **CENTRED)


def add_key(ax: Axes) -> None:
    """Below a map, explain its wind, portals, grey cells and faint arrows, if it has any."""
    if ax.get_legend_handles_labels()[0]:
        below = {"bbox_to_anchor": (0.5, 0), "borderaxespad": 4 if ax.get_xlabel() else 2}
        ax.legend(loc="upper center", ncols=2, frameon=False, fontsize="small", **below)


def draw_tiles(ax: Axes, found: Map, floor: bool) -> None:
    """Walls, holes, cliffs and goals; and the free cells too, if `floor`."""
    tiles, side = found.tiles, max(found.tiles.shape)
    colors = np.dstack([TILE_COLORS[tiles], np.where(floor | (tiles != FREE), 255, 0)])
    ax.imshow(colors.astype(np.uint8))
    if side <= _MOST_LETTERS:
        for row, col in np.argwhere(np.isin(tiles, (HOLE, CLIFF, GOAL))).tolist():
            letter, size = LETTERS[tiles[row, col]], min(14, 130 / side)
            ax.text(col, row, letter, color="white", fontsize=size, **CENTRED)
    else:
        rows, cols = np.argwhere(tiles == GOAL)[:100].T
        ax.plot(cols, rows, "*", color=TILE_COLORS[GOAL] / 255, mec="white", ms=16, zorder=3.5)
    if found.rules:
        _draw_rules(ax, tiles, found.rules)
    ax.tick_params(length=2, labelsize="small")
    ax.locator_params(integer=True, min_n_ticks=1)
    for axis, (joint, angles, unit) in zip((ax.xaxis, ax.yaxis), found.joints, strict=False):
        marks = degree_ticks(6).tick_values(angles[0], angles[-1])
        marks = [mark for mark in marks if angles[0] <= mark <= angles[-1]]
        places = np.interp(marks, angles, np.arange(len(angles)))
        labels = [f"{mark:g}".replace("-", "−") for mark in marks]
        axis.set_ticks(places if axis is ax.xaxis else len(angles) - 1 - places, labels)
        axis.set_label_text(f"joint {joint} ({unit.strip()})")
