"""Models of several classic kinds, with their states in a shuffled order."""

import numpy as np
from scipy import sparse, stats

from bellgym import Model


def _shuffled(rows, successors, chances, rewards, terminal=(), legal=None):
    """A model from its entries. Row s·A + a belongs to state s and action a."""
    n_states, n_actions = rewards.shape
    new = np.random.default_rng(0).permutation(n_states)
    old, rows = np.argsort(new), new[rows // n_actions] * n_actions + rows % n_actions
    where, size = (rows.ravel(), new[successors].ravel()), (rewards.size, n_states)
    transitions = sparse.coo_array((np.broadcast_to(chances, rows.shape).ravel(), where), size)
    legal = None if legal is None else legal[old]
    ends = new[list(terminal)]
    return Model.from_arrays(transitions.tocsr(), rewards[old], terminal=ends, action_mask=legal)


def inventory(capacity=300, mean_demand=20):
    """Order up to any level; pay for ordering and holding, and earn for each sale."""
    stock, order, demand = np.ogrid[: capacity + 1, : capacity + 1, : 3 * mean_demand]
    chances = stats.poisson.pmf(demand, mean_demand)
    chances, level = chances / chances.sum(), np.minimum(stock + order, capacity)
    sold = np.minimum(level, demand)
    rewards = (chances * (5 * sold - 2 * order - 40 * (order > 0) - 0.1 * level)).sum(axis=2)
    rows = np.broadcast_to(stock * (capacity + 1) + order, sold.shape)
    return _shuffled(
        rows, level - sold, chances, rewards, legal=(stock + order <= capacity)[..., 0]
    )


def queues(size=150):
    """One server for two queues, until both are empty. Every waiting customer costs."""
    first, second, serve, event = np.ogrid[:size, :size, :2, :3]
    after = [
        np.clip(length + (event == queue) - (event == 2) * (serve == queue), 0, size - 1)
        for queue, length in enumerate([first, second])
    ]
    successors = after[0] * size + after[1]
    rows = np.broadcast_to((first * size + second) * 2 + serve, successors.shape)
    costs = np.broadcast_to(first + 1.5 * second, (size, size, 2, 1)).reshape(-1, 2)
    return _shuffled(rows, successors, np.array([0.25, 0.2, 0.55]), -costs, terminal=[0])


def racetrack(size=40, top=5):
    """A right turn. Accelerating fails one time in ten, and leaving the track means a restart."""
    y, x, up, right, action, fails = np.ogrid[:size, :size, :top, :top, :9, :2]
    rows = np.ravel_multi_index(
        np.broadcast_arrays(y, x, up, right, action + 0 * fails), (size, size, top, top, 9)
    )
    up = np.clip(up + (action // 3 - 1) * (1 - fails), 0, top - 1)
    right = np.clip(right + (action % 3 - 1) * (1 - fails), 0, top - 1)
    y, x, finish = y + up, x + right, size * size * top * top
    on_track = (y < size) & ((x < size // 4) | (y >= size - size // 4))
    moved = np.where(x >= size, finish, ((y * size + x) * top + up) * top + right)
    rewards = -np.ones((finish + 1, 9))
    return _shuffled(rows, np.where(on_track, moved, 0), np.array([0.9, 0.1]), rewards, [finish])


def long_chain(n=100_000):
    """Walk to the end: for free and without drift, or with a slight drift at a price."""
    state, action, onward = np.ogrid[:n, :2, :2]
    chances = 0.5 + 0.05 * action * (2 * onward - 1)
    successors = np.clip(state + 2 * onward - 1 + 0 * action, 0, n - 1)
    rows = np.broadcast_to(2 * state + action, successors.shape)
    prices = np.column_stack([np.ones(n), 1 + 3 * np.random.default_rng(0).random(n)])
    return _shuffled(rows, successors, chances, -prices, terminal=[n - 1])


def random_links(n_states, n_actions, n_successors, n_ends=1):
    """Random costs and successors."""
    rng, size = np.random.default_rng(0), (n_states * n_actions, n_successors)
    rows = np.broadcast_to(np.arange(size[0])[:, None], size)
    successors = rng.integers(n_states, size=size)
    chances = rng.dirichlet(np.ones(n_successors), size[0])
    return _shuffled(rows, successors, chances, -rng.random((n_states, n_actions)), range(n_ends))


#: Each with the discounts that suit it.
MODELS = {
    "inventory, 301 levels": (inventory, (0.9, 0.99, 0.999)),
    "two queues of 150": (queues, (0.9, 0.999, 1)),
    "racetrack": (racetrack, (0.9, 0.999, 1)),
    "chain of 100,000": (long_chain, (0.9, 0.999, 1)),
    "dense, 1,000 states": (lambda: random_links(1000, 5, 1000), (0.9, 0.999, 1)),
    "1,000 actions": (lambda: random_links(500, 1000, 5), (0.9, 0.999, 1)),
    "random, 50,000 states": (lambda: random_links(50_000, 4, 3, 10), (0.9, 0.999, 1)),
}
