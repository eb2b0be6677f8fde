"""Planning certified motions by sampling."""

import time
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.core.display import Displayed
from bellgym.core.errors import NoPath
from bellgym.core.jit import entry_point, hot_loop
from bellgym.core.random import Random
from bellgym.robots.certify import Certifier, can_move, certifier_for
from bellgym.robots.collisions import Collisions
from bellgym.robots.goals import ToolTarget, ways_round
from bellgym.robots.inverse import TOLERANCE
from bellgym.robots.search import CAPACITY, Trees, distance, grow, new_trees
from bellgym.robots.shortening import shorten

#: Attempts between two looks at the clock, and in the shortest of the searches that begin afresh.
_ATTEMPTS, _SHORTEST_RUN = 128, 8192
_BLOCKED_END = -1
_NO_PROOF = "This is not a proof that there is none: try a longer time_limit or another seed."


@dataclass(frozen=True, eq=False)
class Motion(Displayed):
    """A certified motion.

    Attributes:
        waypoints: (k, joints) From the start to the goal, safe to interpolate linearly. A
            continuous joint may end whole turns away from the goal's angle.
        length: Along the waypoints, in radians. A prismatic joint counts in metres.
    """

    waypoints: Floats
    length: float

    def __repr__(self) -> str:
        return f"<Motion: {len(self.waypoints)} waypoints, {self.length:.4g} long>"


class _Workspace(NamedTuple):
    trees: Trees
    path: Floats
    spare: Floats
    rng: Random


@hot_loop
def _search(
    certifier: Certifier,
    work: _Workspace,
    limits: Floats,
    ends: Floats,
    attempts: int,
    shortens: bool,
) -> tuple[int, float]:
    """Search on for a while. Returns the rows of `work.path`, 0 if none yet, and their length."""
    trees, path, spare, rng = work
    count = 0
    if not attempts:
        for k in range(2):
            if not can_move(certifier, ends[k], ends[k]):
                return _BLOCKED_END, 0.0
        trees.plant(ends)
        if can_move(certifier, ends[0], ends[1]):
            count = trees.write_path(0, CAPACITY, path)
    if not count:
        count = grow(certifier, trees, ends, limits, rng, (attempts, attempts + _ATTEMPTS), path)
    if shortens and count > 2:
        count = shorten(certifier, path, count, spare, rng)
    length = 0.0
    for row in range(1, count):
        length += distance(path[row - 1], path[row])
    return count, length


#: By the number of joints. All planners share them, and a thread borrows one for each plan.
_idle_workspaces: defaultdict[int, list[tuple[_Workspace, Any]]] = defaultdict(list)


def _new_workspace(certifier: Certifier, limits: Floats) -> tuple[_Workspace, Any]:
    """Working memory, and `_search` compiled for it."""
    path, spare = np.empty((2, 2 * CAPACITY, len(limits)))
    work = _Workspace(new_trees(len(limits)), path, spare, np.zeros(1, np.uint64))
    return work, entry_point(_search, certifier, work, limits, path, 0, True)


def _run_length(run: int) -> int:
    """1, 1, 2, 1, 1, 2, 4, 1, ... for the runs from 1 on (Luby, Sinclair and Zuckerman, 1993).

    Some searches only need more time, and others have grown their trees into a dead end.
    """
    half = 1 << (run.bit_length() - 1)
    return half if run == 2 * half - 1 else _run_length(run - half + 1)


