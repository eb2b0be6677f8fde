"""Solving, beside Storm, QuantEcon and SciPy. Each timed solve starts from an unsolved model."""

from copy import copy

import gymnasium as gym
import numpy as np
import storm_peer
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from timing import Row, best_seconds

from bellgym import Model, solve
from bellgym.planning.transitions import entry_rows

TOLERANCE = 1e-6


def grid(side, slip, layout="random", walled_off=True):
    options = {"slip": slip, "step_reward": -1, "goal_reward": -1}
    model = Model.from_env(gym.make("GridWorld-v0", layout=layout, shape=(side, side), **options))
    if walled_off:
        return model
    walls = solve(model, 0.999).values < -999.999
    walls |= model.terminal & (np.bincount(model.table.successors, minlength=side**2) == 0)
    return Model.from_env(gym.make("GridWorld-v0", layout=walls.reshape(side, side), **options))


def random_model(n, n_actions=8, n_successors=5):
    rng, size = np.random.default_rng(0), n * n_actions
    where = np.repeat(np.arange(size), n_successors), rng.integers(n, size=size * n_successors)
    chances = rng.dirichlet(np.ones(n_successors), size).ravel()
    return Model.from_arrays(
        sparse.coo_array((chances, where), (size, n)), rng.random((n, n_actions))
    )


def quantecon_problem(model, gamma):
    """Without the walls, and with one absorbing state for all endings."""
    from quantecon.markov import DiscreteDP

    table, live = model.table, np.flatnonzero(~model.terminal)
    n, n_actions = len(live) + model.is_episodic, model.n_actions
    place = np.full(model.n_states, n - 1)
    place[live] = np.arange(len(live))
    states, actions = np.divmod(entry_rows(table), n_actions)
    size = len(live) * n_actions
    where = place[states] * n_actions + actions, place[table.successors]
    matrix, rewards = (
        sparse.csr_matrix((table.probabilities, where), (size, n)),
        model.rewards[live].ravel(),
    )
    if model.is_episodic:
        matrix, rewards = sparse.vstack([matrix, np.eye(1, n, n - 1)], "csr"), np.append(rewards, 0)
    legal = np.flatnonzero(np.isfinite(rewards))
    return DiscreteDP(rewards[legal], matrix[legal], gamma, *np.divmod(legal, n_actions)), live


def against_quantecon(job, model, gamma, target, ks, repeats):
    unsolved = [copy(model) for _ in range(repeats + 1)]
    problem, live = quantecon_problem(model, gamma)
    truth = solve(copy(model), gamma, tolerance=TOLERANCE / 10).values[live]

    def theirs(k):
        options = {
            "v_init": np.zeros(problem.num_states),
            "epsilon": 2 * TOLERANCE,
            "max_iter": 10**6,
        }
        values = problem.solve("modified_policy_iteration", k=k, **options).v
        assert abs(values[: len(live)] - truth).max() < 1.1 * TOLERANCE

    def ours():
        assert abs(solve(unsolved.pop(), gamma).values[live] - truth).max() < 1.1 * TOLERANCE

    problem.solve("modified_policy_iteration", max_iter=2)  # compiles, as `truth` has for us
    jobs = ours, *(lambda k=k: theirs(k) for k in ks)
    mine, *peers = best_seconds(*jobs, repeats=repeats, warm=True)
    peer, k = min(zip(peers, ks, strict=True))
    return Row(job, 1e3 * mine, f"QuantEcon modified PI, k={k}", 1e3 * peer, "ms", target)


def beside_dijkstra():
    """SciPy gets its reversed graph built, and so do we."""
    model = grid(1000, 0)
    table = model.table
    edges = (
        table.successors.astype(np.int32),
        (entry_rows(table) // model.n_actions).astype(np.int32),
    )
    graph = sparse.csr_array((np.ones(len(edges[0])), edges), (model.n_states,) * 2)
    goal = table.successors[table.endings.argmax()]
    graph.data[:] = 1
    distances = dijkstra(graph, indices=goal)
    expected = -(1 - 0.999**distances) / 0.001
    assert abs(solve(model, 0.999).values - expected)[~model.terminal].max() < TOLERANCE
    mine, peer = best_seconds(lambda: solve(model, 0.999), lambda: dijkstra(graph, indices=goal))
    yield Row("deterministic 1000×1000 grid", 1e3 * mine, "SciPy `dijkstra`", 1e3 * peer, "ms", 2)


def beside_storm():
    ratios = []
    for name in storm_peer.NAMES:
        model, published = storm_peer.load(name)
        solvers = storm_peer.storm_solvers(name, model)
        for answer in (solve(copy(model), 1).value, *(check() for check in solvers.values())):
            assert abs(answer - published) <= TOLERANCE * abs(published)
        ours = [lambda gamma=gamma, model=model: solve(copy(model), gamma) for gamma in (1, 0.999)]
        mine, discounted, *peers = (1e3 * x for x in best_seconds(*ours, *solvers.values()))
        peer, method = min(zip(peers, solvers, strict=True))
        yield Row(f"{name}, γ = 1", mine, f"Storm, {method}", peer, "ms", 0.8)
        yield Row(f"{name}, γ = 0.999", discounted, "bellgym at γ = 1", mine, "ms", 1)
        ratios.append((mine, peer))
    mine, peer = np.exp(np.log(ratios).mean(axis=0))
    yield Row("the six at γ = 1, geometric mean", mine, "Storm", peer, "ms", 2)


def undiscounted_map(job, **options):
    env = gym.make("GridWorld-v0", shape=(200, 200), slip=0.2, **options)
    model = Model.from_env(env)
    times = best_seconds(lambda: solve(copy(model), 1), lambda: solve(copy(model), 0.999))
    return Row(job, 1e3 * times[0], "bellgym at γ = 0.999", 1e3 * times[1], "ms", 0.2)


def undiscounted_maps():
    yield undiscounted_map("open slippery 200×200 map, γ = 1")
    yield undiscounted_map("the same at −1 a step", step_reward=-1)


def beside_quantecon():
    """QuantEcon's k, its sweeps per improvement, is tried at several values; the best counts."""
    connected, walled = grid(316, 0.2, walled_off=False), grid(316, 0.2)
    yield against_quantecon("slippery 316×316 grid", connected, 0.999, 3, (10, 20, 50), 3)
    yield against_quantecon("the same with walled-off cells", walled, 0.999, 20, (150,), 3)
    mdp = random_model(10_000)
    yield against_quantecon("random MDP of 10⁴ states", mdp, 0.99, 2, (3, 5, 10, 20), 20)
