"""Obstacles, arranged for quick checks.

Each lies within a box, in any orientation, that is grown by a radius. For spheres, capsules and
boxes that is the very shape. A mesh is a tree of such boxes, with a triangle in each leaf.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bellgym.core.arrays import Bools, Floats
from bellgym.robots.convex import Solids, packed
from bellgym.robots.obstacles import Obstacle
from bellgym.robots.shapes import transformed

#: What a box stands for: itself, the cylinder within it, a triangle, or the boxes that follow it.
ITSELF, CYLINDER, TRIANGLE, BRANCH = range(4)
#: `after` is the next node that is not within this one.
NODE = np.dtype([("kind", np.int32), ("shape", np.int32), ("after", np.int32)])


def _boxes_around(points: Floats) -> tuple[Floats, Floats]:
    """The poses and half sizes of boxes round (boxes, n, 3) points, along their principal axes."""
    offsets = points - points.mean(axis=1, keepdims=True)
    axes = np.linalg.eigh(offsets.mT @ offsets)[1]
    low, high = (local := points @ axes).min(axis=1), local.max(axis=1)
    poses = np.zeros((len(points), 4, 4))
    poses[:, :3, :3], poses[:, :3, 3:] = axes, axes @ (low + high)[:, :, None] / 2
    return poses, (high - low) / 2


def _tree(triangles: Floats) -> tuple[np.ndarray, Floats, Floats]:
    """The nodes of a mesh, each before those within it, with their poses and half sizes."""
    count = 2 * len(triangles) - 1
    nodes, poses, halves = np.zeros(count, NODE), np.zeros((count, 4, 4)), np.zeros((count, 3))
    # All the nodes that hold equally many triangles are made at once.
    waiting = {len(triangles): [(np.zeros(1, np.int64), np.arange(len(triangles))[None])]}
    while waiting:
        size = max(waiting)
        rows, members = map(np.concatenate, zip(*waiting.pop(size), strict=True))
        poses[rows], halves[rows] = _boxes_around(triangles[members].reshape(len(rows), -1, 3))
        nodes["kind"][rows] = TRIANGLE if size == 1 else BRANCH
        nodes["shape"][rows], nodes["after"][rows] = members[:, 0], rows + 2 * size - 1
        if size > 1:
            heights = (triangles[members].sum(axis=2) @ poses[rows, :3, 2:3])[:, :, 0]
            members, half = np.take_along_axis(members, heights.argsort(axis=1), 1), size // 2
            waiting.setdefault(half, []).append((rows + 1, members[:, :half]))
            waiting.setdefault(size - half, []).append((rows + 2 * half, members[:, half:]))
    return nodes, poses, halves


def _is_closed(triangles: Floats) -> bool:
    """Whether a mesh has an inside: an even number of triangles meet at each edge."""
    corners = np.unique(triangles.reshape(-1, 3), axis=0, return_inverse=True)[1].reshape(-1, 3)
    ends = np.sort([corners.ravel(), np.roll(corners, 1, axis=1).ravel()], axis=0)
    edges = (ends[0] * corners.size + ends[1])[ends[0] != ends[1]]
    return not (np.unique(edges, return_counts=True)[1] % 2).any()


def encloses(triangles: Floats, points: Floats) -> Bools:
    """Whether a closed mesh winds round each point (Van Oosterom and Strackee, 1983)."""
    inside = ((triangles.min(axis=(0, 1)) < points) & (points < triangles.max(axis=(0, 1)))).all(1)
    for k in np.flatnonzero(inside):
        rays = (triangles - points[k]).transpose(1, 0, 2)
        a, b, c = rays / np.maximum(np.linalg.norm(rays, axis=2, keepdims=True), 1e-300)
        cosines = 1 + (a * b + b * c + c * a).sum(axis=1)
        inside[k] = abs(np.arctan2((a * np.cross(b, c)).sum(axis=1), cosines).sum()) > np.pi
    return np.asarray(inside)


def joined(parts: Sequence[Solids]) -> Solids:
    """The shapes of all parts, in order."""
    counts = np.concatenate([[0], *(np.diff(part.firsts) for part in parts)])
    vertices = np.concatenate([part.vertices for part in parts])
    return Solids(vertices, counts.cumsum(), np.concatenate([part.radii for part in parts]))


class Scenery:
    """Obstacles in the world's frame, grown by `clearance`, after the robot's own `solids`.

    Attributes:
        nodes: The boxes of all obstacles, with their `poses`, and their half `sizes` and radii.
        node_ranges: Each obstacle's nodes.
        shape_ranges: Each obstacle's shapes among the `solids`.
        closed_meshes: The triangles of each mesh that has an inside, by the obstacle's number.
    """

    def __init__(self, obstacles: Sequence[Obstacle], clearance: float, solids: Solids) -> None:
        self.node_ranges: list[range] = []
        self.shape_ranges: list[range] = []
        self.closed_meshes: dict[int, Floats] = {}
        all_nodes, all_poses = [np.zeros(0, NODE)], [np.zeros((0, 4, 4))]
        all_sizes, parts = [np.zeros((0, 4))], [solids]
        n_nodes, n_shapes = 0, len(solids.radii)
        for number, (_, pose, shape) in enumerate(obstacles):
            radius = shape.radius + clearance
            if shape.surface is None:
                nodes = np.array([(CYLINDER if shape.disc else ITSELF, 0, 1)], NODE)
                poses = pose[None]
                halves = shape.vertices[-1:] + np.array([shape.disc, shape.disc, 0])
                parts.append(packed([replace(shape.at(pose), radius=radius)]))
            else:
                triangles = transformed(pose, shape.surface)
                nodes, poses, halves = _tree(triangles)
                radii = np.tile([radius, 0.0], (len(triangles), 1))
                parts.append(Solids(triangles.reshape(-1, 3), 3 * np.arange(len(radii) + 1), radii))
                if _is_closed(shape.surface):
                    self.closed_meshes[number] = triangles
            nodes["shape"] += n_shapes
            nodes["after"] += n_nodes
            self.node_ranges.append(range(n_nodes, n_nodes := n_nodes + len(nodes)))
            self.shape_ranges.append(range(n_shapes, n_shapes := n_shapes + len(parts[-1].radii)))
            # Single precision blurs a box whose centre is far away.
            blur = 4e-7 * abs(poses[:, :3, 3]).sum(axis=1)
            all_nodes.append(nodes)
            all_poses.append(poses)
            all_sizes.append(np.column_stack([halves, radius + blur]))
        self.nodes, self.solids = np.concatenate(all_nodes), joined(parts)
        self.poses, self.sizes = np.concatenate(all_poses), np.concatenate(all_sizes)

    def within(self, ball: Floats, contact: float) -> list[int]:
        """The obstacles that may reach into a ball."""
        roots = [nodes.start for nodes in self.node_ranges]
        poses, sizes = self.poses[roots], self.sizes[roots]
        local = ((ball[:3] - poses[:, None, :3, 3]) @ poses[:, :3, :3])[:, 0]
        distances = np.linalg.norm(np.maximum(abs(local) - sizes[:, :3], 0), axis=1)
        return np.flatnonzero(distances <= ball[3] + sizes[:, 3] + contact).tolist()