class Planner(Collisions):
    """Plans motions that are proved free of collisions, by RRT-Connect and then shortening.

    Args:
        robot: The arm.
        obstacles: Dicts as in a scene, in the frame of the robot's root link.
        clearance: How far every link must stay from every obstacle.

    Attributes:
        contact_distance: A gap of less than this counts as a collision.

    Example:
        >>> from bellgym.robots import Planner, Robot
        >>> post = {"type": "sphere", "center": [1.2, 0.9, 0], "radius": 0.2}
        >>> planner = Planner(Robot.planar([1.0, 0.8], radius=0.02), [post])
        >>> planner.can_move([0, 0], [1.5, 0])
        False
        >>> planner.plan([0, 0], [1.5, 0]).waypoints[-1].tolist()
        [1.5, 0.0]
    """

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "certifier"}

    @cached_property
    def certifier(self) -> Certifier:
        """What compiled code needs to certify one motion after another."""
        return certifier_for(self._checker, self.robot.geometry.levers)

    @cached_property
    def _has_continuous_joints(self) -> bool:
        return bool(self.robot.kinematics.wraps.any())

    def _require_free(self, name: str, q: Floats) -> None:
        if contact := self.contact(q):
            raise ValueError(f"The {name} is in collision: {contact}.")

    def plan(
        self,
        start: ArrayLike,
        goal: ArrayLike | None = None,
        *,
        position: ArrayLike | None = None,
        pose: ArrayLike | None = None,
        tolerance: float = TOLERANCE,
        seed: int = 0,
        shorten: bool = True,
        time_limit: float = 10.0,
    ) -> Motion:
        """A motion from `start` to one of `goal`, `position` and `pose`.

        Args:
            start: A configuration.
            goal: A configuration.
            position: (3,) A place for the tool, in any orientation.
            pose: (4, 4) A frame for the tool, like those of `Robot.tool_pose`.
            tolerance: How far the tool may miss, in metres and radians.
            seed: The same seed gives the same motion.
            shorten: Whether to pull the motion taut.
            time_limit: The seconds after which the search gives up.

        Returns:
            The motion.

        Raises:
            NoPath: If none was found in time.
            ValueError: If the start or the goal is outside the limits, or in collision.
        """
        if (goal is None) + (position is None) + (pose is None) != 2:
            raise ValueError("Give exactly one of goal, position and pose.")
        seed, shorten = checks.integer("seed", seed), checks.flag("shorten", shorten)
        time_limit = checks.number("time_limit", time_limit, above=0)
        first = self.robot.checked(start, "start")
        if goal is not None:
            return self._join(self._ends(first, goal), None, seed, shorten, time_limit)
        self._require_free("start", first)
        target = ToolTarget(self, position, pose, tolerance, seed)
        return self._join(first[None], target, seed, shorten, time_limit)

    def _ends(self, start: Floats, goal: ArrayLike) -> Floats:
        last = self.robot.checked(goal, "goal")
        if self.scenery.closed_meshes:  # The search would not notice a link inside one.
            self._require_free("start", start)
            self._require_free("goal", last)
        if self._has_continuous_joints:
            return np.vstack([start, ways_round(self.robot, start, last)])
        return np.array([start, last])

    def _join(
        self, ends: Floats, target: ToolTarget | None, seed: int, shorten: bool, time_limit: float
    ) -> Motion:
        """A motion from the first of `ends` to another, or to a goal that `target` offers."""
        limits = self.robot.kinematics.limits
        idle = _idle_workspaces[len(limits)]
        work, search = borrowed = idle.pop() if idle else _new_workspace(self.certifier, limits)
        try:
            work.rng[0], deadline = seed, time.monotonic() + time_limit
            attempts, run, patience = 0, 1, _SHORTEST_RUN
            while True:
                if attempts >= patience:
                    attempts, run, patience = 0, run + 1, _SHORTEST_RUN * _run_length(run + 1)
                if target and not attempts and len(goals := target.more_goals(ends[0])):
                    ends = np.vstack([ends[0], goals])
                if len(ends) > 1:
                    count, length = search(self.certifier, work, limits, ends, attempts, shorten)
                    if count > 0:
                        return Motion(work.path[:count].copy(), length)
                    if count == _BLOCKED_END:
                        self._require_free("start", ends[0])
                        self._require_free("goal", ends[1])
                    attempts += _ATTEMPTS
                if time.monotonic() > deadline:
                    cause = f": {target.obstruction()}" if target and len(ends) == 1 else ""
                    raise NoPath(f"No path was found in {time_limit:g} s{cause}. {_NO_PROOF}")
        finally:
            idle.append(borrowed)
