"""Distances on lattices whose axes wrap."""

import tracemalloc

import numpy as np
from arm_oracles import make
from hypothesis import given
from hypothesis import strategies as st

from bellgym.envs.shared.lattice_distances import CHESSBOARD, SQUARED, TAXICAB, distances_to


@given(st.lists(st.integers(1, 9), min_size=1, max_size=4), st.integers(1, 30), st.integers(0, 999))
def test_they_equal_the_least_over_all_goals(shape, n_goals, seed):
    rng = np.random.default_rng(seed)
    spacing, wraps = rng.uniform(0.2, 5, len(shape)), rng.random(len(shape)) < 0.6
    goals = np.zeros(shape, bool)
    goals.flat[rng.integers(goals.size, size=n_goals)] = True
    steps = abs(np.argwhere(np.ones(shape))[:, None] - np.argwhere(goals))
    ways = np.where(wraps, np.minimum(steps, shape - steps), steps) * spacing
    expected = {SQUARED: (ways**2).sum(axis=2), TAXICAB: ways.sum(axis=2), CHESSBOARD: ways.max(2)}
    for metric, to_each in expected.items():
        found = distances_to(goals, spacing, wraps, metric)
        np.testing.assert_allclose(found.ravel(), to_each.min(axis=1), rtol=1e-12)


def test_memory_follows_the_lattice_on_six_free_joints():
    arm = {"links": [1] * 6, "self_collision": False}
    scene = {"arm": arm, "start_deg": [0] * 6, "goal_deg": [180] * 6, "resolution": 6}
    make().task.goal_geometry()  # Compiling takes memory too.
    task = make(scene, moves="single").task
    tracemalloc.start()
    task.goal_geometry()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 * task.n_states
