"""The solver on models that are not maps, against linear programs and published values."""

import gymnasium as gym
import numpy as np
import pytest
import storm_peer
from classic_models import random_walk
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from helpers import grid
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import linprog

from bellgym import Model, audit_shaping, evaluate, solve
from bellgym.core.errors import UnboundedValues
from bellgym.planning.solvers import general
from bellgym.planning.solvers.auto import best_optimum
from bellgym.planning.solvers.engine import linear
from bellgym.planning.solvers.engine.precision import residuals_of
from bellgym.planning.solvers.engine.problem import chain_of, problem_of
from bellgym.planning.solvers.proof import error_bound

SHAPES = {
    "band": [-2, -1, 0, 1, 2],
    "plane": [-25, -1, 1, 25],
    "layers": [0, 1, 2, 9, 17],
    "any": None,
}


def shuffled_arrays(seed, shape, n, n_actions=3):
    """Costs, some of them 0. Action 0 can always move on to the last state, which ends it."""
    rng, size = np.random.default_rng(seed), (n, n_actions, 3)
    steps = rng.choice(SHAPES[shape], size) if SHAPES[shape] else rng.integers(-n, n, size) // 9
    steps[:, 0, 0] = 1
    successors = np.clip(np.arange(n)[:, None, None] + steps, 0, n - 1)
    chances = rng.dirichlet([3, 3, 3], size[:2])
    costs = rng.integers(1, 9, size[:2]) * (rng.random(size[:2]) < 0.8)
    new = rng.permutation(n)
    rows = np.broadcast_to(new[:, None, None] * n_actions + np.arange(n_actions)[:, None], size)
    links = chances.ravel(), (rows.ravel(), new[successors].ravel())
    return sparse.csr_array(links, (n * n_actions, n)), -costs[np.argsort(new)], new[-1]


@settings(max_examples=60)
@given(
    st.integers(0, 10**6),
    st.sampled_from(list(SHAPES)),
    st.sampled_from([30, 200, 900]),
    st.sampled_from([0.9, 0.999, 1]),
)
def test_against_a_linear_program(seed, shape, n, gamma):
    transitions, rewards, end = shuffled_arrays(seed, shape, n)
    rewards = rewards - 0.5 * (gamma == 1)  # The program has no way to say that a loop is free.
    model, live = Model.from_arrays(transitions, rewards, terminal=[end]), np.arange(n) != end
    sides = gamma * transitions - sparse.eye_array(n).tocsr()[np.arange(3 * n) // 3]
    kept = np.repeat(live, 3)
    program = linprog(
        np.ones(n - 1), sides[kept][:, live], -rewards[live].ravel(), bounds=(None, None)
    )
    solution = solve(model, gamma)
    assert_allclose(solution.values[live], program.x, rtol=1e-6, atol=1e-6)
    result = evaluate(solution, model)
    assert result.is_optimal
    assert_allclose(result.values, solution.values, rtol=1e-11, atol=solution.error_bound)


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from(list(SHAPES)))
def test_loops_whose_rewards_cancel_are_free(seed, shape):
    """A potential turns each free loop into one that pays and earns in turn."""
    transitions, rewards, end = shuffled_arrays(seed, shape, 40)
    rewards = rewards * (np.arange(3) == 0) - 1.0 * (np.arange(3) == 0)
    transitions = transitions.toarray().reshape(40, 3, 40)
    rewards = rewards + 500 * transitions[..., end]  # Ending must beat staying in a free loop.
    potential = np.random.default_rng(seed).normal(size=40) * (np.arange(40) != end)
    shaped = rewards + transitions @ potential - potential[:, None]
    shaped[abs(shaped) < 1e-14] = 0
    plain = solve(Model.from_arrays(transitions, rewards, terminal=[end]), 1)
    model = Model.from_arrays(transitions, shaped, terminal=[end])
    solution = solve(model, 1)
    assert_allclose(solution.values, plain.values - potential, atol=1e-9)
    assert evaluate(solution, model).is_optimal


def test_an_audit_at_gamma_one_accepts_a_potential_written_by_hand():
    env, potential = grid(slip=0.1), np.linspace(0.1, 0, 25)
    audit = audit_shaping(
        env, 1, reward=lambda s, a, t: 100 * (t == 24) - 1e-3 + potential[t] - potential[s]
    )
    assert audit.preserves_optimum


