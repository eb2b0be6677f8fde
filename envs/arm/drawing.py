"""Pictures of the workspace, as arrays."""

from itertools import pairwise

import numpy as np

from bellgym.core.arrays import Array, Floats
from bellgym.envs.arm.canvas import Canvas, Color
from bellgym.envs.arm.kinematics import Arm
from bellgym.envs.arm.obstacles import Ball
from bellgym.envs.arm.outlines import faces
from bellgym.envs.arm.scene import Scene, ToolGoal

OBSTACLE_COLOR = (135, 144, 158)
PATH_COLOR = (230, 120, 30)
#: For the links, then for the joints.
ARM_COLORS = (31, 105, 200), (20, 60, 120)
GOAL_COLORS = (120, 200, 145), (40, 145, 80)
PASSING_COLORS = (190, 208, 232), (160, 184, 220)


def _in_space(points: Floats) -> Floats:
    return np.pad(points, ((0, 0), (0, 3 - points.shape[1])))


def add_line(canvas: Canvas, points: Floats, radius: float, color: Color) -> None:
    for one, other in pairwise(_in_space(points)):
        canvas.capsule(one, other, radius, color)


def add_arm(
    canvas: Canvas,
    arm: Arm,
    pose: Floats,
    colors: tuple[Color, Color] = ARM_COLORS,
    thickness: float = 1.0,
) -> None:
    """Where two arms coincide, the thicker shows."""
    points, radius = arm.points(pose), thickness * max(arm.radius, 2 * canvas.pixel)
    add_line(canvas, points, radius, colors[0])
    for joint in _in_space(points):
        canvas.capsule(joint, joint, radius + 2 * thickness * canvas.pixel, colors[1])


def backdrop(scene: Scene, size: int = 480) -> Canvas:
    """The obstacles and the goal, in a view that holds the arm in every pose."""
    arm = scene.arm
    height = arm.dh[0, 0]  # The first joint only turns the arm about a column this high.
    radius = max(arm.lever(0, len(arm.dh) - 1), abs(height)) + arm.radius
    canvas = Canvas(arm.dims, arm.on_first_axis(height), 1.08 * radius, size)
    solids = [(obstacle, OBSTACLE_COLOR) for obstacle in scene.obstacles]
    if isinstance(scene.goal, ToolGoal):
        target = Ball("goal", np.append(scene.goal.position, 0)[:3], scene.goal.tolerance)
        solids.append((target, GOAL_COLORS[1]))
    else:
        add_arm(canvas, arm, scene.goal, GOAL_COLORS, thickness=0.9)
    for solid, color in solids:
        for face in faces(solid, arm.dims):
            canvas.face(face, color)
    return canvas


def picture(background: Canvas, arm: Arm, pose: Floats) -> Array:
    """The arm in front of a backdrop, which stays as it is: uint8, (height, width, 3)."""
    canvas = background.copy()
    add_arm(canvas, arm, pose)
    return canvas.image()
