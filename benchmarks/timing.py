"""Timing a job beside its peer. All times are CPU seconds of this process, best of several."""

import time
from collections.abc import Callable
from typing import NamedTuple


def best_seconds(*jobs: Callable[[], object], repeats: int = 5) -> list[float]:
    """Each job's best time, after a run that compiles. Taking turns shares out any disturbance."""
    times = [[] for _ in jobs]
    for _ in range(repeats + 1):
        for job, record in zip(jobs, times, strict=True):
            began = time.process_time()
            job()
            record.append(time.process_time() - began)
    return [min(record[1:]) for record in times]


class Row(NamedTuple):
    """Our figure and the peer's. A unit that ends in "/s" is a rate, and any other a time."""

    job: str
    ours: float
    peer: str
    theirs: float
    unit: str
    target: float

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs if self.unit.endswith("/s") else self.theirs / self.ours


def short(value: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.3g}"


def print_rows(rows) -> None:
    """Print each row as it comes, as a line of a Markdown table."""
    print("| job | bellgym | peer | its figure | ratio | target |\n|---|---|---|---|---|---|")
    for row in rows:
        form = short if row.unit.endswith("/s") else lambda value: f"{float(f'{value:.3g}'):,g}"
        ours, theirs = (f"{form(value)} {row.unit}" for value in (row.ours, row.theirs))
        target = f"{row.target:g}×" + (", missed" if row.ratio < row.target else "")
        ratio = f"{row.ratio:,.{0 if row.ratio >= 10 else 2}f}×"
        print(f"| {row.job} | {ours} | {row.peer} | {theirs} | {ratio} | {target} |", flush=True)


def walk(env, actions, **reset):
    env.reset(seed=0, **reset)
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset(**reset)


def step_all(env, batches):
    for actions in batches:
        env.step(actions)
