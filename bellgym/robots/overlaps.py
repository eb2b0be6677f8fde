"""How near the capsules of an arm from a table may come to each other.

Two links must keep their thickness apart, unless no pose parts them so far, as on the two sides of
a short link. Those may overlap a little more than they must, but never pass through each other.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.robots.convex import gaps_of, packed
from bellgym.robots.kinematics import Kinematics
from bellgym.robots.shapes import Shape

#: Links that overlap in every pose may come this near, as a share of their widest gap.
_SHARE_OF_WIDEST_GAP = 0.8
#: The search for that gap: how many poses, and how far from the best so far, as a share of a range.
_SEARCH = ((1, 0.0), (10_000, 1.0), (1000, 0.2), (1000, 0.04), (1000, 0.008), (1000, 0.0016))


class CentreLines:
    """The axes of a robot's capsules, which follow each other from the base outward."""

    def __init__(self, kinematics: Kinematics, shapes: Sequence[Shape], bodies: Ints) -> None:
        self.kinematics, self.shapes, self.bodies = kinematics, shapes, bodies
        self.lines = packed([replace(shape, radius=0.0) for shape in shapes])

    def _gaps(self, pair: tuple[int, int], q: Floats) -> Floats:
        poses = self.kinematics.body_poses(q)
        return gaps_of(self.lines, self.bodies, np.array([pair]), poses)[:, 0]

    def widest_gap(self, pair: tuple[int, int], enough: float) -> float:
        """How far apart two lines can get. The search ends once that is more than `enough`."""
        between = sum(math.dist(*shape.vertices) for shape in self.shapes[pair[0] + 1 : pair[1]])
        enough, (low, high) = min(enough, (1 - 1e-9) * between), self.kinematics.spans().T
        best, widest, rng = np.zeros(len(low)), -math.inf, np.random.default_rng(0)
        for count, spread in _SEARCH:  # The first pose, the straightest, nearly always does.
            offsets = rng.uniform(-spread, spread, (count, len(low))) * (high - low)
            gaps = self._gaps(pair, q := (best + offsets).clip(low, high))
            if gaps.max() > widest:
                best, widest = q[gaps.argmax()], float(gaps.max())
            if widest > enough:
                break
        return widest

    def allowed_overlap(self, pair: tuple[int, int], contact: float) -> float:
        """How deep two capsules may sink into each other."""
        thickness = self.shapes[pair[0]].radius + self.shapes[pair[1]].radius
        if (widest := self.widest_gap(pair, thickness + contact)) > thickness + contact:
            return 0.0
        return thickness - max(0.0, min(_SHARE_OF_WIDEST_GAP * widest, widest - 2 * contact))
