"""Which poses and motions of a scene are free, and what a blocked pose hits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bellgym.core.arrays import Bools, Floats
from bellgym.envs.arm.certify import (
    OBSTACLES,
    Checker,
    certify_motions,
    measure_poses,
    scratch_for,
    sweeps_of,
)
from bellgym.envs.arm.kinematics import MARGIN, Table
from bellgym.envs.arm.obstacles import Obstacles, Polygon, distance_to, pack
from bellgym.robots.obstacles import Obstacle

_GAPS_AT_ONCE = 2**22
#: Links that overlap in every pose may come this near, as a share of their widest gap.
_SHARE_OF_WIDEST_GAP = 0.8
#: The search for that gap: how many poses, and how far from the best so far, as a share of a range.
_SEARCH = ((1, 0.0), (10_000, 1.0), (1000, 0.2), (1000, 0.04), (1000, 0.008), (1000, 0.0016))


class _Check(NamedTuple):
    link: int
    other: int  # an earlier link, or `OBSTACLES`
    padding: float


def _checker(arm: Table, obstacles: Obstacles, checks: Sequence[_Check]) -> Checker:
    # Joints that turn both links of a pair leave the gap between them as it is.
    levers = [
        [arm.lever(joint, link) if other < joint <= link else 0.0 for joint in arm.joints]
        for link, other, _ in checks
    ]
    links = np.array([check[:2] for check in checks], np.int64)
    paddings = np.array([check.padding for check in checks], np.float64)
    return Checker(arm.linkage, obstacles, MARGIN * arm.reach, links, paddings, np.radians(levers))


def _measured(checker: Checker, poses: Floats) -> tuple[Bools, Floats]:
    """Which poses are free, and their gaps up to the first contact."""
    n_checks = len(checker.links)
    free, gaps = np.empty(len(poses), bool), np.empty((len(poses), n_checks))
    measure_poses(checker, poses, np.zeros(n_checks), gaps, free, scratch_for(checker))
    return free, gaps


def _free(checker: Checker, poses: Floats) -> Bools:
    n_parts = 1 + len(poses) * len(checker.links) // _GAPS_AT_ONCE
    if n_parts == 1:
        return _measured(checker, poses)[0]
    return np.concatenate([_measured(checker, x)[0] for x in np.array_split(poses, n_parts)])


def _widest_gap(arm: Table, link: int, other: int, enough: float) -> float:
    """How far apart two centre lines can get. The search ends once that is more than `enough`."""
    checker = _checker(arm, pack([]), [_Check(link, other, 0.0)])
    enough = min(enough, (1 - 1e-9) * sum(arm.lengths[other + 1 : link]))
    low, high = np.where(arm.wraps[:, None], (-180, 180), arm.limits_deg).T
    best, widest, rng = np.zeros(len(low)), -1.0, np.random.default_rng(0)
    for n_poses, spread in _SEARCH:  # The first pose, the straightest, nearly always does.
        offsets = rng.uniform(-spread, spread, (n_poses, len(low))) * (high - low)
        poses = (best + offsets).clip(low, high)
        gaps = _measured(checker, poses)[1][:, 0]
        if gaps.max() > widest:
            best, widest = poses[gaps.argmax()], float(gaps.max())
        if widest > enough:
            break
    return widest


def _least_gap(arm: Table, link: int, other: int) -> float:
    """How far apart the centre lines of two links must stay.

    That is their thickness, unless no pose parts them so far, as on the two sides of a short link.
    Those may overlap a little more than they must, but never pass through each other.
    """
    thickness, margin = 2 * arm.radius, MARGIN * arm.reach
    if (widest := _widest_gap(arm, link, other, thickness + margin)) > thickness + margin:
        return thickness
    return max(0.0, min(_SHARE_OF_WIDEST_GAP * widest, widest - 2 * margin))


def pair_checks(arm: Table) -> list[_Check]:
    """Each link against every earlier link but its neighbour."""
    # A link that is about as short as a contact cannot hold the two beside it apart.
    long = [link for link, length in enumerate(arm.lengths) if length > 2 * MARGIN * arm.reach]
    return [
        _Check(link, other, _least_gap(arm, link, other))
        for k, other in enumerate(long if arm.self_collision else [])
        for link in long[k + 2 :]
    ]


def _checks(arm: Table, clearance: float) -> list[_Check]:
    # A link of no length lies within its neighbour's rounded end.
    solid = [link for link, length in enumerate(arm.lengths) if length > 1e-9 * arm.reach]
    checks = [_Check(link, OBSTACLES, arm.radius + clearance) for link in solid]
    return sorted(checks + pair_checks(arm))


class Collisions:
    """Checks for capsules among spheres, boxes and polygons. Joint limits are not its concern."""

    def __init__(
        self, arm: Table, obstacles: Sequence[Obstacle | Polygon], clearance: float = 0.0
    ) -> None:
        self.arm, self.obstacles, self.clearance = arm, obstacles, clearance
        self._checks = _checks(arm, clearance)
        self.checker = _checker(arm, pack(obstacles), self._checks)

    def is_free(self, angles_deg: ArrayLike) -> Bools:
        """For poses of shape (..., joints), whether each is clear by more than the margin."""
        poses = self.arm.checked_poses(angles_deg)
        return _free(self.checker, poses.reshape(-1, poses.shape[-1])).reshape(poses.shape[:-1])

    def can_move(self, from_deg: ArrayLike, to_deg: ArrayLike) -> Bools:
        """Whether each straight motion in joint space is certified. Angles are not wrapped."""
        starts = self.arm.checked_poses(from_deg)
        turns = self.arm.checked_poses(to_deg) - starts
        shape = turns.shape
        starts = (starts + np.zeros(shape)).reshape(-1, shape[-1])
        turns, free = turns.reshape(starts.shape), np.ones(len(starts), bool)
        sweeps = sweeps_of(self.checker, turns)
        certify_motions(self.checker, starts, turns, sweeps, free, scratch_for(self.checker))
        return free.reshape(shape[:-1])

    def contact(self, angles_deg: ArrayLike) -> str | None:
        """What touches what in one pose, in words; None if the pose is free."""
        pose = self.arm.checked_poses(angles_deg).reshape(1, len(self.arm.joints))
        if _free(self.checker, pose)[0]:
            return None

        def fails(check: _Check, obstacles: Obstacles) -> bool:
            return not _free(_checker(self.arm, obstacles, [check]), pose)[0]

        for check in self._checks:
            if check.other != OBSTACLES:
                if fails(check, pack([])):
                    return f"link {check.link} touches link {check.other}{self._note_on(check)}"
                continue
            for obstacle in self.obstacles:
                if fails(check, alone := pack([obstacle])):
                    touches = fails(check._replace(padding=self.arm.radius), alone)
                    verb = "touches" if touches else "is within the clearance of"
                    return f"link {check.link} {verb} {obstacle.label}{self._note_on_base(alone)}"
        raise AssertionError("A blocked pose has a contact.")

    def _note_on(self, pair: _Check) -> str:
        margin = self.checker.margin
        if _widest_gap(self.arm, pair.link, pair.other, margin) > margin:
            return ""
        return ", as in every pose: if they can pass each other, set arm.self_collision = false"

    def _note_on_base(self, obstacles: Obstacles) -> str:
        reach = self.arm.radius + self.clearance
        if distance_to(obstacles, self.arm.on_first_axis()) > reach + self.checker.margin:
            return ""
        return f", as in every pose: an obstacle must be more than {reach:g} from the base"

    def obstacle_around(self, position: Floats) -> str | None:
        """The obstacle that holds a point, in words, if there is one."""
        place = np.append(position, 0.0)[:3]
        return next((x.label for x in self.obstacles if not distance_to(pack([x]), place)), None)
