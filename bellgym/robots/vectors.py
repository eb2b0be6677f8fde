"""Points and frames as tuples, which compiled code keeps in registers.

A coordinate is a float, or `Lanes` that hold it for sixteen poses at once.
"""

from typing import Any, TypeAlias

from bellgym.core.arrays import Array
from bellgym.core.jit import inlined

Point: TypeAlias = tuple[Any, Any, Any]
#: The directions of the x, y and z axes, then the origin.
Frame: TypeAlias = tuple[Point, Point, Point, Point]


@inlined
def point(points: Array, row: int) -> Point:
    return points[row, 0], points[row, 1], points[row, 2]


@inlined
def minus(a: Point, b: Point) -> Point:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def scaled(a: Point, factor: Any) -> Point:
    return factor * a[0], factor * a[1], factor * a[2]


@inlined
def moved(a: Point, direction: Point, amount: Any) -> Point:
    return a[0] + amount * direction[0], a[1] + amount * direction[1], a[2] + amount * direction[2]


@inlined
def dot(a: Point, b: Point) -> float:
    total: float = a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
    return total


@inlined
def cross(a: Point, b: Point) -> Point:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def frame_at(rows: Array, index: int) -> Frame:
    """One of the frames in an array of shape (4 × frames, 3)."""
    row = 4 * index
    return point(rows, row), point(rows, row + 1), point(rows, row + 2), point(rows, row + 3)


@inlined
def turned(frame: Frame, direction: Point) -> Point:
    """A direction that was given in the frame's own coordinates."""
    along_x = scaled(frame[0], direction[0])
    return moved(moved(along_x, frame[1], direction[1]), frame[2], direction[2])


@inlined
def placed(frame: Frame, p: Point) -> Point:
    """A point that was given in the frame's own coordinates."""
    return moved(moved(moved(frame[3], frame[0], p[0]), frame[1], p[1]), frame[2], p[2])


@inlined
def along_axes(frame: Frame, direction: Point) -> Point:
    """A direction in the frame's own coordinates."""
    return dot(frame[0], direction), dot(frame[1], direction), dot(frame[2], direction)


@inlined
def seen_from(viewer: Frame, frame: Frame) -> Frame:
    """A frame in the coordinates of another."""
    return (
        along_axes(viewer, frame[0]),
        along_axes(viewer, frame[1]),
        along_axes(viewer, frame[2]),
        along_axes(viewer, minus(frame[3], viewer[3])),
    )
