"""Compiled forward kinematics: for sixteen poses at once in single precision, or exactly."""

import math
from typing import Any, NamedTuple

import numpy as np

from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.jit import hot_loop, inlined, kernel
from bellgym.core.lanes import Lanes, Singles, load, new_rows, rounded, store
from bellgym.robots.vectors import Frame, Point, frame_at, moved, placed, point, scaled, turned

JOINT = np.dtype(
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
def within_a_turn(radians: float) -> float:
    """An angle in turns, from −½ to ½, where single precision is fine enough."""
    turns = radians * (1 / math.tau)
    return float(turns - np.rint(turns))


@inlined
def _mounted(parent: Frame, mount: Frame) -> Frame:
    x, y, z = turned(parent, mount[0]), turned(parent, mount[1]), turned(parent, mount[2])
    return x, y, z, placed(parent, mount[3])


@inlined
def _slid(frame: Frame, distance: Any) -> Frame:
    x, y, z, origin = frame
    return x, y, z, moved(origin, z, distance)


@inlined
def _turned(frame: Frame, cos_and_sin: tuple[Any, Any]) -> Frame:
    (x, y, z, origin), (cos, sin) = frame, cos_and_sin
    return moved(scaled(x, cos), y, sin), moved(scaled(y, cos), x, 0 - sin), z, origin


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

    joints: Array  # (bodies,) of `JOINT`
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

    def place_body(self, body: int, values: Lanes) -> None:
        """Place a body whose parent is placed. Its joint's values are in metres or in turns."""
        joint = self.joints[body]
        frame = _mounted(self.frame(joint["parent"]), frame_at(self.origins, body))
        frame = _slid(frame, values) if joint["slides"] else _turned(frame, _cos_and_sin(values))
        store_point(self.frames, 4 * body, frame[0])
        store_point(self.frames, 4 * body + 1, frame[1])
        store_point(self.frames, 4 * body + 2, frame[2])
        store_point(self.frames, 4 * body + 3, frame[3])

    def place(self, start: Floats, end: Floats, times: Lanes) -> None:
        """Place every body at start + times·(end − start)."""
        for body in range(1, len(self.joints)):
            joint = self.joints[body]
            first = joint["multiplier"] * start[joint["column"]] + joint["offset"]
            change = joint["multiplier"] * (end[joint["column"]] - start[joint["column"]])
            if not joint["slides"]:
                first, change = within_a_turn(first), change * (1 / math.tau)
            self.place_body(body, times * change + first)


def linkage_of(joints: Array, origins: Floats) -> Linkage:
    frames = new_rows(12 * len(joints))
    frames[:12] = origins[:4].reshape(12, 1)
    return Linkage(joints, origins.astype(np.float32), frames)


@hot_loop
def carry(
    joints: Array,
    origins: Floats,
    frames: Floats,
    q: Floats,
    bodies: Ints,
    vectors: Floats,
    out: Floats,
) -> None:
    """See `Kinematics.carried`. `frames` is working memory, which begins with the base's frame."""
    for i in range(len(q)):
        has_moved = i == 0  # Along a lattice, most poses share all but the last joint's value.
        for body in range(1, len(joints)):
            joint = joints[body]
            has_moved = has_moved or q[i, joint["column"]] != q[i - 1, joint["column"]]
            if has_moved:
                value = joint["multiplier"] * q[i, joint["column"]] + joint["offset"]
                frame = _mounted(frame_at(frames, joint["parent"]), frame_at(origins, body))
                if joint["slides"]:
                    frame = _slid(frame, value)
                else:
                    frame = _turned(frame, (math.cos(value), math.sin(value)))
                for k in range(4):
                    row = 4 * body + k
                    frames[row, 0], frames[row, 1], frames[row, 2] = frame[k]
        for k in range(len(bodies)):
            frame = frame_at(frames, bodies[k])
            found = moved(turned(frame, point(vectors, k)), frame[3], vectors[k, 3])
            out[i, k, 0], out[i, k, 1], out[i, k, 2] = found
