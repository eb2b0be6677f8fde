"""What a robot is made of, whether a URDF file or a table describes it."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Floats
from bellgym.robots.shapes import Shape, transform

#: A gap of at most this many metres counts as contact.
CONTACT = 1e-4
UNLIMITED = (-math.inf, math.inf)


class Mimic(NamedTuple):
    """A joint's value is `multiplier` times that of the joint `leader`, plus `offset`."""

    leader: str
    multiplier: float = 1.0
    offset: float = 0.0


class Joint(NamedTuple):
    """How the link `child` hangs on the link `parent`."""

    name: str
    kind: str  # "revolute", "prismatic" or "fixed"
    parent: str
    child: str
    origin: Floats  # (4, 4) the child's frame in the parent's, at the value 0
    axis: tuple[float, ...] = (0.0, 0.0, 1.0)  # in the child's frame
    limits: tuple[float, float] = UNLIMITED
    mimic: Mimic | None = None


class Description(NamedTuple):
    """A tree of links."""

    name: str
    links: Mapping[str, Sequence[Shape]]  # each link's shapes, in its own frame
    joints: Sequence[Joint]  # each after the joint that carries its parent
    exempt: Mapping[frozenset[str], str]  # pairs of links that may touch, and why
    contact: float = CONTACT  # the gap that counts as contact
    is_schematic: bool = False  # whether its capsules only stand for links: see `overlaps`
    files: tuple[Path, ...] = ()  # that it was read from, meshes aside
    held: tuple[str, ...] = ()  # the links that are objects in the tool

    @property
    def root(self) -> str:
        return self.joints[0].parent if self.joints else next(iter(self.links))

    def without_self_collision(self) -> "Description":
        """The same robot, whose links may pass through each other."""
        pairs = map(frozenset, combinations(self.links, 2))
        return self._replace(exempt=dict.fromkeys(pairs, "self_collision is off"))

    def joints_before(self) -> dict[str, tuple[str, ...]]:
        """For each link, the joints that are not fixed on the way to it from the root."""
        ways: dict[str, tuple[str, ...]] = {self.root: ()}
        for joint in self.joints:
            ways[joint.child] = ways[joint.parent] + (joint.name,) * (joint.kind != "fixed")
        return ways

    def neighbours(self) -> set[frozenset[str]]:
        """The pairs of links that meet at a joint, or across links that have no shape."""
        meeting = {self.root: self.root}  # For each link, the nearest solid one at or before it.
        pairs = set()
        for joint in self.joints:
            before, is_solid = meeting[joint.parent], bool(self.links[joint.child])
            meeting[joint.child] = joint.child if is_solid else before
            if is_solid and self.links[before]:
                pairs.add(frozenset((before, joint.child)))
        return pairs


def in_tree_order(links: Sequence[str], joints: Sequence[Joint]) -> list[Joint]:
    """The joints from the root outward, a branch at a time. Anything but a tree is refused."""
    carriers: dict[str, str] = {}
    carried: dict[str, list[Joint]] = {link: [] for link in links}
    for joint in joints:
        for link in (joint.parent, joint.child):
            if link not in carried:
                raise ValueError(f"Joint {joint.name!r} names a link {link!r}, which is missing.")
        if carriers.setdefault(joint.child, joint.name) != joint.name:
            raise ValueError(
                f"Joints {carriers[joint.child]!r} and {joint.name!r} both carry the link "
                f"{joint.child!r}, which makes a closed loop. Only a tree of links can be read."
            )
        carried[joint.parent].append(joint)
    roots = [link for link in links if link not in carriers]
    if len(roots) > 1:
        raise ValueError(f"No joints connect the links {roots[0]!r} and {roots[1]!r}.")
    ordered, waiting = [], carried[roots[0]][::-1] if roots else []
    while waiting:
        ordered.append(joint := waiting.pop())
        waiting += carried[joint.child][::-1]
    if cut_off := sorted(set(carriers.values()) - {joint.name for joint in ordered}):
        raise ValueError(f"There is a closed loop among the joints {', '.join(cut_off)}.")
    return ordered


def serial_arm(
    table: Floats,
    radius: float,
    limits: Sequence[tuple[float, float]],
    base: Floats,
    contact: float = CONTACT,
) -> Description:
    """An arm of capsules, from rows of d, a, α and offset in the standard DH convention."""
    links: dict[str, list[Shape]] = {"base": []}
    joints, parent, origin = [], "base", base
    lengths = np.hypot(table[:, 0], table[:, 1]).tolist()
    for k, (d, a, alpha, offset) in enumerate(table.tolist()):
        link, origin = f"link {k}", origin @ transform(rpy=(0, 0, offset))
        joints.append(Joint(f"joint_{k}", "revolute", parent, link, origin, limits=limits[k]))
        # A link of no length lies within its neighbour's rounded end.
        is_solid = lengths[k] > 1e-5 * contact
        links[link] = [Shape(np.array([[0.0, 0, 0], [a, 0, d]]), radius)] if is_solid else []
        parent, origin = link, transform((a, 0, d), (alpha, 0, 0))
    joints.append(Joint("flange", "fixed", parent, "tool", origin))
    # A link that is about as short as a contact cannot hold the two beside it apart.
    long = [k for k, length in enumerate(lengths) if length > 2 * contact]
    apart = {(a, b) for k, a in enumerate(long) for b in long[k + 2 :]}
    meeting = set(combinations(range(len(table)), 2)) - apart
    exempt = {
        frozenset((a, b)): "they meet at a joint"
        for a, b in ((f"link {i}", f"link {j}") for i, j in sorted(meeting))
        if links[a] and links[b]
    }
    return Description("arm", links | {"tool": []}, joints, exempt, contact, is_schematic=True)
