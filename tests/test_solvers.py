from itertools import pairwise, product

import gymnasium as gym
import numpy as np
import pytest
from helpers import corridor, grid
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from quantecon.markov import DiscreteDP
from scipy import sparse

from bellgym import Model, NoPath, evaluate, plan, solve
from bellgym.core.errors import UnboundedValues
from bellgym.planning import policy_evaluation, policy_improvement, value_iteration
from bellgym.planning.solving import METHODS

every_method = pytest.mark.parametrize("method", METHODS)


def random_arrays(rng, n_states, n_actions, n_successors):
    transitions = np.zeros((n_states, n_actions, n_states))
    for row in transitions.reshape(-1, n_states):
        np.add.at(row, rng.integers(n_states, size=n_successors), rng.dirichlet([1] * n_successors))
    return transitions, rng.normal(size=(n_states, n_actions))


def policy_values(transitions, rewards, policy, gamma):
    states = np.arange(len(policy))
    return np.linalg.solve(
        np.eye(len(policy)) - gamma * transitions[states, policy], rewards[states, policy]
    )


@every_method
@settings(max_examples=60)
@given(
    st.integers(0, 10**6),
    st.sampled_from([0, 0.5, 0.9, 0.99]),
    st.sampled_from([1e-1, 1e-4, 1e-8]),
    st.integers(1, 3),
    st.booleans(),
    st.booleans(),
)
def test_the_error_bound_holds(method, seed, gamma, tolerance, n_successors, episodic, tied):
    transitions, rewards = random_arrays(np.random.default_rng(seed), 12, 3, n_successors)
    rewards = rewards.round() if tied else rewards
    if episodic:
        transitions[0], rewards[0] = np.eye(12)[0], 0
    solution = solve(Model.from_arrays(transitions, rewards), gamma, method, tolerance)
    policy = (
        DiscreteDP(rewards, transitions, gamma)
        .solve("value_iteration", epsilon=1e-11, max_iter=10**5)
        .sigma
    )
    exact = policy_values(transitions, rewards, policy, gamma)
    assert abs(solution.values - exact).max() <= solution.error_bound + 1e-12 <= tolerance + 1e-12
    loss = exact - policy_values(transitions, rewards, solution.policy, gamma)
    assert loss.max() <= 2 * tolerance / (1 - gamma)


@every_method
@settings(max_examples=150)
@given(st.integers(0, 10**6), st.integers(1, 2))
def test_undiscounted_values_match_the_best_of_all_policies(method, seed, n_successors):
    """Loops cost or are free, and only exits pay, so long sums converge or fall without end."""
    rng = np.random.default_rng(seed)
    transitions = (random_arrays(rng, 6, 2, n_successors)[0] > 0).astype(float)
    transitions /= transitions.sum(axis=2, keepdims=True)
    rewards = -rng.integers(2, size=(6, 2)) + rng.integers(-4, 5, size=(6, 2)) * transitions[..., 0]
    transitions[0], rewards[0] = np.eye(6)[0], 0
    best = np.full(6, -np.inf)
    for policy in product(range(2), repeat=6):
        step, total = transitions[np.arange(6), policy], rewards[np.arange(6), policy]
        for _ in range(24):
            step, total = step @ step, total + step @ total
        best = np.maximum(best, total)
    best[best < -1e4] = -np.inf
    model = Model.from_arrays(transitions, rewards, start=0)
    solution = solve(model, 1, method)
    assert_allclose(solution.values, best, atol=solution.error_bound + 1e-9)
    assert_allclose(evaluate(solution, model).values, best, atol=1e-6)


@every_method
def test_undiscounted_special_cases(method):
    walled = solve(grid(["S.G#."], step_reward=-1), 1, method)
    assert walled.values.tolist() == [99, 100, 0, 0, -np.inf]
    assert not np.isnan(walled.q).any()
    free = solve(grid("four-rooms"), 1, method)  # Every loop ties with the way to the goal.
    assert (free.value, len(free.path())) == (100, 21)
    slippery = grid("four-rooms", slip=0.3)
    assert evaluate(solve(slippery, 1, method), slippery).success_probability > 0.999
    with pytest.raises(UnboundedValues, match="earns"):
        solve(grid(step_reward=1), 1, method)
    with pytest.raises(UnboundedValues, match="earns"):
        solve(grid("sutton-5x5"), 1, method)
    with pytest.raises(UnboundedValues, match="start"):
        solve(grid(goal=[], step_reward=-1), 1, method)


