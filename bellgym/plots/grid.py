"""Values, policies and paths on a map."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.world import SUCCEEDS, Env
from bellgym.envs.grid.drawing import TILE_COLORS
from bellgym.envs.grid.layout import CLIFF, FREE, GOAL, HOLE, WALL
from bellgym.envs.grid.rules import MOVES
from bellgym.envs.grid.task import GridTask
from bellgym.envs.lattice import LatticeTask

_MOST_ARROWS, _MOST_NUMBERS = 72, 14  # cells per side
_PATH_COLOR = "#d6336c"


class Map(NamedTuple):
    """Tiles, and the (down, right) of each action.

    An arm's map is `turned`: its first joint runs to the right and its second upward.
    """

    tiles: Ints
    moves: Array
    turned: bool = False

    def arrange(self, by_state: Array) -> Array:
        """An entry per state, laid out like the tiles."""
        if self.turned:
            return np.rot90(by_state.reshape(self.tiles.shape[::-1]))
        return by_state.reshape(self.tiles.shape)

    def cells(self, states: list[int]) -> Ints:
        """The (row, col) of each state."""
        places = np.argsort(self.arrange(np.arange(self.tiles.size)), axis=None)[states]
        return np.transpose(np.unravel_index(places, self.tiles.shape))


def map_of(env: Env) -> Map | None:
    """The map of a GridWorld, an arm with two joints, FrozenLake or CliffWalking."""
    base: Any = env.unwrapped
    task = getattr(base, "task", None)
    if isinstance(task, GridTask):
        return Map(task.tiles, task.axes.moves)
    if isinstance(task, LatticeTask) and len(task.axes.shape) == 2:
        tiles = np.select([task.dynamics.endings == SUCCEEDS, task.terminal], [GOAL, WALL])
        return Map(
            np.rot90(tiles.reshape(task.axes.shape)), task.axes.moves[:, ::-1] * [-1, 1], True
        )
    if type(base).__name__ == "FrozenLakeEnv":
        return Map(
            np.select([base.desc == b"H", base.desc == b"G"], [HOLE, GOAL]), MOVES[[2, 1, 3, 0]]
        )
    if type(base).__name__ == "CliffWalkingEnv":
        tiles = base._cliff * CLIFF
        tiles[-1, -1] = GOAL
        return Map(tiles, MOVES[[0, 3, 1, 2]])
    return None


def _required_map(env: Env) -> Map:
    if (found := map_of(env)) is None:
        raise ValueError(f"{type(env.unwrapped).__name__} has no map to draw on.")
    return found


def draw_tiles(ax: Axes, tiles: Ints, floor: bool) -> None:
    """Walls, holes, cliffs and goals; and the free cells too, if `floor`."""
    colors = np.dstack([TILE_COLORS[tiles], np.where(floor | (tiles != FREE), 255, 0)])
    ax.imshow(colors.astype(np.uint8))
    ax.set(xticks=[], yticks=[])


def draw_policy(ax: Axes, env: Env, values: Floats, policy: Ints) -> None:
    """A colour for each cell's value, with arrows and numbers as far as they can be read."""
    tiles, moves, turned = found = _required_map(env)
    if turned:
        ax.set(xlabel="joint 0 →", ylabel="joint 1 →")
    values, side, free = found.arrange(values), max(tiles.shape), tiles == FREE
    shown = np.ma.masked_where(~free | ~np.isfinite(values), values)
    image = ax.imshow(shown, cmap="YlGnBu", alpha=0.62)
    ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.035, 1)), label="value")
    draw_tiles(ax, tiles, floor=False)
    rows, cols = np.nonzero(free)
    if side <= _MOST_ARROWS:
        steps = moves[found.arrange(policy)[free]]
        length, lift = (0.36, 0.13) if side <= _MOST_NUMBERS else (0.7, 0)
        down, right = (steps / np.linalg.norm(steps, axis=1, keepdims=True) * length).T
        style: Any = {
            "angles": "xy",
            "scale_units": "xy",
            "units": "xy",
            "scale": 1,
            "pivot": "middle",
        }
        ax.quiver(
            cols, rows - lift, right, down, width=length / 8, color="#1c2430", zorder=3, **style
        )
    if side <= _MOST_NUMBERS:
        for row, col in zip(rows.tolist(), cols.tolist(), strict=True):
            text = f"{values[row, col]:.3g}".replace("-", "−")
            size = min(12, 88 / side)
            ax.text(col, row + 0.29, text, ha="center", va="center", fontsize=size, zorder=4)


def draw_path(ax: Axes, cells: Array, *, faint: bool = False) -> None:
    """A line through (row, col) cells, from a ring to a dot. It breaks where the path jumps."""
    points = np.asarray(cells, float)
    jumps = np.flatnonzero(abs(np.diff(points, axis=0)).max(axis=1, initial=0) > 3)
    rows, cols = np.insert(points, jumps + 1, np.nan, axis=0).T
    outline = [] if faint else [withStroke(linewidth=3.5, foreground="white")]
    width, alpha = (6, 0.3) if faint else (2, 1)
    ax.plot(cols, rows, color=_PATH_COLOR, lw=width, alpha=alpha, path_effects=outline, zorder=2)
    ax.plot(cols[0], rows[0], "o", color=_PATH_COLOR, mfc="white", ms=7, mew=2, zorder=2.5)
    ax.plot(cols[-1], rows[-1], "o", color=_PATH_COLOR, mec="white", ms=8, zorder=2.5)
