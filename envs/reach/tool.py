"""Where the tool is, and which motion of the joints moves it in a given direction."""

from typing import NamedTuple

from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import hot_loop
from bellgym.core.lanes import in_every_lane
from bellgym.robots.linkage import Linkage
from bellgym.robots.vectors import Point, cross, dot, minus, moved, placed, point, scaled


class Tool(NamedTuple):
    """The tool of a robot, with working memory."""

    linkage: Linkage
    body: int  # the one that carries it
    mount: Point  # in that body's frame
    chain: Ints  # the bodies whose joints move it
    damping: float  # a length: directions in which the tool moves less per radian are given up
    jacobian: Floats  # (joints, 3)


@hot_loop
def tool_position(tool: Tool, q: Floats) -> Point:
    """Good to about a millionth of the robot's size."""
    tool.linkage.place(q, q, in_every_lane(0.0))
    return placed(tool.linkage.frame_in_lane(tool.body, 0), tool.mount)


@hot_loop
def joint_motion(tool: Tool, q: Floats, wish: Point, change: Floats) -> None:
    """Write Δq = Jᵀ·(J·Jᵀ + λ²·I)⁻¹·wish to `change`: damped least squares."""
    tip, jacobian = tool_position(tool, q), tool.jacobian
    for j in range(len(q)):
        jacobian[j, 0] = jacobian[j, 1] = jacobian[j, 2] = 0.0
    for body in tool.chain:
        joint, (_, _, axis, origin) = tool.linkage.joints[body], tool.linkage.frame_in_lane(body, 0)
        velocity = axis if joint["slides"] else cross(axis, minus(tip, origin))
        for k in range(3):
            jacobian[joint["column"], k] += joint["multiplier"] * velocity[k]
    square = tool.damping**2
    a, b, c = (square, 0.0, 0.0), (0.0, square, 0.0), (0.0, 0.0, square)
    for j in range(len(q)):
        column = point(jacobian, j)
        a, b, c = (
            moved(a, column, column[0]),
            moved(b, column, column[1]),
            moved(c, column, column[2]),
        )
    by_cramer = dot(wish, cross(b, c)), dot(wish, cross(c, a)), dot(wish, cross(a, b))
    weights = scaled(by_cramer, 1 / dot(a, cross(b, c)))
    for j in range(len(q)):
        change[j] = dot(point(jacobian, j), weights)
