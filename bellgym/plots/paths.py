"""A planned path on its map. A ROS map is drawn in metres."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.transforms import Affine2D

from bellgym.core.arrays import Floats, Ints
from bellgym.core.support import single_envs
from bellgym.envs.grid.drawing import TILE_COLORS
from bellgym.envs.grid.ground import Ground
from bellgym.envs.grid.layout import FREE, WALL, Frame
from bellgym.envs.grid.plans import GridPlan
from bellgym.envs.grid.rules import MOVES, Rules
from bellgym.envs.shared.polylines import subdivided
from bellgym.plots import grid
from bellgym.plots.figure import Figure
from bellgym.plots.maps import Map
from bellgym.plots.tiles import add_key, draw_tiles

_UNEXPLORED_COLOR, _INFLATED_COLOR = (186, 191, 199), (250, 214, 150)


def path_figure(env: Any, plan: GridPlan, title: str = "") -> Figure:
    """A plan on its map. A ROS map is cropped to what is known of it, with axes in metres.

    Args:
        env: A GridWorld.
        plan: What `bellgym.plan` gave for it.
        title: The text above the map.

    Returns:
        The figure.

    Example:
        >>> import gymnasium as gym
        >>> from bellgym import plan, plots
        >>> env = gym.make("GridWorld-v0", layout="four-rooms")
        >>> plots.path_figure(env, plan(env)).savefig("path.png")
    """
    base: Any = single_envs(env)[0].unwrapped
    task = base.maze
    return plan_on_ground(plan, task.ground, task.tiles, task.rules, title)


def plan_on_ground(plan: GridPlan, ground: Ground, tiles: Ints, rules: Rules, title: str) -> Figure:
    """`path_figure` without an env."""
    figure = Figure(dpi=130, layout="compressed")
    ax = figure.subplots()
    if not ground.frame:
        draw_tiles(ax, Map(tiles, MOVES, rules=rules), floor=True)
        add_key(ax)
    kinds = _draw_ground(ax, ground) if ground.frame or ground.radius else []
    # `draw_path` takes a long stretch for a jump through a portal.
    grid.draw_path(ax, plan.path if plan.waypoints is None else subdivided(plan.waypoints, 1))
    if ground.frame:
        _place_in_world(ax, ground.frame, _known_corners(ground, plan))
    if kinds:
        figure.legend(handles=kinds, loc="outside lower center", ncols=len(kinds), frameon=False)
    aspect = abs(np.diff(ax.get_ylim()) / np.diff(ax.get_xlim())).item()
    figure.set_size_inches(7.5, np.clip(6.7 * aspect + 0.8 + 0.5 * bool(kinds), 2.5, 8))
    ax.set_title(title)
    return figure


def _draw_ground(ax: Axes, ground: Ground) -> list[Patch]:
    """Tell the reasons apart for which a cell is blocked. Returns the legend's entries."""
    walls, unknown = ground.layout.tiles == WALL, ground.layout.unknown
    radius = f"{ground.radius:g}{' m' if ground.frame else ''}"
    layers = {
        "free": (TILE_COLORS[FREE], np.full(walls.shape, bool(ground.frame))),
        "occupied": (TILE_COLORS[WALL], walls),
        "unexplored": (_UNEXPLORED_COLOR, np.zeros_like(walls) if unknown is None else unknown),
        f"within the radius of {radius}": (
            _INFLATED_COLOR,
            (ground.tiles == WALL) & (ground.obstacles != WALL),
        ),
    }
    image, entries = np.zeros((*walls.shape, 4), np.uint8), []
    for label, (color, cells) in layers.items():
        image[cells] = (*color, 255)
        if cells.any():
            entries.append(Patch(facecolor=np.divide(color, 255), edgecolor="0.5", label=label))
    ax.imshow(image)
    return entries


def _known_corners(ground: Ground, plan: GridPlan) -> Floats:
    """(4, 2) The (row, col) of a box around the explored cells and the path."""
    shown = ~np.asarray(ground.layout.unknown)
    shown[tuple(plan.path.T)] = True
    rows, columns = (np.flatnonzero(shown.any(axis))[[0, -1]] + [-0.5, 0.5] for axis in (1, 0))
    return np.array([(row, col) for row in rows for col in columns])


def _place_in_world(ax: Axes, frame: Frame, corners: Floats) -> None:
    """Move what was drawn in (col, row) to (x, y), and show the part within some corners."""
    origin, down, right = frame.to_world([(0, 0), (1, 0), (0, 1)])
    to_world = Affine2D.from_values(*(right - origin), *(down - origin), *origin)
    for artist in (*ax.images, *ax.lines):
        artist.set_transform(to_world + ax.transData)
    world = frame.to_world(corners)
    margin = 0.02 * np.ptp(world, axis=0).max()
    xlim, ylim = np.transpose([world.min(axis=0) - margin, world.max(axis=0) + margin])
    ax.set(xlim=xlim, ylim=ylim, xlabel="x (m)", ylabel="y (m)")
    # All that lies beyond the map's edge is unexplored too.
    ax.set_facecolor(tuple(np.divide(_UNEXPLORED_COLOR, 255)))
