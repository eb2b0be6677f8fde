"""Carrying out runs. A run depends on its setting and seed alone, never on where or when."""

import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bellgym.agents import Agent
from bellgym.core.world import Env, is_known
from bellgym.experiments.measuring import Judge, Measurement, train_and_measure
from bellgym.experiments.names import agent_class
from bellgym.experiments.run import Run
from bellgym.experiments.study import Attachment, Setting, with_seed

_global_generators = threading.Lock()


class Finished(NamedTuple):
    """A run's curve, or its error."""

    seed: int
    curve: list[Measurement]
    error: str = ""
    custom: Any = ()


@contextmanager
def _unpacked(setting: Setting) -> Iterator[Run]:
    """The run, with the files that travelled in place of their names."""
    options = setting.run.env_options | setting.attachments
    files = {key: item for key, item in options.items() if isinstance(item, Attachment)}
    with tempfile.TemporaryDirectory() if files else nullcontext("") as folder:
        for key, (name, content) in files.items():
            options[key] = Path(folder, name)
            options[key].write_bytes(content)
        yield replace(setting.run, env_options=options)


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


def check(setting: Setting) -> None:
    """Build everything once, so that a bad value fails before any work."""
    try:
        with _unpacked(setting) as unpacked:
            run = with_seed(unpacked, 0)
            run.make_agent(run.make_env(), seed=0)
            Judge(run.make_env(shaped=False), setting.episodes).prepare(run.gamma)
    except ValueError as error:
        hint = " To try each of several values, write { sweep = [...] }." * ("got [" in str(error))
        raise ValueError(f"Variant {setting.label!r}: {error}{hint}") from error


def _train(agent: Any, setting: Setting, judge: Judge, seed: int) -> Finished:
    custom = []

    def measure(agent: Any) -> Measurement:
        measured = judge(agent)
        if setting.measure:
            custom.append(np.array(setting.measure(agent), float).ravel())
        return measured

    curve = train_and_measure(agent, setting.checkpoints, measure)
    return Finished(seed, curve, custom=np.array(custom))


def run_seeds(setting: Setting, seeds: list[int]) -> tuple[list[Finished], float]:
    """The runs of a setting, and the seconds that the last one took."""
    finished, began = [], 0.0
    built: tuple[Env, Judge] | None = None
    with _unpacked(setting) as template, _repeatable(template):
        same_for_all = "seed" not in [x for x in template.env_options.values() if type(x) is str]
        for seed in seeds:
            began, run = time.perf_counter(), with_seed(template, seed)
            try:
                env, judge = built or (run.make_env(), Judge(run.make_env(False), setting.episodes))
                agent = run.make_agent(env, seed)
                # Only in our own envs is a seeded reset sure to leave nothing of the last run.
                is_ours = is_known(env.unwrapped) and getattr(agent, "fused", False)
                built = (env, judge) if same_for_all and is_ours else None
                finished.append(_train(agent, setting, judge, seed))
            except Exception as error:
                finished.append(Finished(seed, [], f"{type(error).__name__}: {error}"))
    return finished, time.perf_counter() - began
