"""A policy's return within a horizon beside the best. The policy may depend on the time."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Bools, Floats
from bellgym.core.jit import hot_loop
from bellgym.core.world import CONTINUES, SUCCEEDS
from bellgym.planning.evaluation.discounted import Evaluation, excess, illegal_choices, verdict
from bellgym.planning.evaluation.policies import action_probabilities
from bellgym.planning.model import Model
from bellgym.planning.solvers.chain import Chain, sweep
from bellgym.planning.solvers.horizon import MAX_HORIZON, FiniteHorizon, solve_within
from bellgym.planning.solvers.induction import ByTime, by_time
from bellgym.planning.solvers.solution import q_values
from bellgym.planning.transitions import Transitions

_NEGLIGIBLE = 1e-40


@dataclass(frozen=True, eq=False)
class HorizonEvaluation(Evaluation):
    """An `Evaluation` of the first `horizon` steps.

    `policy`, `values`, `q` and `advantages` are indexed by the time first.
    """

    horizon: int
    _policy_at: Callable[[int], Floats] = field(repr=False)
    _success: float = field(repr=False)
    _visits: Floats = field(repr=False)

    @cached_property
    def success_probability(self) -> float | None:
        """The chance of reaching a goal within the horizon; None if goals are unknown."""
        return min(1.0, self._success) if self.model.knows_goals else None

    @cached_property
    def occupancy(self) -> Floats:
        """(S,) The expected discounted visits to each state within the horizon."""
        return np.where(self.model.terminal, 0.0, self._visits)

    @cached_property
    def _known_values(self) -> dict[int, Floats]:
        return {self.horizon: np.zeros(self.model.n_states)}

    def _values_at(self, time: int) -> Floats:
        """Work back from the nearest time that is known. One time in √horizon is kept."""
        known, spacing = self._known_values, int(self.horizon**0.5) + 1
        later = min(t for t in known if t >= time)
        values, policy = known[later], None
        if later > time:
            for t in [t for t in known if t % spacing and t < self.horizon]:
                del known[t]
        for t in range(later - 1, time - 1, -1):
            if (current := self._policy_at(t)) is not policy:
                policy, chain = current, Chain(self.model.table, current, np.arange(len(values)))
            sweep(chain.steps, chain.rewards, self.gamma, values, values := np.empty(len(values)))
            if t % spacing == 0 or t // spacing == time // spacing:
                known[t] = values
        return values.copy()

    def _q_at(self, time: int) -> Floats:
        return q_values(self.model, self.gamma, self._values_at(time + 1))

    def _advantages_at(self, time: int) -> Floats:
        return excess(self._q_at(time), self._values_at(time))

    @cached_property
    def values(self) -> Floats:
        """(horizon + 1, S) The policy's return from each time on."""
        values: Floats = by_time(self._values_at, self.horizon + 1)
        return values

    @cached_property
    def q(self) -> Floats:
        """(horizon, S, A) The value of taking an action once, and then following the policy."""
        q: Floats = by_time(self._q_at, self.horizon)
        return q

    @cached_property
    def advantages(self) -> Floats:
        """(horizon, S, A) `q` less `values`."""
        advantages: Floats = by_time(self._advantages_at, self.horizon)
        return advantages


def _is_by_time(policy: Any, model: Model, horizon: int) -> bool:
    """Whether a list or an array holds a policy for each time, and not an entry for each state."""
    if not isinstance(policy, list | tuple | np.ndarray | ByTime) or not len(policy):
        return False
    first = policy[0]
    if not isinstance(first, list | tuple | np.ndarray):
        return not np.isscalar(first)
    shape = len(policy), *np.shape(first)
    if shape != model.action_mask.shape:
        return np.shape(first)[:1] == (model.n_states,)
    if shape != (horizon, model.n_states) or np.asarray(policy).dtype.kind not in "iu":
        return False
    if (np.sum(policy, axis=1) == 1)[~model.terminal].all():
        raise ValueError(
            "policy could be an action for each time and state, or probabilities for each state. "
            f"Give probabilities as floats, and for each time in the shape {(horizon, *shape)}."
        )
    return True


def _probabilities_at(policies: Any, model: Model, deterministic: bool, time: int) -> Floats:
    return action_probabilities(policies[time], model, deterministic)


def _always(probabilities: Floats, time: int) -> Floats:
    return probabilities


@hot_loop
def _step(
    table: Transitions,
    policy: Floats,
    regrets: Floats,
    now: Floats,
    reached: Bools,
    then: Floats,
    reached_then: Bools,
    wrong: Bools,
) -> tuple[float, float, float]:
    """Move the states' probabilities on. Returns the step's reward, regret and success."""
    reward = regret = success = 0.0
    for state in range(len(now)):
        for action in range(table.n_actions if reached[state] else 0):
            if not policy[state, action]:
                continue
            chance = now[state] * policy[state, action]
            wrong[state, action] |= regrets[state, action] > 0
            regret += chance * regrets[state, action] if chance else 0.0
            for k in range(*table.entries(state, action)):
                weight, successor = chance * table.probabilities[k], table.successors[k]
                reward += weight * table.rewards[k]
                success += weight * (table.endings[k] == SUCCEEDS)
                if table.endings[k] == CONTINUES:
                    then[successor] += weight if weight > 1e-300 else 0.0
                    reached_then[successor] = True
    return reward, regret, success


def judge_within(
    model: Model, gamma: float, horizon: int, policy: Any, deterministic: bool
) -> HorizonEvaluation:
    horizon = checks.integer("horizon", horizon, 1, MAX_HORIZON)
    policy = policy.policy if isinstance(policy, FiniteHorizon) else policy
    if varies := _is_by_time(policy, model, horizon):
        if len(policy) != horizon:
            raise ValueError(f"policy is given for {len(policy)} times, but horizon is {horizon}.")
        policy_at = partial(_probabilities_at, policy, model, deterministic)
    else:
        policy_at = partial(_always, action_probabilities(policy, model, deterministic))
    if model.memo.get("horizon") != (gamma, horizon):
        model.memo.update(within=solve_within(model, gamma, horizon), horizon=(gamma, horizon))
    best: FiniteHorizon = model.memo["within"]

    now, reached, wrong = model.start.copy(), model.start > 0, np.zeros_like(model.action_mask)
    visits, totals, time = np.zeros(len(now)), np.zeros(3), 0
    while time < horizon and reached.any():
        # Until this time, the best actions of all that is reached stay the same.
        steady_until = horizon - int(best.stages.settled_after.max(where=reached, initial=0))
        if not 0 < time < steady_until:
            regrets = best.regrets_at(time)
        then, reached_then = np.zeros(len(now)), np.zeros(len(now), bool)
        reward, regret, success = _step(
            model.table, policy_at(time), regrets, now, reached, then, reached_then, wrong
        )
        weight = gamma**time
        totals += weight * reward, weight * regret if weight else 0.0, success
        visits += weight * now
        is_idle = not varies and then.sum() < _NEGLIGIBLE and np.array_equal(reached, reached_then)
        now, reached, time = then, reached_then, max(time + 1, steady_until * is_idle)

    (value, gap, success), mistakes = totals.tolist(), np.flatnonzero(wrong.any(axis=1))
    illegal = illegal_choices(model, mistakes, wrong[mistakes])
    gap = best.value - value if len(illegal) else gap
    numbers = verdict(value, best.value, gap, not len(mistakes), illegal)
    probabilities = by_time(policy_at, horizon)
    return HorizonEvaluation(
        *numbers, gamma, mistakes, probabilities, model, horizon, policy_at, success, visits
    )
