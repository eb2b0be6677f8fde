"""Values, policies and paths on a map."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, ListedColormap, to_rgba
from matplotlib.patheffects import withStroke
from matplotlib.ticker import EngFormatter

from bellgym.core.arrays import Array, Bools, Floats, Ints
from bellgym.envs.grid.layout import FREE
from bellgym.planning.solvers.chain import one_hot
from bellgym.plots.maps import Map, map_of
from bellgym.plots.tiles import ARROW_LIFT, CENTRED, MOST_NUMBERS, draw_tiles

_MOST_ARROWS = 72  # cells per side
PATH_COLOR, _INK = "#d6336c", "#1c2430"
_BLANK_COLOR, _FAINT = (214, 216, 220), 0.3
_ARROW: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "units": "xy", "scale": 1}
# Only the lighter shades, on which black can be read.
SHADES = ListedColormap(colormaps["YlGnBu"](np.linspace(0, 0.58, 256)))
SIGNED_SHADES = ListedColormap(colormaps["RdBu_r"](np.linspace(0.17, 0.83, 255)))


def _required_map(env: Any) -> Map:
    if (found := env if isinstance(env, Map) else map_of(env)) is None:
        raise ValueError(f"{env} has no map to draw on.")
    return found


def _lift(found: Map) -> float:
    return ARROW_LIFT if max(found.tiles.shape) <= MOST_NUMBERS else 0.0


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
    if side <= MOST_NUMBERS:
        for (row, col), text in zip(np.argwhere(free), _as_text(values[free]), strict=True):
            ax.text(col, row + 0.29, text, fontsize=min(12, 88 / side), **CENTRED)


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
