"""A robot's shapes, arranged for quick checks.

Each shape is covered by spheres, and the spheres form *groups*, each within one bounding ball.
A group is either one shape that is no sphere, or several shapes that are.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.robots.convex import packed
from bellgym.robots.covers import ball_around, cover, principal_axes
from bellgym.robots.description import Description
from bellgym.robots.exemptions import Exemptions
from bellgym.robots.kinematics import Kinematics
from bellgym.robots.overlaps import CentreLines
from bellgym.robots.pose_grids import PoseGrid, pose_grid
from bellgym.robots.shapes import Shape

#: On a huge robot, a gap of this share of its reach counts as contact.
_CONTACT_SHARE = 1e-5
_MOST_IN_GROUP = 12


class Group(NamedTuple):
    body: int
    shapes: range
    spheres: range
    ball: Floats  # (4,) round its spheres, in the body's frame
    levers: Floats  # (bodies,) see `Kinematics.envelope`
    territory: Floats  # (4,) a ball that it never leaves


class GroupPair(NamedTuple):
    groups: tuple[int, int]
    sphere_pairs: Ints  # (n, 2) none for two capsules
    levers: Floats  # (joints,)
    overlap: float = 0.0  # how deep they may sink into each other


def _clusters(spheres: list[tuple[str, Shape]]) -> list[list[tuple[str, Shape]]]:
    if len(spheres) <= _MOST_IN_GROUP:
        return [spheres]
    centers = np.concatenate([shape.vertices for _, shape in spheres])
    halves = np.array_split((centers @ principal_axes(centers)[-1]).argsort(), 2)
    return [cluster for half in halves for cluster in _clusters([spheres[k] for k in half])]


class Geometry:
    """The shapes of all links, in their bodies' frames, and the pairs of them that can meet.

    Attributes:
        owners: Each shape's link.
        spheres: (n, 4) Centres and radii.
        contact: A gap of at most this counts as contact.
        exempt: The pairs of links that are never checked, each with the reason.
        shape_pairs: (n, 2) The pairs of shapes that must not touch.
        overlaps: How deep some of those pairs may sink into each other all the same.
        levers: (groups + pairs, joints) How fast each joint can change each one's gaps.
    """

    def __init__(self, description: Description, kinematics: Kinematics) -> None:
        self.kinematics, self.held = kinematics, set(description.held)
        self.shapes: list[Shape] = []
        self.owners: list[str] = []
        self.groups: list[Group] = []
        self.spheres = np.zeros((0, 4))
        self._sphere_shapes: list[int] = []
        for members in self._grouped(description):
            self._add_group(members)
        if not self.groups:
            raise ValueError("The robot has no <collision> shapes, so nothing can be checked.")
        self.bodies = np.array([kinematics.links[link][0] for link in self.owners])
        self.solids = packed(self.shapes)
        self.territories = np.array([group.territory for group in self.groups])
        moving = [group.territory for group in self.groups if group.body]
        reach = max((np.linalg.norm(ball[:3]) + ball[3] for ball in moving), default=0.0)
        self.contact = max(description.contact, _CONTACT_SHARE * float(reach))
        self._choose_pairs(description)
        self._checked = np.zeros((len(self.shapes),) * 2, bool)
        self._checked[*self.shape_pairs.T] = True
        group_of = np.array([k for k, group in enumerate(self.groups) for _ in group.shapes])
        candidates = sorted(set(map(tuple, group_of[self.shape_pairs].tolist())))
        grid_for = cache(partial(pose_grid, kinematics))
        self.pairs = [pair for pair in (self._pair(a, b, grid_for) for a, b in candidates) if pair]
        levers = [kinematics.per_joint(group.levers) for group in self.groups]
        self.levers = np.array(levers + [pair.levers for pair in self.pairs])

    def _grouped(self, description: Description) -> list[list[tuple[str, Shape]]]:
        # Exact distances are taken between whole groups, so only spheres alone may mix links.
        mixes = all(shape.is_sphere for shapes in description.links.values() for shape in shapes)
        groups, spheres = [], defaultdict(list)
        for link, (body, mount) in self.kinematics.links.items():
            for shape in description.links[link]:
                member = link, replace(shape, surface=None).at(mount)
                if shape.is_sphere:
                    spheres[body if mixes else link].append(member)
                else:
                    groups.append([member])
        groups += [cluster for members in spheres.values() for cluster in _clusters(members)]
        return sorted(groups, key=lambda members: self.kinematics.links[members[0][0]][0])

    def _add_group(self, members: list[tuple[str, Shape]]) -> None:
        first_shape, first_sphere = len(self.shapes), len(self.spheres)
        for link, shape in members:
            self.spheres = np.concatenate([self.spheres, spheres := cover(shape)])
            self._sphere_shapes += [len(self.shapes)] * len(spheres)
            self.shapes.append(shape)
            self.owners.append(link)
        body, shapes = self.kinematics.links[link][0], self.shapes[first_shape:]
        # Growing a shape by a radius does not make its distances change any faster.
        points = np.concatenate([shape.outline() for shape in shapes])
        levers, center, reach = self.kinematics.envelope(body, points, 0.0)
        balls = [np.insert(shape.outline(), 3, shape.radius, axis=1) for shape in shapes]
        self.groups.append(
            Group(
                body,
                range(first_shape, len(self.shapes)),
                range(first_sphere, len(self.spheres)),
                ball_around(np.concatenate(balls)),
                levers,
                np.append(center, reach + max(shape.radius for shape in shapes)),
            )
        )

    def _choose_pairs(self, description: Description) -> None:
        # A table's links are checked even across locked joints, and whether or not they can part.
        is_line = np.array([description.is_schematic and x.is_capsule for x in self.shapes])
        lines = np.triu(is_line[:, None] & is_line, 1)
        of_lines = {frozenset((self.owners[a], self.owners[b])) for a, b in np.argwhere(lines)}
        search = Exemptions(description, self.kinematics, self.solids, self.owners, self.contact)
        self.exempt = search.find(always_checked=of_lines)
        checked = lines | (self.bodies[:, None] < self.bodies)
        checked[*search.shape_pairs(set(self.exempt)).T] = False
        self.shape_pairs = np.argwhere(checked)
        self.lines = CentreLines(self.kinematics, self.shapes, self.bodies)
        pairs_of_lines = [(a, b) for a, b in self.shape_pairs.tolist() if lines[a, b]]
        self.overlaps = {x: self.lines.allowed_overlap(x, self.contact) for x in pairs_of_lines}

    def _pair(
        self, first: int, second: int, grid_for: Callable[[int, int], PoseGrid | None]
    ) -> GroupPair | None:
        """What two groups must check, without the spheres that provably never meet."""
        one, other, kinematics = self.groups[first], self.groups[second], self.kinematics
        between = kinematics.between(one.body, other.body)
        levers = np.zeros(len(kinematics.bodies))
        levers[between] = (one.levers + other.levers)[between]
        levers = kinematics.per_joint(levers)
        shapes = one.shapes.start, other.shapes.start
        if all(self.shapes[k].is_capsule for k in shapes):
            overlap = self.overlaps.get(shapes, 0.0)
            return GroupPair((first, second), np.zeros((0, 2), int), levers, overlap)
        covered = (self._sphere_shapes[x.spheres.start : x.spheres.stop] for x in (one, other))
        checked = self._checked[np.ix_(*covered)]
        if grid := grid_for(one.body, other.body):
            margin = float(levers @ grid.half_steps) + self.contact
            checked &= grid.can_meet(self.spheres[one.spheres], self.spheres[other.spheres], margin)
        sphere_pairs = np.argwhere(checked.T)[:, ::-1] + (one.spheres.start, other.spheres.start)
        return GroupPair((first, second), sphere_pairs, levers) if len(sphere_pairs) else None
