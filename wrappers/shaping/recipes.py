"""From a wrapper's arguments to its rule. The single and the vector wrappers share these.

On our envs a rule reads the task's true state. Elsewhere, `locate` makes a state of an observation.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.core.frozen import Sealable
from bellgym.core.spaces import Numbering
from bellgym.core.world import Env
from bellgym.envs.shared.aiming import AimingTask
from bellgym.envs.shared.finite import FiniteTask
from bellgym.envs.shared.gauges import Gauge, Length, Lookup, readings_at
from bellgym.envs.shared.task import GoalGeometry, Task
from bellgym.planning.observations import each
from bellgym.wrappers.shaping import bonuses
from bellgym.wrappers.shaping.bonuses import Bonus
from bellgym.wrappers.shaping.reward_scale import default_penalty, rewards_of

Locate = Callable[[Any], Any]


class Recipe(Sealable):
    """Builds a shaping rule.

    Attributes:
        locate: Reads a state off an observation; None to use the task's true state.
        reads_numbers: Whether `locate` only numbers the observation, as compiled worlds do too.
        gamma: The discount for which the rule keeps the optimum; None if there is no such promise.
        remembers: Whether the bonus depends on the state before the current one.
    """

    locate: Locate | None = None
    reads_numbers = False
    gamma: float | None = None
    remembers = False

    def rule(self, task: Task | None, example: Any, n: int) -> Bonus:
        """The rule for n copies of `task`, whose states look like `example`."""
        raise NotImplementedError

    def __str__(self) -> str:
        return f"gamma={self.gamma}"


def _point(position: Any, observation: Any) -> Floats:
    given = position(observation) if callable(position) else position
    point = np.array(given, float).ravel()
    if not point.size or not np.isfinite(point).all():
        raise ValueError(f"position and goal must be finite numbers; got {given!r}.")
    return point


def _offset(position: Any, goal: Any, observation: Any) -> Floats:
    here, there = _point(position, observation), _point(goal, observation)
    if here.shape != there.shape:
        raise ValueError(f"position gives {len(here)} numbers, but goal has {len(there)}.")
    return here - there


def _reading(potential: Callable[[Any], float], observation: Any) -> float:
    return checks.number("potential(observation)", np.asarray(potential(observation)).item())


class BackstepRecipe(Recipe):
    remembers = True

    def __init__(
        self, env: Env, task: Task | None, penalty: float | None, punish_bumps: bool, position: Any
    ) -> None:
        space = env.observation_space
        self.punish_bumps = checks.flag("punish_bumps", punish_bumps)
        if position is not None:
            self.locate = partial(_point, position)
        elif task is None:
            if not Numbering.suits(space):
                raise ValueError("Pass position=, a function from an observation to coordinates.")
            self.locate, self.reads_numbers = Numbering(space).number, True
        penalty = default_penalty(env) if penalty is None else penalty
        self.penalty = checks.number("penalty", penalty, 0)

    def __str__(self) -> str:
        return f"penalty={self.penalty:g}" + ("" if self.punish_bumps else ", punish_bumps=False")

    def rule(self, task: Task | None, example: Any, n: int) -> Bonus:
        if np.ndim(example) == 0:
            return bonuses.Backstep(self.penalty, self.punish_bumps, np.zeros((n, 2), np.int64))
        dims = task.dims if isinstance(task, AimingTask) else len(example)
        trail = np.zeros((n, 2, dims))
        return bonuses.ContinuousBackstep(self.penalty, self.punish_bumps, trail)


def _require_fit(geometry: GoalGeometry, task: Any, example: Any) -> None:
    """A user's task may give one of our gauges in a size that would read beyond its arrays."""
    for gauge in (geometry.distance, geometry.moves_to_goal):
        if (isinstance(gauge, Lookup) and len(gauge.readings) != task.n_states) or (
            isinstance(gauge, Length) and gauge.dims > np.size(example)
        ):
            raise ValueError(f"The gauges of {type(task).__name__} do not fit its states.")


