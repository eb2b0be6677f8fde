import json
import os
import re
import resource
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress

import numpy as np
import pytest
from distributed import Client
from helpers import grid, python
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from study_helpers import rows, run, small, tables, wait_for_runs

from bellgym import evaluate
from bellgym.agents import QLearning
from bellgym.experiments import Run, load_results, load_study, statistics, sweep
from bellgym.wrappers import RewardDistanceReduction

STUDY = """
seeds = 4
steps = 3000
[env]
id = "GridWorld-v0"
layout = "map.txt"
slip = 0.1
[[variants]]
name = "plain"
learning_rate = { sweep = [0.1, 0.5] }
[[variants]]
name = "shaped"
agent = "q-learning"
wrappers = ["rdr"]
"""
LONG = STUDY.replace("seeds = 4", "seeds = 60").replace("steps = 3000", "steps = 1_000_000")
MAP = ["S....", ".###.", "...HG"]


def study_file(folder, text=STUDY):
    (folder / "map.txt").write_text("\n".join(MAP))
    (folder / "study.toml").write_bytes(text.encode())
    return folder / "study.toml"


@pytest.fixture(scope="module")
def long_study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    run(study_file(folder, LONG), folder / "out")
    return folder / "study.toml", tables(folder / "out")


def test_a_run_is_what_the_library_gives_on_the_unshaped_task(tmp_path):
    results = run(study_file(tmp_path), tmp_path / "out")
    env = grid(MAP, slip=0.1)
    agent = QLearning(RewardDistanceReduction(env), seed=3)
    assert results.curves("shaped").gap[3, 1] == evaluate(agent.learn(150), env).gap
    table = rows(tmp_path / "out/runs.csv")
    assert [(row["variant"], row["setting"]) for row in table[::4]] == [
        ("plain", "learning_rate=0.1"),
        ("plain", "learning_rate=0.5"),
        ("shaped", ""),
    ]
    assert float(table[-1]["gap"]) == evaluate(agent.learn(2850), env).gap
    assert len(rows(tmp_path / "out/curves.csv")) == 12 * 21
    assert "numba" in json.loads((tmp_path / "out/settings.json").read_text())["versions"]


def test_workers_extension_and_file_form_change_nothing(tmp_path):
    run(study_file(tmp_path), tmp_path / "whole")
    run(
        study_file(tmp_path, STUDY.replace("seeds = 4", "seeds = 2")), tmp_path / "parts", workers=2
    )
    run(
        study_file(tmp_path, "\ufeff" + STUDY.replace("\n", " \r\n")), tmp_path / "parts", workers=2
    )
    assert tables(tmp_path / "whole") == tables(tmp_path / "parts")


def test_another_study_is_refused(tmp_path):
    out = tmp_path / "out"
    run(study_file(tmp_path), out)
    before = tables(out)
    (tmp_path / "map.txt").write_text("S.G")
    for other in (tmp_path / "study.toml", small()):
        with pytest.raises(ValueError, match="different study"):
            run(other, out)
    assert tables(out) == before
    (tmp_path / "runs.csv").write_text("mine")
    with pytest.raises(ValueError, match="already holds"):
        run(small(), tmp_path)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_goes_on_to_the_same_results(long_study, tmp_path, how):
    study, expected = long_study
    process = subprocess.Popen(
        [sys.executable, "-m", "bellgym", "sweep", study, "--out", tmp_path, "--workers", "2"],
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for_runs(tmp_path, process)
    os.killpg(process.pid, how)
    assert process.wait(60) == (130 if how == signal.SIGINT else -9)
    assert 0 < load_results(tmp_path).count() < 180
    run(study, tmp_path)
    assert tables(tmp_path) == expected


def test_a_full_disk_loses_nothing(long_study, tmp_path):
    study, expected = long_study
    finished = python(
        *("-m", "bellgym", "sweep", study, "--out", tmp_path, "--workers", "1"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000)),
    )
    assert finished.returncode == 2
    assert "Traceback" not in finished.stderr
    assert 0 < load_results(tmp_path).count() < 180
    run(study, tmp_path)
    assert tables(tmp_path) == expected


