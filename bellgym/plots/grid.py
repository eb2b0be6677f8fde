"""Values, policies and paths on a map."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, ListedColormap, to_rgba
from matplotlib.patheffects import withStroke
from matplotlib.ticker import EngFormatter

from bellgym.core.arrays import Array, Bools, Floats, Ints
from bellgym.envs.grid.drawing import (
    PORTAL_COLOR,
    TILE_COLORS,
    WIND_COLOR,
    portal_marks,
    wind_marks,
)
from bellgym.envs.grid.layout import CLIFF, FREE, GOAL, HOLE, LETTERS
from bellgym.envs.grid.rules import Rules
from bellgym.planning.solvers.chain import one_hot
from bellgym.plots.maps import Map, degree_ticks, map_of

_MOST_ARROWS, _MOST_NUMBERS, _MOST_LETTERS = 72, 14, 30  # cells per side
_ARROW_LIFT = 0.13  # in cells, to leave room for a number below
PATH_COLOR, _INK = "#d6336c", "#1c2430"
_BLANK_COLOR, _FAINT = (214, 216, 220), 0.3
_MOST_PORTAL_LABELS = 8
_ARROW: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "units": "xy", "scale": 1}
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center", "zorder": 4}
# Only the lighter shades, on which black can be read.
SHADES = ListedColormap(colormaps["YlGnBu"](np.linspace(0, 0.58, 256)))
SIGNED_SHADES = ListedColormap(colormaps["RdBu_r"](np.linspace(0.17, 0.83, 255)))


def _required_map(env: Any) -> Map:
    if (found := env if isinstance(env, Map) else map_of(env)) is None:
        raise ValueError(f"{env} has no map to draw on.")
    return found


def _lift(found: Map) -> float:
    return _ARROW_LIFT if max(found.tiles.shape) <= _MOST_NUMBERS else 0.0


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
    if side <= _MOST_NUMBERS and len(rules.portals) <= _MOST_PORTAL_LABELS:
        style = {"color": np.divide(PORTAL_COLOR, 255), "fontsize": min(13, 88 / side)}
        for (row, col), _, reward in rules.portals:
            text = f"{reward:+.3g}".replace("-", "−")
            ax.text(col, row - _ARROW_LIFT, text, weight="bold", **style, **_CENTRED)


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
            ax.text(col, row, letter, color="white", fontsize=size, **_CENTRED)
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


def _as_text(values: Floats) -> list[str]:
    """Each to the third digit of the largest, so that all are short and equally precise."""
    largest = abs(values[np.isfinite(values)]).max(initial=0)
    decimals = 2 - int(np.floor(np.log10(0.999 * largest))) if largest else 0
    form: Any = EngFormatter(sep="")
    if 1e-2 <= largest < 1e4:
        decimals, form = min(decimals, 3), "{:g}".format
    texts = [form(round(x, decimals) + 0.0) if np.isfinite(x) else str(x) for x in values.tolist()]
    return [text.replace("-", "−").replace("inf", "∞") for text in texts]


def add_color_bar(ax: Axes, image: Any, label: str) -> None:
    """Only a layout engine makes room for a bar that fits the map's height."""
    fitted = ax.inset_axes((1.03, 0, 0.035, 1)) if ax.figure.figure.get_layout_engine() else None
    ax.figure.colorbar(image, cax=fitted, ax=ax, label=label)


def draw_values(
    ax: Axes, env: Any, values: Floats, *, label: str = "value", signed: bool = False
) -> None:
    """A colour for each cell's value, and on a small map the number.

    Args:
        ax: The axes to draw on.
        env: An env that has a map.
        values: (S,) A number for each state.
        label: The colour bar's label.
        signed: Use two colours, with white for 0.
    """
    found = _required_map(env)
    values, side = found.arrange(values), max(found.tiles.shape)
    free = (found.tiles == FREE) & ~np.isnan(values)
    shown = np.ma.masked_where(~free | ~np.isfinite(values), values)
    image = ax.imshow(shown, *((SIGNED_SHADES, CenteredNorm()) if signed else (SHADES,)))
    if shown.count():
        add_color_bar(ax, image, label)
    draw_tiles(ax, found, floor=False)
    if side <= _MOST_NUMBERS:
        for (row, col), text in zip(np.argwhere(free), _as_text(values[free]), strict=True):
            ax.text(col, row + 0.29, text, fontsize=min(12, 88 / side), **_CENTRED)


def _draw_blanks(ax: Axes, cells: Bools) -> None:
    if cells.any():
        ax.imshow(cells[..., None] * np.array([*_BLANK_COLOR, 255], np.uint8))
        ax.plot([], "s", ms=10, color=np.divide(_BLANK_COLOR, 255), label="nothing learned yet")


