"""Exact distances from a line segment to simple shapes, squared to save the root.

Points are (x, y, z) tuples, which compiled code keeps in registers. In the plane, z is 0.
"""

from bellgym.core.arrays import Floats
from bellgym.core.jit import inlined
from bellgym.robots.vectors import Point, cross, dot, minus, moved, point


@inlined
def squared_to_point(a: Point, b: Point, p: Point) -> float:
    """From the segment ab, which must have a length, to the point p."""
    along, offset = minus(b, a), minus(p, a)
    share = min(max(dot(offset, along) * (1.0 / dot(along, along)), 0.0), 1.0)
    gap = moved(offset, along, -share)
    return dot(gap, gap)


@inlined
def squared_to_segment(a: Point, b: Point, c: Point, d: Point) -> float:
    """From ab to cd. The nearest pair of points includes an end, or is that of the two lines."""
    nearest = min(
        min(squared_to_point(a, b, c), squared_to_point(a, b, d)),
        min(squared_to_point(c, d, a), squared_to_point(c, d, b)),
    )
    along, other = minus(b, a), minus(d, c)
    normal = cross(along, other)
    numerator, denominator = dot(cross(minus(c, a), other), normal), dot(normal, normal)
    if 0.0 < numerator < denominator:
        return min(nearest, squared_to_point(c, d, moved(a, along, numerator / denominator)))
    return nearest


@inlined
def _side(a: Point, b: Point, p: Point) -> float:
    """Positive if p lies to the left of the line from a to b, in the plane."""
    side: float = (b[0] - a[0]) * (p[1] - a[1]) - (b[1] - a[1]) * (p[0] - a[0])
    return side


@inlined
def squared_to_polygon(a: Point, b: Point, vertices: Floats, first: int, stop: int) -> float:
    """From ab to the filled polygon `vertices[first:stop]`, which may be concave."""
    nearest, inside = 1e300, False
    c = point(vertices, stop - 1)
    for row in range(first, stop):
        d = point(vertices, row)
        side = _side(c, d, a)
        if side * _side(c, d, b) < 0.0 and _side(a, b, c) * _side(a, b, d) < 0.0:
            return 0.0
        # A ray from a point inside crosses an odd number of edges.
        inside ^= ((c[1] > a[1]) != (d[1] > a[1])) & ((side > 0.0) == (d[1] > c[1]))
        to_edge = min(squared_to_point(c, d, a), squared_to_point(c, d, b))
        nearest, c = min(nearest, min(to_edge, squared_to_point(a, b, d))), d
    return 0.0 if inside else nearest


@inlined
def _outside(p: Point, half: Point) -> Point:
    """The vector to p from the nearest point of the box from −half to half."""
    return (
        p[0] - min(max(p[0], -half[0]), half[0]),
        p[1] - min(max(p[1], -half[1]), half[1]),
        p[2] - min(max(p[2], -half[2]), half[2]),
    )


@inlined
def squared_to_box(a: Point, b: Point, half: Point) -> float:
    """From ab to the box from −half to half.

    Along the segment the squared distance is convex, and its slope is linear between the planes
    of the box's faces. So narrow down to the piece where the slope changes sign, and solve there.
    """
    along = minus(b, a)
    low, high = 0.0, 1.0
    for axis in range(3):
        for face in (-half[axis], half[axis]):
            share = (face - a[axis]) / along[axis] if along[axis] else 0.0
            if low < share < high:
                falling = dot(_outside(moved(a, along, share), half), along) < 0.0
                low, high = (share, high) if falling else (low, share)
    first = dot(_outside(moved(a, along, low), half), along)
    last = dot(_outside(moved(a, along, high), half), along)
    if first < 0.0:
        low = high if last <= 0.0 else low + (high - low) * first / (first - last)
    gap = _outside(moved(a, along, low), half)
    return dot(gap, gap)
