"""AccessControl-v0."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import comb

from bellgym.core import checks
from bellgym.core.arrays import Array, Ints
from bellgym.core.world import known_layer
from bellgym.envs.shared.vector import NativeVectorEnv
from bellgym.envs.textbook import drawing
from bellgym.envs.textbook.problem import Problem, ProblemEnv
from bellgym.envs.textbook.tables import Branch

REJECT, ACCEPT = range(2)


class AccessControl(Problem):
    def __init__(
        self,
        servers: int,
        free_probability: float,
        priorities: Sequence[float],
        max_steps: int | None,
        reward_noise: float,
        observation: str,
    ) -> None:
        self.servers = checks.integer("servers", servers, 1, 300)
        self.free_probability = checks.number("free_probability", free_probability, 0, 1)
        if np.ndim(priorities) != 1 or not 1 <= len(priorities) <= 10:
            raise ValueError(f"priorities must list from 1 to 10 rewards; got {priorities!r}.")
        self.priorities = np.array([checks.number("Each priority", x) for x in priorities])
        axes = {"free servers": self.servers + 1, "customer": len(priorities)}
        super().__init__(axes, 2, max_steps, reward_noise, observation)

    def is_start(self, state: Any) -> Any:
        return state[0] == self.servers

    def is_legal(self, state: Any, action: Ints) -> Any:
        return (action == REJECT) | (state[0] > 0)

    def outcomes(self, state: Any, action: Ints) -> Iterator[Branch]:
        free, customer = state
        served = (action == ACCEPT) & (free > 0)
        busy, freed, p = (
            self.servers - free + served,
            np.arange(self.servers + 1),
            self.free_probability,
        )
        binomial = comb(busy, freed) * p**freed * (1 - p) ** np.maximum(busy - freed, 0)
        for next_customer in range(len(self.priorities)):
            there = free - served + freed, next_customer
            yield Branch(binomial / len(self.priorities), there, served * self.priorities[customer])

    def picture(self, state: Any) -> Array:
        free, customer = state
        waiting = f"The customer pays {self.priorities[customer]:g}"
        return drawing.stocks(
            [
                (f"Free servers: {free}", free, self.servers),
                (waiting, customer + 1, len(self.priorities)),
            ]
        )


@known_layer
class AccessControlEnv(ProblemEnv):
    """The access-control queue (Sutton and Barto, Example 10.2).

    A state is (free servers, the kind of customer at the head of the queue). Action 0 rejects the
    customer. Action 1 gives them a server, which pays their priority; it is masked, and rejects,
    if none is free. Then each busy server may become free, and a random customer comes. At first
    all servers are free. The task never ends, and is meant for `criterion="average"`.

    Args:
        servers: How many there are.
        free_probability: The chance that a busy server becomes free in a step.
        priorities: What each kind of customer pays. All kinds are equally likely.
        observation: "index" for the state's number in row-major order, or "coordinates".
        reward_noise: The standard deviation of normal noise on each reward.
        max_steps: The episode limit, or None.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> round(bellgym.solve(gym.make("AccessControl-v0"), criterion="average").value, 4)
        2.7476
    """

    def __init__(
        self,
        servers: int = 10,
        *,
        free_probability: float = 0.06,
        priorities: Sequence[float] = (1, 2, 4, 8),
        observation: str = "index",
        reward_noise: float = 0.0,
        max_steps: int | None = 1000,
        render_mode: str | None = None,
    ) -> None:
        task = AccessControl(
            servers, free_probability, priorities, max_steps, reward_noise, observation
        )
        super().__init__(task, render_mode)


@known_layer
class AccessControlVectorEnv(NativeVectorEnv):
    env_class = AccessControlEnv
