"""Models from the literature, as arrays."""

import numpy as np
from scipy import sparse, stats

from bellgym import Model


def river_swim(n=6):
    """Strehl and Littman's chain: action 0 swims left with the current, and 1 right against it."""
    transitions, rewards = np.zeros((n, 2, n)), np.zeros((n, 2))
    transitions[np.arange(n), 0, np.maximum(np.arange(n) - 1, 0)] = 1
    for state in range(1, n - 1):
        transitions[state, 1, state - 1 : state + 2] = 0.05, 0.6, 0.35
    transitions[0, 1, :2] = transitions[-1, 1, -2:] = 0.4, 0.6
    rewards[0, 0], rewards[-1, 1] = 0.005, 1
    return Model.from_arrays(transitions, rewards, start=0)


def access_control():
    """Sutton and Barto's Example 10.2. A state is the free servers and the customer's priority."""
    transitions, rewards = np.zeros((11, 4, 2, 11, 4)), np.zeros((11, 4, 2))
    for free, priority, accept in np.ndindex(11, 4, 2):
        left = free - (accept and free > 0)
        rewards[free, priority, accept] = 2**priority * (left < free)
        freed = stats.binom.pmf(np.arange(11 - left), 10 - left, 0.06)
        transitions[free, priority, accept, left:] = freed[:, None] / 4
    return Model.from_arrays(transitions.reshape(44, 2, 44), rewards.reshape(44, 2))


def random_walk(n):
    """From 0 to n, a fair coin a step, at a cost of 1. State s is worth −s·(n − s)."""
    inner = np.arange(1, n)
    links = np.full(2 * n - 2, 0.5), (np.tile(inner, 2), np.r_[inner - 1, inner + 1])
    transitions = sparse.coo_array(links, (n + 1, n + 1))
    return Model.from_arrays(
        transitions, -np.ones((n + 1, 1)), goal=[n], terminal=[0], start=n // 2
    )