class DistanceRecipe(Recipe):
    def __init__(
        self,
        env: Env,
        task: Task | None,
        gamma: float,
        bonus: float | None,
        position: Any,
        goal: Any,
        step_size: float,
        goal_reward: float | None,
        step_reward: float | None,
    ) -> None:
        gamma = checks.number("gamma", gamma, high=1, above=0)
        self.bonus = None if bonus is None else checks.number("bonus", bonus)
        self.gamma = gamma if bonus is None else None
        self.step_size = checks.number("step_size", step_size, above=0)
        given = {"goal_reward": goal_reward, "step_reward": step_reward}
        self.rewards = {key: checks.number(key, x) for key, x in given.items() if x is not None}
        if position is None and goal is None and task and task.goal_geometry():
            return
        if not callable(position) or goal is None:
            raise ValueError(
                "This env does not say where its goal is. Pass position=, a function from an "
                "observation to coordinates, and goal=, coordinates or such a function."
            )
        self.locate = partial(_offset, position, goal)
        if bonus is None and goal_reward is None:
            self.rewards = _own_rewards(env) | self.rewards

    def __str__(self) -> str:
        return super().__str__() if self.bonus is None else f"bonus={self.bonus:g}"

    def rule(self, task: Task | None, example: Any, n: int) -> Bonus:
        geometry = task.goal_geometry() if task else None
        if task and not geometry:
            raise ValueError("RewardDistanceReduction needs a task with a goal.")
        if geometry:
            _require_fit(geometry, task, example)
        geometry = geometry or GoalGeometry(Length(len(example), self.step_size), 0.0, 0.0)
        distance, goal_reward, step_reward, moves = geometry._replace(**self.rewards)  # type: ignore[arg-type]
        if self.gamma is None:
            return bonuses.Approach(distance, self.bonus or 0.0, np.zeros(n))
        potential: Gauge = bonuses.FreeReturn(
            moves or distance, self.gamma, goal_reward, step_reward
        )
        if isinstance(distance, Lookup):
            potential = Lookup(readings_at(potential, np.arange(len(distance.readings))))
        return bonuses.PotentialDifference(potential, self.gamma, np.zeros(n))


def _own_rewards(env: Env) -> dict[str, float]:
    """A potential of the wrong scale slows learning down, so the scale is never guessed."""
    if (paid := rewards_of(env)) and paid.goal is not None:
        return {"goal_reward": paid.goal, "step_reward": paid.usual}
    raise ValueError("Pass goal_reward= (and step_reward=, unless it is 0): what this env pays.")


class PotentialRecipe(Recipe):
    gamma: float

    def __init__(self, space: Any, task: Task | None, potential: Any, gamma: float) -> None:
        self.gamma, self.potential = checks.discount(gamma), potential
        finite = task if isinstance(task, FiniteTask) else None
        if callable(potential):
            if not finite or space is not finite.observation_space:
                self.locate = partial(_reading, potential)
            return
        if not finite:
            self.locate, self.reads_numbers = Numbering(space).number, True
        size = finite.n_states if finite else Numbering(space).size
        self.potential = np.array(potential, float).ravel()
        if len(self.potential) != size or not np.isfinite(self.potential).all():
            raise ValueError(
                f"potential must be a function, or {size} finite numbers: one per state."
            )

    def rule(self, task: Task | None, example: Any, n: int) -> Bonus:
        gauge: Gauge = bonuses.Given()
        if not callable(self.potential):
            gauge = Lookup(self.potential)
        elif isinstance(task, FiniteTask):
            readings, live = np.zeros(task.n_states), np.flatnonzero(~task.terminal)
            for states in np.array_split(live, len(live) // 256 + 1):
                observations = each(task.observation_space, task.observations(states))
                readings[states] = [_reading(self.potential, one) for one in observations]
            gauge = Lookup(readings)
        return bonuses.PotentialDifference(gauge, self.gamma, np.zeros(n))
