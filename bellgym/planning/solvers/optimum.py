"""What a solver finds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from bellgym.core.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Optimum:
    """V*, within `error_bound`, and an optimal policy that ends wherever one can."""

    values: Floats
    policy: Ints
    error_bound: float
    method: str
    iterations: int
    find_optimal_actions: Callable[[], Bools]

    @cached_property
    def optimal_actions(self) -> Bools:
        """(S, A) every action that is as good as the best."""
        return self.find_optimal_actions()
