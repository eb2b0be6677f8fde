"""Saying what a blocked configuration hits."""

from collections.abc import Sequence

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.robots.convex import gaps_of
from bellgym.robots.geometry import Geometry
from bellgym.robots.obstacles import Obstacle
from bellgym.robots.polygons import Polygon
from bellgym.robots.scenery import Scenery

_TRIAL_POSES = 200
#: Links that touch in this share of all poses were probably drawn to overlap.
_SUSPICIOUS = 0.2


def _gaps(geometry: Geometry, scenery: Scenery, pairs: Ints, q: Floats) -> Floats:
    """(configurations, pairs) The gaps between shapes, as far as they are contacts."""
    solids, poses = scenery.arrays.solids, geometry.kinematics.body_poses(q)
    bodies = np.pad(geometry.bodies, (0, len(solids.radii) - len(geometry.bodies)))
    return gaps_of(solids, bodies, pairs, poses, 2 * geometry.contact)


def _share_touching(geometry: Geometry, scenery: Scenery, pair: tuple[int, int]) -> float:
    """The share of random poses in which two shapes touch."""
    trials = geometry.kinematics.random_configurations(np.random.default_rng(0), _TRIAL_POSES)
    return float((_gaps(geometry, scenery, np.array([pair]), trials) <= geometry.contact).mean())


def _between_links(geometry: Geometry, scenery: Scenery, pair: tuple[int, int]) -> str:
    one, other, contact = *(geometry.owners[shape] for shape in pair), geometry.contact
    words, is_held = f"{other} touches {one}", not geometry.held.isdisjoint((one, other))
    if pair in geometry.overlaps:
        if geometry.lines.widest_gap(pair, contact) <= contact:
            words += ", as in every pose: if they can pass each other, set self_collision = false"
    elif (share := _share_touching(geometry, scenery, pair)) >= _SUSPICIOUS and not is_held:
        words += (
            f", as in {share:.0%} of random poses. If their shapes are meant to overlap, pass the "
            f'robot\'s SRDF file, or one with <disable_collisions link1="{one}" link2="{other}"/>'
        )
    return words


def _with_obstacle(
    geometry: Geometry, scenery: Scenery, pair: tuple[int, int], q: Floats, label: str
) -> str:
    gap = _gaps(geometry, scenery, np.array([pair]), q).item() + scenery.clearance
    verb = "touches" if gap <= 2 * geometry.contact else "is within the clearance of"
    words = f"{geometry.owners[pair[0]]} {verb} {label}"
    if not geometry.bodies[pair[0]]:
        return f"{words}, as in every pose, since that link never moves"
    if _share_touching(geometry, scenery, pair) == 1:
        return f"{words}, as in every pose that was tried: move it further from the base"
    return words


def first_contact(
    geometry: Geometry, scenery: Scenery, obstacles: Sequence[Obstacle | Polygon], q: Floats
) -> str:
    """The contact of a blocked (1, joints) configuration that is nearest to the base, in words."""
    contact, found = geometry.contact, []
    own = geometry.shape_pairs
    for (a, b), gap in zip(own.tolist(), _gaps(geometry, scenery, own, q)[0], strict=True):
        found.append((max(gap + geometry.overlaps.get((a, b), 0.0), contact), b, len(obstacles), a))
    for number, shapes in scenery.shape_ranges.items():
        pairs = np.dstack(np.meshgrid(range(len(geometry.shapes)), shapes, indexing="ij"))
        gaps = _gaps(geometry, scenery, pairs.reshape(-1, 2), q).reshape(pairs.shape[:2])
        ours = int(np.maximum(gaps.min(axis=1), contact).argmin())
        found.append((max(gaps[ours].min(), contact), ours, number, shapes[gaps[ours].argmin()]))
    _, ours, number, theirs = min(found)
    if number == len(obstacles):
        return _between_links(geometry, scenery, (theirs, ours))
    return _with_obstacle(geometry, scenery, (ours, theirs), q, obstacles[number].label)
