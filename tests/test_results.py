"""What a researcher does with a study: tables, areas and the best setting, on envs of any form."""

import pickle
from functools import partial
from pathlib import Path
from shutil import copytree

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from helpers import grid
from hypothesis import given
from hypothesis import strategies as st
from robot_helpers import crane_file
from study_helpers import rows, run, small, tables

from bellgym import Model, evaluate
from bellgym.agents import QLearning
from bellgym.experiments import Curves, load_results, load_study

STORED = Path(__file__).with_name("stored")
SCENE = """start_deg = [0, 0, 0]
goal_deg = [90, 10, 0]
arm = { urdf = "%scrane.urdf", locked_m = { reach = 0.2 } }
"""
FROZEN = 1e-300  # a step size that changes no value


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    rates = {"sweep": [FROZEN, 0.01, 1.0]}
    variants = [
        {"name": "swept", "learning_rate": rates, "initial_q": 100, "epsilon": 0.1},
        {"name": "fixed", "learning_rate": 0.02, "initial_q": 100, "epsilon": 0.1},
        {"name": "other", "env": {"start": {"sweep": [[1, 1]]}}},
    ]
    study = small() | {"steps": 10**6, "measurements": 9, "spacing": "log", "variants": variants}
    return run(study, tmp_path_factory.mktemp("results"))


@pytest.mark.parametrize(("name", "curves"), [("runs.csv", False), ("curves.csv", True)])
def test_a_frame_is_what_pandas_reads_from_the_file(results, name, curves):
    written = pd.read_csv(results.folder / name)
    texts = ["setting"] if curves else ["setting", "error"]
    frame = results.to_frame(curves).drop(columns=texts)
    pd.testing.assert_frame_equal(frame, written.drop(columns=texts))
    assert len(frame) == 10 * (10 if curves else 1)


def test_each_swept_key_is_a_column_also_where_it_is_fixed(results):
    frame = results.to_frame()[::2]
    np.testing.assert_array_equal(frame.learning_rate, [FROZEN, 0.01, 1, 0.02, np.nan])
    assert frame["env.start"].dropna().tolist() == ["[1, 1]"]


def test_a_swept_key_does_not_replace_a_measure(tmp_path):
    frame = run(small(steps={"sweep": [10, 20]}), tmp_path).to_frame(curves=True)
    assert frame.groupby("swept_steps").steps.unique().map(list).tolist() == [
        [0, 5, 10],
        [0, 10, 20],
    ]


def test_curves_begin_with_the_untrained_agent(results):
    curves, env = results.curves("fixed"), gym.make("GridWorld-v0")
    assert curves.steps[0] == 0
    assert curves.gap[0, 0] == evaluate(QLearning(env, initial_q=100, seed=0), env).gap > 0


def test_of_two_that_end_optimal_the_quicker_is_best(results):
    assert results.curves("fixed").gap[:, -1].tolist() == [0, 0]
    order = results.ranking(task="GridWorld-v0")
    assert [results.parameters(x)["learning_rate"] for x in order] == [1, 0.02, 0.01, FROZEN]
    assert results.best("steps_to_solve", variant="swept") == "swept (learning_rate=1.0)"
    assert results.best("value_area", variant="fixed") == "fixed"


def test_settings_on_different_tasks_are_not_ranked(results):
    with pytest.raises(ValueError, match="task='GridWorld-v0'"):
        results.best()


@given(st.lists(st.tuples(st.integers(1, 30), st.floats(-9, 9)), min_size=1, max_size=8))
def test_an_area_is_the_mean_over_all_steps(stretches):
    widths, heights = map(np.array, zip(*stretches, strict=True))
    gaps = np.array([[np.inf, *heights]])
    curves = Curves(np.array([0]), np.cumsum([0, *widths]), *[gaps] * 8)
    assert curves.score("gap_area") == pytest.approx([heights.repeat(widths).mean()])


def test_a_study_of_the_first_release_gives_its_frame_and_its_best(tmp_path):
    old = load_results(copytree(STORED / "sweep-v1-mixed", tmp_path / "old"))
    for name, curves in {"runs.csv": False, "curves.csv": True}.items():
        written = pd.read_csv(old.folder / name).drop(columns=["setting", "error"], errors="ignore")
        pd.testing.assert_frame_equal(old.to_frame(curves)[written.columns], written)
    assert old.to_frame().gamma[:6].tolist() == [0.1] * 3 + [0.99] * 3
    with pytest.raises(ValueError, match="not judged alike"):  # Each had its own γ.
        old.best("gap", variant="plain")
    assert old.best("training_return", variant="plain") == "plain (gamma=0.99)"
    assert load_results(STORED / "sweep-v1").best() == "q-learning"


def corridor(length=3):
    return grid(["S" + "." * length + "G"])