def test_a_tiny_gain_in_a_loop_is_found_beside_a_huge_prize():
    transitions = np.eye(3)[[[1, 2], [0, 2], [2, 2]]]
    with pytest.raises(UnboundedValues):
        solve(Model.from_arrays(transitions, [[3e-6, 1e9], [-2e-6, 0], [0, 0]]), 1)
    solution = solve(Model.from_arrays(transitions, [[1e-6, 1e9], [-2e-6, 0], [0, 0]]), 1)
    assert solution.optimal_actions[:2].tolist() == [[False, True], [True, False]]


@pytest.mark.parametrize("name", storm_peer.NAMES)
def test_public_models(name, data):
    model, published = storm_peer.load(name)
    solution = solve(model, 1)
    assert solution.value == pytest.approx(published, rel=1e-11)
    assert solution.error_bound <= 1e-6 * min(1, abs(published))
    assert evaluate(solution, model).is_optimal


@pytest.mark.parametrize("frozen", [0.92, 0.93, 0.94])
def test_a_large_lake_on_which_a_policy_can_dawdle_almost_for_ever(frozen):
    lake = gym.make("FrozenLake-v1", desc=generate_random_map(50, frozen, seed=2))
    solution = solve(lake, 1)
    within_limit = solve(lake, 1, horizon=50_000).values[0]
    assert abs(solution.values - within_limit).max() <= 1e-9 > solution.error_bound
    assert_allclose(evaluate(solution, lake).values, within_limit, atol=1e-9)


def test_a_walk_of_ten_billion_steps():
    n, states = 200_000, np.arange(200_001)
    solution = solve(random_walk(n), 1)
    assert abs(solution.values + states * (n - states)).max() <= solution.error_bound < 1


@pytest.mark.parametrize("gamma", [0.99, 1])
@pytest.mark.parametrize("off", [-1e-3, 1e-3, 1e-9])
def test_the_bound_covers_values_that_are_wrong(gamma, off):
    model = Model.from_env(grid("four-rooms", slip=0.2, step_reward=-1))
    problem = problem_of(model.table, model.action_mask, gamma)
    values = best_optimum(model, gamma).values
    errors = off * np.random.default_rng(0).random(len(values)) * ~model.terminal
    bound = error_bound(problem, residuals_of(problem, values + errors), 0.0, thorough=True)
    assert abs(errors).max() - 1e-13 <= bound < 100 * abs(off)


def test_a_solver_that_fails_is_not_believed(monkeypatch):
    """A margin from a broken solver must fail its check, and leave the values without a bound."""
    model = Model.from_env(grid("four-rooms", slip=0.2, step_reward=-1))
    monkeypatch.setattr(
        "bellgym.planning.solvers.proof.fixed_point", lambda problem, *_: (np.zeros(169), 0)
    )
    assert general.solve_by_components(model, 1.0, None).error_bound == np.inf
    with pytest.raises(ValueError, match="vouch"):
        solve(model, 1)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("transposed", [False, True])
def test_linear_systems_of_every_shape(shape, transposed):
    transitions, rewards, end = shuffled_arrays(0, shape, 2500, 1)
    model = Model.from_arrays(transitions, rewards, terminal=[end])
    problem = problem_of(model.table, model.action_mask, 0.999)
    rows = np.where(model.terminal, -1, problem.first_row[:-1].astype(int))
    system, b = linear.LinearSystem(chain_of(problem, rows)), np.arange(2500.0)
    steps = 0.999 * transitions.toarray() * ~model.terminal * ~model.terminal[:, None]
    x = system.solve(b, transposed)
    assert_allclose(x - (steps.T if transposed else steps) @ x, b, atol=1e-13 * abs(x).max())


def test_a_loop_that_is_nearly_free_is_not_taken():
    n = 3000
    links = sparse.eye_array(n + 1).tocsr()[
        np.clip(np.arange(n + 1)[:, None] + [-1, 1], 0, n).ravel()
    ]
    costs = np.tile([1e-9, 1.0], (n + 1, 1))
    solution = solve(Model.from_arrays(links, -costs, terminal=[n]), 1)
    assert_allclose(solution.values, np.arange(-n, 1))
