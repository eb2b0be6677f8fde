"""What a solver finds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bellgym.core.arrays import Bools, Floats, Ints


class Choices(NamedTuple):
    """The optimum to the last digit, and what that says about the actions."""

    values: Floats
    optimal: Bools  # (S, A) every action that is as good as the best
    policy: Ints  # optimal, and ending wherever an optimal policy can
    regrets: Floats | None = None  # (S, A) V* − Q*, where it is known better than V* − V^π
    resting: Bools | None = None  # (S, A) at γ = 1, the free loops that it is optimal to stay in


@dataclass(frozen=True)
class Optimum:
    """V*, within `error_bound`. Settling the close calls between actions waits until asked for."""

    values: Floats
    error_bound: float
    method: str
    iterations: int
    choose: Callable[[], Choices]
    #: Gives the optimal policy if `values` already leave no doubt about it.
    obvious_policy: Callable[[], Ints | None] | None = None

    @cached_property
    def choices(self) -> Choices:
        return self.choose()

    @cached_property
    def policy(self) -> Ints:
        obvious = self.obvious_policy() if self.obvious_policy else None
        return self.choices.policy if obvious is None else obvious

    @property
    def optimal_actions(self) -> Bools:
        return self.choices.optimal


def default_aim(largest_value: float) -> float:
    """The error to aim for: 10⁻⁶, but relative to values that are small or huge."""
    return max(1e-6 * min(1.0, largest_value), 1e-10 * largest_value)
