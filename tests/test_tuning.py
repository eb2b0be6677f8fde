"""`tune` finds good values, reports them on fresh seeds, and survives being killed."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tomllib

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from study_helpers import rows, run, small, tables, wait_for_runs
from typer.testing import CliRunner

from bellgym import Model
from bellgym.agents import QLearning
from bellgym.cli import app
from bellgym.experiments import load_results, load_study, tune, worker
from bellgym.experiments.measuring import Judge
from bellgym.experiments.tuning.plan import load_plan
from bellgym.experiments.tuning.proposing import propose
from bellgym.experiments.tuning.ranges import Interval, Space

RATES = {"range": [0.01, 1], "log": True}
STUDY = """
seeds = 3
steps = 3000
measurements = 3
[env]
id = "GridWorld-v0"
layout = "map.txt"
slip = 0.2
step_reward = -1
[tune]
trials = 11
seeds = 2
measure = "gap_area"
[[variants]]
name = "fixed rate"
learning_rate = { range = [0.01, 1], log = true }
gamma = { range = [0.5, 0.95] }
[[variants]]
name = "exploring"
gamma = 0.9
epsilon = { choices = [0.1, 0.3, 1.0] }
[[variants]]
name = "untuned"
gamma = 0.9
"""


def tuned(study, out, **options):
    return tune(study, out, **{"workers": 1, "progress_bar": False, "report": False} | options)


def study_file(folder, text=STUDY):
    (folder / "map.txt").write_text("S....\n.###.\n...HG")
    (folder / "study.toml").write_bytes(text.encode())
    return folder / "study.toml"


def outputs(out):
    return *tables(out), (out / "trials.csv").read_bytes(), (out / "winners.json").read_bytes()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuning")
    return tuned(study_file(folder), folder / "out")


def test_a_swept_value_keeps_its_column_among_the_winners(tmp_path):
    study = small(epsilon={"choices": [0.1, 0.5]})
    study["env"]["slip"] = {"sweep": [0.0, 0.2]}
    results = tuned(study, tmp_path / "tuned")
    assert [one.label for one in results.winners] == results.labels
    assert sorted(set(results.to_frame()["env.slip"])) == [0.0, 0.2]
    run(tmp_path / "tuned" / "best.toml", tmp_path / "again")
    assert tables(tmp_path / "again") == tables(tmp_path / "tuned")


def test_a_sweep_within_a_range_gives_a_winner_for_each_value(tmp_path):
    results = tuned(small(epsilon={"choices": [0.05, {"sweep": [0.1, 0.5]}]}), tmp_path)
    assert [one.label for one in results.winners] == results.labels
    assert len(results.labels) == 2


def test_winners_of_a_newer_format_are_refused(results, tmp_path):
    shutil.copy(results.folder / "results.sqlite", tmp_path)
    (tmp_path / "winners.json").write_text('{"version": 2, "winners": []}')
    with pytest.raises(ValueError, match="version 2, which needs a newer bellgym"):
        _ = load_results(tmp_path).winners


def test_each_method_wins_with_its_own_best_trial(results):
    trials = load_results(results.folder / "search").to_frame()
    assert results.labels == ["fixed rate", "exploring", "untuned"]
    assert [(x.label, x.trials) for x in results.winners] == [("fixed rate", 11), ("exploring", 3)]
    for winner in results.winners:
        own = trials[trials.variant == winner.label]
        means = own.groupby(list(winner.parameters)).gap_area.mean()
        assert np.ravel(means.idxmin()).tolist() == list(winner.parameters.values())
        assert winner.search_score == pytest.approx(means.min())


def test_one_gamma_judges_every_trial_and_every_winner(results):
    settings = load_results(results.folder / "search").settings + results.settings
    assert {setting["eval_gamma"] for setting in settings} == {0.95}


def test_the_winners_are_measured_on_seeds_that_did_not_choose_them(results):
    assert set(load_results(results.folder / "search").to_frame().seed) == {10**7, 10**7 + 1}
    assert set(results.to_frame().seed) == {0, 1, 2}


def test_without_a_model_they_are_also_tested_on_other_episodes(tmp_path, monkeypatch):
    played = {}

    def play(judge, agent, seed):
        played.setdefault(agent.seed < 10**7, set()).add(seed)
        return 0.0, 0.0

    monkeypatch.setattr(Judge, "_exact_model", lambda judge: None)
    monkeypatch.setattr(Judge, "_play", play)
    tuned(small(learning_rate=RATES) | {"tune": {"trials": 1, "seeds": 1}}, tmp_path)
    assert len(played[True]) == len(played[False]) == 50
    assert not played[True] & played[False]


def test_the_written_study_repeats_the_result_from_anywhere(results, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(results.folder / "best.toml", "again")
    assert tables(tmp_path / "again") == tables(results.folder)


def test_a_model_and_a_class_are_written_into_it_too(tmp_path):
    study = small(agent=QLearning, learning_rate=RATES) | {"tune": {"trials": 2, "seeds": 1}}
    tuned(study | {"env": Model.from_env(gym.make("FrozenLake-v1"))}, tmp_path / "out")
    run(tmp_path / "out/best.toml", tmp_path / "again")
    assert tables(tmp_path / "again") == tables(tmp_path / "out")


def test_a_function_is_tuned_on_but_cannot_be_written(tmp_path, capsys):
    study = small(learning_rate=RATES) | {"tune": {"trials": 2, "seeds": 1}}
    assert tuned(study | {"env": lambda: gym.make("GridWorld-v0")}, tmp_path).count() == 2
    assert "no best.toml" in capsys.readouterr().err


def test_a_killed_search_goes_on_to_the_same_end(tmp_path, monkeypatch):
    study = study_file(tmp_path, STUDY.replace("steps = 3000", "steps = 1_000_000"))
    out = tmp_path / "killed"
    command = [sys.executable, "-m", "bellgym", "tune", study, "--out", out, "--workers", "2"]
    with subprocess.Popen(command, start_new_session=True) as process:
        wait_for_runs(out / "search", process, more_than=8)
        os.killpg(process.pid, signal.SIGKILL)
    assert 8 < (stored := load_results(out / "search").count()) < 28
    seeds, run_seeds = [], worker.run_seeds
    monkeypatch.setattr(worker, "run_seeds", lambda x, s: seeds.extend(s) or run_seeds(x, s))
    tuned(study, out)
    assert len(seeds) == 28 - stored + 9
    tuned(study, tmp_path / "whole")
    assert outputs(out) == outputs(tmp_path / "whole")


def test_more_trials_extend_a_search_and_keep_the_earlier_result(results, tmp_path):
    first = tuned(study_file(tmp_path, STUDY.replace("= 11", "= 1")), tmp_path / "out")
    before = tables(first.folder)
    typed = "\ufeff" + STUDY.replace("\n", " \r\n").replace("gap_area", " Gap_Area")
    tuned(study_file(tmp_path, typed), first.folder)
    assert outputs(first.folder) == outputs(results.folder)
    assert tables(first.folder / "earlier-1") == before


def test_a_folder_of_another_search_or_study_is_left_alone(tmp_path):
    study = small(learning_rate=RATES) | {"tune": {"trials": 1, "seeds": 1}}
    tuned(study, tmp_path / "out")
    for change in ({"steps": 300}, {"test_episodes": 3}):
        with pytest.raises(ValueError, match="different search"):
            tuned(study | change, tmp_path / "out")
    run(small(), tmp_path / "swept")
    with pytest.raises(ValueError, match="already holds"):
        tuned(study, tmp_path / "swept")


def test_each_swept_value_gets_a_winner_and_the_command_prints_them(tmp_path):
    text = STUDY[: STUDY.index('[[variants]]\nname = "exploring"')].replace("= 11", "= 2")
    study = study_file(tmp_path, text.replace("0.2", "{ sweep = [0.0, 0.2] }"))
    words = ["tune", str(study), "--out", str(tmp_path / "out"), "--workers", "1", "--json"]
    printed = json.loads(CliRunner().invoke(app, words).stdout)["winners"]
    written = tomllib.loads((tmp_path / "out/best.toml").read_text())["variants"]
    assert [one["env"]["slip"]["sweep"] for one in written] == [[0], [0.2]]
    for winner, variant in zip(printed, written, strict=True):
        own = [row for row in rows(tmp_path / "out/runs.csv") if row["label"] == winner["label"]]
        assert winner["parameters"].items() <= variant.items()
        assert winner["mean"] == pytest.approx(np.mean([float(row["gap_area"]) for row in own]))


class Fragile(QLearning):
    def check_health(self):
        if self.learning_rate > 0.2 and self.seed % 2:
            raise ValueError("It has diverged.")


def test_a_trial_does_not_win_by_the_runs_that_survived(tmp_path):
    study = small(agent=Fragile, learning_rate={"choices": [1e-300, 0.5]}, initial_q=100)
    study |= {"steps": 9000, "tune": {"seeds": 2}}
    assert tuned(study, tmp_path / "a").winners[0].parameters == {"learning_rate": 1e-300}
    assert [row["failed_runs"] for row in rows(tmp_path / "a/trials.csv")] == ["0", "1"]


def test_proposals_close_in_on_a_known_optimum():
    space = Space({"x": {"range": [1e-4, 1], "log": True}, "n": {"range": [1, 9], "integer": True}})

    def loss(point):
        return abs(np.log10(point["x"]) + 3) + abs(point["n"] - 7) / 2

    points = []
    for number in range(40):
        points.append(propose(space, sorted(points, key=loss), points, number))
    losses = list(map(loss, points))
    assert min(losses) < 0.1
    assert np.median(losses[-15:]) < np.median(losses[:8]) / 2
    assert all(type(point["n"]) is int for point in points)


def test_a_range_within_a_choice_counts_only_where_it_is_chosen():
    warm = {"type": "Boltzmann", "temperature": {"range": [1, 2], "integer": True}}
    space, points = Space({"exploration": {"choices": [{"type": "Greedy"}, warm]}}), []
    while point := propose(space, points, points, len(points)):
        points.append(point)
    chosen = [space.at(point)["exploration",] for point in points]
    assert sorted(one.get("temperature", 0) for one in chosen) == [0, 1, 2]


@given(st.floats(1e-9, 1e6), st.floats(1.0001, 1e6), st.floats(0, 1), st.booleans())
def test_rounding_stays_in_the_range_and_near_the_value(low, factor, share, log):
    high = low * factor
    value = min(high, low + share * (high - low))
    rounded = Interval(low, high, log, False).rounded(value)
    assert low <= rounded <= high
    assert abs(rounded - value) <= 1e-3 * (value * np.log(factor) if log else high - low)


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (small(epsilon={"sweep": [0.1, 0.2]}), "nothing to tune"),
        (small(epsilon={"range": [0.5, 0.1]}), "from a lower number"),
        (small(epsilon={"range": [0, 0.5], "log": True}), "begin above 0"),
        (small(epsilon={"range": [0.1, 0.2, 0.3]}), "choices"),
        (small(epsilon={"range": [0.1, 2]}), "epsilon=2"),
        (small(epsilon={"range": [0.1, 0.2], "logs": True}), "Did you mean 'log'"),
        (small(epsilon={"choices": []}), "one or more"),
        (small(agent="sarsa", n_steps={"range": [1, 8]}), "integer = true"),
        (small(env={"slip": {"range": [0, 0.5]}}), "env.slip cannot be tuned"),
        (small(agent="td-prediction", gamma={"range": [0.5, 0.9]}), "change its task"),
        (small(epsilon=RATES) | {"tune": {"trails": 3}}, "Did you mean 'trials'"),
        (small(epsilon=RATES) | {"trials": 3}, r"belongs in the table \[tune\]"),
        (small(epsilon=RATES) | {"tune": {"measure": "area"}}, "gap_area"),
    ],
)
def test_mistakes_fail_before_any_work(study, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        tuned(study, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_swept_agents_are_methods_under_their_own_names():
    plan = load_plan(small(agent={"sweep": ["sarsa", "q-learning"]}, epsilon=RATES))
    assert [method.label for method in plan.methods] == ["sarsa", "q-learning"]


def test_a_sweep_of_ranges_is_sent_to_tune():
    with pytest.raises(ValueError, match="bellgym tune"):
        load_study(small(epsilon=RATES))
    (setting,) = load_study(small(env={"range": [0, 5]})).settings  # an env's own argument
    assert setting.run.env_options == {"range": [0, 5]}
