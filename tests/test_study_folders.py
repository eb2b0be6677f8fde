"""A study's folder never loses a run, and never shows runs of two meanings together."""

import json
import sqlite3
from contextlib import closing
from operator import attrgetter
from pathlib import Path
from shutil import copytree

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.envs.toy_text import FrozenLakeEnv
from study_helpers import rows, run, small, tables

from bellgym.experiments import load_results, worker

STORED = Path(__file__).with_name("stored")
OLD_MEASURES = "gap", "is_optimal", "success_rate", "value", "training_return"
MEASURE = attrgetter("seed", "num_timesteps")


@pytest.fixture
def trained(monkeypatch):
    """The label and the seed of each run that is carried out."""
    carried_out, run_seeds = [], worker.run_seeds

    def counting(prepared, seeds):
        carried_out.extend((prepared.setting.label, seed) for seed in seeds)
        return run_seeds(prepared, seeds)

    monkeypatch.setattr(worker, "run_seeds", counting)
    return carried_out


def assert_holds_the_mixed_study(folder):
    results, written = load_results(folder), rows(STORED / "sweep-v1-mixed/curves.csv")
    assert (results.version, results.count(), results.count(failed=True)) == (1, 11, 1)
    for measure in OLD_MEASURES:
        found = [getattr(results.curves(label), measure).ravel() for label in results.labels]
        expected = [float(row[measure] or "nan") for row in written]
        np.testing.assert_array_equal(np.concatenate(found), expected)
    assert results.custom("shaped")[2].tolist() == [[2, 1000], [2, 2000]]
    assert "slip must be" in list(results.runs(3))[2][1]


def test_a_study_of_format_version_1_opens_whole_and_unchanged(tmp_path):
    out = copytree(STORED / "sweep-v1-mixed", tmp_path / "out")
    assert_holds_the_mixed_study(out)
    assert (out / "results.sqlite").read_bytes() == (
        STORED / "sweep-v1-mixed/results.sqlite"
    ).read_bytes()


def test_going_on_with_it_gives_todays_numbers_and_keeps_the_old(tmp_path, trained):
    out = copytree(STORED / "sweep-v1-mixed", tmp_path / "out")
    run(out / "study.toml", out, measure=MEASURE)
    assert ("plain (gamma=0.99)", 1) not in trained
    assert {("plain (gamma=0.1)", 1), ("shaped", 1)} <= set(trained)
    run(out / "study.toml", out, measure=MEASURE)
    (copy,) = out.glob("before-upgrade*")
    assert_holds_the_mixed_study(copy)
    assert tables(copy) == tables(STORED / "sweep-v1-mixed")
    fresh = run(out / "study.toml", tmp_path / "fresh", measure=MEASURE)
    for label in fresh.labels:
        upgraded, new = load_results(out).curves(label), fresh.curves(label)
        for measure in OLD_MEASURES:
            np.testing.assert_allclose(*(getattr(x, measure)[:, 1:] for x in (upgraded, new)))
    assert np.isnan(load_results(out).curves("plain (gamma=0.99)").regret).all()
    assert np.isfinite(load_results(out).curves("shaped").regret).all()


def test_old_runs_that_do_not_repeat_are_not_mixed_with_new_ones(tmp_path, trained):
    out = copytree(STORED / "sweep-v1", tmp_path / "out")
    assert load_results(out).curves("q-learning").steps.tolist() == [100, 200]
    with closing(sqlite3.connect(out / "results.sqlite")) as database, database:
        database.execute("UPDATE runs SET curve = ?", [np.full(10, 7.0).tobytes()])
    results = run(small() | {"seeds": 3}, out)
    assert results.count() == 3
    assert 7 not in results.curves("q-learning").gap


def test_an_old_folder_of_another_study_is_left_alone(tmp_path):
    out = copytree(STORED / "sweep-v1", tmp_path / "out")
    with pytest.raises(ValueError, match="different study: 'checkpoints'"):
        run(small() | {"steps": 300}, out)
    assert load_results(out).version == 1


def test_fewer_seeds_hide_runs_and_more_bring_them_back(tmp_path, trained):
    run(small() | {"seeds": 10}, tmp_path, report=True, measure=MEASURE)
    all_ten = tables(tmp_path)
    for results in run(small() | {"seeds": 3}, tmp_path, measure=MEASURE), load_results(tmp_path):
        assert results.curves("q-learning").seeds.tolist() == [0, 1, 2]
        assert results.count() == results.seeds == len(results.custom("q-learning")) == 3
    assert len(rows(tmp_path / "runs.csv")) == len(rows(tmp_path / "curves.csv")) / 3 == 3
    assert json.loads((tmp_path / "settings.json").read_text())["seeds"] == 3
    assert "<p>3 runs finished" in (tmp_path / "report.html").read_text(encoding="utf-8")
    run(small() | {"seeds": 10}, tmp_path, measure=MEASURE)
    assert (tables(tmp_path), len(trained)) == (all_ten, 10)


ROWS, BUILT = ["SF", "FG"], []


class Pond(FrozenLakeEnv):
    slippery = False

    def __init__(self, success_rate=0.5):
        BUILT.append(1)
        super().__init__(desc=ROWS, is_slippery=self.slippery, success_rate=success_rate)


def register(monkeypatch, entry_point=Pond, **options):
    spec = EnvSpec("Pond-v0", entry_point, **{"max_episode_steps": 9} | options)
    monkeypatch.setitem(gym.registry, "Pond-v0", spec)


@pytest.mark.parametrize(
    "change",
    [
        lambda patch: register(patch, max_episode_steps=10),
        lambda patch: register(patch, kwargs={"success_rate": 0.9}),
        lambda patch: register(patch, lambda: Pond(0.9)),
        lambda patch: patch.setattr(Pond, "slippery", True),
        lambda patch: patch.setattr(Pond, "close", lambda self: None),
        lambda patch: patch.setitem(globals(), "ROWS", ["SH", "FG"]),
    ],
)
def test_a_change_to_a_registered_env_is_noticed(tmp_path, monkeypatch, change):
    register(monkeypatch)
    study = small(env={"id": "Pond-v0"})
    run(study, tmp_path)
    assert run(study | {"seeds": 3}, tmp_path).count() == 3  # although BUILT has grown
    change(monkeypatch)
    with pytest.raises(ValueError, match="your own code, or the env's registration"):
        run(study, tmp_path)
