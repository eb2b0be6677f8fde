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
from bellgym.experiments.measuring import Judge, Measurement, train_and_measure
from bellgym.experiments.names import agent_class
from bellgym.experiments.preparing import Prepared
from bellgym.experiments.provenance import is_users
from bellgym.experiments.run import Run
from bellgym.experiments.setting import Setting, with_seed

_global_generators = threading.Lock()


class Finished(NamedTuple):
    """A run's curve, or its error."""

    seed: int
    curve: list[Measurement]
    error: str = ""
    custom: Any = ()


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


def _train(agent: Any, env: Env, setting: Setting, judge: Judge, seed: int) -> Finished:
    custom = []

    def measure(agent: Any) -> Measurement:
        judge.adopt_statistics(env)
        measured = judge(agent)
        if setting.measure:
            custom.append(np.array(setting.measure(agent), float).ravel())
        return measured

    curve = train_and_measure(agent, env, setting.checkpoints, measure)
    return Finished(seed, curve, custom=np.array(custom))


def _can_serve_again(env: Env, agent: Any, setting: Setting) -> bool:
    """Only in our own envs is a seeded reset sure to leave nothing of the last run."""
    if not (isinstance(agent, Agent) and agent.fused):
        return False
    depends_on_seed = "seed" in setting.run.env_options.values()
    has_users_layer = any(is_users(type(layer)) for layer in layers(env))
    return is_ours(type(env.unwrapped)) and not (depends_on_seed or has_users_layer)


def run_seeds(prepared: Prepared, seeds: list[int]) -> tuple[list[Finished], float]:
    """The runs of a setting, and the seconds that the last one took."""
    prepared.provenance.install()
    setting, finished, began = prepared.setting, [], 0.0
    built: tuple[Env, Judge] | None = None
    with setting.unpacked() as template, _repeatable(template):
        for seed in seeds:
            began, run = time.perf_counter(), with_seed(template, seed)
            try:
                env, judge = built or (
                    run.make_env(),
                    Judge(
                        run.make_env(shaped=False),
                        prepared.eval_gamma,
                        setting.episodes,
                        prepared.found,
                    ),
                )
                agent = run.make_agent(env, seed)
                if not built and _can_serve_again(env, agent, setting):
                    built = env, judge
                finished.append(_train(agent, env, setting, judge, seed))
            except Exception as error:
                finished.append(Finished(seed, [], f"{type(error).__name__}: {error}"))
    return finished, time.perf_counter() - began
