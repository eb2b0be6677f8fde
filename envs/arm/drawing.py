"""Pictures of the workspace, as arrays."""

from functools import lru_cache
from itertools import pairwise

import numpy as np

from bellgym.core.arrays import Array, Floats
from bellgym.envs.arm.arm import Arm
from bellgym.envs.arm.canvas import Canvas, Color, camera_facing, view_of
from bellgym.envs.arm.outlines import outline_of, surface_of, triangles_of
from bellgym.envs.arm.scene import Scene, ToolGoal
from bellgym.robots import Robot
from bellgym.robots.obstacles import Obstacle, circle
from bellgym.robots.polygons import Polygon
from bellgym.robots.shapes import transformed

OBSTACLE_COLOR, _FLOOR_COLOR = (135, 144, 158), (192, 196, 203)
PATH_COLOR = (230, 120, 30)
#: For the links, then for the joints.
ARM_COLORS = (31, 105, 200), (20, 60, 120)
GOAL_COLORS = (120, 200, 145), (40, 145, 80)
PASSING_COLORS = (190, 208, 232), (160, 184, 220)
_SIDES = np.vstack([np.eye(3), -np.eye(3)])


def _in_space(points: Floats) -> Floats:
    return np.pad(points, ((0, 0), (0, 3 - points.shape[1])))


def add_line(canvas: Canvas, points: Floats, radius: float, color: Color) -> None:
    for one, other in pairwise(_in_space(points)):
        canvas.capsule(one, other, radius, color)


@lru_cache(maxsize=4)
def _surfaces(robot: Robot) -> list[tuple[int, Floats]]:
    """Each shape's body, and its triangles there."""
    return [
        (body, transformed(mount, triangles_of(shape)))
        for link, (body, mount) in robot.kinematics.links.items()
        for shape in robot.description.links[link]
    ]


def add_arm(
    canvas: Canvas,
    arm: Arm,
    pose: Floats,
    colors: tuple[Color, Color] = ARM_COLORS,
    thickness: float = 1.0,
) -> None:
    """Where two arms coincide, the thicker shows."""
    if arm.radius is not None:
        points, radius = arm.points(pose), thickness * max(arm.radius, 2 * canvas.pixel)
        add_line(canvas, points, radius, colors[0])
        for joint in _in_space(points):
            canvas.capsule(joint, joint, radius + 2 * thickness * canvas.pixel, colors[1])
        return
    poses = arm.robot.kinematics.body_poses(arm.to_radians(pose))
    for body, triangles in _surfaces(arm.robot):
        # Every other body is a little darker, so that the joints show.
        red, green, blue = (3 * np.array(colors[0]) + colors[(body + 1) % 2]) // 4
        canvas.mesh(transformed(poses[body], triangles), (red, green, blue))


def add_obstacle(canvas: Canvas, obstacle: Obstacle | Polygon, color: Color) -> None:
    if isinstance(obstacle, Obstacle) and canvas.dims == 3:
        canvas.mesh(surface_of(obstacle), color)
    else:
        canvas.face(outline_of(obstacle), color)


def _width(obstacle: Obstacle | Polygon) -> float:
    if isinstance(obstacle, Polygon):
        return float(np.ptp(obstacle.vertices, axis=0).max())
    return float(np.ptp(obstacle.shape.outline(), axis=0).max() + 2 * obstacle.shape.radius)


def is_vast(obstacle: Obstacle | Polygon, arm: Arm) -> bool:
    """Whether it is a floor or a wall in space, which would dwarf the arm."""
    return arm.dims == 3 and _width(obstacle) >= 1.4 * arm.extent[1]


def _camera(scene: Scene) -> Floats:
    """It looks past the arm into a shelf, and not at the shelf's back."""
    if scene.arm.dims == 2:
        return np.eye(3)
    bulk = np.zeros(3)
    for one in scene.obstacles:
        if isinstance(one, Obstacle):
            corners = one.shape.at(one.pose).outline()
            height = np.ptp(corners[:, 2]) + 2 * one.shape.radius
            bulk += height * _width(one) * (corners.mean(axis=0) - scene.arm.hub) * (1, 1, 0)
    return camera_facing(bulk)


def _close_view(scene: Scene, poses: Floats, camera: Floats) -> tuple[Floats, float]:
    """A view of the arm in some poses, and of the obstacles as far as they are near it."""
    center, reach = scene.arm.extent
    joints = scene.arm.points(poses).reshape(-1, 3)
    points = [(joints[:, None] + 0.1 * reach * _SIDES).reshape(-1, 3)]
    if isinstance(scene.goal, ToolGoal):
        points.append(scene.goal.position[None].clip(center - reach, center + reach))
    for obstacle in scene.obstacles:
        if isinstance(obstacle, Obstacle) and not is_vast(obstacle, scene.arm):
            corners = obstacle.shape.at(obstacle.pose).outline()
            near = corners[np.linalg.norm(corners - center, axis=1) < 1.3 * reach]
            points += [near + obstacle.shape.radius * step for step in _SIDES]
    return view_of(np.concatenate(points), camera)


def backdrop(scene: Scene, size: int = 480, poses: Floats | None = None) -> Canvas:
    """The obstacles and the goal. The view holds the arm in all poses, or in space in `poses`."""
    arm, camera = scene.arm, _camera(scene)
    center, radius = arm.extent
    if poses is not None and arm.dims == 3:
        center, radius = _close_view(scene, poses, camera)
    canvas = Canvas(arm.dims, center, 1.08 * radius, size, camera)
    small = canvas.blank()  # Things on a shelf show through it.
    for obstacle in scene.obstacles:
        is_small = arm.dims == 3 and _width(obstacle) < 0.4 * radius
        color = _FLOOR_COLOR if is_vast(obstacle, arm) else OBSTACLE_COLOR
        add_obstacle(small if is_small else canvas, obstacle, color)
    if arm.dims == 3:
        canvas.outline()
    canvas.add_layer(small)
    layer = canvas.blank()
    if isinstance(scene.goal, ToolGoal):
        tolerance = max(scene.goal.tolerance, 3 * canvas.pixel)
        add_obstacle(layer, circle("goal", scene.goal.position.tolist(), tolerance), GOAL_COLORS[1])
    else:
        add_arm(layer, arm, scene.goal, GOAL_COLORS, thickness=0.9)
    canvas.add_layer(layer)
    return canvas


def picture(background: Canvas, arm: Arm, pose: Floats) -> Array:
    """The arm in a backdrop, which stays as it is: uint8, (height, width, 3)."""
    canvas = background.copy()
    if arm.dims == 2:
        add_arm(canvas, arm, pose)
    else:
        add_arm(layer := canvas.blank(), arm, pose)
        canvas.add_layer(layer)
    return canvas.image()