def test_a_loop_that_pays_and_earns_counts_by_its_mean():
    transitions = np.eye(3)[[[1, 2], [0, 2], [2, 2]]]
    assert solve(Model.from_arrays(transitions, [[1, 0], [-2, 0], [0, 0]]), 1).values.tolist() == [
        1,
        0,
        0,
    ]
    with pytest.raises(UnboundedValues):
        solve(Model.from_arrays(transitions, [[3, 0], [-2, 0], [0, 0]]), 1)


@every_method
@pytest.mark.parametrize("options", [{}, {"step_reward": -1}, {"slip": 0.2, "step_reward": -1}])
def test_the_policy_arrives_from_far_away(method, options):
    env = grid(["G" + "." * 2999 + "S"], **options)
    assert (solve(env, 0.9, method).policy[1:] == 2).all()
    assert not evaluate(np.zeros(3001, int), env, 0.9).is_optimal


def test_the_policy_arrives_from_beyond_floating_points_range():
    assert len(solve(corridor(4000), 0.5).path()) == 4001
    assert (solve(corridor(4000, slip=0.2), 0.5).policy[:-1] == 3).all()
    maze = grid("maze", shape=(201, 201), slip=0.2)
    assert evaluate(solve(maze, 0.9), maze).success_probability == pytest.approx(1)
    cheaper = {(0, column): -2 for column in range(3500, 4000)}
    regions = corridor(4000, step_reward=-3, cell_rewards=cheaper)
    assert solve(regions, 0.9).optimal_actions[:-1].tolist() == [[0, 0, 0, 1]] * 4000


def test_only_a_tolerance_that_was_asked_for_is_refused():
    with pytest.raises(ValueError, match="tolerance"):
        solve(grid(slip=0.1), tolerance=1e-20)
    solution = solve(grid("sutton-5x5"), 0.99999)
    lap = 10 / -np.expm1(5 * np.log(0.99999))  # The best is to take the 10 every fifth step.
    assert abs(solution.values[1] - lap) <= solution.error_bound < 1e-9 * lap


@settings(max_examples=40)
@given(
    st.integers(0, 1000),
    st.sampled_from([0, 0.3]),
    st.sampled_from([0, -1]),
    st.sampled_from([4, 8]),
)
def test_auto_agrees_with_value_iteration_on_maps(seed, slip, step_reward, moves):
    cells = np.random.default_rng(seed).choice(list("......#H"), size=(9, 9))
    cells[0, :2] = "."
    env = grid(list(map("".join, cells)), slip=slip, step_reward=step_reward, moves=moves)
    quick, plain = solve(env), value_iteration(env)
    assert abs(quick.values - plain.values).max() <= quick.error_bound + plain.error_bound
    assert evaluate(plain, env).is_optimal


def test_iterates_can_be_watched():
    frames = []
    value_iteration(corridor(3), 0.9, on_iterate=frames.append)
    assert_allclose(
        [f.values for f in frames[:3]], [[0, 0, 100, 0], [0, 90, 100, 0], [81, 90, 100, 0]]
    )
    frames.clear()
    solve(
        grid("four-rooms", slip=0.1),
        method="policy_iteration",
        theta=1e-9,
        on_iterate=frames.append,
    )
    assert len(frames) > 2
    assert all((b.values >= a.values - 1e-6).all() for a, b in pairwise(frames))


def test_evaluation_and_improvement_by_hand():
    env, policy = grid("dyna-maze"), np.zeros(54, int)
    for _ in range(20):
        policy = policy_improvement(policy_evaluation(policy, env).values, env, policy=policy)
    assert evaluate(policy, env).is_optimal
    assert policy_improvement(np.zeros(54), env, policy=np.full(54, 2))[0] == 2


