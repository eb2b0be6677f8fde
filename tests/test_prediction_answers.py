"""What the predictors and LSPI arrive at, against exact answers."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from agent_helpers import AsVector, Script, learned, noisy
from helpers import assert_same
from numpy.testing import assert_allclose

from bellgym import Model, evaluate
from bellgym.agents import (
    LSPI,
    LSTD,
    Agent,
    Diverged,
    EpsilonGreedy,
    GradientTD,
    Identity,
    MonteCarloPrediction,
    TDPrediction,
)
from bellgym.experiments import sweep

LEANING = np.tile([0.15, 0.3, 0.15, 0.4], (12, 1))
OFF = {"policy": LEANING, "behavior_policy": "random"}
ON_TABLES = {
    "first visits": (MonteCarloPrediction, {"policy": LEANING}),
    "weighted": (MonteCarloPrediction, OFF),
    "off-policy td": (TDPrediction, OFF),
    "n-step": (TDPrediction, {"n_steps": 3, **OFF}),
    "traces": (TDPrediction, {"trace_decay": 0.6, **OFF}),
    "true online": (TDPrediction, {"policy": LEANING, "trace_decay": 0.6, "true_online": True}),
    "tdc": (GradientTD, OFF),
    "lstd": (LSTD, OFF),
}


@pytest.mark.parametrize(("kind", "options"), ON_TABLES.values(), ids=ON_TABLES)
def test_the_defaults_learn_a_slippery_maze_and_go_on_after_loading(kind, options, tmp_path):
    env = noisy()
    predictor = kind(env, gamma=0.9, seed=0, **options).learn(1000)
    predictor.save(tmp_path / "predictor")
    loaded = Agent.load(tmp_path / "predictor", env)
    assert_same(learned(loaded), learned(predictor))
    exact = evaluate(LEANING, env, 0.9).values
    assert abs(evaluate(np.full((12, 4), 0.25), env, 0.9).values - exact).mean() > 10
    assert abs(loaded.learn(2_000_000).v - exact).mean() < 1
    assert_allclose(evaluate(loaded, env).values, exact)
    assert loaded.fused


@pytest.mark.parametrize(("kind", "options"), [ON_TABLES["lstd"], (LSPI, {})])
def test_least_squares_ignores_how_learning_is_cut_up(kind, options):
    whole = kind(noisy(), seed=0, **options).learn(900)
    parts = kind(noisy(), seed=0, **options)
    for _ in range(9):
        parts.learn(100).gamma = 0.99
        assert parts.weights.size
    assert_allclose(parts.weights, whole.weights)
    assert_allclose(copy.deepcopy(whole).weights, whole.weights)


def chain():
    """Six states, with the features and the policies to predict them with."""
    rng = np.random.default_rng(0)
    moves, rewards = rng.dirichlet(np.ones(6) / 2, (6, 2)), rng.normal(size=(6, 2))
    env = gym.make("TabularMDP-v0", model=Model.from_arrays(moves, rewards, axes="sas"))
    return env, moves, rewards, np.linalg.qr(rng.normal(size=(6, 3)))[0]


def stationary(moves):
    return np.linalg.matrix_power(moves, 1000)[0]


@pytest.mark.parametrize(
    ("kind", "options"), [(LSTD, {}), (GradientTD, {}), (GradientTD, {"variant": "gtd2"})]
)
def test_off_policy_on_features_they_find_the_td_fixed_point(kind, options):
    env, moves, rewards, phi = chain()
    target = np.tile([0.9, 0.1], (6, 1))
    weighted = phi.T * stationary(moves.mean(axis=1))
    a = weighted @ (phi - 0.5 * moves.transpose(0, 2, 1) @ target[0] @ phi)
    predictor = kind(env, target, 0.5, seed=0, features=phi, behavior_policy="random", **options)
    exact = np.linalg.solve(a, weighted @ rewards @ target[0])
    assert_allclose(predictor.learn(2_000_000).weights, exact, atol=0.03)


def test_gradient_monte_carlo_finds_the_least_squared_error():
    phi = np.array([[0, 0], [1, 0], [1, 0], [1, 1], [0, 3], [0, 1], [0, 0]], float)
    weighted = phi.T * [0, 1, 2, 3, 2, 1, 0]  # by the visits of an episode
    best = np.linalg.solve(weighted @ phi, weighted @ np.arange(7) / 6)
    predictor = MonteCarloPrediction("RandomWalk-v0", gamma=1, seed=0, features=phi)
    assert_allclose(predictor.learn(2_000_000).weights, best, atol=0.02)


def test_where_td_diverges_the_defaults_of_gradient_td_do_not():
    """Sutton and Barto's w → 2w, section 11.2: π stays in the second state, and b leaves it."""
    moves = np.tile(np.eye(2), (2, 1, 1))
    env = gym.make("TabularMDP-v0", model=Model.from_arrays(moves, np.zeros((2, 2)), axes="sas"))
    options = {"features": [[1], [2]], "behavior_policy": "random", "seed": 0}
    tdc, td = GradientTD(env, [1, 1], **options), TDPrediction(env, [1, 1], **options)
    tdc.weights = td.weights = [1]
    assert abs(tdc.learn(1_000_000).weights[0]) < 0.01
    with pytest.raises(Diverged):
        td.learn(1_000_000)


