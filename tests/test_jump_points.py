"""Paths on maps, against SciPy's Dijkstra on the env's own moves."""

import numpy as np
import pytest
from helpers import grid
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

import bellgym
from bellgym.envs.grid.rules import MOVES


def distances_from(start, letters, moves, metric):
    env = grid(letters, moves=moves, goal=[]).unwrapped
    graph = sparse.lil_array((letters.size, letters.size))
    for state in np.flatnonzero(letters == "."):
        for action, ((_, after, _, _),) in env.P[state].items():
            graph[state, after] = 1 if metric == "steps" else np.hypot(*MOVES[action])
    return dijkstra(graph, indices=np.ravel_multi_index(start, letters.shape)).reshape(
        letters.shape
    )


@given(
    seed=st.integers(0, 10**6),
    walls=st.sampled_from([0, 0.05, 0.2, 0.35]),
    holes=st.sampled_from([0, 0, 0.05]),
    moves=st.sampled_from([4, 8]),
    metric=st.sampled_from(["euclidean", "steps"]),
)
def test_every_goal_gets_a_shortest_path_that_can_be_walked(seed, walls, holes, moves, metric):
    rng = np.random.default_rng(seed)
    letters = rng.choice(list(".#H"), rng.integers(2, 15, 2), p=[1 - walls - holes, walls, holes])
    letters[0, :2] = "."
    cells = [tuple(cell) for cell in np.argwhere(letters == ".").tolist()]
    start = cells[rng.integers(len(cells))]
    expected = distances_from(start, letters, moves, metric)
    env = grid(letters, moves=moves, goal=[])
    for goal in cells:
        if expected[goal] == np.inf:
            with pytest.raises(bellgym.NoPath, match="unreachable"):
                bellgym.plan(env, metric, start=start, goal=goal)
            continue
        found = bellgym.plan(env, metric, start=start, goal=goal)
        assert found.length == pytest.approx(expected[goal])
        states = np.ravel_multi_index(found.path.T, letters.shape).tolist()
        walked = [env.reset(options={"start": start})[0], *(env.step(a)[0] for a in found.actions)]
        assert walked == states
        assert tuple(found.path[-1]) == goal