def draw_policy(
    ax: Axes,
    env: Any,
    values: Floats,
    policy: Array,
    *,
    label: str = "value",
    signed: bool = False,
    blank: Bools | None = None,
    faint: Bools | None = None,
) -> None:
    """`draw_values` with arrows.

    Args:
        ax: The axes to draw on.
        env: An env that has a map.
        values: (S,) A number for each state.
        policy: An action for each state, or a mask of shape (S, A).
        label: The colour bar's label.
        signed: Use two colours, with white for 0.
        blank: (S,) The states where nothing is learned. They are grey, with no value or arrow.
        faint: (S,) The states that the policy never reaches. Their arrows are faint.

    Example:
        >>> import gymnasium as gym
        >>> from matplotlib.figure import Figure
        >>> from bellgym import plots, solve
        >>> best = solve(env := gym.make("GridWorld-v0"))
        >>> plots.draw_policy(Figure().subplots(), env, best.values, best.policy)
    """
    found, policy = _required_map(env), np.asarray(policy)
    if blank is not None:
        _draw_blanks(ax, found.arrange(blank & ~np.isnan(values)) & (found.tiles == FREE))
        values = np.where(blank, np.nan, values)
    draw_values(ax, found, values, label=label, signed=signed)
    if max(found.tiles.shape) > _MOST_ARROWS:
        return
    chosen = (policy if policy.ndim == 2 else one_hot(policy, len(found.moves))) > 0
    has_arrow = (found.tiles == FREE) & ~np.isnan(found.arrange(values))
    for source, _, _ in found.rules.portals if found.rules else []:
        has_arrow[source] = False  # Every action there does the same.
    rows, cols = np.nonzero(has_arrow)
    states = found.arrange(np.arange(len(chosen)))[rows, cols]
    chosen = chosen[states]
    cells, actions = np.nonzero(chosen)
    steps, length = found.moves[actions], 0.36 if _lift(found) else 0.7
    arrows = steps / np.linalg.norm(steps, axis=1, keepdims=True) * length
    alone = (chosen.sum(axis=1) == 1)[cells, None]  # Several arrows spread from the middle.
    tails = np.column_stack([rows[cells] - _lift(found), cols[cells]]) - alone * arrows / 2
    arrows *= np.where(alone, 1, 0.75)
    inks = np.tile(to_rgba(_INK), (len(cells), 1))
    if faint is not None and faint[states].any():
        inks[faint[states[cells]], 3] = _FAINT
        key: dict[str, Any] = {
            "color": _INK,
            "alpha": _FAINT,
            "label": "never reached by this policy",
        }
        ax.plot([], linestyle="", marker=r"$\rightarrow$", ms=12, **key)
    if len(cells):
        ax.quiver(*tails.T[::-1], *arrows.T[::-1], width=length / 9, color=inks, zorder=3, **_ARROW)


def draw_path(ax: Axes, cells: Array, *, faint: bool = False, arrives: bool = True) -> None:
    """A line from a ring to a dot. It breaks where the path jumps.

    Args:
        ax: The axes to draw on.
        cells: (n, 2) The row and the column of each cell.
        faint: Let what lies beneath show through.
        arrives: False ends it in a cross.
    """
    points = np.asarray(cells, float)
    jumps = np.flatnonzero(abs(np.diff(points, axis=0)).max(axis=1, initial=0) > 3)
    rows, cols = np.insert(points, jumps + 1, np.nan, axis=0).T
    outline = [] if faint else [withStroke(linewidth=3.5, foreground="white")]
    width, alpha = (6, 0.3) if faint else (2, 1)
    ax.plot(cols, rows, color=PATH_COLOR, lw=width, alpha=alpha, path_effects=outline, zorder=2)
    ax.plot(cols[0], rows[0], "o", color=PATH_COLOR, mfc="white", ms=7, mew=2, zorder=2.5)
    marker, size = ("o", 0 if faint else 8) if arrives else ("X", 13)
    ax.plot(cols[-1], rows[-1], marker, color=PATH_COLOR, mec="white", ms=size, zorder=2.5)


def draw_route(ax: Axes, found: Map, states: list[int], arrives: bool) -> None:
    """A policy's path, under the arrows of `draw_policy`."""
    draw_path(ax, found.cells(states) - np.array([_lift(found), 0]), faint=True, arrives=arrives)


def mark_states(ax: Axes, found: Map, states: Ints) -> None:
    """Frame the cells of some states."""
    rows, cols = found.cells(states.tolist()).T
    corners = 0.45 * np.array([[-1, 1, 1, -1, -1, np.nan], [-1, -1, 1, 1, -1, np.nan]])
    x, y = (cols[:, None] + corners[0]).ravel(), (rows[:, None] + corners[1]).ravel()
    ax.plot(x, y, color=_INK, lw=min(1.6, 40 / max(found.tiles.shape)), zorder=2)
