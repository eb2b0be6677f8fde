"""The workspace: an arm among its obstacles."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage

from bellgym.core.arrays import Floats
from bellgym.envs.arm import drawing
from bellgym.envs.arm.canvas import BACKGROUND, Canvas
from bellgym.envs.arm.obstacles import Polygon
from bellgym.envs.arm.route import ArmPlan
from bellgym.envs.arm.scene import Scene, ToolGoal
from bellgym.envs.arm.task import ArmTask
from bellgym.envs.shared.polylines import evenly_spaced
from bellgym.plots.arm.common import arm_task, new_axes, start_of

_WORKSPACE_PIXELS, _MOST_NUMBERED = 640, 30
_SMALL_PRINT: dict[str, Any] = {"fontsize": 8, "ha": "center", "va": "center"}
_TAG = {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.75, "linewidth": 0}


def workspace_backdrop(task: ArmTask, plan: ArmPlan | None) -> Canvas:
    """The scene, with the tool's trail and some of the poses that the plan passes."""
    scene = plan.scene if plan else task.scene
    canvas, arm = drawing.backdrop(scene, _WORKSPACE_PIXELS), scene.arm
    if plan:
        if isinstance(scene.goal, ToolGoal):
            drawing.add_arm(canvas, arm, plan.angles_deg[-1], drawing.GOAL_COLORS, thickness=0.9)
        for pose in evenly_spaced(plan.angles_deg, 13 if arm.dims == 2 else 7):
            drawing.add_arm(canvas, arm, pose, drawing.PASSING_COLORS, thickness=0.3)
        trail = arm.tool_position(evenly_spaced(plan.angles_deg, 300))
        drawing.add_line(canvas, trail, 1.5 * canvas.pixel, drawing.PATH_COLOR)
    return canvas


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


def show_workspace(ax: Axes, scene: Scene, backdrop: Canvas, pose: Floats) -> AxesImage:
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

    Args:
        env: A RobotArm env, or a `Scene`, which can be drawn even if an end is in collision.
        plan: A result of `bellgym.plan`.
        ax: Where to draw.

    Returns:
        The axes.

    Example:
        >>> import gymnasium as gym
        >>> from bellgym.plots.arm import workspace
        >>> workspace(gym.make("RobotArm-v0")).get_title()
        'Workspace'
    """
    ax = ax or new_axes()
    if isinstance(env, Scene):
        pose = np.zeros(len(env.arm.joints)) if env.start is None else env.start
        show_workspace(ax, env, drawing.backdrop(env, _WORKSPACE_PIXELS), pose)
    else:
        task = arm_task(env)
        show_workspace(ax, task.scene, workspace_backdrop(task, plan), start_of(task, plan))
    return ax
