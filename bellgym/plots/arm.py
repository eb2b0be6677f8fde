"""An arm's workspace and configuration space, with a plan in both."""

from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap, PowerNorm, to_hex
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from PIL import Image

from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.core.files import PathLike, write_atomically
from bellgym.envs.arm import drawing
from bellgym.envs.arm.canvas import BACKGROUND, Canvas
from bellgym.envs.arm.obstacles import Polygon
from bellgym.envs.arm.route import ArmPlan, evenly_spaced, subdivided
from bellgym.envs.arm.scene import Scene, ToolGoal
from bellgym.envs.arm.task import ArmTask
from bellgym.plots.maps import task_of

_PATH, _START, _GOAL, _BLOCKED = (
    to_hex(tuple(np.divide(color, 255)))
    for color in (
        drawing.PATH_COLOR,
        drawing.ARM_COLORS[0],
        drawing.GOAL_COLORS[1],
        drawing.OBSTACLE_COLOR,
    )
)
_SHADES = LinearSegmentedColormap.from_list("blocked", ["white", _BLOCKED])
_SLICE_PIXELS = 500
_WORKSPACE_PIXELS = 640
_MOST_DOTS, _MOST_NUMBERED = 1500, 30
_SMALL_PRINT: dict[str, Any] = {"fontsize": 8, "ha": "center", "va": "center"}
_TAG = {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.75, "linewidth": 0}


def _task_of(env: Any) -> ArmTask:
    if not isinstance(task := task_of(env), ArmTask):
        raise ValueError(f"env must be a RobotArm-v0 env; got {env!r}.")
    return task


def _new_axes() -> Axes:
    return Figure(figsize=(6, 5.5), layout="constrained").add_subplot()


def _workspace_backdrop(task: ArmTask, plan: ArmPlan | None) -> Canvas:
    """The scene, with the tool's trail and some of the poses that the plan passes."""
    scene = plan.scene if plan else task.scene
    canvas, arm = drawing.backdrop(scene, _WORKSPACE_PIXELS), scene.arm
    if plan:
        if isinstance(scene.goal, ToolGoal):
            drawing.add_arm(canvas, arm, plan.angles_deg[-1], drawing.GOAL_COLORS, thickness=0.9)
        for pose in evenly_spaced(plan.unwrapped_deg, 13 if arm.dims == 2 else 7):
            drawing.add_arm(canvas, arm, pose, drawing.PASSING_COLORS, thickness=0.3)
        trail = arm.tool_position(evenly_spaced(plan.unwrapped_deg, 300))
        drawing.add_line(canvas, trail, 1.5 * canvas.pixel, drawing.PATH_COLOR)
    return canvas


def _start_of(task: ArmTask, plan: ArmPlan | None) -> Floats:
    if plan:
        return np.asarray(plan.angles_deg[0])
    return task.space.angles(task.starts[0]) if task.scene.start is None else task.scene.start


def _number_obstacles(ax: Axes, scene: Scene, backdrop: Canvas) -> None:
    """Errors name them by these numbers."""
    for number, one in enumerate(scene.obstacles[:_MOST_NUMBERED]):
        place = backdrop.in_view(one.vertices[0] if isinstance(one, Polygon) else one.center)
        ax.annotate(str(number), tuple(place), bbox=_TAG, **_SMALL_PRINT)


def _show_compass(ax: Axes, backdrop: Canvas, corner: Floats) -> None:
    """The directions of x, y and z and a length to measure by, in the lower left corner."""
    length = float(f"{backdrop.radius / 5:.1g}")
    origin = corner + np.array([0.4, 1.3]) * length
    for name, step in zip(
        "xyz", backdrop.in_view(backdrop.center + length * np.eye(3)), strict=True
    ):
        ax.plot(*np.transpose([origin, origin + step]), color="0.2", linewidth=0.8)
        label = f"z, {length:g} long" if name == "z" else name
        ax.annotate(label, tuple(origin + 1.2 * step), annotation_clip=False, **_SMALL_PRINT)


