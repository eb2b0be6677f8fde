"""Carrying out runs. A run depends on its setting and seed alone, never on where or when."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from bellgym.agents import Agent
from bellgym.core.users_code import is_ours
from bellgym.core.world import Env, layers
from bellgym.experiments.measuring import FIRST_EPISODE_SEED, Judge
from bellgym.experiments.names import agent_class
from bellgym.experiments.preparing import Prepared, judge_of
from bellgym.experiments.provenance import is_users
from bellgym.experiments.run import Run
from bellgym.experiments.setting import MAX_SEEDS, Setting, with_seed
from bellgym.experiments.task_returns import TaskReturns, recorder_of
from bellgym.experiments.training import MeasuredTraining

_global_generators = threading.Lock()


class Finished(NamedTuple):
    """A run's curve, with a `Measurement` for each checkpoint, or else its error."""

    seed: int
    curve: Any
    error: str = ""
    custom: Any = ()


class Pace(NamedTuple):
    """The seconds that a job spent on what all its runs share, and on its last run."""

    setting_up: float
    run: float


@contextmanager
def _repeatable(run: Run) -> Iterator[None]:
    """SB3 draws from global generators, and torch's sums depend on its number of threads."""
    if issubclass(agent_class(run.agent), Agent):
        yield
        return
    torch = sys.modules["torch"]
    with _global_generators:
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


def _can_serve_again(env: Env, agent: Any, setting: Setting) -> bool:
    """Only in our own envs is a seeded reset sure to leave nothing of the last run."""
    if not (isinstance(agent, Agent) and agent.fused):
        return False
    has_users_layer = any(is_users(type(layer)) for layer in layers(env))
    return is_ours(type(env.unwrapped)) and not (setting.depends_on_seed or has_users_layer)


def _built(prepared: Prepared, run: Run) -> tuple[Env, Judge]:
    """The env to train on, and the judge with an env of its own."""
    env, judge = (
        run.make_env(),
        judge_of(prepared.setting, run, prepared.eval_gamma, prepared.found),
    )
    if judge.yardstick and judge.yardstick.counts_steps and not recorder_of(env):
        env = TaskReturns(env)  # An agent tells only what its finished episodes have paid.
    judge.prepare()
    return env, judge


def run_seeds(prepared: Prepared, seeds: list[int]) -> tuple[list[Finished], Pace]:
    """The runs of a setting, and how long they took."""
    prepared.provenance.install()
    setting, finished, began, setting_up = prepared.setting, [], 0.0, 0.0
    built: tuple[Env, Judge] | None = None
    with setting.unpacked() as template, _repeatable(template):
        for seed in seeds:
            began, run = time.perf_counter(), with_seed(template, seed)
            try:
                env, judge = built or _built(prepared, run)
                ready = time.perf_counter()
                # A search must not choose its winner on the episodes that will then test it.
                judge.first_seed = FIRST_EPISODE_SEED + seed // MAX_SEEDS * judge.episodes
                agent = run.make_agent(env, seed)
                if not built and _can_serve_again(env, agent, setting):
                    built, setting_up, began = (env, judge), ready - began, ready
                training = MeasuredTraining(agent, env, setting, judge)
                training.run()
                finished.append(Finished(seed, np.array(training.curve), "", training.custom))
            except Exception as error:
                finished.append(Finished(seed, [], f"{type(error).__name__}: {error}"))
    return finished, Pace(setting_up, time.perf_counter() - began)
