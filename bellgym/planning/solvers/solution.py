"""The answer that `solve` gives."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Array, Bools, Floats, Ints
from bellgym.core.display import Displayed
from bellgym.core.errors import NoPath
from bellgym.planning.model import Model
from bellgym.planning.solvers.bellman import action_values, bellman_of
from bellgym.planning.solvers.optimum import Optimum

_DOOMED = -1e300  # Stands in for −∞, which a probability of 0 would turn into NaN.


def q_values(model: Model, gamma: float, values: Floats) -> Floats:
    """Q from V: 0 in terminal states, and −∞ for illegal actions elsewhere."""
    q = action_values(bellman_of(model, gamma), np.maximum(values, _DOOMED))
    q[q < -1e200] = -np.inf
    q[model.terminal] = 0
    return q


def follow(model: Model, policy: Ints, state: int) -> tuple[list[int], bool]:
    """The states that a policy passes if every action has its likeliest outcome.

    Stops at an ending or at the first state that repeats, and says whether it was an ending.
    """
    table, path, seen = model.table, [state], {state}
    while not model.terminal[state]:
        first, stop = table.entries(state, policy[state])
        entries = sorted(range(first, stop), key=lambda k: -table.probabilities[k])
        k = next((k for k in entries if table.endings[k] or table.successors[k] not in seen), first)
        path.append(state := int(table.successors[k]))
        if table.endings[k] or state in seen:
            return path, bool(table.endings[k])
        seen.add(state)
    return path, True


@dataclass(frozen=True, eq=False)
class Solution(Displayed):
    """Optimal values and an optimal policy, indexed by state number.

    Attributes:
        values: (S,) V*. With γ = 1 it is −∞ in states that cannot avoid costs without end.
        error_bound: No value is further than this from the truth.
        gamma: The discount that was used.
        method: The method that was used.
        iterations: How many iterations it took.
        model: What was solved.
    """

    values: Floats = field(repr=False)
    error_bound: float
    gamma: float
    method: str
    iterations: int
    model: Model
    _optimum: Optimum = field(repr=False)

    @cached_property
    def policy(self) -> Ints:
        """(S,) An optimal action for each state, even where `values` are too close to call."""
        return self._optimum.policy.copy()

    @cached_property
    def q(self) -> Floats:
        """(S, A) Q*; −∞ for illegal actions."""
        return q_values(self.model, self.gamma, self.values)

    @property
    def optimal_actions(self) -> Bools:
        """(S, A) every action that is as good as the best, even where `q` is too flat to say."""
        return self._optimum.optimal_actions.copy()

    @property
    def value(self) -> float:
        """V*, averaged over the start distribution."""
        starts = self.model.start_states
        return float(self.model.start[starts] @ self.values[starts])

    @property
    def notes(self) -> tuple[str, ...]:
        """What must be known of the model to read this, such as that its starts were sampled."""
        return self.model.notes

    def path(self, start: int | None = None) -> Ints:
        """The states from `start` (by default the likeliest one) to the episode's end.

        Where actions are noisy, each takes its likeliest outcome that leads somewhere new.

        Raises:
            NoPath: If the optimal policy does not end the episode from there.
        """
        if start is None:
            start = self.model.likeliest_start
        start = checks.integer("start", start, 0, self.model.n_states - 1)
        path, ends = follow(self.model, self.policy, start)
        if not ends:
            raise NoPath(f"From state {start} the optimal policy loops through state {path[-1]}.")
        return np.array(path)

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[Array, None]:
        """The optimal action for an observation or a batch, as Stable-Baselines3 asks for it."""
        return self.model.actions_for(observation, self.policy, lambda: self.optimal_actions), None


@dataclass(frozen=True, eq=False)
class AverageSolution(Solution):
    """The highest average reward per step. `values` is each state's gain, and `value` the start's.

    Attributes:
        bias: (S,) The total by which the rewards from each state exceed its gain. Of all policies
            with the highest gain, `policy` has the highest bias.
    """

    bias: Floats = field(repr=False)

    @property
    def gain(self) -> Floats:
        """(S,) The same as `values`."""
        return self.values

    @cached_property
    def q(self) -> Floats:
        """(S, A) r − gain + Σ P·bias(s′); −∞ for illegal actions."""
        return q_values(self.model, 1.0, self.bias) - self.values[:, None]
