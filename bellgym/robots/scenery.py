"""Obstacles, arranged for quick checks.

Each lies within a box, in any orientation, that is grown by a radius. For spheres, capsules and
boxes that is the very shape. A mesh is a tree of such boxes, and a polygon a list of its edges.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Array, Floats
from bellgym.core.lanes import Singles
from bellgym.robots.box_trees import BRANCH, CYLINDER, ITSELF, NODE, WRAPPER, box_tree, is_closed
from bellgym.robots.convex import Solids
from bellgym.robots.obstacles import Obstacle
from bellgym.robots.polygons import Polygon
from bellgym.robots.shapes import frame_rows, transformed

#: Single precision places a box only to this share of its centre's distance from the origin.
_BLUR = 4e-7


class SceneryArrays(NamedTuple):
    """See `Checker`."""

    solids: Solids
    nodes: Array
    boxes: Singles
    sizes: Singles


class Scenery:
    """Obstacles in the world's frame, grown by `clearance`, after the robot's own `solids`.

    Attributes:
        arrays: All of it, for compiled code.
        node_ranges: Each obstacle's nodes, by the obstacle's number.
        shape_ranges: Each obstacle's shapes among the solids.
        closed_meshes: The triangles of each mesh that has an inside.
    """

    def __init__(
        self,
        obstacles: Sequence[Obstacle | Polygon],
        clearance: float,
        solids: Solids,
        contact: float,
    ) -> None:
        self.node_ranges: dict[int, range] = {}
        self.shape_ranges: dict[int, range] = {}
        self.closed_meshes: dict[int, Floats] = {}
        self.clearance, self._contact = clearance, contact
        # Plain lists are much quicker than arrays for the few numbers of a simple obstacle.
        self._nodes: list[tuple[int, int, int]] = []
        self._boxes: list[float] = []  # for each node three axes, a centre, half sizes and a radius
        self._vertices, self._firsts, self._radii = (part.tolist() for part in solids[:3])
        meshes = {}
        for number, one in enumerate(obstacles):
            first_node, first_shape = len(self._nodes), len(self._radii)
            if isinstance(one, Polygon):
                self._add_polygon(one)
            elif one.shape.surface is None:
                self._add_solid(one)
            else:
                meshes[number] = one.pose, one.shape.surface
            self.node_ranges[number] = range(first_node, len(self._nodes))
            self.shape_ranges[number] = range(first_shape, len(self._radii))
        parts = [self._as_arrays()]
        for number, (pose, surface) in meshes.items():
            parts.append(self._mesh(number, pose, surface, parts))
        nodes, boxes, *packed = parts[0] if not meshes else map(np.concatenate, zip(*parts))  # noqa: B905
        blur = _BLUR * abs(boxes[:, 9:12]).sum(axis=1)
        boxes[:, 15] += blur
        # A box that is too blurred to be trusted leaves the last word to its shape.
        nodes["kind"][(blur > contact / 16) & (nodes["kind"] != BRANCH)] = WRAPPER
        self._roots = boxes[[nodes.start for nodes in self.node_ranges.values()]]
        frames, sizes = boxes[:, :12].astype(np.float32), boxes[:, 12:].astype(np.float32)
        self.arrays = SceneryArrays(
            Solids._make([*packed, solids.clusters]), nodes, frames.reshape(-1, 3), sizes
        )

    def _add_leaf(self, kind: int, vertices: list[list[float]], radius: float, disc: float) -> None:
        self._nodes.append((kind, len(self._radii), len(self._nodes) + 1))
        self._vertices += vertices
        self._firsts.append(len(self._vertices))
        self._radii.append([radius, disc])

    def _add_solid(self, obstacle: Obstacle) -> None:
        _, pose, shape = obstacle
        radius, disc, (x, y, z) = shape.radius + self.clearance, shape.disc, shape.vertices[-1]
        self._boxes += [*pose[:3].T.ravel().tolist(), x + disc, y + disc, z, radius]
        vertices = transformed(pose, shape.vertices).tolist()
        self._add_leaf(CYLINDER if disc else ITSELF, vertices, radius, disc)

    def _add_polygon(self, polygon: Polygon) -> None:
        """Only its outline counts, since an arm has to cross that to get inside from its base."""
        edges, radius = polygon.edges, self.clearance
        if polygon.holds(0.0, 0.0):
            edges.append(([0.0, 0.0, 0.0], [self._contact, 0.0, 0.0]))
        xs, ys, _ = zip(*(a for a, _ in edges), strict=True)
        center = (min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2, 0.0
        reach = max(math.dist(center, end) for edge in edges for end in edge)
        self._nodes.append((BRANCH, 0, len(self._nodes) + 1 + len(edges)))
        self._boxes += [1, 0, 0, 0, 1, 0, 0, 0, 1, *center, 0, 0, 0, reach + radius]
        for a, b in edges:
            length, middle = math.dist(a, b), ((a[0] + b[0]) / 2, (a[1] + b[1]) / 2, 0)
            x, y = (b[0] - a[0]) / length, (b[1] - a[1]) / length
            self._boxes += [-y, x, 0, 0, 0, 1, x, y, 0, *middle, 0, 0, length / 2, radius]
            self._add_leaf(ITSELF, [a, b], radius, 0.0)

    def _as_arrays(self) -> tuple[Array, ...]:
        """The nodes, their boxes, and the first three arrays of `Solids`."""
        boxes = np.array(self._boxes, np.float64).reshape(-1, 16)
        solids = np.array(self._vertices), np.array(self._firsts, np.int64), np.array(self._radii)
        return np.array(self._nodes, NODE), boxes, *solids

    def _mesh(
        self, number: int, pose: Floats, surface: Floats, before: list[tuple[Array, ...]]
    ) -> tuple[Array, ...]:
        """Like `_as_arrays`, for a mesh that follows those parts."""
        n_nodes, n_vertices, n_shapes = (sum(len(part[k]) for part in before) for k in (0, 2, 4))
        triangles, radius = transformed(pose, surface), self.clearance
        nodes, poses, halves = box_tree(triangles)
        nodes["shape"] += n_shapes
        nodes["after"] += n_nodes
        self.node_ranges[number] = range(n_nodes, n_nodes + len(nodes))
        self.shape_ranges[number] = range(n_shapes, n_shapes + len(triangles))
        if is_closed(surface):
            self.closed_meshes[number] = triangles
        frames = frame_rows(poses).reshape(-1, 12)
        boxes = np.column_stack([frames, halves, np.full(len(nodes), radius)])
        stops = n_vertices + 3 * np.arange(1, len(triangles) + 1)
        return nodes, boxes, triangles.reshape(-1, 3), stops, np.tile([radius, 0], (len(stops), 1))

    def reached_by(self, balls: Floats) -> list[list[int]]:
        """The number of each of the (n, 4) balls, with that of each obstacle that it may touch."""
        roots = self._roots
        axes, centers, halves, radii = roots[:, :9], roots[:, 9:12], roots[:, 12:15], roots[:, 15:]
        local = (balls[:, :3] - centers[:, None]) @ axes.reshape(-1, 3, 3).mT
        squared = (np.maximum(abs(local) - halves[:, None], 0) ** 2).sum(axis=2)
        is_near = squared <= (balls[:, 3] + radii + self._contact) ** 2
        return np.argwhere(is_near.T).tolist()