def test_a_table_that_overflows_stops_the_run():
    options = {"behavior_policy": "random", "learning_rate": 1, "seed": 0}
    with pytest.raises(Diverged):
        TDPrediction(noisy(), "optimal", **options).learn(1_000_000)


def test_coverage_ignores_terminal_states_and_is_checked_on_the_way_for_functions():
    env = noisy()
    behavior = np.where(Model.from_env(env).terminal[:, None], [1, 0, 0, 0], 0.25)
    assert TDPrediction(env, behavior_policy=behavior).learn(100).v.any()

    line = AsVector(Script([1.0, 1.0], "terminated"), [[0], [1], [2]])
    options = {"behavior_policy": lambda x: [0.5, 0.5] if x[0] < 1 else 0, "features": Identity()}
    predictor = LSTD(line, lambda x: 0, 1, seed=0, **options).learn(100)
    assert_allclose(predictor.v_values([[0], [1]]), [2, 1])
    predictor.policy = lambda x: 1
    with pytest.raises(ValueError, match="must cover"):
        predictor.learn(100)


def test_lstd_on_a_large_table_keeps_only_what_it_saw():
    env = gym.make("RandomWalk-v0", size=200_000)
    predictor = LSTD(env, gamma=1, seed=0).learn(10_000)
    assert len(predictor.memory.arrays["products"]) < 1000
    assert not predictor.v.any()


def test_lspi_gives_the_optimum_of_the_steps_so_far():
    agent = LSPI(Script([1.0, 8.0], "terminated"), 0.5, exploration=EpsilonGreedy(1), seed=0)
    assert not agent.fit().q.any()
    assert_allclose(agent.learn(40).fit().q, [[5, 5], [8, 8], [0, 0]])


def test_lspi_solves_a_slippery_maze_and_keeps_to_legal_actions():
    env = noisy(goal_reward=1)
    agent = LSPI(env, 0.9, seed=0).learn(500_000)
    assert agent.fused
    assert evaluate(agent, env).gap < 1e-3
    gambler = gym.make("Gambler-v0", goal=8)
    assert evaluate(LSPI(gambler, 1, seed=0).learn(200_000), gambler).gap < 1e-6


def test_lspi_balances_the_pole_and_keeps_its_observations_through_a_file(tmp_path):
    agent = LSPI("CartPole-v1", seed=0).learn(4000)
    assert agent.episode_lengths[-5:].mean() > 100
    agent.save(tmp_path / "agent")
    loaded = Agent.load(tmp_path / "agent", "CartPole-v1")
    assert_allclose(loaded.fit().weights, agent.fit().weights)


def test_each_has_a_name_in_studies(tmp_path):
    off_policy = {"policy": "optimal", "behavior_policy": "random"}
    predictors = "monte-carlo-prediction", "gradient-td", "lstd"
    variants = [{"agent": "lspi"}, *({"agent": name, **off_policy} for name in predictors)]
    env = {"id": "GridWorld-v0", "layout": ["S..", "..G"]}
    study = {"seeds": 2, "steps": 20_000, "env": env, "variants": variants}
    results = sweep(study, tmp_path, workers=1, progress_bar=False)
    lspi, *others = map(results.curves, results.labels)
    assert lspi.solved[:, -1].all()
    assert max(curves.v_error[:, -1].max() for curves in others) < 0.1
