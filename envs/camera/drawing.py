"""A picture of the scene with the camera's view marked on it, beside the camera's image."""

import numpy as np
from PIL import Image, ImageDraw

from bellgym.core.arrays import Array, Floats
from bellgym.envs.camera.optics import Camera

_PANEL, _GAP = 320, 16
_OVERSAMPLING = 2
_PAPER, _INK = (255, 255, 255), (20, 20, 20)
_TARGET, _TOOL = (70, 220, 120), (255, 200, 40)


def draw_view(
    scene: Image.Image, camera: Camera, position: Floats, tolerance: float, image: Array
) -> Array:
    """The tool and its view are yellow, and the taught pose is green."""
    side = _OVERSAMPLING * _PANEL
    overview, zoom = scene.resize((side, side)), side / len(camera.scene)
    pen, half_view = ImageDraw.Draw(overview), zoom * len(image) / 2

    def on_picture(x: float, y: float) -> tuple[float, float]:
        left, top = camera.corner_of_view(x, y)
        return zoom * left + half_view, zoom * top + half_view

    x, y = on_picture(*position)
    pen.rectangle((x - half_view, y - half_view, x + half_view, y + half_view), None, _TOOL, 4)
    pen.circle(on_picture(0, 0), max(zoom * camera.travel * tolerance, 14), _TARGET, _INK, 3)
    pen.circle((x, y), 9, _TOOL, _INK, 3)

    seen = Image.fromarray(np.broadcast_to(image, (*image.shape[:2], 3)))
    picture = Image.new("RGB", (2 * _PANEL + _GAP, _PANEL), _PAPER)
    picture.paste(overview.reduce(_OVERSAMPLING))
    picture.paste(seen.resize((_PANEL, _PANEL), Image.Resampling.NEAREST), (_PANEL + _GAP, 0))
    return np.array(picture)
