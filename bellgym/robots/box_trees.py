"""A mesh as a tree of boxes, with a triangle in each leaf, and what lies inside a closed one."""

import numpy as np

from bellgym.core.arrays import Array, Bools, Floats

#: What a box stands for: itself, the cylinder within it, some other shape, or the boxes after it.
ITSELF, CYLINDER, WRAPPER, BRANCH = range(4)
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


def box_tree(triangles: Floats) -> tuple[Array, Floats, Floats]:
    """The nodes of a mesh, each before those within it, with their poses and half sizes."""
    count = 2 * len(triangles) - 1
    nodes, poses, halves = np.zeros(count, NODE), np.zeros((count, 4, 4)), np.zeros((count, 3))
    # All the nodes that hold equally many triangles are made at once.
    waiting = {len(triangles): [(np.zeros(1, np.int64), np.arange(len(triangles))[None])]}
    while waiting:
        size = max(waiting)
        rows, members = map(np.concatenate, zip(*waiting.pop(size), strict=True))
        poses[rows], halves[rows] = _boxes_around(triangles[members].reshape(len(rows), -1, 3))
        nodes["kind"][rows] = WRAPPER if size == 1 else BRANCH
        nodes["shape"][rows], nodes["after"][rows] = members[:, 0], rows + 2 * size - 1
        if size > 1:
            heights = (triangles[members].sum(axis=2) @ poses[rows, :3, 2:3])[:, :, 0]
            members, half = np.take_along_axis(members, heights.argsort(axis=1), 1), size // 2
            waiting.setdefault(half, []).append((rows + 1, members[:, :half]))
            waiting.setdefault(size - half, []).append((rows + 2 * half, members[:, half:]))
    return nodes, poses, halves


def is_closed(triangles: Floats) -> bool:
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
