"""Modified policy iteration, for tasks without an end whose states mix quickly."""

from functools import partial
from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import compiled, hot_loop, kernel
from bellgym.planning.model import Model
from bellgym.planning.solvers.bellman import Bellman, bellman_of, relative_rounding, ties
from bellgym.planning.solvers.general import choices_near
from bellgym.planning.solvers.optimum import Optimum, default_aim


@kernel
class Incumbent(NamedTuple):
    """The current policy."""

    actions: Ints
    leads: Floats  # by how much, at least, each state's action beats the others
    chain: Bellman  # its actions alone, packed together so that they stay in the processor's cache

    def adopt(self, bellman: Bellman, state: int, action: int) -> None:
        chain, row = self.chain, state * bellman.rewards.shape[1] + action
        self.actions[state], chain.rewards[state, 0] = action, bellman.rewards[state, action]
        source, stop = bellman.offsets[row], bellman.offsets[row + 1]
        for k in range(chain.offsets[state], chain.offsets[state + 1]):
            chain.onward[k] = 0.0
            if source < stop:
                chain.successors[k] = bellman.successors[source]
                chain.onward[k] = bellman.onward[source]
                source += np.uint32(1)


@compiled
def _myopic(bellman: Bellman) -> Incumbent:
    """The best policy for one step. Each state has room for its action with the most outcomes."""
    n_states, n_actions = bellman.rewards.shape
    offsets = np.zeros(n_states + 1, np.uint32)
    for state in range(n_states):
        room = 0
        for row in range(state * n_actions, (state + 1) * n_actions):
            room = max(room, int(np.int64(bellman.offsets[row + 1] - bellman.offsets[row])))
        offsets[state + 1] = offsets[state] + room
    entries = np.zeros(offsets[-1], np.uint32), np.zeros(offsets[-1])
    chain = Bellman(offsets, *entries, np.zeros((n_states, 1)), bellman.gamma)
    policy = Incumbent(np.empty(n_states, np.int64), np.zeros(n_states), chain)
    for state in range(n_states):
        best, choice = -np.inf, 0
        for action, reward in enumerate(bellman.rewards[state]):
            choice = action if reward > best else choice
            best = reward if reward > best else best
        policy.adopt(bellman, state, choice)
    return policy


@hot_loop
def _improve(
    bellman: Bellman, policy: Incumbent, values: Floats, drift: float, updated: Floats
) -> tuple[float, float, int]:
    """V′ = TV. Returns the least and greatest V′ − V, and how many actions have changed.

    Since the last call, no lead has shrunk by more than `drift`. While a state's action still
    leads, the others need no backup.
    """
    low, high, n_changed = np.inf, -np.inf, 0
    for state in range(len(values)):
        policy.leads[state] -= drift
        if policy.leads[state] > 0:
            best = policy.chain.backup(values, state, 0)
        else:
            best, second, choice = -np.inf, -np.inf, 0
            for action in range(bellman.rewards.shape[1]):
                q = bellman.backup(values, state, action)
                choice = action if q > best else choice
                loser = best if q > best else q
                second = loser if loser > second else second
                best = q if q > best else best
            policy.leads[state] = best - second
            if choice != policy.actions[state]:
                policy.adopt(bellman, state, choice)
                n_changed += 1
        updated[state] = best
        low, high = min(low, best - values[state]), max(high, best - values[state])
    return low, high, n_changed


@compiled
def _follow(chain: Bellman, values: Floats, until_span: float) -> tuple[Floats, bool]:
    """Evaluate a policy until the changes differ from state to state by at most `until_span`.

    Also says whether they got there soon, or at least halved every ten sweeps.
    """
    updated, earlier = np.empty_like(values), np.inf
    for count in range(1, 300):
        low, high = np.inf, -np.inf
        for state in range(len(values)):
            updated[state] = chain.backup(values, state, 0)
            change = updated[state] - values[state]
            low, high = min(low, change), max(high, change)
        values, updated = updated, values
        if high - low <= until_span:
            break
        if count % 10 == 0:
            if high - low > earlier / 2:
                return values, False
            earlier = high - low
    return values, True


def solve_if_mixing(model: Model, gamma: float, tolerance: float | None) -> Optimum | None:
    """The optimum; None if the task has an end, or its states turn out to mix slowly.

    V* lies between TV + γ/(1 − γ)·min(TV − V) and the same with max (MacQueen's bounds).
    """
    if gamma == 1 or model.is_episodic or model.terminal.any():
        return None
    bellman, horizon = bellman_of(model, gamma), gamma / (1 - gamma)
    policy, paid = _myopic(bellman), max(model.table.rewards.max(), -model.table.rewards.min())
    values = policy.chain.rewards.flatten()
    values, mixes = _follow(policy.chain, values, 0.03 * float(np.ptp(values)))
    before, resolution = values, relative_rounding(model)
    for iteration in range(1, 20):
        if not mixes:
            break
        largest = float(abs(values).max())
        drift = float(np.ptp(values - before)) + 4 * resolution * largest
        updated, before = np.empty_like(values), values
        low, high, n_changed = _improve(bellman, policy, values, drift, updated)
        values = updated + horizon * (low + high) / 2
        sizes = abs(values)
        highest = float(sizes.max())
        enough = tolerance or max(default_aim(sizes.min()), 1e-10 * highest)
        noise = resolution * (max(highest, largest) + paid) / (1 - gamma)
        if noise > enough:
            break
        if (bound := horizon * (high - low) / 2 + noise) <= enough:
            choose = partial(choices_near, model, gamma, values)
            obvious = partial(_if_unrivalled, bellman, values, bound, policy.actions)
            return Optimum(
                values, float(bound), "modified_policy_iteration", iteration, choose, obvious
            )
        nearly_stable = n_changed < 0.003 * model.n_states
        aim = 1.5 * (enough - noise) * (1 - gamma) if nearly_stable else 0.03 * (high - low)
        values, mixes = _follow(policy.chain, values, aim)
    return None


def _if_unrivalled(bellman: Bellman, values: Floats, bound: float, policy: Ints) -> Ints | None:
    rivals = ties(bellman, values, 1e-12, 2 * bound)
    is_sure = (
        np.count_nonzero(rivals) == len(policy) and rivals[np.arange(len(policy)), policy].all()
    )
    return policy if is_sure else None
