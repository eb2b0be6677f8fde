"""The planner as a policy, for a learned one to be compared with."""

import math
from typing import Any, NamedTuple

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Array, Floats
from bellgym.envs.reach.task import ReachTask

_SAME = 1e-5  # Observations are float32, so a pose that is read from one is a little off.


class _Course(NamedTuple):
    """What one copy of the env is about to do."""

    target: Floats
    poses: list[Floats]  # where it should be after each step, the last first


class Expert:
    """Plans a certified motion to the target that it sees, and follows it in full steps.

    It remembers a plan for each row of a batch, and plans again when the arm is not where it should
    be. So it needs no word of resets, and can take over from another policy at any time.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> env = gym.make("ArmReach-v0")
        >>> expert, (seen, _), arrived = env.unwrapped.expert(), env.reset(seed=0), False
        >>> while not arrived:
        ...     seen, reward, arrived, _, info = env.step(expert.predict(seen)[0])
        >>> reward
        100.0
    """

    def __init__(self, task: ReachTask, seed: int = 0) -> None:
        if task.moves_tool or task.observation == "error":
            raise ValueError(
                'The expert has to see and move each joint. Use actions="joints", and '
                'observation="features" or "goal".'
            )
        self._task, self._seed = task, checks.integer("seed", seed)
        self._courses: dict[int, _Course] = {}

    def __repr__(self) -> str:
        return f"<Expert: {self._task.planner}>"

    def _read(self, features: Floats) -> tuple[Floats, Floats]:
        """The configuration, and the features that follow those of the joints."""
        kinematics, rest, q = self._task.kinematics, iter(features), []
        for wraps, (low, high) in zip(kinematics.wraps, kinematics.limits, strict=True):
            first = next(rest)
            q.append(
                math.atan2(next(rest), first) if wraps else np.interp(first, (-1, 1), (low, high))
            )
        return np.array(q), np.fromiter(rest, float)

    def _plan(self, q: Floats, target: Floats) -> _Course:
        task, self._seed = self._task, self._seed + 1
        position = np.pad(target, (0, 3 - len(target)))
        motion = task.planner.plan(
            q, position=position, tolerance=task.tolerance / 2, seed=self._seed
        )
        poses = [q]
        for waypoint in motion.waypoints[1:]:
            n_steps = math.ceil(abs(waypoint - poses[-1]).max() / task.max_step)
            poses.extend(np.linspace(poses[-1], waypoint, n_steps + 1)[1:])
        return _Course(target, poses[::-1])

    def _way(self, q: Floats, to: Floats) -> Floats:
        turns = np.rint((to - q) / math.tau) * self._task.kinematics.wraps
        return np.asarray(to - q - math.tau * turns)

    def _act(self, row: int, q: Floats, target: Floats) -> Floats:
        task, course = self._task, self._courses.get(row)
        if (
            course is None
            or len(course.poses) < 2
            or math.dist(course.target, target) > _SAME * task.reach
            or abs(self._way(q, course.poses[-1])).max() > _SAME
        ):
            course = self._courses[row] = self._plan(q, target)
        course.poses.pop()
        change = self._way(q, course.poses[-1]) if course.poses else np.zeros(len(q))
        return np.clip(change / task.max_step, -1, 1)

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[Array, None]:
        """The action for an observation or a batch, as Stable-Baselines3 asks for it.

        Raises:
            NoPath: If the planner finds no way to a target.
        """
        task, actions = self._task, []
        given = np.asarray(observation["observation"] if task.shows_goal else observation, float)
        if given.ndim not in (1, 2) or given.shape[-1] != len(task.shown):
            raise ValueError(f"An observation has {len(task.shown)} numbers; got {given.shape}.")
        for row, features in enumerate(np.atleast_2d(given)):
            q, rest = self._read(features)
            if task.shows_goal:
                target = np.atleast_2d(observation["desired_goal"])[row]
            else:
                tool, error = rest.reshape(2, -1)
                target = task.center[: task.dims] + task.reach * (tool - error)
            actions.append(self._act(row, q, target))
        return np.array(actions, np.float32).reshape(*given.shape[:-1], -1), None
