"""Which links may touch, since the robot is built so that they do."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from bellgym.core.arrays import Ints
from bellgym.robots.convex import Solids, gaps_of
from bellgym.robots.description import Description
from bellgym.robots.kinematics import Kinematics

_TRIAL_POSES = 4, 1000
Pair = frozenset[str]


class Exemptions:
    """Finds the pairs of links that need no check, each with the reason.

    Args:
        owners: The link of each of the `solids`, which are in the frames of their bodies.
        contact: A gap of at most this counts as touching.
    """

    def __init__(
        self,
        description: Description,
        kinematics: Kinematics,
        solids: Solids,
        owners: Sequence[str],
        contact: float,
    ) -> None:
        self._description, self._kinematics = description, kinematics
        self._solids, self._contact = solids, contact
        names, self._owner = np.unique(owners, return_inverse=True)
        self._links: list[str] = names.tolist()
        self._joints_before = description.joints_before()

    def shape_pairs(self, links: set[Pair]) -> Ints:
        """(n, 2) Each pair of shapes that belongs to one of these pairs of links."""
        chosen = np.array([[frozenset((a, b)) in links for a in self._links] for b in self._links])
        return np.argwhere(np.triu(chosen[self._owner[:, None], self._owner], 1))

    def _always_touching(self, links: set[Pair], kinematics: Kinematics) -> set[Pair]:
        """Those that touch in each of a thousand random poses, as `kinematics` has the locks."""
        pairs, rng, own = self.shape_pairs(links), np.random.default_rng(0), self._kinematics
        bodies, mounts = zip(*(kinematics.links[link] for link in self._links), strict=True)
        shifts = mounts @ np.linalg.inv([own.links[link][1] for link in self._links])
        for count in _TRIAL_POSES:
            if len(pairs):
                q = kinematics.random_configurations(rng, count)
                poses = kinematics.body_poses(q, bodies) @ shifts
                gaps = gaps_of(self._solids, self._owner, pairs, poses, self._contact)
                codes = np.sort(self._owner[pairs]) @ (len(self._links), 1)
                kinds, kind = np.unique(codes, return_inverse=True)
                touch = np.zeros((len(kinds), count), bool)
                np.logical_or.at(touch, kind, self._contact >= gaps.T)
                pairs = pairs[touch[kind].all(axis=1)]
        return {frozenset(self._links[k] for k in pair) for pair in self._owner[pairs].tolist()}

    def _outward(self, pair: Pair) -> list[str]:
        return sorted(pair, key=lambda link: len(self._joints_before[link]))

    def _is_folded(self, pair: Pair) -> bool:
        """Whether one carries the other through a joint. Fingers may close on anything."""
        inner, outer = self._outward(pair)
        before, after = self._joints_before[inner], self._joints_before[outer]
        is_carrier = before != after and after[: len(before)] == before
        return is_carrier and inner not in self._description.held

    def _is_rigid(self, pair: Pair) -> bool:
        return len({self._kinematics.links[link][0] for link in pair}) == 1

    def find(self, always_checked: set[Pair]) -> dict[Pair, str]:
        """The exempt pairs. A lock or a held object excuses no contact of the arm with itself."""
        description, kinematics = self._description, self._kinematics
        held, neighbours = set(description.held), description.neighbours()
        exempt = {pair: "they meet at a joint" for pair in neighbours if not pair & held}
        exempt |= description.exempt
        pairs = set(map(frozenset, combinations(self._links, 2))) - exempt.keys() - always_checked
        as_drawn = kinematics.with_locks_at_rest()
        changed = {x for x in pairs - neighbours if x & held or as_drawn is not kinematics}
        suspects = set(filter(self._is_folded, changed))
        moving = {pair for pair in pairs if not self._is_rigid(pair)}
        touching = self._always_touching(moving | suspects, kinematics)
        forced = touching & suspects
        forced -= self._always_touching({x for x in forced if not x & held}, as_drawn)
        if forced:
            one, other = self._outward(min(forced, key=sorted))
            advice = (
                "If it may, name that link in touching."
                if other in held
                else "Lock the joints between them at other values, or exempt them in an SRDF file."
            )
            raise ValueError(f"{other} touches {one} in every pose. {advice}")
        return exempt | dict.fromkeys(touching & moving, "they touch in every pose")
