"""Other processes run the same study as this one, or the sweep says why they cannot."""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from shutil import copytree, ignore_patterns

import pytest
from distributed import Client
from helpers import python
from study_helpers import run, small, tables

import bellgym
from bellgym.experiments import load_results, tune
from bellgym.experiments.results import Results

WITHOUT_BELLGYM = "import sys; sys.modules['bellgym'] = None"


class Cluster:
    """A scheduler without bellgym on 127.0.0.1, and workers that first run a line of Python."""

    def __init__(self, stack, folder):
        self.stack, self.folder = stack, folder
        self.contact = ["--scheduler-file", str(folder / "scheduler.json"), "--host", "127.0.0.1"]
        self.contact += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        self.scheduler = self._start("scheduler", WITHOUT_BELLGYM, "--port", "0")
        with self._client() as client:
            self.address = client.scheduler.address

    def _client(self):
        return Client(scheduler_file=self.contact[1], timeout="120s")

    def _start(self, role, line, *options):
        code = f"{line}\nfrom distributed.cli.dask_{role} import main\nmain()"
        command = [sys.executable, "-c", code, *self.contact, *options]
        process = self.stack.enter_context(subprocess.Popen(command, cwd=self.folder))
        self.stack.callback(process.kill)
        return process

    def add_worker(self, line=""):
        with self._client() as client:
            before = len(client.nthreads())
            self._start("worker", line, "--nthreads", "1", "--no-nanny")
            client.wait_for_workers(before + 1, timeout=120)

    def sweep(self, seeds=2, **options):
        study = small() | {"seeds": seeds}
        return run(study, self.folder / "out", None, scheduler=self.address, **options)


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as stack:
        yield Cluster(stack, tmp_path)


def after_the_first_job(monkeypatch, action):
    add = Results.add

    def add_and_act(*arguments):
        add(*arguments)
        monkeypatch.setattr(Results, "add", add)
        action()

    monkeypatch.setattr(Results, "add", add_and_act)


def test_a_cluster_without_workers_and_then_with_one_that_lacks_bellgym(cluster):
    with pytest.raises(TimeoutError, match="no workers for 1 seconds"):
        cluster.sweep(worker_timeout=1)
    cluster.add_worker(WITHOUT_BELLGYM)
    with pytest.raises(ValueError, match=r"worker at tcp://127.0.0.1:\d+ has no bellgym"):
        cluster.sweep()


def test_a_worker_with_other_source_is_refused(cluster):
    package, caches = Path(bellgym.__file__).parent, ignore_patterns("__pycache__")
    copy = copytree(package, cluster.folder / "bellgym", ignore=caches)
    (copy / "agents/agent.py").write_text("# another agent")
    cluster.add_worker()
    with pytest.raises(ValueError, match=r"with source .* but this program has"):
        cluster.sweep()
    assert load_results(cluster.folder / "out").count() == 0


def steps_taken(agent):
    return agent.num_timesteps


def test_workers_need_the_users_modules_only_for_what_cannot_travel(cluster):
    cluster.add_worker()
    with pytest.raises(ValueError, match=f"has no {__name__} that it can import"):
        run(small(), cluster.folder / "a", None, scheduler=cluster.address, measure=steps_taken)
    assert cluster.sweep(measure=lambda agent: agent.seed).custom("q-learning").max() == 1


def test_a_cluster_tunes_as_this_process_does(cluster):
    cluster.add_worker()
    study = small(learning_rate={"range": [0.1, 1]}) | {"tune": {"trials": 5, "seeds": 2}}
    for name, where in {"here": {"workers": 1}, "there": {"scheduler": cluster.address}}.items():
        tune(study, cluster.folder / name, progress_bar=False, report=False, **where)
    here, there = ((cluster.folder / x / "trials.csv").read_text() for x in ("here", "there"))
    assert (here, here.count("\n")) == (there, 6)


def test_a_worker_of_another_version_that_joins_later_is_refused(cluster, monkeypatch):
    cluster.add_worker()
    line = "import bellgym; bellgym.__version__ = '0.0.1'"
    after_the_first_job(monkeypatch, lambda: cluster.add_worker(line))
    with pytest.raises(ValueError, match=r"has bellgym 0\.0\.1"):
        cluster.sweep(seeds=100_000)
    assert load_results(cluster.folder / "out").count() > 0


@pytest.mark.parametrize("how", ["terminate", "kill"])
def test_a_scheduler_that_closes(cluster, monkeypatch, how):
    cluster.add_worker()
    after_the_first_job(monkeypatch, getattr(cluster.scheduler, how))
    with pytest.raises(ConnectionError, match=r"has closed.*finished runs are kept"):
        cluster.sweep(seeds=100_000)
    assert load_results(cluster.folder / "out").count() > 0


SCRIPT = """
import sys
import gymnasium as gym
from gymnasium.envs.toy_text import FrozenLakeEnv
from bellgym.experiments import sweep

class Pond(FrozenLakeEnv):
    def __init__(self, rows=("SG",)):
        super().__init__(desc=list(rows))

gym.register("Class-v0", Pond, max_episode_steps=4, kwargs={"rows": ["SF", "HG"]})
gym.register("Named-v0", "__main__:Pond", max_episode_steps=2)
gym.register("Inner-v0", "gymnasium.envs.toy_text:FrozenLakeEnv", kwargs={"desc": ["SFG"]})
gym.register("Lambda-v0", lambda: gym.make("Inner-v0").unwrapped, max_episode_steps=5)
variants = [{"env": {"id": {"sweep": ["Class-v0", "Named-v0", "Lambda-v0"]}}}]
study = {"seeds": 3, "steps": 300, "measurements": 2, "test_episodes": 3, "variants": variants}
for out, where in [("one", {"workers": 1}), ("two", {"workers": 2}), ("dask", WHERE)]:
    print(sweep(study, out, report=False, progress_bar=False, **where).count())
"""


def test_envs_that_a_script_registers_reach_every_worker(cluster, tmp_path):
    cluster.add_worker()
    script = SCRIPT.replace("WHERE", repr({"scheduler": cluster.address}))
    for _ in range(2):  # The second time finds the same study in each folder.
        finished = python("-c", script, cwd=tmp_path)
        assert finished.stdout.split() == ["9", "9", "9"], finished.stderr
    assert tables(tmp_path / "one") == tables(tmp_path / "two") == tables(tmp_path / "dask")
    edited = python("-c", script.replace('["SFG"]', '["SFFG"]'), cwd=tmp_path)
    assert "different study" in edited.stderr