def test_an_env_may_be_a_model_or_a_function_that_makes_either(tmp_path):
    model = Model.from_env(corridor())
    named = small(env={"layout": ["S...G"]})
    expected = run(named, tmp_path / "named").curves("q-learning")
    forms = [model, corridor, lambda: model, partial(corridor, 3), {"id": corridor, "length": 3}]
    for k, env in enumerate([*forms, {"id": "TabularMDP-v0", "model": model}]):
        found = run(small() | {"env": env}, tmp_path / str(k)).curves("q-learning")
        assert found.gap[:, -1].tolist() == expected.gap[:, -1].tolist()
        assert found.training_return[:, -1].tolist() == [100, 100]


def test_they_reach_other_processes_and_each_is_a_task(tmp_path):
    envs = [Model.from_env(corridor()), lambda: corridor(1), lambda: corridor(2)]
    study = small() | {"env": {"sweep": envs}}
    assert list(run(study, tmp_path / "one").tasks) == ["Model", "lambda", "lambda 2"]
    run(study, tmp_path / "two", workers=2)
    assert tables(tmp_path / "one") == tables(tmp_path / "two")
    envs[0] = Model.from_env(corridor(4))
    with pytest.raises(ValueError, match="different study"):
        run(study, tmp_path / "one")


def test_an_env_that_runs_would_share_is_refused(tmp_path):
    env = corridor()
    for given_env, message in [
        (env, "a function"),
        (lambda: env, "new env"),
        (lambda: None, "return one"),
    ]:
        with pytest.raises(ValueError, match=message):
            run(small() | {"env": given_env}, tmp_path)


@pytest.mark.parametrize(
    ("env", "before", "after"),
    [
        ('id = "Racetrack-v0"\ntrack = "x.txt"', "S..G", "S...G"),
        (
            'id = "GridWorld-v0"\nlayout = "S.G\\n..."\nchanges = { 9 = "x.txt" }',
            "S#G\n...",
            "S.G\n#..",
        ),
        (
            'id = "GridWorld-v0"\nlayout = "S.G\\n..."\nchanges = [[9, "x.txt"]]',
            "S#G\n...",
            "S.G\n#..",
        ),
    ],
)
def test_files_lie_beside_the_study_and_travel_with_it(tmp_path, env, before, after):
    (tmp_path / "study.toml").write_text(f"seeds = 1\nsteps = 20\n[env]\n{env}\n[[variants]]")
    (tmp_path / "x.txt").write_text(before)
    study = load_study(tmp_path / "study.toml")
    (tmp_path / "x.txt").unlink()
    assert run(study, tmp_path / "out").count() == 1
    (tmp_path / "x.txt").write_text(after)
    with pytest.raises(ValueError, match="'attachments'"):
        run(tmp_path / "study.toml", tmp_path / "out")


@pytest.mark.parametrize("scene", ['scene = "arm/scene.toml"', "[env.scene]\n" + SCENE % "arm/"])
def test_a_scenes_urdf_is_found_watched_and_sent_along(tmp_path, scene):
    (folder := tmp_path / "arm").mkdir()
    (folder / "scene.toml").write_text(SCENE % "")
    urdf, path = crane_file(folder), tmp_path / "study.toml"
    path.write_text(f'seeds = 1\nsteps = 9\n[[variants]]\n[env]\nid = "RobotArm-v0"\n{scene}')
    (before,) = load_study(path).settings
    urdf.write_text(urdf.read_text() + "\n")
    assert load_study(path).settings[0].described() != before.described()
    urdf.unlink()
    with pickle.loads(pickle.dumps(before)).unpacked() as arrived:
        assert len(arrived.env_options["scene"].arm.joints) == 3


class Fading(gym.Env):
    """Two steps to the right pay 1, less a little for each step that was taken."""

    observation_space, action_space = gym.spaces.Discrete(3), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.clock = int(self.np_random.normal() > 0), 0
        return self.place, {}

    def step(self, action):
        self.place, self.clock = self.place + action, self.clock + 1
        return self.place, (self.place == 2) * 0.99 ** (self.clock - 1), self.place == 2, False, {}


@pytest.mark.parametrize("wrappers", [[], [{"name": "TimeLimit", "max_episode_steps": 50}]])
def test_explore_gives_a_model_to_an_env_that_needs_its_arguments(tmp_path, wrappers):
    explore = {"seeds": range(4), "ignore": ["clock"]}
    study = small(gamma=0.5, wrappers=wrappers) | {"env": Fading, "explore": explore}
    run(study, tmp_path)
    starts = [Fading().reset(seed=seed)[0] for seed in range(4)]
    first, _ = rows(tmp_path / "runs.csv")
    assert float(first["value"]) == pytest.approx(np.mean([[0.5, 1][x] for x in starts]))
    assert (first["gap"], first["regret"]) == ("0.0", "")
