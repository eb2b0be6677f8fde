"""The exact value of any policy, and its gap to the optimum."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Floats, Ints
from bellgym.planning.evaluation.policies import action_probabilities
from bellgym.planning.model import Model
from bellgym.planning.solvers.auto import best_optimum
from bellgym.planning.solvers.chain import Chain, sweep
from bellgym.planning.sources.envs import model_of


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How good a policy is. Values are over the start distribution, without a time limit.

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
    model: Model = field(repr=False)
    _chain: Chain = field(repr=False)

    @cached_property
    def success_probability(self) -> float | None:
        """The chance of reaching a goal within the episode limit; None if goals are unknown."""
        if not self.model.knows_goals:
            return None
        chain, limit = self._chain, self.model.max_steps
        start = self.model.start[self.model.start_states]
        if not chain.success.any():
            return 0.0
        if limit is None:
            return min(1.0, float(start @ chain.total(chain.success, 1.0)[: len(start)]))
        if len(start) == 1 and self.model.is_deterministic and (self.policy % 1 == 0).all():
            return float(chain.success[:limit].sum())  # One path, numbered from its start.
        chances, updated = np.zeros(len(chain.states)), np.empty(len(chain.states))
        for _ in range(limit):
            if sweep(chain.links, chain.success, 1.0, chances, updated) * limit < 1e-12:
                break
            chances, updated = updated, chances
        return min(1.0, float(start @ chances[: len(start)]))

    @cached_property
    def values(self) -> Floats:
        """(S,) The policy's exact value in every state, reached or not."""
        chain = Chain(self.model.table, self.policy, np.arange(self.model.n_states))
        return chain.total(chain.rewards, self.gamma)


def evaluate(
    policy: Any, problem: Any, gamma: float | None = None, *, deterministic: bool = True
) -> Evaluation:
    """Judge a policy exactly, without running an episode.

    Args:
        policy: One of our agents, a Stable-Baselines3 model or anything else with `predict`; a
            PyTorch module, whose highest output is the action; a function from one observation
            to an action or to probabilities; or an array of actions (S,) or probabilities (S, A).
        problem: An env, a vector env of one task, or a `Model`.
        gamma: The discount. By default the policy's own `gamma`, or else 0.99.
        deterministic: False judges an agent or an SB3 model by its action probabilities.
    """
    gamma = checks.discount(getattr(policy, "gamma", 0.99) if gamma is None else gamma)
    model = model_of(problem)
    probabilities = action_probabilities(policy, model, deterministic)
    optimum, starts = best_optimum(model, gamma), model.start_states
    judged, offset = model, 0.0
    while judged.shaping and judged.shaping.gamma == gamma:
        offset -= float(model.start @ (judged.shaping.potential * ~model.terminal))
        judged = judged.shaping.original
    chain = Chain(judged.table, probabilities, starts)
    value = float(model.start[starts] @ chain.total(chain.rewards, gamma)[: len(starts)] + offset)
    optimal_value = float(model.start[starts] @ optimum.values[starts])

    states = chain.states
    wrong = ((probabilities[states] > 0) > optimum.optimal_actions[states]).any(axis=1)
    if gamma == 1:  # Each step of a loop may tie with the way out, and yet the loop never ends.
        best = best_optimum(judged, gamma)
        wrong |= chain.traps & ((best.values[states] > best.error_bound) | (chain.rewards != 0))
    mistakes = np.sort(states[wrong & ~model.terminal[states]])
    if len(mistakes) and value > optimal_value:
        illegal = (probabilities[mistakes] > 0) > model.action_mask[mistakes]
        for i, action in np.argwhere(illegal)[:1]:
            raise ValueError(
                f"The policy beats the optimum by illegal actions, such as {action} in state "
                f"{mistakes[i]}, so it has no gap. Apply the action mask to it."
            )
    is_optimal = not len(mistakes)
    gap = 0.0 if is_optimal else max(0.0, optimal_value - value)
    return Evaluation(
        value, optimal_value, gap, is_optimal, gamma, mistakes, probabilities, model, chain
    )
