"""A double pendulum with a motor at its elbow alone (Sutton, 1996)."""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from bellgym.core.arrays import Array, Floats
from bellgym.core.jit import hot_loop, inlined, kernel
from bellgym.core.random import Random
from bellgym.core.world import CONTINUES, SUCCEEDS, Outcome
from bellgym.envs.standard.generator import between
from bellgym.envs.standard.mechanics import MechanicalTask, clipped, require_bounded
from bellgym.envs.standard.task import finite

_GRAVITY = 9.8
#: The angles of shoulder and elbow, which are 0 when the links hang down, and then their spins.
Motion: TypeAlias = tuple[float, float, float, float]


@inlined
def _plus(motion: Motion, scale: float, rates: Motion) -> Motion:
    a, b, c, d = motion
    return a + scale * rates[0], b + scale * rates[1], c + scale * rates[2], d + scale * rates[3]


@inlined
def _within_half_a_turn(angle: float) -> float:
    turns = float(np.ceil((abs(angle) - math.pi) / math.tau))
    return angle - math.copysign(turns * math.tau, angle)


@inlined
def _show(state: Floats, observation: Array) -> None:
    for joint in range(2):
        observation[2 * joint] = math.cos(state[joint])
        observation[2 * joint + 1] = math.sin(state[joint])
        observation[4 + joint] = state[2 + joint]


@hot_loop
def _show_all(states: Floats, observations: Array) -> None:
    for i in range(len(states)):
        _show(states[i], observations[i])


@kernel
class Acrobot(NamedTuple):
    """Link 1 hangs from the shoulder, and link 2 from the elbow."""

    dt: float
    length_1: float
    mass_1: float
    mass_2: float
    centre_1: float  # of mass, from the link's joint
    centre_2: float
    inertia: float  # of either link
    max_spin_1: float
    max_spin_2: float
    noise: float
    is_from_book: bool  # The paper's equations leave out one term.
    torques: Floats

    def start(self, state: Floats, low: float, high: float, rng: Random) -> None:
        for k in range(4):
            state[k] = np.float32(between(low, high, rng))

    def rates(self, motion: Motion, torque: float) -> Motion:
        """Solve M·(accelerations) + (bias 1, bias 2) = (0, torque), where M is the mass matrix."""
        shoulder, elbow, spin_1, spin_2 = motion
        lever = self.mass_2 * self.length_1 * self.centre_2
        coupling, swing = lever * math.cos(elbow), lever * math.sin(elbow)
        m22 = self.mass_2 * self.centre_2**2 + self.inertia
        m12 = m22 + coupling
        upper = self.mass_1 * self.centre_1**2 + self.mass_2 * self.length_1**2 + self.inertia
        m11 = upper + m12 + coupling
        moment_1 = self.mass_1 * self.centre_1 + self.mass_2 * self.length_1
        weight_1 = _GRAVITY * moment_1 * math.sin(shoulder)
        weight_2 = _GRAVITY * self.mass_2 * self.centre_2 * math.sin(shoulder + elbow)
        bias_1 = weight_1 + weight_2 - swing * spin_2 * (spin_2 + 2 * spin_1)
        bias_2 = weight_2 + (swing * spin_1**2 if self.is_from_book else 0.0)
        turning_2 = (torque - bias_2 + m12 / m11 * bias_1) / (m22 - m12**2 / m11)
        return spin_1, spin_2, -(m12 * turning_2 + bias_1) / m11, turning_2

    def after_runge_kutta_step(self, now: Motion, torque: float) -> Motion:
        first = self.rates(now, torque)
        second = self.rates(_plus(now, self.dt / 2, first), torque)
        third = self.rates(_plus(now, self.dt / 2, second), torque)
        fourth = self.rates(_plus(now, self.dt, third), torque)
        summed = _plus(_plus(_plus(first, 2.0, second), 2.0, third), 1.0, fourth)
        return _plus(now, self.dt / 6, summed)

    def move(self, state: Floats, action: int, rng: Random) -> Outcome:
        torque = self.torques[action]
        if self.noise > 0:
            torque += between(-self.noise, self.noise, rng)
        now = state[0], state[1], state[2], state[3]
        shoulder, elbow, spin_1, spin_2 = self.after_runge_kutta_step(now, torque)
        require_bounded(abs(shoulder) + abs(elbow) + abs(spin_1) + abs(spin_2))
        state[0], state[1] = _within_half_a_turn(shoulder), _within_half_a_turn(elbow)
        state[2] = clipped(spin_1, -self.max_spin_1, self.max_spin_1)
        state[3] = clipped(spin_2, -self.max_spin_2, self.max_spin_2)
        height = -math.cos(state[0]) - math.cos(state[0] + state[1])
        return Outcome(0.0, SUCCEEDS) if height > 1 else Outcome(-1.0, CONTINUES)

    def show(self, state: Floats, observation: Array) -> None:
        _show(state, observation)


class AcrobotTask(MechanicalTask):
    _numbers = (
        *("dt", "LINK_LENGTH_1", "LINK_MASS_1", "LINK_MASS_2", "LINK_COM_POS_1", "LINK_COM_POS_2"),
        *("LINK_MOI", "MAX_VEL_1", "MAX_VEL_2", "torque_noise_max"),
    )
    settings = (*_numbers, "book_or_nips", "AVAIL_TORQUE")
    methods = (*MechanicalTask.methods, "_get_ob", "_terminal", "_dsdt")
    helpers = ("rk4", "wrap", "bound")
    start_range = (-0.1, 0.1)

    def __init__(self, env: Any) -> None:
        torques = np.array([finite(torque) for torque in env.AVAIL_TORQUE])
        numbers = (finite(getattr(env, name)) for name in self._numbers)
        robot = Acrobot._make((*numbers, bool(env.book_or_nips != "nips"), torques))
        high = np.array([math.pi, math.pi, robot.max_spin_1 / 2, robot.max_spin_2 / 2])
        super().__init__(env, robot, (-high, high), n_actions=len(torques), n_observed=6)

    def observations(self, states: Array) -> Any:
        observations = np.empty((len(states), self.n_observed), np.float32)
        _show_all(states, observations)
        return observations
