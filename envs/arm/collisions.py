"""Which poses and motions of a scene are free, and what a blocked pose hits."""

from collections.abc import Sequence
from itertools import combinations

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
from bellgym.envs.arm.kinematics import Arm
from bellgym.envs.arm.obstacles import Obstacle, Obstacles, distance_to, pack

#: As a share of the arm's length: 0.1 mm for 1 m.
MARGIN = 1e-4
_TRIAL_POSES = (1, 20_000)


def _checker(
    arm: Arm, obstacles: Obstacles, links: Sequence[tuple[int, int]], keep_clear: float = 0.0
) -> Checker:
    # Joints that turn both links of a pair leave the gap between them as it is.
    levers = [
        [arm.lever(joint, link) if other < joint <= link else 0.0 for joint in arm.joints]
        for link, other in links
    ]
    distances = arm.radius, keep_clear, MARGIN * arm.reach
    return Checker(
        arm.linkage, obstacles, *distances, np.array(links, np.int64), np.radians(levers)
    )


def _free(checker: Checker, poses: Floats) -> Bools:
    n_checks = len(checker.links)
    free, gaps = np.empty(len(poses), bool), np.empty((len(poses), n_checks))
    measure_poses(checker, poses, np.zeros(n_checks), gaps, free, scratch_for(checker))
    return free


def _can_part(arm: Arm, link: int, other: int) -> bool:
    """Whether some pose keeps two links apart. The first one tried nearly always does."""
    if sum(arm.lengths[other + 1 : link]) <= 2 * arm.radius:
        return False
    checker = _checker(arm, pack([]), [(link, other)])
    low, high = np.where(arm.wraps[:, None], (-180, 180), arm.limits_deg).T
    rng = np.random.default_rng(0)
    for n in _TRIAL_POSES:
        # Drawn from a wider range and clipped, so that the limits themselves are tried.
        shares = rng.uniform(-0.1, 1.1, (n, len(low))).clip(0, 1)
        if _free(checker, low + shares * (high - low)).any():
            return True
    return False


class Collisions:
    """Collision checks for an arm among obstacles. Joint limits are not its concern.

    Attributes:
        link_pairs: The (later, earlier) links that must not touch. Neighbours may, even across
            links of no length, and so may links that overlap in every pose.
    """

    def __init__(self, arm: Arm, obstacles: Sequence[Obstacle], clearance: float = 0.0) -> None:
        self.arm, self.obstacles, self.clearance = arm, obstacles, clearance
        # A link of no length lies within its neighbour's rounded end.
        solid = [link for link, length in enumerate(arm.lengths) if length > 1e-9 * arm.reach]
        self.link_pairs = [
            (solid[j], solid[i])
            for i, j in combinations(range(len(solid) * arm.self_collision), 2)
            if j > i + 1 and _can_part(arm, solid[j], solid[i])
        ]
        self._checks = sorted([(link, OBSTACLES) for link in solid] + self.link_pairs)
        self.checker = _checker(arm, pack(obstacles), self._checks, clearance)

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
        for link, other in self._checks:
            suspects = [(f"link {other}", pack([]))]
            if other == OBSTACLES:
                suspects = [(obstacle.label, pack([obstacle])) for obstacle in self.obstacles]
            for label, obstacles in suspects:
                if not _free(_checker(self.arm, obstacles, [(link, other)]), pose)[0]:
                    return f"link {link} touches {label}" + self._note_on_base(obstacles)
                wider = _checker(self.arm, obstacles, [(link, other)], self.clearance)
                if not _free(wider, pose)[0]:
                    near = f"link {link} is within the clearance of {label}"
                    return near + self._note_on_base(obstacles)
        raise AssertionError("A blocked pose has a contact.")

    def _note_on_base(self, obstacles: Obstacles) -> str:
        reach = self.arm.radius + self.clearance
        if distance_to(obstacles, np.zeros(3)) > reach + self.checker.margin:
            return ""
        return f", as in every pose: an obstacle must be more than {reach:g} from the base"

    def obstacle_around(self, position: Floats) -> str | None:
        """The obstacle that holds a point, in words, if there is one."""
        place = np.append(position, 0.0)[:3]
        return next((x.label for x in self.obstacles if not distance_to(pack([x]), place)), None)