def test_a_dask_cluster_that_loses_a_worker(long_study, tmp_path):
    study, expected = long_study
    contact = [
        "--scheduler-file",
        tmp_path / "scheduler.json",
        "--host",
        "127.0.0.1",
        "--no-dashboard",
    ]
    contact += ["--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*arguments, **options):
            process = stack.enter_context(
                subprocess.Popen([sys.executable, "-m", *arguments], **options)
            )
            stack.callback(process.kill)
            return process

        start("dask", "scheduler", *contact, "--port", "0")
        workers = [
            start("dask", "worker", *contact, "--nthreads", "1", "--no-nanny", cwd=tmp_path)
            for _ in "ab"
        ]
        with Client(scheduler_file=str(contact[1]), timeout="120s") as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        # The workers run elsewhere, so the map's relative path means nothing to them.
        command = (
            "bellgym",
            "sweep",
            study.name,
            "--out",
            tmp_path / "out",
            "--scheduler",
            address,
        )
        process = start(*command, cwd=study.parent)
        wait_for_runs(tmp_path / "out", process, more_than=5)
        workers[0].kill()
        assert process.wait(300) == 0
    assert tables(tmp_path / "out") == expected


def test_failed_runs_are_recorded_and_the_others_finish(tmp_path):
    (tmp_path / "fragile.py").write_text("""if True:
        import os, gymnasium
        from gymnasium.envs.toy_text import CliffWalkingEnv

        class Fragile(gymnasium.Wrapper):
            def step(self, action):
                if self.number == 1:
                    raise RuntimeError("=broken <b>")
                if self.number == 2:
                    os._exit(1)
                return super().step(action)

        def make(number):
            env = Fragile(CliffWalkingEnv())
            env.number = number
            return env

        gymnasium.register("Fragile-v0", make, max_episode_steps=5)
    """)
    text = "seeds = 5\nsteps = 20\ntest_episodes = 1\n"
    text += '[env]\nid = "fragile:Fragile-v0"\nnumber = "seed"\n[[variants]]'
    study_file(tmp_path, text)
    finished = python(
        "-m", "bellgym", "sweep", "study.toml", "--out", "out", "--workers", "2", cwd=tmp_path
    )
    assert finished.returncode == 1, finished.stderr
    errors = [row["error"] for row in rows(tmp_path / "out/runs.csv")]
    assert errors == ["", "RuntimeError: =broken <b>", "The run killed its worker.", "", ""]
    assert "&lt;b&gt;" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_names_stay_text(tmp_path):
    name = '=1+1 <script>alert("$\\x{$")</script>'
    study = small(name=name)
    study["variants"].append({"name": "_other", "agent": "sarsa"})
    run(study, tmp_path, report=True)
    assert rows(tmp_path / "runs.csv")[0]["variant"] == "'" + name
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert "http" not in re.sub('base64,[^"]*', "", page)


def test_sb3_is_repeatable_and_undisturbed_by_measuring(tmp_path):
    study = small(agent="ppo", n_steps=64)
    once = run(study | {"measurements": 1}, tmp_path / "a").curves("ppo")
    often = run(study | {"measurements": 5}, tmp_path / "b").curves("ppo")
    assert once.value[:, -1].tolist() == often.value[:, -1].tolist()
    assert often.gap.shape == (2, 6)


def test_envs_without_a_model_are_measured_over_episodes(tmp_path):
    study = small(env={"id": "Positioning-v0"}, agent="cascade")
    study |= {"steps": 20_000, "test_episodes": 3}
    curves = run(study, tmp_path / "a", report=True).curves("cascade")
    assert np.isnan(curves.gap).all()
    assert curves.success_rate[:, -1].tolist() == [1, 1]
    assert curves.value[:, -1].tolist() == [100, 100]
    cards = run(small(env={"id": "Blackjack-v1"}), tmp_path / "b", report=True).curves("q-learning")
    assert (cards.gap >= 0).all()
    assert (abs(cards.value) <= 1).all()


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (small() | {"seed": 3}, "Did you mean 'seeds'"),
        (small() | {"steps": -1}, "steps"),
        (small(learning_rat=0.1), "Did you mean 'learning_rate'"),
        (small(agent="ppo", n_step=3), "Did you mean 'n_steps'"),
        (small(agent="qlearning"), "Did you mean 'q-learning'"),
        (small(wrappers=["rd"]), "Did you mean 'rdr'"),
        (small(wrappers=[{"name": "bp", "penalti": 2}]), "Did you mean 'penalty'"),
        (small(wrappers=[{"name": "rdr", "bonuss": 2}]), "Did you mean 'bonus'"),
        (small(env={"slipp": 0.1}), "Did you mean 'slip'"),
        (small(env={"id": "Gridworld-v0"}), "Did you mean 'GridWorld-v0'"),
        (small(exploration={"type": "Boltzman"}), "Did you mean 'Boltzmann'"),
        (small(epsilon={"sweep": [0.1, 2]}), "epsilon=2"),
        (small(epsilon={"sweep": []}), "one or more"),
        (small(epsilon=[0.1, 0.2]), "To try each of several values"),
        (small(env={"slip": [0.1, 0.2]}), "To try each of several values"),
        (small(wrappers=[{"name": "bp", "penalty": [1, 2]}]), "To try each of several values"),
        (small(env={"start": [9, 9]}), r"^(?!.*To try each)"),
        (small(env={"id": "FrozenLake-v1", "is_slippery": "maybe"}), "true or false"),
        (small() | {"eval_gamma": 2}, "eval_gamma"),
        (small(eval_gamma=0.5), "Move it above"),
        (small() | {"variants": [{}, {}]}, "own name"),
        (small(**{key: {"sweep": list(range(99))} for key in "abcdefgh"}), "10,000 settings"),
    ],
)
def test_mistakes_fail_before_any_work(study, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        run(study, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@given(st.integers(0, len(STUDY)), st.integers(0, 6), st.text('\n[]{}="1.,a', max_size=4))
def test_any_edit_gives_a_study_or_a_value_error(tmp_path_factory, at, cut, typed):
    path = study_file(tmp_path_factory.mktemp("edited"), STUDY[:at] + typed + STUDY[at + cut :])
    with suppress(ValueError):
        assert load_study(path).settings


def test_statistics_agree_with_scipy():
    rng = np.random.default_rng(0)
    a, b = rng.normal(1, 1, 101).round(1), rng.normal(0, 2, 60).round(1)
    assert statistics.interquartile_mean(a) == pytest.approx(stats.trim_mean(a, 0.25))
    assert statistics.chance_of_beating(a, b) == pytest.approx(
        stats.mannwhitneyu(a, b).statistic / 6060
    )
    interval = stats.bootstrap([a], np.mean, method="percentile", rng=rng).confidence_interval
    assert statistics.bootstrap(a, statistics.finite_mean)[1:] == pytest.approx(
        tuple(interval), abs=0.03
    )


def test_the_cliff_lesson(tmp_path):
    book = {"gamma": 1, "epsilon": 0.1, "learning_rate": 0.5}
    study = {"seeds": 50, "steps": 20_000, "env": {"id": "GridWorld-v0", "layout": "cliff"}}
    results = run(study | {"variants": [book, book | {"agent": "sarsa"}]}, tmp_path, report=True)
    # Medians, since a span that holds one long episode would weigh too much in a mean.
    returns = [np.median(results.curves(x).training_return[:, 11:]) for x in results.labels]
    assert returns == pytest.approx([-50, -26], abs=5)
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "infinite gap" in report
    assert "The least is lost while learning with sarsa" in report


def test_a_measure_of_ones_own(tmp_path):
    results = run(small(), tmp_path, workers=2, measure=lambda a: (a.seed, a.num_timesteps))
    assert results.custom("q-learning").tolist() == [[[0, 100], [0, 200]], [[1, 100], [1, 200]]]


OWN_CLASSES = """
from typing import NamedTuple
import gymnasium as gym
from bellgym.agents import TabularAgent
from bellgym.agents.protocols import UNDECIDED, Update
from bellgym.core.jit import kernel

@kernel
class StubbornRule(NamedTuple):
    gamma: float

    def update(self, values, policy, step):
        return Update(values.move_toward(step, 7.0), UNDECIDED)

class Stubborn(TabularAgent):
    def update_rule(self):
        return StubbornRule(self.gamma)

class Scaled(gym.RewardWrapper):
    def __init__(self, env, scale):
        super().__init__(env)
        self.scale = scale

    def reward(self, reward):
        return self.scale
"""


def test_classes_from_a_script_reach_the_workers(tmp_path):
    script = """
from bellgym.experiments import sweep
variants = [{"agent": Stubborn, "wrappers": [{"name": Scaled, "scale": 3}]}]
env = {"id": "GridWorld-v0", "max_steps": 2}
study = {"seeds": 3, "steps": 50, "measurements": 1, "test_episodes": 1, "env": env}
for _ in range(2):  # The second time finds the same study in the folder.
    found = sweep(study | {"variants": variants}, "out", workers=2, measure=lambda a: a.q.max())
print(found.custom("Stubborn").ravel(), found.curves("Stubborn").training_return[:, 1])
"""
    finished = python("-c", OWN_CLASSES + script, cwd=tmp_path)
    assert finished.stdout == "[7. 7. 7.] [0. 0. 0.]\n", finished.stderr


def test_classes_from_a_module_work_on_the_command_line(tmp_path):
    (tmp_path / "mine.py").write_text(OWN_CLASSES)
    words = "train --agent mine:Stubborn --wrapper mine:Scaled:scale=3 --steps 9 --max-steps 2"
    finished = python("-m", "bellgym", *words.split(), "--json", cwd=tmp_path)
    assert json.loads(finished.stdout)["value"] == 0, (
        finished.stderr
    )  # The task itself pays nothing.


@pytest.mark.parametrize(
    ("variant", "cause"),
    [
        ({"agent": "no_such_module:Agent"}, "PYTHONPATH"),
        ({"agent": "builtins:print"}, "not a subclass"),
        ({"wrappers": ["builtins:dict"]}, "not a subclass"),
        ({"agent": print}, "holds only"),
    ],
)
def test_only_agents_and_wrappers_can_be_named(variant, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        sweep(small(**variant), tmp_path)


def test_a_misspelt_label_is_named(tmp_path):
    with pytest.raises(ValueError, match="Did you mean 'sarsa'"):
        sweep(small(agent="sarsa"), tmp_path, workers=1, report=False).curves("Sarsa")


def test_a_folder_notices_that_the_users_code_has_changed(tmp_path):
    script = """
from bellgym.experiments import sweep
study = {"seeds": 1, "steps": 9, "env": {"id": "GridWorld-v0"}, "variants": [{"agent": Stubborn}]}
sweep(study, "out", workers=1, report=False, measure=lambda agent: 1.5)
"""
    edits = [("", ""), ('"seeds": 1', '"seeds": 2'), ("7.0", "8.0"), ("1.5", "2.5")]
    texts = [(OWN_CLASSES + script).replace(*edit) for edit in edits]
    errors = [python("-c", text, cwd=tmp_path).stderr for text in texts]
    assert ["different study" in error for error in errors] == [False, False, True, True]


def test_an_agents_own_default_gamma_reaches_its_shaping():
    class Hasty(QLearning):
        def __init__(self, env, gamma=0.5, **options):
            self.extra = options.pop("extra")
            super().__init__(env, gamma, **options)

    described = Run("GridWorld-v0", {}, ["rdr"], Hasty, {"extra": 1, "initial_q": 2})
    agent = described.make_agent(described.make_env(), seed=0)
    assert (agent.env.shaping_gamma, agent.extra, agent.q.max()) == (0.5, 1, 2)