def _show_workspace(ax: Axes, scene: Scene, backdrop: Canvas, pose: Floats) -> AxesImage:
    pixels, radius = drawing.picture(backdrop, scene.arm, pose), backdrop.radius
    image = ax.imshow(pixels, extent=(-radius, radius, -radius, radius))
    _number_obstacles(ax, scene, backdrop)
    ax.set_title("Workspace")
    if scene.arm.dims == 2:
        ax.set(xlabel="x", ylabel="y")
        return image
    # A slanted view has no axes to read, so it can be cropped to what it shows.
    rows, columns = np.nonzero((pixels != BACKGROUND).any(axis=2))
    left, right = np.array([columns.min() - 25, columns.max() + 25]) * backdrop.pixel - radius
    bottom, top = radius - np.array([rows.max() + 25, rows.min() - 25]) * backdrop.pixel
    left -= backdrop.radius / 4
    _show_compass(ax, backdrop, np.array([left, bottom]))
    ax.set(xlim=(left, right), ylim=(bottom, top))
    ax.set_axis_off()
    return image


def workspace(env: Any, plan: ArmPlan | None = None, ax: Axes | None = None) -> Axes:
    """The obstacles, the start in blue, the goal in green, and the tool's way in orange.

    `env` may also be a `Scene`, which can be drawn even if its start or goal is in collision.
    """
    ax = ax or _new_axes()
    if isinstance(env, Scene):
        pose = np.zeros(len(env.arm.joints)) if env.start is None else env.start
        _show_workspace(ax, env, drawing.backdrop(env, _WORKSPACE_PIXELS), pose)
    else:
        task = _task_of(env)
        _show_workspace(ax, task.scene, _workspace_backdrop(task, plan), _start_of(task, plan))
    return ax


def _ranges(task: ArmTask) -> Floats:
    """(joints, 2) The angles that each joint's axis shows."""
    arm = task.scene.arm
    return np.where(arm.wraps[:, None], (-180.0, 180.0), arm.limits_deg)


def _on_map(task: ArmTask, poses: Floats, pair: Sequence[int]) -> Floats:
    """(2, n) Where poses lie on a map of two joints. A single joint has a strip."""
    poses = np.atleast_2d(poses)
    places = np.where(abs(poses) <= 180, poses, task.scene.arm.wrapped(poses)).T[list(pair)]
    return places if len(pair) == 2 else np.concatenate([places, 0 * places])


def _show_slice(ax: Axes, task: ArmTask, pair: Sequence[int], pose: Floats) -> None:
    """Poses checked afresh, far more finely than on the lattice."""
    ranges = _ranges(task)[list(pair)]
    shares = (np.arange(_SLICE_PIXELS) + 0.5) / _SLICE_PIXELS
    grids = np.meshgrid(*(low + shares * (high - low) for low, high in ranges))
    poses = np.tile(pose, (*grids[0].shape, 1))
    poses[..., list(pair)] = np.stack(grids, axis=-1)
    blocked = np.atleast_2d(~task.space.collisions.is_free(poses)).astype(float)
    left, right, bottom, top, *_ = *ranges.ravel(), -1, 1
    extent = left, right, bottom, top
    ax.imshow(blocked, _SHADES, vmin=0, vmax=1, origin="lower", extent=extent, aspect="auto")


def _show_projection(ax: Axes, task: ArmTask, pair: Sequence[int]) -> None:
    """The share of the lattice's poses that is blocked, over all the other joints."""
    space = task.space
    free = np.moveaxis(space.free.reshape(space.axes.shape), pair, (0, 1))
    blocked, centers = 1 - free.mean(axis=tuple(range(2, free.ndim))), []
    for axis, joint in enumerate(pair):
        # One cell more on each side fills the map to its edge, round the circle or up to a limit.
        count, step = len(space.ticks[joint]), space.axes.spacing[joint]
        indices = np.arange(-1, count + 1)
        blocked = blocked.take(indices, axis, mode="wrap" if space.axes.wraps[joint] else "clip")
        centers.append(space.ticks[joint][0] + step * indices)
    ax.pcolormesh(*centers, blocked.T, cmap=_SHADES, norm=PowerNorm(0.6, 0, 1), rasterized=True)


