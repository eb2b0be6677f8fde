"""A robot and its obstacles, as the arrays that a `Checker` reads."""

import numpy as np

from bellgym.core.lanes import new_rows
from bellgym.robots.checker import CAPSULE, CHECK, COVER, GROUP, OBSTACLE, SPHERES, Checker
from bellgym.robots.convex import gaps_of
from bellgym.robots.geometry import Geometry
from bellgym.robots.linkage import linkage_of
from bellgym.robots.scenery import Scenery
from bellgym.robots.shapes import frame_along, frame_rows


def checker_for(geometry: Geometry) -> Checker:
    """The robot alone, which can only hit itself. It has no working memory yet."""
    groups, mounts = [], np.zeros((len(geometry.groups), 4, 4))
    for group, mount in zip(geometry.groups, mounts, strict=True):
        shape, half = geometry.shapes[group.shapes.start], 0.0
        kind = SPHERES if shape.is_sphere else CAPSULE if shape.is_capsule else COVER
        if kind == CAPSULE:
            mount[:] = frame_along(axis := shape.vertices[1] - shape.vertices[0])
            half = float(np.linalg.norm(axis)) / 2
        ranges = group.spheres.start, group.spheres.stop, group.shapes.start, group.shapes.stop
        groups.append((group.body, kind, *ranges, half, shape.radius))
    checks, first = [], 0
    for sweep, ((one, other), sphere_pairs, _, overlap) in enumerate(geometry.pairs, len(groups)):
        checks.append((other, one, first, first := first + len(sphere_pairs), sweep, overlap))
    all_pairs = [np.zeros((0, 2)), *(pair.sphere_pairs for pair in geometry.pairs)]
    nothing = Scenery((), 0.0, geometry.solids, geometry.contact)
    return Checker(
        linkage_of(geometry.kinematics.joints, geometry.kinematics.origins),
        np.array(groups, GROUP),
        np.array([group.ball for group in geometry.groups], np.float32),
        frame_rows(mounts).astype(np.float32),
        np.array(geometry.spheres, np.float32, order="C"),
        np.array(np.concatenate(all_pairs), np.uint32, order="C"),
        np.array(checks, CHECK),
        *nothing.arrays,
        float(np.float32(geometry.contact)),  # Lanes and plain numbers must agree on it.
        False,
        new_rows(0),
        new_rows(0),
    )


def _touches(geometry: Geometry, group: int, scenery: Scenery, obstacle: int) -> bool:
    """Whether a group that never moves is in contact, or nearly. If not, it needs no check."""
    solids, enough = scenery.arrays.solids, 2 * geometry.contact
    shapes = np.meshgrid(geometry.groups[group].shapes, scenery.shape_ranges[obstacle])
    pairs, bodies = np.dstack(shapes).reshape(-1, 2), np.zeros(len(solids.radii), int)
    return bool(gaps_of(solids, bodies, pairs, np.eye(4)[None, None], enough).min() < enough)


def among(alone: Checker, geometry: Geometry, scenery: Scenery) -> Checker:
    """The same robot among obstacles. Each group checks those that it can reach."""
    nodes = scenery.node_ranges
    checks = [
        (OBSTACLE, group, nodes[obstacle].start, nodes[obstacle].stop, group, 0.0)
        for group, obstacle in scenery.reached_by(geometry.territories)
        if geometry.groups[group].body or _touches(geometry, group, scenery, obstacle)
    ]
    every = np.array(checks + alone.checks.tolist(), CHECK)
    return alone._replace(checks=every, **scenery.arrays._asdict())


def with_own_memory(checker: Checker, is_hasty: bool = False) -> Checker:
    """A checker that one thread can work with."""
    linkage = checker.linkage._replace(frames=new_rows(len(checker.linkage.frames)))
    linkage.frames[:] = checker.linkage.frames
    centers, notes = new_rows(3 * len(checker.groups)), new_rows(5)
    return checker._replace(linkage=linkage, is_hasty=is_hasty, centers=centers, notes=notes)
