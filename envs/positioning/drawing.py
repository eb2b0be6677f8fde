"""A picture of the workspace, as an array."""

import math

import numpy as np
from PIL import Image, ImageDraw

from bellgym.core.arrays import Array, Floats
from bellgym.envs.positioning.world import HALF_WIDTH

_PANEL, _MARGIN, _GAUGE = 320, 16, 32
_OVERSAMPLING = 2
_PAPER, _FLOOR, _INK = (255, 255, 255), (244, 244, 240), (55, 62, 74)
_TARGET, _TOOL = (50, 165, 90), (31, 105, 200)


def draw_workspace(position: Floats, target: Floats, tolerance: float) -> Array:
    """A panel for each pair of axes, above a bar that shows the distance on a log scale."""
    side, margin, gauge = (_OVERSAMPLING * pixels for pixels in (_PANEL, _MARGIN, _GAUGE))
    width, inner = side * math.ceil(len(position) / 2), side - 2 * margin
    image = Image.new("RGB", (width, side + gauge), _PAPER)
    pen = ImageDraw.Draw(image)
    for panel, first in enumerate(range(0, len(position), 2)):
        left = panel * side + margin
        pen.rectangle((left, margin, left + inner, margin + inner), _FLOOR, _INK, 2)
        marks = (target, max(tolerance * inner, 12), _TARGET), (position, 8, _TOOL)
        for point, radius, color in marks:
            x, y = np.append(point, 0.0)[first : first + 2] / (2 * HALF_WIDTH) + 0.5
            pen.circle((left + x * inner, margin + (1 - y) * inner), radius, color)

    distance = math.dist(position, target)
    decades_left = math.log(max(distance / tolerance, 1)) / math.log(2 / tolerance)
    right = width - margin
    pen.rectangle((margin, side - 12, right, side), _FLOOR)
    pen.rectangle((margin, side - 12, margin + decades_left * (right - margin), side), _TOOL)
    caption = f"distance {distance:.2g}, tolerance {tolerance:g}"
    pen.text((margin, side + 14), caption, _INK, font_size=26)
    return np.array(image.reduce(_OVERSAMPLING))
