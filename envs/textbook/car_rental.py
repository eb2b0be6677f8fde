"""CarRental-v0."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammainc, gammaln

from bellgym.core import checks
from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.jit import kernel
from bellgym.core.random import Random
from bellgym.core.world import CONTINUES, known_layer
from bellgym.envs.shared.guided_table import GuidedTable
from bellgym.envs.shared.vector import NativeVectorEnv
from bellgym.envs.textbook import drawing
from bellgym.envs.textbook.problem import Problem, ProblemEnv
from bellgym.envs.textbook.tables import Branch, table_of
from bellgym.planning.transitions import Transition, entry_rows


def _poisson(mean: float, most: int) -> Floats:
    """The chance of each count below `most`, and then that of `most` or more."""
    counts = np.arange(most)
    return np.append(
        np.exp(counts * np.log(mean) - mean - gammaln(counts + 1)), gammainc(most, mean)
    )


def _pair(name: str, means: Any) -> list[float]:
    if np.shape(means) != (2,):
        raise ValueError(f"{name} must be two means, one for each site; got {means!r}.")
    return [checks.number(name, mean, 0.01, 100) for mean in means]


@kernel
class Site(NamedTuple):
    """A day at one site, for each number of cars in the morning."""

    days: GuidedTable  # the cars in the evening, and the day's income
    chances: Floats  # (morning, evening)
    incomes: Floats  # (morning, evening) the expected income of such a day


def _site(max_cars: int, mean_requests: float, mean_returns: float, price: float) -> Site:
    n = max_cars + 1
    cars, (requests, returns) = np.arange(n)[:, None, None], np.divmod(np.arange(n * n), n)
    chance = _poisson(mean_requests, max_cars)[requests] * _poisson(mean_returns, max_cars)[returns]
    rented = np.minimum(cars, requests)
    evening = np.minimum(cars - rented + returns, max_cars)
    days = table_of([Branch(chance, evening, price * rented)], (n,), 1, np.zeros(n, np.int8))
    cells, weights = entry_rows(days.table) * n + days.table.successors, days.table.probabilities
    chances: Any = np.bincount(cells, weights).reshape(n, n)
    return Site(
        days, chances, np.bincount(cells, weights * days.table.rewards).reshape(n, n) / chances
    )


@kernel
class TwoSites(NamedTuple):
    """A step pays for the cars that were really rented. The model lists the expected income."""

    first: Site
    second: Site
    max_cars: int
    max_move: int
    move_cost: float

    def night(self, state: int, action: int) -> tuple[int, int, float]:
        """The cars at each site in the morning, and what moving them has cost."""
        first, second = divmod(state, self.max_cars + 1)
        moved = max(-second, min(action - self.max_move, first))
        cost = self.move_cost * abs(action - self.max_move)
        return min(first - moved, self.max_cars), min(second + moved, self.max_cars), cost

    def sample(self, state: int, action: int, rng: Random) -> Transition:
        first, second, cost = self.night(state, action)
        one, two = self.first.days.sample(first, 0, rng), self.second.days.sample(second, 0, rng)
        there = one.successor * (self.max_cars + 1) + two.successor
        return Transition(there, one.reward + two.reward - cost, CONTINUES)

    def n_outcomes(self, state: int, action: int) -> int:
        return (self.max_cars + 1) ** 2

    def outcome(self, state: int, action: int, k: int) -> tuple[float, Transition]:
        first, second, cost = self.night(state, action)
        one, two = divmod(k, self.max_cars + 1)
        chance = self.first.chances[first, one] * self.second.chances[second, two]
        income = self.first.incomes[first, one] + self.second.incomes[second, two]
        return chance, Transition(k, income - cost, CONTINUES)


class CarRental(Problem):
    def __init__(
        self, sites: TwoSites, max_steps: int | None, reward_noise: float, observation: str
    ) -> None:
        self.sites = sites
        axes = dict.fromkeys(["cars at site 1", "cars at site 2"], sites.max_cars + 1)
        super().__init__(axes, 2 * sites.max_move + 1, max_steps, reward_noise, observation)

    def is_start(self, state: Any) -> Any:
        return (state[0] == self.sites.max_cars // 2) & (state[1] == self.sites.max_cars // 2)

    def is_legal(self, state: Any, action: Ints) -> Any:
        moved = action - self.sites.max_move
        return (moved <= state[0]) & (-moved <= state[1])

    def rules(self) -> TwoSites:
        return self.sites

    def picture(self, state: Any) -> Array:
        most = self.sites.max_cars
        return drawing.stocks(
            [(f"Cars at site {k + 1}: {state[k]}", state[k], most) for k in (0, 1)]
        )


@known_layer
class CarRentalEnv(ProblemEnv):
    """Jack's car rental (Sutton and Barto, Example 4.2, with γ = 0.9).

    A state is the cars at each of two sites in the evening, at first half the most. Action a moves
    a − `max_move` cars from the first site to the second overnight. Moving more cars than there
    are is masked; it moves those that there are, at the full cost. Next day, cars are rented, and
    then others come back. The task never ends.

    A step pays for the cars that were really rented, and the model lists the mean of that for each
    next state. The Poisson distributions keep their whole tails.

    Args:
        max_cars: The most that a site holds. Any more are lost.
        max_move: The most that can be moved in a night.
        requests: The means of the Poisson numbers of requests at each site.
        returns: Likewise of the returns.
        price: What a rental pays.
        move_cost: What moving a car costs.
        observation: "index" for the state's number in row-major order, or "coordinates".
        reward_noise: The standard deviation of normal noise on each reward.
        max_steps: The episode limit, or None.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> round(bellgym.solve(gym.make("CarRental-v0"), gamma=0.9).value, 2)
        574.95
    """

    def __init__(
        self,
        max_cars: int = 20,
        *,
        max_move: int = 5,
        requests: Sequence[float] = (3, 4),
        returns: Sequence[float] = (3, 2),
        price: float = 10.0,
        move_cost: float = 2.0,
        observation: str = "index",
        reward_noise: float = 0.0,
        max_steps: int | None = 1000,
        render_mode: str | None = None,
    ) -> None:
        most, price = checks.integer("max_cars", max_cars, 1, 40), checks.number("price", price)
        means = zip(_pair("requests", requests), _pair("returns", returns), strict=True)
        first, second = (_site(most, *pair, price) for pair in means)
        moving = checks.integer("max_move", max_move, 0, 40), checks.number("move_cost", move_cost)
        task = CarRental(
            TwoSites(first, second, most, *moving), max_steps, reward_noise, observation
        )
        super().__init__(task, render_mode)


@known_layer
class CarRentalVectorEnv(NativeVectorEnv):
    env_class = CarRentalEnv
