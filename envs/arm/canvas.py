"""A small renderer for faces, meshes and capsules. At each pixel, the nearest shape shows."""

import copy
from typing import Any, Self, TypeAlias

import numpy as np
from PIL import Image, ImageDraw

from bellgym.core.arrays import Array, Floats
from bellgym.envs.arm.raster import paint_triangles

Color: TypeAlias = tuple[int, int, int]

BACKGROUND, _EDGE = (255, 255, 255), (84, 91, 103)
_OVERSAMPLING = 2  # Shapes have hard edges, which shrinking a larger picture smooths.
_AZIMUTH_DEG, _ELEVATION_DEG = -35.0, 28.0  # where a spatial scene is usually seen from
_SHOWING_THROUGH = 0.45
_LIGHT = np.array([-0.3, -0.8, 0.52])  # from the upper left, in the picture's own directions


def camera_facing(direction: Floats) -> Floats:
    """The directions that point right, up and at the viewer, as rows.

    The viewer goes round to the far side if the (3,) direction would otherwise point at them.
    """
    around, up = np.radians([_AZIMUTH_DEG, _ELEVATION_DEG])
    if direction[:2] @ (np.cos(around), np.sin(around)) > 0.5 * np.linalg.norm(direction):
        around += np.pi
    right = np.array([-np.sin(around), np.cos(around), 0])
    out = np.array([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
    return np.array([right, np.cross(out, right), out])


def view_of(points: Floats, camera: Floats) -> tuple[Floats, float]:
    """The centre and radius of the smallest view of a spatial scene that shows (n, 3) points."""
    seen = points @ camera.T
    low, high = seen.min(axis=0), seen.max(axis=0)
    return (low + high) / 2 @ camera, float((high - low)[:2].max() / 2)


class Canvas:
    """A square view of the ball with the given `center` and `radius`, `size` pixels wide."""

    def __init__(self, dims: int, center: Floats, radius: float, size: int, camera: Floats) -> None:
        self.dims, self.center, self.radius, self._camera = dims, center, radius, camera
        self.pixel = 2 * radius / size  # in the scene's units
        self._side, self._scale = size * _OVERSAMPLING, _OVERSAMPLING / self.pixel
        self._colors = np.full((self._side, self._side, 3), BACKGROUND, np.uint8)
        self._depths = np.full((self._side, self._side), -np.inf)

    def copy(self) -> Self:
        return copy.deepcopy(self)

    def blank(self, share: float = 1.0, size: int | None = None) -> "Canvas":
        """The same view or a share of its width, with nothing in it."""
        size = size or self._side // _OVERSAMPLING
        return Canvas(self.dims, self.center, share * self.radius, size, self._camera)

    def outline(self) -> None:
        """Darken the edges at which one surface ends in front of another."""
        depths = np.maximum(self._depths, -1e9)
        for axis in range(2):
            is_step = abs(np.diff(depths, 2, axis)) > 0.01 * self._side
            edges = np.pad(is_step, [(1 - axis,) * 2, (axis,) * 2])
            self._colors[edges] = _EDGE

    def add_layer(self, layer: "Canvas") -> None:
        """Add what another canvas of this view holds. Where it is hidden, it shows faintly."""
        drawn = np.isfinite(layer._depths)
        # Where two surfaces nearly coincide, the layer's wins, or they would speckle.
        in_front = layer._depths[drawn] + 0.01 * self._side >= self._depths[drawn]
        share = np.where(in_front, 1, _SHOWING_THROUGH)[:, None]
        self._colors[drawn] = share * layer._colors[drawn] + (1 - share) * self._colors[drawn]
        np.maximum(self._depths, layer._depths, out=self._depths)

    def painted(self) -> Floats:
        """(n, 2) Where the pixels that show something are, as `in_view` counts."""
        rows, columns = np.nonzero(np.isfinite(self._depths))
        return (np.column_stack([columns, rows]) - self._side / 2) / self._scale * (1, -1)

    def image(self) -> Array:
        """uint8, (size, size, 3)."""
        return np.array(Image.fromarray(self._colors).reduce(_OVERSAMPLING))

    def in_view(self, points: Floats) -> Floats:
        """How far right of the picture's middle points appear, and how far above it."""
        return np.asarray((points - self.center) @ self._camera[:2].T)

    def _seen(self, points: Floats) -> Floats:
        """Column, row and nearness."""
        view = (points - self.center) @ self._camera.T * self._scale * (1, -1, 1)
        return np.asarray(view + np.array([self._side / 2, self._side / 2, 0]))

    def _window(self, low: Floats, high: Floats) -> tuple[Any, Array, Array]:
        """The part of the picture within a bounding box, and its pixels' columns and rows."""
        (left, top), (right, bottom) = np.clip([low[:2], high[:2] + 2], 0, self._side).astype(int)
        part = np.s_[top:bottom, left:right]
        return part, np.arange(left, right)[None], np.arange(top, bottom)[:, None]

    def _paint(self, part: Any, covered: Array, depths: Array, color: Any) -> None:
        shown = covered & (depths >= self._depths[part])
        np.copyto(self._depths[part], depths, where=shown)
        self._colors[part][shown] = color

    def face(self, vertices: Floats, color: Color) -> None:
        """A flat polygon, shaded by how it faces the light."""
        corners = self._seen(vertices)
        normal = np.cross(corners, np.roll(corners, -1, axis=0)).sum(axis=0)
        part, columns, rows = self._window(corners.min(axis=0), corners.max(axis=0))
        if abs(normal[2]) < 1e-6 or not columns.size or not rows.size:
            return
        normal *= np.sign(normal[2]) / np.linalg.norm(normal)
        stencil = Image.new("1", (columns.size, rows.size))
        outline = (corners[:, :2] - (columns.min(), rows.min())).clip(-1e7, 1e7)
        ImageDraw.Draw(stencil).polygon(outline.ravel().tolist(), fill=1)
        depths = (normal @ corners[0] - normal[0] * columns - normal[1] * rows) / normal[2]
        lit = np.array(color) * (0.8 + 0.42 * normal @ _LIGHT)
        self._paint(part, np.asarray(stencil), depths, lit.clip(0, 255))

    def mesh(self, triangles: Floats, color: Color) -> None:
        """(n, 3, 3) Triangles, each shaded by how it faces the light."""
        corners = self._seen(triangles)
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        facing = (
            normals @ _LIGHT * np.sign(normals[:, 2]) / (np.linalg.norm(normals, axis=1) + 1e-300)
        )
        shades = np.outer(0.8 + 0.42 * facing, color).clip(0, 255).astype(np.uint8)
        paint_triangles(np.ascontiguousarray(corners), shades, self._colors, self._depths)

    def capsule(self, one: Floats, other: Floats, radius: float, color: Color) -> None:
        """All within `radius` of a segment."""
        (a, b), radius = self._seen(np.array([one, other])), radius * self._scale
        part, columns, rows = self._window(np.minimum(a, b) - radius, np.maximum(a, b) + radius)
        along, x, y = b - a, columns - a[0], rows - a[1]
        share = ((x * along[0] + y * along[1]) / (along[:2] @ along[:2] or 1)).clip(0, 1)
        room = radius**2 - (x - share * along[0]) ** 2 - (y - share * along[1]) ** 2
        self._paint(part, room > 0, a[2] + share * along[2] + np.sqrt(abs(room)), color)
