"""The gaps of a placed robot, in sixteen poses at once.

A *check* is one group of spheres against one obstacle, or against another group. Its gap is
measured only as closely as the caller needs: first by the group's bounding ball, then by its
spheres, and then, in the poses where those are too fat to decide, by the shapes themselves.
"""

from typing import Any, NamedTuple

import numpy as np

from bellgym.core.arrays import Array
from bellgym.core.jit import hot_loop, inlined, kernel
from bellgym.core.lanes import (
    WIDTH,
    Lanes,
    Singles,
    absolute,
    greater,
    in_every_lane,
    lanes_below,
    lesser,
    load,
    root,
    store,
)
from bellgym.robots.convex import Solids, gap_between
from bellgym.robots.linkage import Linkage, load_point, point_in_lane, store_point
from bellgym.robots.scenery import BRANCH, CYLINDER, TRIANGLE
from bellgym.robots.vectors import Point, along_axes, dot, frame_at, minus, placed, point, seen_from

OBSTACLE = -1  # In place of a check's other group.
_FAR = 1e18


def _record(names: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.uint32) for name in names.split()])


GROUP = _record("body first_sphere stop_sphere first_shape stop_shape is_exact")
#: `first` and `stop` count an obstacle's nodes, or pairs of spheres. `sweep` numbers its levers.
CHECK = np.dtype([("other", np.int32), *_record("group first stop sweep").descr])


@inlined
def _squared_to_box(p: Point, half: Point) -> Lanes:
    x, y = greater(absolute(p[0]) - half[0], 0.0), greater(absolute(p[1]) - half[1], 0.0)
    z = greater(absolute(p[2]) - half[2], 0.0)
    return x * x + y * y + z * z


@hot_loop
def _refine(
    solids: Solids,
    linkage: Linkage,
    ours: tuple[int, int, int],
    theirs: tuple[int, int, int],
    notes: Singles,
    lanes: int,
    contact: float,
) -> None:
    """Replace the gaps in some lanes of notes[3] by those between two runs of shapes.

    Each run is a body, a first shape and a stop. The rows of `notes` are a direction from theirs
    to ours, the gaps, and the gaps that would be enough.
    """
    direction, is_first = (0.0, 0.0, 0.0), True
    for lane in range(WIDTH):
        if lanes >> lane & 1:
            frames = linkage.frame_in_lane(ours[0], lane), linkage.frame_in_lane(theirs[0], lane)
            if is_first:  # After that, the pose before gives a better guess.
                direction, is_first = point_in_lane(notes, 0, lane), False
            gap: float = np.float64(notes[4, lane])
            for a in range(ours[1], ours[2]):
                for b in range(theirs[1], theirs[2]):
                    found, direction = gap_between(solids, (a, b), frames, direction, contact, gap)
                    gap = min(gap, found)
            notes[3, lane] = max(notes[3, lane], gap)
            if notes[3, lane] < contact:
                return


@kernel
class Checker(NamedTuple):
    """A robot among obstacles, with its working memory."""

    linkage: Linkage
    solids: Solids
    groups: Array  # of `GROUP`
    balls: Singles  # (groups, 4)
    spheres: Singles  # (spheres, 4)
    sphere_pairs: Array  # (n, 2)
    nodes: Array  # of `scenery.NODE`
    boxes: Singles  # (4 × nodes, 3) their frames
    sizes: Singles  # (nodes, 4)
    checks: Array  # of `CHECK`
    contact: float
    centers: Singles  # (3 × groups, lanes) of the placed balls
    notes: Singles  # (5, lanes) see `_refine`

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
        store_point(self.notes, 0, direction)
        store(self.notes, 3, gap)
        store(self.notes, 4, enough)
        ours, lanes = self.shapes_of(group), lanes_below(gap, enough) & used
        _refine(self.solids, self.linkage, ours, theirs, self.notes, lanes, self.contact)
        return load(self.notes, 3)

    def spheres_to_box(self, group: int, node: int) -> Lanes:
        row, half = self.groups[group], point(self.sizes, node)
        frame = seen_from(frame_at(self.boxes, node), self.linkage.frame(row["body"]))
        gap, is_round = in_every_lane(_FAR), self.nodes[node]["kind"] == CYLINDER
        for sphere in range(row["first_sphere"], row["stop_sphere"]):
            p = placed(frame, point(self.spheres, sphere))
            if is_round:
                p = root(p[0] * p[0] + p[1] * p[1]), in_every_lane(0.0), p[2]
            gap = lesser(gap, root(_squared_to_box(p, half)) - self.spheres[sphere, 3])
        return gap - self.sizes[node, 3]

    def gap_to_obstacle(self, check: Any, enough: Lanes, used: int) -> Lanes:
        """The gap, or `enough` if that is less, in the lanes whose bits are set in `used`."""
        group, node, gap = check["group"], check["first"], enough
        center, radius = load_point(self.centers, group), self.balls[group, 3]
        while node < check["stop"]:
            box, row = frame_at(self.boxes, node), self.nodes[node]
            offset, reach = minus(center, box[3]), gap + (radius + self.sizes[node, 3])
            squared = _squared_to_box(along_axes(box, offset), point(self.sizes, node))
            if lanes_below(squared, reach * reach):
                found = self.spheres_to_box(group, node)
                if lanes_below(found, gap) & used:
                    if row["kind"] == BRANCH:
                        node = np.uint32(node + 1)
                        continue
                    if row["kind"] == TRIANGLE or not self.groups[group]["is_exact"]:
                        theirs = 0, np.int64(row["shape"]), row["shape"] + 1
                        found = self.refined(group, theirs, offset, found, gap, used)  # type: ignore[arg-type]
                    gap = lesser(gap, found)
                    if lanes_below(gap, self.contact) & used:
                        break
            node = np.uint32(row["after"])
        return gap

    def gap_to_group(self, check: Any, enough: Lanes, used: int) -> Lanes:
        """Like `gap_to_obstacle`, between two parts of the robot."""
        one, other = check["group"], check["other"]
        offset = minus(load_point(self.centers, one), load_point(self.centers, other))
        reach = enough + (self.balls[one, 3] + self.balls[other, 3])
        if not lanes_below(dot(offset, offset), reach * reach):
            return enough
        ours, theirs, gap = self.groups[one], self.groups[other], enough
        frame = seen_from(self.linkage.frame(ours["body"]), self.linkage.frame(theirs["body"]))
        latest, center = -1, offset
        for pair in range(check["first"], check["stop"]):
            a, b = self.sphere_pairs[pair, 0], self.sphere_pairs[pair, 1]
            if b != latest:
                latest, center = np.int64(b), placed(frame, point(self.spheres, b))  # type: ignore[assignment]
            apart = minus(center, point(self.spheres, a))
            gap = lesser(gap, root(dot(apart, apart)) - (self.spheres[a, 3] + self.spheres[b, 3]))
        if not (ours["is_exact"] and theirs["is_exact"]) and lanes_below(gap, enough) & used:
            return self.refined(one, self.shapes_of(other), offset, gap, enough, used)
        return gap
