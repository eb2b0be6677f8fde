"""Timing a job beside its peer. All times are CPU seconds of this process, best of several."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

_ENOUGH_SECONDS = 1.5  # A job that has been timed for so long is not repeated.


def best_seconds(*jobs: Callable[[], object], repeats: int = 5, warm: bool = False) -> list[float]:
    """Each job's best time. Taking turns shares out any disturbance.

    A first run compiles, and does not count unless the jobs are `warm` already.
    """
    times, first = [[] for _ in jobs], 0 if warm else 1
    for _ in range(repeats + 1):
        for job, record in zip(jobs, times, strict=True):
            if sum(record[first:]) < _ENOUGH_SECONDS:
                began = time.process_time()
                job()
                record.append(time.process_time() - began)
    return [min(record[first:]) for record in times]


class MissingPeer(Exception):
    """Its message says how to supply the peer."""


def supplied(variable: str, what: str) -> Path:
    """The path that an environment variable gives."""
    if not (value := os.environ.get(variable)):
        raise MissingPeer(f"Set {variable} to {what}.")
    if not Path(value).exists():
        raise MissingPeer(f"{variable} must be {what}, but {value} does not exist.")
    return Path(value)


def public_data() -> Path:
    return supplied("BELLGYM_DATA", "the folder of public data that README.md describes")


def ask_peer(library: str, package: str, *arguments: object) -> dict:
    """Run `LIBRARY_peer.py` in the library's own venv. The last line that it prints is JSON."""
    python = supplied(f"{library.upper()}_PYTHON", f"the Python of a venv that has {package}")
    script = Path(__file__).with_name(f"{library}_peer.py")
    return json.loads(subprocess.check_output([python, script, *arguments]).splitlines()[-1])


class Row(NamedTuple):
    """Our figure and the peer's. A unit that ends in "/s" is a rate. Of any other, less is best."""

    job: str
    ours: float
    peer: str
    theirs: float
    unit: str
    target: float

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs if self.unit.endswith("/s") else self.theirs / self.ours

    @property
    def is_missed(self) -> bool:
        return self.ratio < self.target

    def cells(self) -> list[str]:
        form = short if self.unit.endswith("/s") else lambda value: f"{float(f'{value:.3g}'):,g}"
        ours, theirs = (f"{form(value)} {self.unit}" for value in (self.ours, self.theirs))
        target = f"{self.target:.3g}×" + (", **missed**" if self.is_missed else "")
        ratio = f"{self.ratio:,.{0 if self.ratio >= 10 else 2}f}×"
        return [self.job, ours, self.peer, theirs, ratio, target]


class Table(NamedTuple):
    """Texts. Its lines may be worked out as they are printed."""

    header: Sequence[str]
    lines: Iterable[Sequence[str]]


def short(value: float) -> str:
    value = float(f"{value:.3g}")
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"


def print_table(table: Table) -> None:
    """Print Markdown, line by line. A table without lines is left out."""
    for number, line in enumerate(table.lines):
        if number == 0:
            print("\n|", " | ".join(table.header), "|\n" + "|---" * len(table.header) + "|")
        print("|", " | ".join(line), "|", flush=True)


def print_rows(rows: Iterable[Row]) -> None:
    header = "job", "bellgym", "peer", "its figure", "ratio", "target"
    print_table(Table(header, map(Row.cells, rows)))


def walk(env, actions, **reset):
    env.reset(seed=0, **reset)
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset(**reset)


def step_all(env, batches):
    for actions in batches:
        env.step(actions)