def _show_plan(ax: Axes, task: ArmTask, plan: ArmPlan | None, pair: Sequence[int]) -> None:
    goal = (plan or task).scene.goal
    if isinstance(goal, ToolGoal):
        poses = task.space.angles(task.space.states_near(*goal))
        places = np.unique(_on_map(task, poses, pair), axis=1)
        ax.plot(*places, ".", color=_GOAL, markersize=4, label="tool at goal")
    if plan:
        line = _on_map(task, subdivided(plan.unwrapped_deg, 0.5), pair)
        jumps = np.flatnonzero((abs(np.diff(line)) > 180).any(axis=0)) + 1
        ax.plot(*np.insert(line, jumps, np.nan, axis=1), color=_PATH, linewidth=2, label="path")
        goal = plan.angles_deg[-1]
    marks = [("start", _start_of(task, plan), "o", 9, _START), ("goal", goal, "*", 15, _GOAL)]
    for label, pose, marker, size, color in marks:
        if isinstance(pose, np.ndarray):
            style: dict[str, Any] = {"color": color, "ms": size, "mec": "white", "clip_on": False}
            ax.plot(*_on_map(task, pose, pair), marker, label=label, zorder=3, **style)


def configuration_space(
    env: Any,
    plan: ArmPlan | None = None,
    joints: Sequence[int] | None = None,
    through_deg: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A map of two joints' angles, grey where the arm collides.

    With more joints it is a projection: the darker, the more of the other joints' lattice poses
    are blocked. The path is projected too, so it may cross grey without touching anything.

    Args:
        env: A RobotArm env.
        plan: A result of `bellgym.plan`.
        joints: The two joints to show, numbered from 0. By default, the first two that move.
        through_deg: A pose. Shows the slice through it, not a projection.
        ax: Where to draw.
    """
    task, ax = _task_of(env), ax or _new_axes()
    arm, space = task.scene.arm, task.space
    joints = arm.joints[:2] if joints is None else joints
    pair = [arm.joints.index(checks.one_of("Each of joints", j, arm.joints)) for j in joints]
    if not len(set(pair)) == len(pair) == min(2, len(arm.joints)):
        raise ValueError(f"joints must be two different joints out of {arm.joints}; got {joints}.")
    if through_deg is not None:
        pose = arm.checked_poses(through_deg).reshape(len(arm.joints))
        _show_slice(ax, task, pair, pose)
        held = [f"joint {j} at {pose[k]:g}°" for k, j in enumerate(arm.joints) if k not in pair]
        ax.set_title(", ".join(["Slice", *held]))
    elif len(arm.joints) > 2:
        _show_projection(ax, task, pair)
        ax.set_title("Configuration space, projected")
    else:
        _show_slice(ax, task, pair, np.zeros(len(pair)))
        ax.set_title("Configuration space")
        if task.n_states <= _MOST_DOTS:
            dots = _on_map(task, space.angles(np.flatnonzero(space.free)), pair)
            ax.plot(*dots, ".", color=_BLOCKED, markersize=2.5, label="lattice")
    _show_plan(ax, task, plan, pair)
    ax.set_yticks([])
    for axis, name, k in zip((ax.xaxis, ax.yaxis), "xy", pair, strict=False):
        ax.set(**{f"{name}lim": _ranges(task)[k], f"{name}label": f"joint {arm.joints[k]} (°)"})
        axis.set_major_locator(
            MaxNLocator(8 if len(arm.joints) <= 2 else 4, steps=[1, 1.5, 3, 4.5, 6, 9, 10])
        )
    ax.set_box_aspect(1 if len(pair) == 2 else 0.15)
    return ax


class _Overview:
    """The workspace beside maps of the configuration space, in which the arm can be moved."""

    def __init__(self, env: Any, plan: ArmPlan | None) -> None:
        self.task = task = _task_of(env)
        joints, start = task.scene.arm.joints, _start_of(task, plan)
        indices = range(len(joints))
        # Every pair up to four joints; beyond that, each joint with the next.
        chosen = combinations(indices, 2) if len(joints) <= 4 else pairwise(indices)
        pairs = [list(pair) for pair in chosen] or [[0]]
        n_rows = min(2, len(pairs))
        n_columns = -(-len(pairs) // n_rows)
        widths = [5.5, 5.5 * n_columns / n_rows]
        self.figure = Figure(figsize=(sum(widths) + 0.5, 5.8), dpi=110, layout="constrained")
        grid = self.figure.add_gridspec(1, 2, width_ratios=widths)
        left, right = (self.figure.add_subfigure(grid[k]) for k in range(2))
        self.backdrop = _workspace_backdrop(task, plan)
        self.image = _show_workspace(left.add_subplot(), task.scene, self.backdrop, start)
        self.cursors: list[tuple[Line2D, Sequence[int]]] = []
        for k, pair in enumerate(pairs):
            ax = right.add_subplot(n_rows, n_columns, k + 1)
            configuration_space(env, plan, [joints[j] for j in pair], ax=ax)
            (cursor,) = ax.plot([], [], "o", color=_START, markersize=8, markeredgecolor="white")
            self.cursors.append((cursor, pair))
            if len(pairs) > 1:
                ax.set_title("")
        if len(pairs) > 1:
            right.suptitle("Configuration space, projected (darker: more blocked)")
        entries = ax.get_legend_handles_labels()
        if len(pairs) < n_rows * n_columns:
            right.legend(*entries, loc="center", bbox_to_anchor=(0.85, 0.27), frameon=False)
        else:
            right.legend(*entries, loc="outside lower center", ncols=5, frameon=False)

    def frames(self, poses: Floats) -> list[Image.Image]:
        """A picture for each pose. Only what moves is drawn again."""
        screen: Any = FigureCanvasAgg(self.figure)
        screen.draw()
        still, frames = screen.copy_from_bbox(self.figure.bbox), []
        for pose in poses:
            screen.restore_region(still)
            self.image.set_data(drawing.picture(self.backdrop, self.task.scene.arm, pose))
            for cursor, pair in self.cursors:
                cursor.set_data(*_on_map(self.task, pose, pair))
            spines = self.image.axes.spines.values() if self.task.scene.arm.dims == 2 else ()
            marks = *self.image.axes.lines, *self.image.axes.texts
            for artist in (self.image, *spines, *marks, *(cursor for cursor, _ in self.cursors)):
                self.figure.draw_artist(artist)
            frames.append(Image.fromarray(np.asarray(screen.buffer_rgba())).convert("RGB"))
        return frames


def overview(env: Any, plan: ArmPlan | None = None) -> Figure:
    """The workspace beside the configuration space, with the plan in both."""
    return _Overview(env, plan).figure


def save_animation(env: Any, plan: ArmPlan, path: PathLike, n_frames: int = 48) -> None:
    """Write a GIF of the overview, in which the arm follows the plan at a steady speed."""
    poses = evenly_spaced(plan.unwrapped_deg, checks.integer("n_frames", n_frames, 2, 1000))
    frames = _Overview(env, plan).frames(poses)
    palette = frames[0].quantize(255, Image.Quantize.MEDIANCUT)  # One for all, or they flicker.
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    milliseconds = [600, *[80] * (len(frames) - 2), 1200]
    with write_atomically(path) as file:
        first.save(file, "GIF", save_all=True, append_images=rest, duration=milliseconds, loop=0)