def test_dense_and_sparse_arrays_and_masks():
    transitions, rewards = random_arrays(np.random.default_rng(0), 8, 3, 2)
    dense = solve(Model.from_arrays(transitions, rewards))
    assert_allclose(
        solve(Model.from_arrays(sparse.csr_array(transitions.reshape(24, 8)), rewards)).q, dense.q
    )
    mask = np.arange(3) != dense.policy[:, None]
    transitions[~mask] = 0
    masked = solve(Model.from_arrays(transitions, rewards, action_mask=mask))
    assert (masked.policy != dense.policy).all()
    assert np.isneginf(masked.q[~mask]).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"transitions": np.ones((2, 2, 3)) / 3}, "shape"),
        ({"transitions": np.ones((2, 2, 2))}, "sums to 2 at state 0, action 0"),
        ({"transitions": np.full((2, 2, 2), np.nan)}, "probability nan"),
        ({"transitions": np.tile([1.5, -0.5], (2, 2, 1))}, "probability -0.5"),
        ({"rewards": [[0, 0], [np.nan, 0]]}, "state 1, action 0"),
        ({"start": [0.2, 0.2]}, "start"),
        ({"terminal": [2]}, "terminal"),
        ({"action_mask": [[1, 1], [0, 0]]}, "no action in state 1"),
    ],
)
def test_bad_arrays(change, message):
    with pytest.raises(ValueError, match=message):
        Model.from_arrays(
            **({"transitions": np.ones((2, 2, 2)) / 2, "rewards": np.ones((2, 2))} | change)
        )


def test_our_p_is_toy_texts():
    class Foreign(gym.Env):
        ours = grid("russell-norvig").unwrapped
        P, observation_space, action_space = ours.P, ours.observation_space, ours.action_space

    assert_allclose(solve(Foreign()).values, solve(Foreign.ours).values, atol=1e-6)


def test_plans():
    env = grid(["S...", ".H..", "...G"], moves=8)
    found = plan(env)
    assert found.length == pytest.approx(1 + 2 * 2**0.5)
    assert plan(env, "steps").length == 3
    env.reset()
    assert [env.step(action)[0] for action in found.actions] == (found.path[1:] @ [4, 1]).tolist()
    assert plan(grid("windy")).length == 15
    assert plan(grid(["SG."]), goal=(0, 2)).length == 2
    with pytest.raises(NoPath):
        plan(grid(["SG#."]), goal=(0, 3))


@every_method
def test_true_ties_are_not_taken_for_lost_precision(method):
    assert solve(
        grid(step_reward=-1, bump_reward=0, goal_reward=0), 0.9, method
    ).value == pytest.approx(0, abs=1e-6)
    assert solve(grid(bump_reward=1), 0.99, method).value == pytest.approx(100)


def test_a_gamma_very_near_one():
    env = grid("four-rooms", slip=0.1, step_reward=np.float32(-1))
    assert solve(env, 0.99999).value == pytest.approx(solve(env, 1).value, abs=0.05)


def test_a_large_deterministic_model_stores_no_probabilities(monkeypatch):
    small = Model.from_env(grid("cliff"))
    monkeypatch.setattr("bellgym.planning.transitions.LARGE", 0)
    large = Model.from_env(grid("cliff"))
    assert large.table.probabilities.strides == (0,)
    assert Model.from_env(grid("cliff", slip=0.1)).table.probabilities.strides == (8,)
    for gamma in (0.9, 1):
        np.testing.assert_array_equal(solve(large, gamma).q, solve(small, gamma).q)


@pytest.mark.parametrize("seed", range(5))
def test_skipped_backups_change_nothing_with_uneven_rows_and_masks(seed):
    rng, shape = np.random.default_rng(seed), (200, 5, 200)
    weights = rng.random(shape) * (rng.random(shape) < rng.uniform(0, 0.04, (*shape[:2], 1)))
    weights[..., 0] += 0.01
    transitions, rewards = weights / weights.sum(axis=2, keepdims=True), rng.random(shape[:2])
    legal = (rng.random(shape[:2]) < 0.7) | (np.arange(5) == 4)
    ours = solve(Model.from_arrays(transitions, rewards, action_mask=legal), 0.95)
    theirs = DiscreteDP(np.where(legal, rewards, -np.inf), transitions, 0.95).solve()
    assert ours.method == "modified_policy_iteration"
    assert abs(ours.values - theirs.v).max() <= ours.error_bound + 1e-12
    assert ours.policy.tolist() == theirs.sigma.tolist()
