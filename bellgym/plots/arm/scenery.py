"""The workspace: an arm among its obstacles."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage

from bellgym.core.arrays import Floats
from bellgym.envs.arm import drawing
from bellgym.envs.arm.canvas import Canvas
from bellgym.envs.arm.route import ArmPlan, poses_along
from bellgym.envs.arm.scene import Scene, ToolGoal
from bellgym.plots.arm.common import any_arm_task, new_axes, start_of
from bellgym.robots.polygons import Polygon

_WORKSPACE_PIXELS, _MOST_NUMBERED = 640, 30
_INNER = 0.92  # the share of the view in which a number has room
_SMALL_PRINT: dict[str, Any] = {"fontsize": 8, "ha": "center", "va": "center"}
_TAG = {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.75, "linewidth": 0}


def workspace_backdrop(scene: Scene, start: Floats, plan: ArmPlan | None) -> Canvas:
    """The scene, with the tool's trail and in the plane some poses that the plan passes."""
    if not plan:
        ends = [start] if isinstance(scene.goal, ToolGoal) else [start, scene.goal]
        return drawing.backdrop(scene, _WORKSPACE_PIXELS, np.array(ends))
    arm, poses = scene.arm, poses_along(plan, 300)
    canvas = drawing.backdrop(plan.scene, _WORKSPACE_PIXELS, poses)
    layer = canvas if arm.dims == 2 else canvas.blank()
    if isinstance(plan.scene.goal, ToolGoal):
        drawing.add_arm(layer, arm, plan.angles_deg[-1], drawing.GOAL_COLORS, thickness=0.9)
    for pose in poses_along(plan, 13) if arm.dims == 2 else ():
        drawing.add_arm(layer, arm, pose, drawing.PASSING_COLORS, thickness=0.3)
    drawing.add_line(layer, arm.tool_position(poses), 1.5 * canvas.pixel, drawing.PATH_COLOR)
    if layer is not canvas:
        canvas.add_layer(layer)
    return canvas


def _number_obstacles(ax: Axes, scene: Scene, backdrop: Canvas) -> None:
    """Errors name them by these numbers. One that reaches out of view gets it on what shows."""
    edge = _INNER * backdrop.radius
    for number, one in enumerate(scene.obstacles[:_MOST_NUMBERED]):
        if isinstance(one, Polygon):
            place = backdrop.in_view(one.vertices[0])
        else:
            corners = one.shape.at(one.pose).vertices
            place = backdrop.in_view((corners.min(axis=0) + corners.max(axis=0)) / 2)
        if (is_vast := drawing.is_vast(one, scene.arm)) or abs(place).max() > edge:
            drawing.add_obstacle(alone := backdrop.blank(_INNER, 80), one, drawing.OBSTACLE_COLOR)
            if not len(shown := alone.painted()):
                continue
            # The middle of a floor is under the robot.
            wanted = (0.8 * edge, -0.8 * edge) if is_vast else shown.mean(axis=0)
            place = shown[((shown - wanted) ** 2).sum(axis=1).argmin()]
        ax.annotate(str(number), tuple(place), bbox=_TAG, **_SMALL_PRINT)


def _show_compass(ax: Axes, backdrop: Canvas, corner: Floats) -> None:
    """The directions of x, y and z and a length to measure by, in the lower left corner."""
    length = float(f"{backdrop.radius / 5:.1g}")
    steps = backdrop.in_view(backdrop.center + length * np.eye(3))
    origin = corner + np.array([0.8, 0.5]) * length - steps.min(axis=0).clip(max=0)
    for name, step in zip("xyz", steps, strict=True):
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
    _show_compass(ax, backdrop, np.full(2, -radius))
    ax.set(xlim=(-radius, radius), ylim=(-radius, radius))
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
        scene, start = env, env.first_pose
    else:
        task = any_arm_task(env)
        scene, start = task.scene, start_of(task, plan)
    show_workspace(ax, scene, workspace_backdrop(scene, start, plan), start)
    return ax
