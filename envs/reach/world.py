"""How the arm moves. `Columns` says what a state's row holds."""

import math
from typing import Any, NamedTuple

from bellgym.core.arrays import Array, Bools, Floats, Ints
from bellgym.core.jit import kernel
from bellgym.core.random import Random, uniform
from bellgym.core.world import CONTINUES, SUCCEEDS, Outcome
from bellgym.envs.reach.tool import Tool, joint_motion, tool_position
from bellgym.robots.certify import Certifier, can_move
from bellgym.robots.vectors import Point

_MOST_DRAWS, _LEGS, _TRIES_PER_LEG = 100_000, 8, 3
_LARGEST_TURN = 0.3  # of a joint in one step of the tool, in radians


class Columns(NamedTuple):
    """Where each part of a state begins. Before them come the error, the tool and the target."""

    joints: int
    blocked: int  # 1 if the last motion was stopped
    path_length: int
    features: int  # those of the joints, then the tool and the error, all scaled to about ±1


class Ends(NamedTuple):
    """Each is NaN where it is left to chance."""

    start: Floats
    goal: Floats  # a configuration at the target
    target: Floats


@kernel
class Arm(NamedTuple):
    """A robot among obstacles."""

    certifier: Certifier
    tool: Tool
    spans: Floats  # (joints, 2) the limits, or one turn for a joint that `wraps`
    wraps: Bools
    center: Point  # The tool stays within `reach` of it.
    reach: float

    def draw(self, rng: Random, q: Floats) -> None:
        for j in range(len(q)):
            q[j] = self.spans[j, 0] + uniform(rng) * (self.spans[j, 1] - self.spans[j, 0])

    def move(self, q: Floats, to: Floats) -> bool:
        """Change `q`, if the straight way is free."""
        if not can_move(self.certifier, q, to):
            return False
        for j in range(len(q)):
            q[j] = to[j] - self.wraps[j] * math.tau * math.floor(to[j] / math.tau + 0.5)
        return True

    def wander(self, rng: Random, q: Floats, spare: Floats) -> None:
        """Take `q` far away by free motions, so that a way back is sure to exist."""
        for _ in range(_LEGS):
            self.draw(rng, spare)
            for _ in range(_TRIES_PER_LEG):
                if self.move(q, spare):
                    break
                for j in range(len(q)):
                    spare[j] = (q[j] + spare[j]) / 2


@kernel
class ReachWorld(NamedTuple):
    arm: Arm
    columns: Columns
    ends: Ends
    moves_tool: bool
    max_step: float
    tolerance: float
    goal_reward: float
    step_reward: float
    distance_cost: float
    shown: Ints  # the columns that an observation holds
    states: Floats
    observed: Array  # (n, shown) float32
    spare: Floats  # (2, joints)
    rngs: Random

    def joints(self, i: int) -> Floats:
        return self.states[i, self.columns.joints : self.columns.blocked]

    def measure(self, i: int) -> float:
        """Fill in all that follows from the joints. Returns the distance to the target."""
        arm, state, q, k = self.arm, self.states[i], self.joints(i), self.columns.features
        for j in range(len(q)):
            if arm.wraps[j]:
                state[k], state[k + 1] = math.cos(q[j]), math.sin(q[j])
            else:
                low, high = arm.spans[j, 0], arm.spans[j, 1]
                state[k] = (2 * q[j] - low - high) / (high - low) if high > low else 0.0
            k += 1 + arm.wraps[j]
        tip, dims, square = tool_position(arm.tool, q), len(self.ends.target), 0.0
        for axis in range(dims):
            error = tip[axis] - state[2 * dims + axis]
            state[axis], state[dims + axis] = error, tip[axis]
            state[k + axis] = (tip[axis] - arm.center[axis]) / arm.reach
            state[k + dims + axis] = error / arm.reach
            square += error * error
        return math.sqrt(square)

    def draw_ends(self, i: int) -> bool:
        """Says whether the start is free, and away from the target."""
        arm, (start, goal, target), rng = self.arm, self.ends, self.rngs[i]
        q, other, dims = self.joints(i), self.spare[0], len(target)
        has_start = not math.isnan(start[0])
        for j in range(len(q)):
            q[j] = start[j] if has_start else goal[j]
        if math.isnan(q[0]):
            arm.draw(rng, q)
            if not can_move(arm.certifier, q, q):
                return False
        elif not has_start:
            arm.wander(rng, q, self.spare[1])
        for axis in range(dims):
            self.states[i, 2 * dims + axis] = target[axis]
        if math.isnan(target[0]):
            for j in range(len(q)):
                other[j] = q[j]
            arm.wander(rng, other, self.spare[1])
            tip = tool_position(arm.tool, other)
            for axis in range(dims):
                self.states[i, 2 * dims + axis] = tip[axis]
        return self.measure(i) > self.tolerance

    def reset(self, i: int) -> None:
        self.states[i, self.columns.blocked] = self.states[i, self.columns.path_length] = 0.0
        for _ in range(_MOST_DRAWS):
            if self.draw_ends(i):
                return
        raise ValueError(
            "No free start was found from which the tool has further to go than the tolerance. "
            "Lower the tolerance, or give the arm more room."
        )

    def command(self, action: Array, k: int) -> float:
        return self.max_step * min(max(float(action[k]), -1.0), 1.0) if k < len(action) else 0.0

    def step(self, i: int, action: Array) -> Outcome:
        arm, q, to, largest = self.arm, self.joints(i), self.spare[0], _LARGEST_TURN
        if self.moves_tool:
            wish = self.command(action, 0), self.command(action, 1), self.command(action, 2)
            joint_motion(arm.tool, q, wish, to)
            for j in range(len(q)):
                largest = max(largest, abs(to[j]))
        square = 0.0
        for j in range(len(q)):
            change = to[j] * _LARGEST_TURN / largest if self.moves_tool else self.command(action, j)
            to[j] = q[j] + change
            if not arm.wraps[j]:
                to[j] = min(max(to[j], arm.spans[j, 0]), arm.spans[j, 1])
            square += (to[j] - q[j]) ** 2
        has_moved = arm.move(q, to)
        self.states[i, self.columns.blocked] = not has_moved
        self.states[i, self.columns.path_length] += has_moved * math.sqrt(square)
        distance = self.measure(i)
        if distance <= self.tolerance:
            return Outcome(self.goal_reward, SUCCEEDS)
        return Outcome(self.step_reward - self.distance_cost * distance, CONTINUES)

    def state(self, i: int) -> Any:
        return self.states[i]

    def observe(self, i: int) -> Any:
        for k in range(len(self.shown)):
            self.observed[i, k] = self.states[i, self.shown[k]]
        return self.observed[i]
