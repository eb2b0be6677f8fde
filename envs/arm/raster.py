"""Painting many triangles, of which the nearest shows at each pixel."""

import math

from bellgym.core.arrays import Array, Floats
from bellgym.core.jit import compiled


@compiled
def paint_triangles(corners: Floats, shades: Array, colors: Array, depths: Floats) -> None:
    """Each of the (n, 3, 3) corners is a column, a row and a nearness. `shades` is (n, 3)."""
    last = len(depths) - 1.0
    for k in range(len(corners)):
        ax, ay, az = corners[k, 0]
        bx, by, bz = corners[k, 1]
        cx, cy, cz = corners[k, 2]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if area == 0.0:
            continue
        left, right = max(min(ax, bx, cx), 0.0), min(max(ax, bx, cx), last)
        top, bottom = max(min(ay, by, cy), 0.0), min(max(ay, by, cy), last)
        for row in range(math.ceil(top), math.floor(bottom) + 1):
            for column in range(math.ceil(left), math.floor(right) + 1):
                u = ((column - ax) * (cy - ay) - (cx - ax) * (row - ay)) / area
                v = ((bx - ax) * (row - ay) - (column - ax) * (by - ay)) / area
                depth = az + u * (bz - az) + v * (cz - az)
                if min(u, v, 1 - u - v) > -1e-9 and depth >= depths[row, column]:
                    depths[row, column] = depth
                    for channel in range(3):
                        colors[row, column, channel] = shades[k, channel]
