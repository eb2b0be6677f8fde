"""Exact distances from a line segment, in sixteen poses at once and without a branch.

The segment is `middle + t·half` for t from −1 to 1, in the frame of the box that it is measured to.
"""

from bellgym.core.jit import inlined
from bellgym.core.lanes import Lanes, absolute, greater, in_every_lane, lesser
from bellgym.robots.vectors import Point, dot, moved

_TINY = 1e-30  # It keeps a divisor from being 0.


@inlined
def _clamped(x: Lanes, bound: Lanes) -> Lanes:
    return lesser(greater(x, 0 - bound), bound)


@inlined
def squared_to_box(p: Point, box: Point) -> Lanes:
    """From a point to the box from −`box` to `box`."""
    x, y = greater(absolute(p[0]) - box[0], 0.0), greater(absolute(p[1]) - box[1], 0.0)
    z = greater(absolute(p[2]) - box[2], 0.0)
    return x * x + y * y + z * z


@inlined
def squared_to_axis(middle: Point, half: Point, height: float) -> Lanes:
    """From the segment to the z axis between −`height` and `height`.

    Take the nearest points of the two lines, then keep each within its ends and adjust the other.
    """
    flat, ahead = half[0] * half[0] + half[1] * half[1], middle[0] * half[0] + middle[1] * half[1]
    z = _clamped(middle[2] - _clamped(ahead / (flat + _TINY), 1.0) * half[2], height)
    t = ((z - middle[2]) * half[2] - ahead) / (flat + half[2] * half[2] + _TINY)
    x, y, z = moved(middle, half, _clamped(t, 1.0))
    z = z - _clamped(z, height)
    return x * x + y * y + z * z


@inlined
def _slope(middle: Point, half: Point, t: Lanes, box: Point) -> Lanes:
    """Half of the squared distance's derivative by t."""
    x, y, z = moved(middle, half, t)
    return dot((x - _clamped(x, box[0]), y - _clamped(y, box[1]), z - _clamped(z, box[2])), half)


@inlined
def squared_to_solid(middle: Point, half: Point, box: Point) -> Lanes:
    """From the segment to the box from −`box` to `box`.

    Along the segment the squared distance is convex, and its slope is linear between the planes
    of the box's faces. So narrow down to the piece where the slope changes sign, and solve there.
    """
    # Rounding must not put a point of a face's plane outside the box, or it would tilt the slope.
    wide = (
        absolute(half[0]) * 1e-6 + box[0],
        absolute(half[1]) * 1e-6 + box[1],
        absolute(half[2]) * 1e-6 + box[2],
    )
    low, high = in_every_lane(-1.0), in_every_lane(1.0)
    for axis in range(3):
        rate = 1 / (half[axis] + _TINY)
        for face in (-box[axis], box[axis]):
            t = _clamped((face - middle[axis]) * rate, 1.0)
            slope = _slope(middle, half, t, wide)
            rises = 2 + lesser(greater(slope, -2 * _TINY), 0.0) * (1 / _TINY)  # 2, or else 0
            low, high = greater(low, t - rises), lesser(high, t + (2 - rises))
    fall = greater(0 - _slope(middle, half, low, wide), 0.0)
    rise = greater(_slope(middle, half, high, wide), 0.0)
    t = low + (high - low) * fall / (fall + rise + _TINY)
    return squared_to_box(moved(middle, half, t), box)
