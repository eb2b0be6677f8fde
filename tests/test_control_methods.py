"""What the book's control methods share: good defaults, exact limits, files and refusals."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from agent_helpers import learned, noisy, rms
from helpers import assert_same, grid
from space_helpers import huge, numbered

from bellgym import evaluate, solve
from bellgym.agents import (
    ActorCritic,
    Agent,
    DifferentialSarsa,
    DynaQPlus,
    EpsilonGreedy,
    ExpectedSarsa,
    Greedy,
    LinearExpectedSarsa,
    LinearQ,
    MonteCarlo,
    PrioritizedSweeping,
    QLearning,
    Reinforce,
)
from bellgym.experiments import sweep

METHODS = {
    "monte-carlo": MonteCarlo,
    "tree-backup": partial(QLearning, n_steps=4),
    "differential-sarsa": DifferentialSarsa,
    "dyna-q-plus": DynaQPlus,
    "prioritized-sweeping": PrioritizedSweeping,
    "reinforce": Reinforce,
    "actor-critic": ActorCritic,
}
each_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
MAZES = [
    partial(grid, ["S..#.", ".#.#.", ".#...", ".##.#", "....G"], slip=0.2),
    partial(
        grid, ["S.#...", ".#..#.", "...#..", ".#...G"], slip=0.1, step_reward=-1, goal_reward=0
    ),
]


@each_method
@pytest.mark.parametrize("maze", MAZES, ids=["prize", "costs"])
def test_the_defaults_learn_a_slippery_maze(method, maze):
    for seed in range(3):
        agent = method(maze(), seed=seed).learn(200_000)
        judged = evaluate(agent, agent.env)
        assert agent.fused
        assert judged.gap < 0.02 * abs(judged.optimal_value)


@each_method
def test_learning_can_be_split_saved_and_resumed(method, tmp_path):
    agent = method(noisy(), seed=0).learn(777).learn(1223)
    assert_same(learned(agent), learned(method(noisy(), seed=0).learn(2000)))
    agent.save(tmp_path / "agent.npz")
    loaded = Agent.load(tmp_path / "agent.npz", noisy())
    assert repr(loaded.settings) == repr(agent.settings)
    assert_same(learned(loaded), learned(agent))
    assert loaded.learn(500).weights.tolist() != agent.weights.tolist()


@pytest.mark.parametrize("method", [DynaQPlus, PrioritizedSweeping, ActorCritic])
def test_illegal_actions_stay_out(method):
    agent = method("AccessControl-v0", seed=0).learn(20_000)
    assert np.isneginf(agent.weights[1, :4]).all()  # No server is free.
    assert np.isfinite(agent.weights).sum() == agent.weights.size - 4


@pytest.mark.parametrize("name", ["monte-carlo", "prioritized-sweeping"])
def test_a_table_that_grows_learns_the_same(name):
    method = partial(METHODS[name], exploration=EpsilonGreedy(0.3), seed=0)
    growing, whole = method(huge()).learn(2000), method(numbered()).learn(2000)
    assert growing.env.log == whole.env.log


def test_monte_carlo_and_expected_tree_backup_learn_the_values_of_their_own_policy():
    for method in (MonteCarlo, partial(ExpectedSarsa, n_steps=3)):
        agent = method(noisy(), 0.9, exploration=EpsilonGreedy(0.5), seed=0).learn(3_000_000)
        live = agent.q.any(axis=1)
        exact = evaluate(agent, agent.env, deterministic=False).q
        assert rms(agent.q[live] - exact[live]) < 1  # of rewards from −100 to 100


@pytest.mark.parametrize(
    "method",
    [
        partial(QLearning, n_steps=3),
        partial(LinearQ, n_steps=3),
        partial(MonteCarlo, off_policy=True),
    ],
)
def test_off_policy_methods_learn_the_optimal_values_while_exploring(method):
    env = grid(["S.H", "..G"], slip=0.2, start="random")
    agent = method(env, 0.9, exploration=EpsilonGreedy(0.7), seed=0).learn(2_000_000)
    live = [0, 1, 3, 4]
    assert rms(agent.q[live] - solve(env, 0.9).q[live]) < 2  # of rewards from −100 to 100


def test_differential_sarsa_learns_the_gain_of_its_own_policy():
    env = gym.make("AccessControl-v0")
    agent = DifferentialSarsa(env, seed=0, average_rate=1e-5).learn(5_000_000)
    assert evaluate(agent, env, criterion="average").value == pytest.approx(2.7476, abs=0.01)
    exact = evaluate(agent, env, criterion="average", deterministic=False).value
    assert agent.average_reward == pytest.approx(exact, abs=0.03)


def test_differential_sarsa_runs_episodes_together():
    agent = DifferentialSarsa(grid(["S...G"]), 0.99, 0.1, Greedy(), seed=0).learn(100_000)
    assert agent.average_reward == pytest.approx(100 / 4)


@pytest.mark.parametrize(
    ("method", "settings", "reason"),
    [
        (MonteCarlo, {"replay": True}, "cannot use replay: it learns from the returns"),
        (MonteCarlo, {"trace_decay": 0.5}, "whole return"),
        (MonteCarlo, {"off_policy": True, "learning_rate": 0.1}, "weighted mean"),
        (
            MonteCarlo,
            {"off_policy": True, "exploration": Greedy()},
            "every action to have a chance",
        ),
        (MonteCarlo, {"features": np.eye(12), "initial_q": 1}, "initial_q is for tables"),
        (QLearning, {"n_steps": 2, "replay": True}, "consecutive steps"),
        (LinearExpectedSarsa, {"n_steps": 2, "replay": True}, "consecutive steps"),
        (QLearning, {"n_steps": 2, "trace_decay": 0.5}, "two ways to look ahead"),
        (DifferentialSarsa, {"replay": True}, "along its own run"),
        (DynaQPlus, {"gamma": 1}, "without limit"),
        (PrioritizedSweeping, {"replay": True}, "count each replayed step"),
        (Reinforce, {"exploration": Greedy()}, "drawing from the policy"),
    ],
)
def test_what_makes_no_sense_is_refused_with_the_reason(method, settings, reason):
    with pytest.raises(ValueError, match=reason):
        method(noisy(), **settings)


def test_an_assignment_and_a_study_get_the_reason_too(tmp_path):
    with pytest.raises((ValueError, AttributeError), match="whole episodes"):
        MonteCarlo(noisy()).replay = True
    variants = [{"agent": "monte-carlo", "replay": True}]
    with pytest.raises(ValueError, match="whole episodes"):
        sweep(
            {"seeds": 1, "steps": 9, "env": {"id": "GridWorld-v0"}, "variants": variants}, tmp_path
        )


def test_a_study_takes_the_methods_by_name(tmp_path):
    variants = [{"agent": name} for name in METHODS if name != "tree-backup"]
    env = {"id": "GridWorld-v0", "layout": ["S..", "..G"]}
    study = {"seeds": 1, "steps": 50_000, "env": env, "variants": variants}
    results = sweep(study, tmp_path, workers=1, progress_bar=False)
    assert [results.curves(label).solved[0, -1] for label in results.labels] == [1] * len(variants)
