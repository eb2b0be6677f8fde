"""A study hands each argument on as it was given, and keeps tasks apart that wrappers change."""

from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from study_helpers import run, small

import bellgym
from bellgym.experiments import Run, tune


class Walk(gym.Env):
    """Each action moves one way round a 3×3 torus. Only the goal pays."""

    observation_space, action_space = gym.spaces.Discrete(9), gym.spaces.Discrete(2)

    def __init__(self, goal=None, pay=None, scale=None, corner=(2, 2)):
        self.goal, self.pay = goal or corner, pay or {0: 1, 1: 1}
        self.scale = 1 if scale is None else sum(scale * 2)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.place = (0, 0)
        return 0, {}

    def step(self, action):
        row, column = self.place
        self.place = ((row + 1) % 3, column) if action else (row, (column + 1) % 3)
        ends = self.place == self.goal
        reward = float(ends * self.scale * self.pay.get(int(action), 0))
        return 3 * self.place[0] + self.place[1], reward, ends, False, {}


gym.register("TorusWalk-v0", Walk, max_episode_steps=20)


def walking(**options):
    return small(gamma=0.5) | {"steps": 3000, "env": {"id": "TorusWalk-v0"} | options}


@pytest.mark.parametrize(
    ("options", "value"),
    [
        ({"goal": (1, 1)}, 0.5),
        ({"goal": {"sweep": [(0, 1)]}}, 1),
        ({"goal": (1, {"sweep": [2]})}, 0.25),
        ({"pay": {0: 8, 1: 8}}, 1),
        ({"scale": np.array([1.0, 3.0])}, 1),
        ({"corner": [1, 0]}, 1),  # As a file must write it. The default says that it is a tuple.
    ],
)
def test_tuples_keys_and_arrays_reach_the_env(tmp_path, options, value):
    results = run(walking(**options), tmp_path)
    assert results.curves(results.best()).value[:, -1] == pytest.approx(value)


def test_a_map_takes_rewards_by_their_cells(tmp_path):
    options = {"layout": ["S.G"], "cell_rewards": {(0, 1): -5}}
    results = run(small() | {"steps": 2000, "env": {"id": "GridWorld-v0"} | options}, tmp_path)
    assert results.curves("q-learning").value[:, -1] == pytest.approx(-5 + 0.99 * 100)


def test_a_list_in_place_of_a_tuple_is_another_study(tmp_path):
    run(walking(goal=[1, 1]), tmp_path)
    with pytest.raises(ValueError, match="a different study"):
        run(walking(goal=(1, 1)), tmp_path)


def test_no_file_is_written_that_would_turn_a_tuple_into_a_list(tmp_path, capsys):
    study = walking(goal=(1, 1)) | {"variants": [{"epsilon": {"choices": [0.1, 0.5]}}]}
    tune(study, tmp_path, workers=1, progress_bar=False, report=False)
    assert not (tmp_path / "best.toml").exists()
    assert "a tuple" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("wrapper", "n_tasks"),
    [
        ({"name": "TimeLimit", "max_episode_steps": {"sweep": [3, 50]}}, 2),
        ({"name": "StickyAction", "repeat_action_probability": {"sweep": [0, 0.5]}}, 2),
        ({"name": "ClipReward", "max_reward": {"sweep": [1, 50]}}, 1),
        ({"name": "RecordEpisodeStatistics", "buffer_length": {"sweep": [1, 50]}}, 1),
    ],
)
def test_wrappers_make_another_task_if_they_change_the_optimum(tmp_path, wrapper, n_tasks):
    study = small(wrappers=[wrapper]) | {"env": {"id": "GridWorld-v0", "layout": ["S.", ".G"]}}
    assert len(run(study, tmp_path).tasks) == n_tasks


class Reluctant(gym.ActionWrapper):
    def __init__(self, env, banned):
        super().__init__(env)
        self.banned = banned

    def action(self, action):
        return 0 if action == self.banned else action


def test_a_users_wrapper_is_part_of_the_task_only_where_it_changes_the_optimum(tmp_path):
    variant = {"wrappers": [{"name": Reluctant, "banned": {"sweep": [0, 2, 3]}}]}
    study = small(**variant, gamma={"sweep": [0, 0.9]})
    results = run(study | {"env": {"id": "GridWorld-v0", "layout": ["S.", ".G"]}}, tmp_path)
    assert sorted(map(len, results.tasks.values())) == [2, 4]  # It cannot do without going right.


def test_a_time_limit_does_not_make_the_other_wrappers_part_of_the_task(tmp_path):
    bins = {"name": "DiscretizeObservation", "bins": {"sweep": [3, 5]}}
    study = small(wrappers=[{"name": "TimeLimit", "max_episode_steps": 20}, bins])
    assert len(run(study | {"env": "MountainCar-v0", "test_episodes": 1}, tmp_path).tasks) == 1


def test_a_dict_with_defaults_is_refused(tmp_path):
    with pytest.raises(ValueError, match="plain dicts"):
        run(walking(pay=Counter({1: 5})), tmp_path)


def test_a_run_that_ends_no_episode_does_not_win_by_its_regret(tmp_path):
    variant = {"learning_rate": 0.5, "epsilon": {"sweep": [0.1, 1]}}
    results = run(small(**variant) | {"env": "CliffWalking-v1", "steps": 1000}, tmp_path)
    assert not results.curves(results.labels[1]).episodes.any()
    assert results.parameters(results.best("regret")) == {"epsilon": 0.1}


def test_regret_in_the_short_corridor_is_against_the_best_way_to_draw_actions(tmp_path):
    study = small(agent="reinforce", gamma=1) | {"env": "ShortCorridor-v0", "measurements": 1}
    curves = run(study, tmp_path).curves("reinforce")
    best = curves.regret[:, -1] / curves.episodes[:, -1] + curves.training_return[:, -1]
    assert best == pytest.approx(-6 - 4 * 2**0.5)


def test_with_infinite_areas_the_setting_that_was_solved_longest_wins(tmp_path):
    variant = {"gamma": 1, "temperature": 1, "learning_rate": {"sweep": [0.6, 1]}}
    env = {"id": "GridWorld-v0", "layout": "cliff"}
    results = run({"seeds": 10, "episodes": 200, "env": env, "variants": [variant]}, tmp_path)
    means = results.to_frame().groupby("label")[["gap_area", "solved_area"]].mean()
    assert np.isinf(means.gap_area).all()
    assert results.best() == means.solved_area.idxmax() == results.labels[1]


@pytest.mark.parametrize(
    ("observation", "extractor"), [("egocentric", "FlattenExtractor"), ("image", "NatureCNN")]
)
def test_sb3_gets_a_network_that_suits_the_observation(observation, extractor):
    described = Run("GridWorld-v0", {"observation": observation}, agent="ppo")
    agent = described.make_agent(env := described.make_env(), seed=0)
    assert type(agent.policy.features_extractor).__name__ == extractor
    assert bellgym.evaluate(agent, env).gap >= 0
