"""The shaping rules. Each watches the states of n copies go by, and adds a bonus to each step."""

import math
from typing import Any, NamedTuple, Protocol

from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import kernel
from bellgym.core.world import CONTINUES, Outcome, World
from bellgym.envs.shared.gauges import Gauge


class Bonus(Protocol):
    def begin_episode(self, i: int, state: Any) -> None:
        """Forget copy i's past: an episode begins in `state`."""

    def arrive(self, i: int, state: Any, terminated: bool) -> float:
        """The bonus for copy i's step into `state`."""


@kernel
class PotentialDifference(NamedTuple):
    """γ·Φ(s′) − Φ(s), with Φ = 0 once the episode has terminated (Ng, Harada and Russell, 1999)."""

    potential: Gauge
    gamma: float
    latest: Floats

    def begin_episode(self, i: int, state: Any) -> None:
        self.latest[i] = self.potential.read(state)

    def arrive(self, i: int, state: Any, terminated: bool) -> float:
        before: float = self.latest[i]
        self.latest[i] = after = 0.0 if terminated else self.potential.read(state)
        return self.gamma * after - before


@kernel
class Approach(NamedTuple):
    """A fixed amount for each step that gets nearer to the goal, without ending the episode."""

    distance: Gauge
    amount: float
    latest: Floats

    def begin_episode(self, i: int, state: Any) -> None:
        self.latest[i] = self.distance.read(state)

    def arrive(self, i: int, state: Any, terminated: bool) -> float:
        before = self.latest[i]
        self.latest[i] = after = self.distance.read(state)
        return self.amount if after < before and not terminated else 0.0


@kernel
class Backstep(NamedTuple):
    """A penalty for returning to the state just left and, by option, for staying in place."""

    penalty: float
    punish_bumps: bool
    trail: Ints  # (n, 2) the state just left, and the current one

    def begin_episode(self, i: int, state: int) -> None:
        self.trail[i, 0], self.trail[i, 1] = -1, state

    def arrive(self, i: int, state: int, terminated: bool) -> float:
        left, current = self.trail[i, 0], self.trail[i, 1]
        bumped = state == current
        self.trail[i, 0], self.trail[i, 1] = left if bumped else current, state
        punished = (state == left) | (bumped & self.punish_bumps)
        return 0.0 - self.penalty * (punished and not terminated)


@kernel
class ContinuousBackstep(NamedTuple):
    """As `Backstep`. A step counts as back if it ends within half the last step of its origin."""

    penalty: float
    punish_bumps: bool
    trail: Floats  # (n, 2, dims)

    def begin_episode(self, i: int, state: Floats) -> None:
        for axis in range(self.trail.shape[2]):
            self.trail[i, 0, axis] = self.trail[i, 1, axis] = state[axis]

    def arrive(self, i: int, state: Floats, terminated: bool) -> float:
        left, current = self.trail[i, 0], self.trail[i, 1]
        last_step = this_step = from_left = 0.0
        for axis in range(len(current)):
            last_step += (current[axis] - left[axis]) ** 2
            this_step += (state[axis] - current[axis]) ** 2
            from_left += (state[axis] - left[axis]) ** 2
        if this_step > 0:
            for axis in range(len(current)):
                left[axis], current[axis] = current[axis], state[axis]
        punished = from_left < last_step / 4 or (this_step == 0 and self.punish_bumps)
        return -self.penalty if punished and not terminated else 0.0


@kernel
class FreeReturn(NamedTuple):
    """The return of walking straight to the goal, as if nothing were in the way."""

    steps_to_goal: Gauge
    gamma: float
    goal_reward: float
    step_reward: float

    def read(self, state: Any) -> float:
        steps = self.steps_to_goal.read(state) - 1  # The last step pays the goal's reward.
        discount = math.exp(steps * math.log(self.gamma))
        paid_steps = steps if self.gamma == 1 else (1 - discount) / (1 - self.gamma)
        return self.step_reward * paid_steps + discount * self.goal_reward


@kernel
class Given(NamedTuple):
    """The gauge for a "state" that is already the reading."""

    unit: float = 1.0

    def read(self, state: float) -> float:
        return state / self.unit


@kernel
class Shaped(NamedTuple):
    """A world with a bonus."""

    inner: World
    bonus: Bonus

    def reset(self, i: int) -> None:
        self.inner.reset(i)
        self.bonus.begin_episode(i, self.inner.state(i))

    def step(self, i: int, action: Any) -> Outcome:
        reward, ending = self.inner.step(i, action)
        return Outcome(reward + self.bonus.arrive(i, self.state(i), ending != CONTINUES), ending)

    def state(self, i: int) -> Any:
        return self.inner.state(i)

    def observe(self, i: int) -> Any:
        return self.inner.observe(i)


@kernel
class ShapedBySight(NamedTuple):
    """A world with a bonus that reads its observations, and not its true states."""

    inner: World
    bonus: Bonus

    def reset(self, i: int) -> None:
        self.inner.reset(i)
        self.bonus.begin_episode(i, self.observe(i))

    def step(self, i: int, action: Any) -> Outcome:
        reward, ending = self.inner.step(i, action)
        return Outcome(reward + self.bonus.arrive(i, self.observe(i), ending != CONTINUES), ending)

    def state(self, i: int) -> Any:
        return self.inner.state(i)

    def observe(self, i: int) -> Any:
        return self.inner.observe(i)
