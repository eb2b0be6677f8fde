"""Small random models whose optimum is found in exact fractions, by plain policy iteration."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bellgym import Model


class Exact(NamedTuple):
    """The last state is terminal. Every number is a fraction."""

    transitions: np.ndarray
    rewards: np.ndarray
    gamma: Fraction

    def model(self):
        arrays = self.transitions.astype(float), self.rewards.astype(float)
        return Model.from_arrays(*arrays, terminal=[len(self.rewards) - 1], start=0, axes="sas")

    def values_of(self, policy):
        """By Gauss–Jordan elimination. At γ = 1 the policy must end."""
        n = len(policy) - 1
        steps, paid = self.transitions[range(n), policy[:n], :n], self.rewards[range(n), policy[:n]]
        rows = np.column_stack([np.eye(n, dtype=int) - self.gamma * steps, paid])
        for i in range(n):
            rows[i] /= rows[i, i]
            for j in set(range(n)) - {i}:
                rows[j] -= rows[j, i] * rows[i]
        return np.append(rows[:, -1], Fraction(0))

    def optimum(self):
        """V* and Q*. Action 0 must make a policy that ends."""
        policy = np.zeros(len(self.rewards), int)
        while True:
            values = self.values_of(policy)
            q = self.rewards + self.gamma * self.transitions @ values
            if not (better := (q.max(axis=1) > values)[:-1]).any():
                return values, q
            policy[:-1] = np.where(better, q.argmax(axis=1)[:-1], policy[:-1])


def random_exact(seed, gamma, orders=15, n_states=6, n_actions=3):
    """Rewards span `orders` powers of ten, and repeat often enough to make ties.

    γ is the float that the solver gets. At γ = 1 every step that may go on costs, and only sure
    exits pay.
    """
    rng, gamma = np.random.default_rng(seed), Fraction(float(Fraction(gamma)))
    transitions = np.full((n_states, n_actions, n_states), Fraction(0))
    rewards = np.full((n_states, n_actions), Fraction(0))
    sizes = [Fraction(10) ** int(k) for k in (-6, orders - 6, *rng.integers(-6, orders - 5, 3))]
    for state, action in np.ndindex(n_states - 1, n_actions):
        successors = rng.integers(n_states, size=rng.integers(1, 4))
        if action == 0:
            successors[0] = rng.integers(state + 1, n_states)
        weights = rng.choice([1, 1, 2, 3, 1000], len(successors)).tolist()
        for successor, weight in zip(successors, weights, strict=True):
            transitions[state, action, successor] += Fraction(weight, sum(weights))
        may_pay = gamma < 1 or transitions[state, action, -1] == 1
        sign = int(rng.choice([-1, -1, 0, 1])) if may_pay else -1
        rewards[state, action] = sign * int(rng.integers(1, 3)) * sizes[rng.integers(len(sizes))]
    transitions[-1, :, -1] = Fraction(1)
    return Exact(transitions, rewards, gamma)
