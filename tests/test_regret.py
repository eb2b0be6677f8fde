"""A study's regret, against counts that are made without it."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import grid
from study_helpers import rows, run, small

from bellgym.agents import EpsilonGreedy, QLearning
from bellgym.experiments import task_returns
from bellgym.wrappers import RewardDistanceReduction

RIVER = {"id": "RiverSwim-v0"}
BEST_SWIM = 3.397264  # in 20 steps, as recomputed from the problem's definition


def curves_of(out, variant=None, **study):
    base = {"seeds": 2, "measurements": 4, "variants": [variant or {}]}
    results = run(base | study, out)
    assert not results.count(failed=True), next(results.runs(0))
    return results.curves(results.labels[0])


@pytest.mark.parametrize("budget", [{"episodes": 2000}, {"steps": 40_000}, {"steps": 40_019}])
def test_never_swimming_upstream_has_the_known_regret(tmp_path, budget):
    left = {"agent": "td-prediction", "policy": [0] * 6}
    curves = curves_of(tmp_path, left, env=RIVER, **budget)
    assert curves.episodes[0].tolist() == [0, 500, 1000, 1500, 2000]
    assert curves.regret[0] == pytest.approx(curves.episodes[0] * (BEST_SWIM - 20 * 0.005))
    assert float(rows(tmp_path / "runs.csv")[0]["regret"]) == pytest.approx(6595, abs=0.5)


def best_chance_within(lake, horizon):
    values = np.zeros(len(lake.P))
    for _ in range(horizon):
        values = [
            max(sum(p * (r + values[to] * (not end)) for p, to, r, end in x) for x in by.values())
            for by in lake.P.values()
        ]
    return values[0]


@pytest.mark.parametrize(
    ("options", "wrappers", "horizon"),
    [
        ({}, [], 100),
        ({"max_episode_steps": 9}, [], 9),
        ({}, [{"name": "TimeLimit", "max_episode_steps": 12}], 12),
    ],
)
def test_the_optimum_is_undiscounted_and_for_the_episodes_horizon(
    tmp_path, options, wrappers, horizon
):
    variant, env = {"gamma": 0.5, "wrappers": wrappers}, {"id": "FrozenLake-v1"} | options
    curves = curves_of(tmp_path, variant, env=env, episodes=800)
    lake = gym.make("FrozenLake-v1", max_episode_steps=horizon)
    agent = QLearning(lake, gamma=0.5, seed=1).learn_episodes(800)
    losses = best_chance_within(lake.unwrapped, horizon) - agent.episode_returns
    assert curves.regret[1, 1:] == pytest.approx(losses.cumsum()[199::200])
    assert curves.steps_taken[1, 1:].tolist() == agent.episode_lengths.cumsum()[199::200].tolist()


def test_shaping_changes_the_learning_but_not_what_is_counted(tmp_path):
    options = {"layout": ["S...", "...G"], "step_reward": -1, "goal_reward": 10, "max_steps": 6}
    study = {"env": {"id": "GridWorld-v0"} | options, "episodes": 60}
    curves = curves_of(tmp_path, {"wrappers": ["rdr"]}, **study)
    watched = gym.wrappers.RecordEpisodeStatistics(grid(**options), buffer_length=99)
    QLearning(RewardDistanceReduction(watched), seed=0).learn_episodes(60)
    assert curves.regret[0, -1] == 60 * (10 - 3) - sum(watched.return_queue)


def test_a_bandit_counts_more_episodes_than_the_recorder_holds(tmp_path):
    env = {"id": "Bandit-v0", "arms": [1, 3], "reward_noise": 0}
    variant = {"epsilon": 1, "wrappers": [{"name": "TimeLimit", "max_episode_steps": 5}]}
    curves = curves_of(tmp_path, variant, env=env, episodes=600_000, measurements=1, seeds=1)
    agent = QLearning(gym.make(**env), exploration=EpsilonGreedy(1), seed=0).learn(600_000)
    assert curves.regret[0, -1] == 2 * np.count_nonzero(agent.episode_returns == 1)


def test_without_a_time_limit_the_optimum_is_that_of_a_whole_episode(tmp_path):
    curves = curves_of(tmp_path, env={"id": "CliffWalking-v1"}, episodes=8)
    agent = QLearning("CliffWalking-v1", seed=0).learn_episodes(8)
    assert curves.regret[0, -1] == (-13 - agent.episode_returns).sum()


def test_an_endless_task_is_held_to_its_best_reward_per_step(tmp_path):
    left = {"agent": "td-prediction", "policy": [0] * 6}
    curves = curves_of(tmp_path, left, env=RIVER | {"max_steps": None}, steps=1000)
    assert curves.regret[1] == pytest.approx(curves.steps * (0.428622 - 0.005), rel=1e-5)


def test_each_episode_is_held_to_the_maze_in_which_it_began(tmp_path):
    options = {"layout": ["S.G", "..."], "changes": {"500": ["S#G", "..."]}}
    options |= {"step_reward": -1, "goal_reward": -1}
    curves = curves_of(tmp_path, env={"id": "GridWorld-v0"} | options, episodes=100)
    clock = regret = 0
    for length in QLearning(grid(**options), seed=0).learn_episodes(100).episode_lengths:
        regret, clock = regret + length - (2 if clock < 500 else 4), clock + length
    assert (curves.regret[0, -1], clock > 1000) == (regret, True)


@pytest.mark.parametrize("budget", [{"steps": 40}, {"episodes": 40}])
def test_ppo_is_counted_to_its_budget_and_not_to_the_end_of_its_rollout(tmp_path, budget):
    env = {"id": "Bandit-v0", "arms": [1, 3], "reward_noise": 0}
    curves = curves_of(tmp_path, {"agent": "ppo", "n_steps": 64}, env=env, seeds=1, **budget)
    assert curves.episodes[0].tolist() == [0, 10, 20, 30, 40]
    assert curves.regret[0, -1] == pytest.approx(10 * (3 - curves.training_return[0, 1:]).sum())


def test_a_budget_in_episodes_that_cannot_be_spent_is_refused(tmp_path, monkeypatch):
    study = {"seeds": 1, "episodes": 5, "env": RIVER, "variants": [{}]}
    for change, message in [
        ({"env": RIVER | {"max_steps": None}}, "ever ends"),
        ({"variants": [{"agent": "dqn"}]}, "give it steps"),
        ({"steps": 100}, "same unit"),
    ]:
        with pytest.raises(ValueError, match=message):
            run(study | change, tmp_path)
    monkeypatch.setattr(task_returns, "_MOST_STEPS_UNENDED", 1000)
    stuck = {"agent": "td-prediction", "policy": [3] * 48}
    run(study | {"env": "CliffWalking-v1", "variants": [stuck]}, tmp_path)
    assert "No episode has ended" in rows(tmp_path / "runs.csv")[0]["error"]


def test_there_is_no_regret_without_a_model(tmp_path):
    study = small(env={"id": "Positioning-v0"}, agent="cascade") | {"test_episodes": 1}
    results = run(study, tmp_path)
    assert np.isnan(results.curves("cascade").regret).all()
    with pytest.raises(ValueError, match="have no regret"):
        results.best("regret")
