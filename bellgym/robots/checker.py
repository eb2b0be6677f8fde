"""The gaps of a placed robot, in sixteen poses at once.

A *check* is one group of shapes against one obstacle, or against another group. Its gap is
measured only as closely as the caller needs: first by the group's bounding ball, then by its
spheres, and then, in the poses where those are too fat to decide, by the shapes themselves.
A capsule needs no spheres, since its distance from most things has a closed form.
"""

from typing import Any, NamedTuple

import numpy as np

from bellgym.core.arrays import Array
from bellgym.core.jit import kernel
from bellgym.core.lanes import (
    Lanes,
    Singles,
    in_every_lane,
    lanes_below,
    lesser,
    load,
    root,
    store,
)
from bellgym.robots.box_trees import BRANCH, CYLINDER, ITSELF
from bellgym.robots.capsules import squared_to_axis, squared_to_box, squared_to_solid
from bellgym.robots.convex import Solids
from bellgym.robots.linkage import Linkage, load_point, store_point
from bellgym.robots.refining import refine
from bellgym.robots.vectors import (
    Point,
    along_axes,
    dot,
    frame_at,
    minus,
    placed,
    point,
    scaled,
    seen_from,
    turned,
)

OBSTACLE = -1  # In place of a check's other group.
_FAR = 1e18
#: What a group is: spheres that cover some other shape, spheres as such, or one capsule.
COVER, SPHERES, CAPSULE = range(3)
#: A batch asks the shapes themselves only about gaps below this share of what would be enough.
_NARROW = 0.06


def _fields(names: str, kind: type) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


#: `half` and `radius` are a capsule's half length and radius.
GROUP = np.dtype(
    _fields("body kind first_sphere stop_sphere first_shape stop_shape", np.uint32)
    + _fields("half radius", np.float32)
)
#: `first` and `stop` count an obstacle's nodes, or pairs of spheres. `sweep` numbers its levers.
CHECK = np.dtype(
    [("other", np.int32), *_fields("group first stop sweep", np.uint32), ("overlap", np.float32)]
)


