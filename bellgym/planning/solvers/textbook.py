"""Dynamic programming as the books state it. Each method yields its iterates, without end."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.planning.model import Model
from bellgym.planning.solvers.bellman import Bellman, action_values, optimal_sweep, ties
from bellgym.planning.solvers.chain import Chain, one_hot, sweep

MAX_SWEEPS = 2_000_000


class Iterate(NamedTuple):
    """One step of a method.

    Attributes:
        values: (S,) V after the step.
        change: The largest change that the step made to a value.
        policy: (S,) The policy behind these values; None in policy evaluation.
        q: (S, A) Q after the step, in value iteration on Q.
    """

    values: Floats
    change: float
    policy: Ints | None = None
    q: Floats | None = None


def too_slow(gamma: float) -> ValueError:
    return ValueError(
        f"The sweeps do not converge within {MAX_SWEEPS:,} iterations at gamma={gamma}. "
        "Use a smaller gamma, or a larger tolerance."
    )


def evaluation_iterates(chain: Chain, gamma: float, values: Floats) -> Iterator[Iterate]:
    """V(s) ← Σ π(a | s)·Σ P(s′ | s, a)·[r + γ·V(s′)]."""
    for _ in range(MAX_SWEEPS):
        updated = np.empty_like(values)
        change = sweep(chain.steps, chain.rewards, gamma, values, updated)
        values = updated
        yield Iterate(values, change)
    raise too_slow(gamma)


def improved(bellman: Bellman, values: Floats, policy: Ints) -> Ints:
    """π(s) ← argmax Q(s, ·), keeping the action on a tie so that the policy cannot cycle."""
    kept = ties(bellman, values, 1e-13)[np.arange(len(policy)), policy]
    greedy = np.empty_like(policy)
    optimal_sweep(bellman, values, np.empty_like(values), greedy)
    return np.where(kept | (policy < 0), policy, greedy)


def value_iterates(bellman: Bellman, values: Floats) -> Iterator[Iterate]:
    """V(s) ← max Σ P(s′ | s, a)·[r + γ·V(s′)]."""
    for _ in range(MAX_SWEEPS):
        updated, policy = np.empty_like(values), np.empty(len(values), np.int64)
        low, high = optimal_sweep(bellman, values, updated, policy)
        values = updated
        yield Iterate(values, max(-low, high), policy)
    raise too_slow(bellman.gamma)


def q_iterates(bellman: Bellman, values: Floats) -> Iterator[Iterate]:
    """Q(s, a) ← Σ P(s′ | s, a)·[r + γ·max Q(s′, ·)]."""
    states = np.arange(len(values))
    for _ in range(MAX_SWEEPS):
        q = action_values(bellman, values)
        policy = q.argmax(axis=1)
        best = np.nan_to_num(q[states, policy], neginf=0.0)
        change, values = float(abs(best - values).max()), best
        yield Iterate(values, change, policy, q)
    raise too_slow(bellman.gamma)


def policy_iterates(
    model: Model, bellman: Bellman, values: Floats, policy: Floats, theta: float, each_sweep: bool
) -> Iterator[Iterate]:
    """Evaluate the policy until no value changes by `theta`, then improve it.

    The first policy is given as probabilities. Once the policy is stable, each further iterate
    evaluates it ten times more finely. An iterate is a whole evaluation, or else `each_sweep`.
    """
    actions: Ints = np.where(policy.any(axis=1), policy.argmax(axis=1), -1)
    for _ in range(MAX_SWEEPS):
        chain = Chain(model.table, policy, np.arange(model.n_states))
        floor, shown = 1e-15 * float(abs(values).max()), np.maximum(actions, 0)
        for step in evaluation_iterates(chain, bellman.gamma, values):
            if each_sweep:
                yield step._replace(policy=shown)
            if step.change <= max(theta, floor):
                break
        change, values = float(abs(step.values - values).max()), step.values
        if not each_sweep:
            yield Iterate(values, change, shown)
        actions, previous = improved(bellman, values, actions), actions
        policy = one_hot(actions, model.n_actions)
        if np.array_equal(actions, previous):
            theta /= 10
    raise too_slow(bellman.gamma)
