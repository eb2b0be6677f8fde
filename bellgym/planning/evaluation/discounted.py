"""A policy's discounted return beside the best."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.display import Displayed
from bellgym.planning.evaluation.success import chance_within
from bellgym.planning.model import Model
from bellgym.planning.solvers.auto import best_optimum
from bellgym.planning.solvers.chain import Chain
from bellgym.planning.solvers.engine.precision import UNDERFLOW
from bellgym.planning.solvers.solution import q_values


class Verdict(NamedTuple):
    value: float
    optimal_value: float
    gap: float
    is_optimal: bool


def verdict(
    value: float, optimal_value: float, gap: float, is_optimal: bool, illegal: Ints
) -> Verdict:
    """Numbers that agree with each other: a gap of 0 stands only beside two equal values.

    Args:
        illegal: (n, 2) The illegal actions that the policy may take, each after its state.
    """
    if len(illegal) and value > optimal_value:
        raise ValueError(
            f"The policy beats the optimum by illegal actions, such as {illegal[0, 1]} in state "
            f"{illegal[0, 0]}, so it has no gap. Apply the action mask to it."
        )
    if is_optimal or gap <= 0:
        return Verdict(optimal_value, optimal_value, 0.0, is_optimal)
    return Verdict(min(value, optimal_value), optimal_value, gap, False)


@dataclass(frozen=True, eq=False)
class Evaluation(Displayed):
    """How good a policy is, from the start distribution. The env's time limit plays no part.

    Attributes:
        value: The policy's expected discounted return.
        optimal_value: The best that any policy achieves.
        gap: Their difference.
        is_optimal: Whether the policy takes only optimal actions in the states that it reaches.
            Far from the goal even standing still has a tiny gap, so ask this instead.
        gamma: The discount that was used.
        mistakes: The reached states in which it may take a worse action. Ties count as right.
        policy: (S, A) The action probabilities that were evaluated.
    """

    value: float
    optimal_value: float
    gap: float
    is_optimal: bool
    gamma: float
    mistakes: Ints = field(repr=False)
    policy: Floats = field(repr=False)
    model: Model

    @property
    def notes(self) -> tuple[str, ...]:
        """What must be known of the model to read this, such as that its starts were sampled."""
        return self.model.notes

    @cached_property
    def reached(self) -> Chain:
        """The chain of the states that the policy can reach."""
        return Chain(self.model.table, self.policy, self.model.start_states)

    @cached_property
    def success_probability(self) -> float | None:
        """The chance of reaching a goal within the episode limit; None if goals are unknown."""
        if not self.model.knows_goals:
            return None
        start = self.model.start[self.model.start_states]
        return min(1.0, max(0.0, chance_within(self.reached, start, self.model.max_steps)))

    @cached_property
    def values(self) -> Floats:
        """(S,) V^π in every state, reached or not."""
        chain = Chain(self.model.table, self.policy, np.arange(self.model.n_states))
        return chain.total(chain.rewards, self.gamma)

    @cached_property
    def q(self) -> Floats:
        """(S, A) Q^π: the value of taking an action once, and then following the policy."""
        return q_values(self.model, self.gamma, self.values)

    @cached_property
    def advantages(self) -> Floats:
        """(S, A) Q^π − V^π; −∞ for illegal actions."""
        return excess(self.q, self.values)

    @cached_property
    def occupancy(self) -> Floats:
        """(S,) The expected discounted visits to each state; 0 where no action is taken."""
        chain, visits = self.reached, np.zeros(self.model.n_states)
        visits[chain.states] = chain.visits(self.model.start[chain.states], self.gamma)
        return np.where(self.model.terminal, 0.0, np.maximum(visits, 0))


def excess(q: Floats, values: Floats) -> Floats:
    """Q − V, where an action that is worth −∞ stays at −∞ even if its state is worth that too."""
    return np.subtract(q, values[:, None], out=q.copy(), where=q > -np.inf)


def illegal_choices(model: Model, states: Ints, taken: Bools) -> Ints:
    """(n, 2) The states and actions of those that are `taken` in `states`, but illegal."""
    places, actions = (
        (taken > model.action_mask[states]) & ~model.terminal[states, None]
    ).nonzero()
    return np.column_stack([states[places], actions])


def judge_discounted(model: Model, gamma: float, policy: Floats) -> Evaluation:
    judged, offset, starts = model, 0.0, model.start_states
    while judged.shaping and judged.shaping.gamma == gamma:  # It would only blur small values.
        offset -= float(model.start @ (judged.shaping.potential * ~model.terminal))
        judged = judged.shaping.original
    best, chain = best_optimum(judged, gamma).choices, Chain(judged.table, policy, starts)
    states, start = chain.states, model.start[starts]
    values, chances, best_values = (
        chain.total(chain.rewards, gamma),
        policy[states],
        best.values[states],
    )
    value, optimal_value = (
        float(start @ values[: len(start)]),
        float(start @ best_values[: len(start)]),
    )
    gap, scale = optimal_value - value, float(start @ abs(best_values[: len(start)]))

    taken = chances > 0
    wrong = (taken > best.optimal[states]).any(axis=1) & ~model.terminal[states]
    is_trapped = best.resting is not None and chain.traps.any()
    if best.resting is not None and is_trapped:
        # Each step of a loop may tie with the way out, and yet the loop never ends.
        wrong |= chain.traps & (~best.resting[states].any(axis=1) | (chain.rewards != 0))
    if not wrong.any() and gap > 1e-9 * scale:
        # Losses too small to see in one step can add up in a very long episode.
        sizes = chain.total(abs(chain.rewards), gamma)
        wrong = best_values - values > 1e-10 * (sizes + abs(best_values)) + UNDERFLOW
    illegal = illegal_choices(model, states[wrong], taken[wrong]) if wrong.any() else starts[:0]
    if wrong.any() and gap < 1e-4 * scale and best.regrets is not None and not is_trapped:
        # The sum of the regrets keeps the digits that the difference of the values has lost.
        regrets = (chances * np.where(taken, best.regrets[states], 0)).sum(axis=1)
        if np.isfinite(regrets).all() and regrets.any():
            gap = float(start @ chain.total(regrets, gamma)[: len(start)])

    numbers = verdict(value + offset, optimal_value + offset, gap, not wrong.any(), illegal)
    result = Evaluation(*numbers, gamma, np.sort(states[wrong]), policy, model)
    vars(result)["reached"] = chain
    return result