@kernel
class Checker(NamedTuple):
    """A robot among obstacles, with its working memory."""

    linkage: Linkage
    groups: Array  # of `GROUP`
    balls: Singles  # (groups, 4)
    mounts: Singles  # (4 × groups, 3) frames with a capsule's axis as their z
    spheres: Singles  # (spheres, 4)
    sphere_pairs: Array  # (n, 2)
    checks: Array  # of `CHECK`
    solids: Solids
    nodes: Array  # of `box_trees.NODE`
    boxes: Singles  # (4 × nodes, 3) their frames
    sizes: Singles  # (nodes, 4)
    contact: float
    is_hasty: bool  # whether a contact in one lane ends the measuring in all
    centers: Singles  # (3 × groups, lanes) of the placed balls
    notes: Singles  # (5, lanes) see `refine`

    def place_balls(self) -> None:
        for group in range(len(self.groups)):
            frame = self.linkage.frame(self.groups[group]["body"])
            store_point(self.centers, group, placed(frame, point(self.balls, group)))

    def shapes_of(self, group: int) -> tuple[int, int, int]:
        row = self.groups[group]
        return np.int64(row["body"]), np.int64(row["first_shape"]), np.int64(row["stop_shape"])  # type: ignore[return-value]

    def refined(
        self,
        group: int,
        theirs: tuple[int, int, int],
        direction: Point,
        gap: Lanes,
        enough: Lanes,
        used: int,
    ) -> Lanes:
        """The gap, by the shapes themselves wherever the spheres' is not enough."""
        worth_it = enough if self.is_hasty else (enough - self.contact) * _NARROW + self.contact
        store_point(self.notes, 0, direction)
        store(self.notes, 3, gap)
        store(self.notes, 4, enough)
        ours, lanes = self.shapes_of(group), lanes_below(gap, worth_it) & used
        refine(
            self.solids, self.linkage, ours, theirs, self.notes, lanes, self.contact, self.is_hasty
        )
        return load(self.notes, 3)

    def spheres_to_box(self, group: int, node: int) -> Lanes:
        row, half = self.groups[group], point(self.sizes, node)
        frame = seen_from(frame_at(self.boxes, node), self.linkage.frame(row["body"]))
        gap, is_round = in_every_lane(_FAR), self.nodes[node]["kind"] == CYLINDER
        for sphere in range(row["first_sphere"], row["stop_sphere"]):
            p = placed(frame, point(self.spheres, sphere))
            if is_round:
                p = root(p[0] * p[0] + p[1] * p[1]), in_every_lane(0.0), p[2]
            gap = lesser(gap, root(squared_to_box(p, half)) - self.spheres[sphere, 3])
        return gap - self.sizes[node, 3]

    def half_axis(self, group: int) -> Point:
        """From the middle of a placed capsule to one end."""
        row = self.groups[group]
        axis = scaled(point(self.mounts, 4 * group + 2), row["half"])
        return turned(self.linkage.frame(row["body"]), axis)

    def capsule_to_box(self, group: int, node: int, middle: Point) -> Lanes:
        half = along_axes(frame_at(self.boxes, node), self.half_axis(group))
        box = point(self.sizes, node)
        if box[0] or box[1]:
            squared = squared_to_solid(middle, half, box)
        else:
            squared = squared_to_axis(middle, half, box[2])
        return root(squared) - (self.groups[group]["radius"] + self.sizes[node, 3])

    def capsule_to_capsule(self, one: int, other: int, offset: Point) -> Lanes:
        ours, theirs = self.groups[one], self.groups[other]
        frame, mount = self.linkage.frame(theirs["body"]), frame_at(self.mounts, other)
        middle = along_axes(mount, along_axes(frame, offset))
        half = along_axes(mount, along_axes(frame, self.half_axis(one)))
        squared = squared_to_axis(middle, half, theirs["half"])
        return root(squared) - (ours["radius"] + theirs["radius"])

    def gap_to_obstacle(self, check: Any, enough: Lanes, used: int) -> Lanes:
        group, node, gap = check["group"], check["first"], enough
        center, radius = load_point(self.centers, group), self.balls[group, 3]
        while node < check["stop"]:
            box, row = frame_at(self.boxes, node), self.nodes[node]
            offset, reach = minus(center, box[3]), gap + (radius + self.sizes[node, 3])
            local = along_axes(box, offset)
            if lanes_below(squared_to_box(local, point(self.sizes, node)), reach * reach) & used:
                kind = self.groups[group]["kind"]
                if kind == CAPSULE:
                    found, is_exact = self.capsule_to_box(group, node, local), row["kind"] == ITSELF
                else:
                    found = self.spheres_to_box(group, node)
                    is_exact = kind == SPHERES and row["kind"] <= CYLINDER
                if lanes_below(found, gap) & used:
                    if row["kind"] == BRANCH:
                        node = np.uint32(node + 1)
                        continue
                    if not is_exact:
                        theirs = 0, np.int64(row["shape"]), row["shape"] + 1
                        found = self.refined(group, theirs, offset, found, gap, used)  # type: ignore[arg-type]
                    gap = lesser(gap, found)
                    blocked = lanes_below(gap, self.contact) & used
                    if blocked and self.is_hasty:
                        break
                    used ^= blocked
            node = np.uint32(row["after"])
        return gap

    def gap_to_group(self, check: Any, enough: Lanes, used: int) -> Lanes:
        one, other = check["group"], check["other"]
        offset = minus(load_point(self.centers, one), load_point(self.centers, other))
        reach = enough + (self.balls[one, 3] + self.balls[other, 3])
        if not lanes_below(dot(offset, offset), reach * reach) & used:
            return enough
        if check["first"] == check["stop"]:
            return lesser(enough, self.capsule_to_capsule(one, other, offset) + check["overlap"])
        ours, theirs, gap = self.groups[one], self.groups[other], enough
        frame = seen_from(self.linkage.frame(ours["body"]), self.linkage.frame(theirs["body"]))
        latest, center = -1, offset
        for pair in range(check["first"], check["stop"]):
            a, b = self.sphere_pairs[pair, 0], self.sphere_pairs[pair, 1]
            if b != latest:
                latest, center = np.int64(b), placed(frame, point(self.spheres, b))  # type: ignore[assignment]
            apart = minus(center, point(self.spheres, a))
            gap = lesser(gap, root(dot(apart, apart)) - (self.spheres[a, 3] + self.spheres[b, 3]))
        if not ours["kind"] == theirs["kind"] == SPHERES and lanes_below(gap, enough) & used:
            return self.refined(one, self.shapes_of(other), offset, gap, enough, used)
        return gap

    def gap(self, check: Any, enough: Lanes, used: int) -> Lanes:
        """A check's gap, or `enough` if that is less, in the lanes whose bits are set in `used`."""
        if check["other"] == OBSTACLE:
            return self.gap_to_obstacle(check, enough, used)
        return self.gap_to_group(check, enough, used)
