"""Forward kinematics for sixteen poses along a motion at once, in single precision."""

import math
from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Array, Floats
from bellgym.core.jit import inlined, kernel
from bellgym.core.lanes import Lanes, Singles, load, new_rows, rounded, store
from bellgym.robots.convex import frame_rows
from bellgym.robots.kinematics import Kinematics
from bellgym.robots.vectors import Frame, Point, frame_at, moved, placed, scaled, turned

_JOINT = np.dtype(
    [("parent", "i4"), ("column", "i4"), ("slides", "i8"), ("multiplier", "f8"), ("offset", "f8")]
)


@inlined
def _cos_and_sin(turns: Lanes) -> tuple[Lanes, Lanes]:
    """From the Taylor series of half the angle, to within 10⁻⁶."""
    x = (turns - rounded(turns)) * math.pi
    y = x * x
    sin = x + x * y * (-1 / 6 + y * (1 / 120 + y * (-1 / 5040 + y * (1 / 362880 - y * 2.47e-8))))
    cos = 1 + y * (-1 / 2 + y * (1 / 24 + y * (-1 / 720 + y * (1 / 40320 - y * 2.71e-7))))
    return (cos - sin) * (cos + sin), 2 * sin * cos


@inlined
def load_point(rows: Singles, index: int) -> Point:
    return load(rows, 3 * index), load(rows, 3 * index + 1), load(rows, 3 * index + 2)


@inlined
def store_point(rows: Singles, index: int, p: Point) -> None:
    store(rows, 3 * index, p[0])
    store(rows, 3 * index + 1, p[1])
    store(rows, 3 * index + 2, p[2])


@inlined
def point_in_lane(rows: Singles, index: int, lane: int) -> Point:
    row = 3 * index
    return (
        np.float64(rows[row, lane]),
        np.float64(rows[row + 1, lane]),
        np.float64(rows[row + 2, lane]),
    )


@kernel
class Linkage(NamedTuple):
    """The compiled form of `Kinematics`, with the frames that it placed last."""

    joints: Array  # (bodies,) of `_JOINT`
    origins: Singles  # (4 × bodies, 3)
    frames: Singles  # (12 × bodies, lanes)

    def frame(self, body: int) -> Frame:
        rows, first = self.frames, 4 * body
        x, y = load_point(rows, first), load_point(rows, first + 1)
        return x, y, load_point(rows, first + 2), load_point(rows, first + 3)

    def frame_in_lane(self, body: int, lane: int) -> Frame:
        rows, first = self.frames, 4 * body
        x, y = point_in_lane(rows, first, lane), point_in_lane(rows, first + 1, lane)
        return x, y, point_in_lane(rows, first + 2, lane), point_in_lane(rows, first + 3, lane)

    def place(self, start: Floats, end: Floats, times: Lanes) -> None:
        """Place every body at start + times·(end − start)."""
        for body in range(1, len(self.joints)):
            joint = self.joints[body]
            parent, mount = self.frame(joint["parent"]), frame_at(self.origins, body)
            x, y, z = turned(parent, mount[0]), turned(parent, mount[1]), turned(parent, mount[2])
            origin = placed(parent, mount[3])
            first = joint["multiplier"] * start[joint["column"]] + joint["offset"]
            change = joint["multiplier"] * (end[joint["column"]] - start[joint["column"]])
            if joint["slides"]:
                origin = moved(origin, z, times * change + first)
            else:
                turns = first * (1 / math.tau)
                cos, sin = _cos_and_sin(
                    times * (change * (1 / math.tau)) + (turns - np.rint(turns))
                )
                x, y = moved(scaled(x, cos), y, sin), moved(scaled(y, cos), x, 0 - sin)
            store_point(self.frames, 4 * body, x)
            store_point(self.frames, 4 * body + 1, y)
            store_point(self.frames, 4 * body + 2, z)
            store_point(self.frames, 4 * body + 3, origin)


def linkage_of(kinematics: Kinematics) -> Linkage:
    bodies = kinematics.bodies
    joints = [(x.parent, x.column, x.slides, x.multiplier, x.offset) for x in bodies]
    origins = frame_rows(np.array([body.origin for body in bodies])).astype(np.float32)
    frames = new_rows(12 * len(bodies))
    frames[:12] = origins[:4].reshape(12, 1)
    return Linkage(np.array(joints, _JOINT), origins, frames)
