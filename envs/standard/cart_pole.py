"""A pole that is balanced on a cart (Barto, Sutton and Anderson, 1983)."""

import math
from typing import Any, NamedTuple

import numpy as np

from bellgym.core.arrays import Array, Floats
from bellgym.core.jit import kernel
from bellgym.core.random import Random
from bellgym.core.world import CONTINUES, FAILS, Outcome
from bellgym.envs.standard.generator import between
from bellgym.envs.standard.mechanics import MechanicalTask, require_bounded
from bellgym.envs.standard.task import finite


@kernel
class CartPole(NamedTuple):
    """The state is (position, speed, angle, spin). Numbers have the names of the env's attributes.

    The env keeps `total_mass` and `polemass_length` beside the masses, and so do we.
    """

    gravity: float
    masspole: float
    total_mass: float
    length: float
    polemass_length: float
    force_mag: float
    tau: float
    x_threshold: float
    theta_threshold_radians: float
    moves_at_old_speed: bool
    step_reward: float
    last_reward: float

    def start(self, state: Floats, low: float, high: float, rng: Random) -> None:
        for k in range(4):
            state[k] = between(low, high, rng)

    def accelerations(self, force: float, angle: float, spin: float) -> tuple[float, float]:
        """Those of the cart and of the pole."""
        sine, cosine = math.sin(angle), math.cos(angle)
        drive = (force + self.polemass_length * (spin * spin) * sine) / self.total_mass
        inertia = self.length * (4 / 3 - self.masspole * (cosine * cosine) / self.total_mass)
        turning = (self.gravity * sine - cosine * drive) / inertia
        return drive - self.polemass_length * turning * cosine / self.total_mass, turning

    def move(self, state: Floats, action: int, rng: Random) -> Outcome:
        force = (2 * action - 1) * self.force_mag
        speeding, turning = self.accelerations(force, state[2], state[3])
        speed, spin = state[1] + self.tau * speeding, state[3] + self.tau * turning
        position = state[0] + self.tau * (state[1] if self.moves_at_old_speed else speed)
        angle = state[2] + self.tau * (state[3] if self.moves_at_old_speed else spin)
        require_bounded(abs(speed) + abs(spin))
        state[0], state[1], state[2], state[3] = position, speed, angle, spin
        if abs(position) > self.x_threshold or abs(angle) > self.theta_threshold_radians:
            return Outcome(self.last_reward, FAILS)
        return Outcome(self.step_reward, CONTINUES)

    def show(self, state: Floats, observation: Array) -> None:
        for k in range(4):
            observation[k] = state[k]


class CartPoleTask(MechanicalTask):
    _numbers = CartPole._fields[:-3]
    settings = (*_numbers, "kinematics_integrator", "_sutton_barto_reward")
    episode = (*MechanicalTask.episode, "steps_beyond_terminated")
    start_range = (-0.05, 0.05)

    def __init__(self, env: Any) -> None:
        rewards = (0.0, -1.0) if env._sutton_barto_reward else (1.0, 1.0)
        numbers = (finite(getattr(env, name)) for name in self._numbers)
        cart = CartPole._make((*numbers, bool(env.kinematics_integrator == "euler"), *rewards))
        high = 1.1 * np.array([cart.x_threshold, 3, cart.theta_threshold_radians, 3])
        super().__init__(env, cart, (-high, high), n_actions=2, n_observed=4)
