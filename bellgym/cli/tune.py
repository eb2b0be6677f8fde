"""`bellgym tune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from bellgym.cli.common import Json, show
from bellgym.cli.sweep import (
    Folder,
    Scheduler,
    StudyFile,
    Workers,
    WorkerTimeout,
    stopping_politely,
    summary,
)

if TYPE_CHECKING:
    from bellgym.experiments import Results, Winner


def _found(results: "Results", winner: "Winner") -> dict[str, Any]:
    mean, low, high = results.estimate(winner.label, winner.measure)
    return {
        "label": winner.label,
        "parameters": winner.parameters,
        "trials": winner.trials,
        "measure": winner.measure,
        "mean": mean,
        "interval": [low, high],
    }


def _fresh_score(results: "Results", winner: "Winner") -> str:
    from bellgym.experiments.curves import MEASURES

    mean, low, high = (f"{x:,.4g}" for x in results.estimate(winner.label, winner.measure))
    title = MEASURES[winner.measure].title
    return f"{title} on {results.seeds:,} fresh seeds: {mean} (95% interval: {low} to {high})"


def tune(
    study: StudyFile,
    out: Folder = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    worker_timeout: WorkerTimeout = 30,
    as_json: Json = False,
) -> None:
    """Search a study's ranges, and measure each variant's best values on fresh seeds."""
    from bellgym import experiments
    from bellgym.experiments.winners import STUDY, TRIALS

    out = out or Path("runs", study.stem)
    with stopping_politely():
        results = experiments.tune(
            study, out, workers=workers, scheduler=scheduler, worker_timeout=worker_timeout
        )
    data, lines = summary(results)
    data |= {"study": out / STUDY, "winners": [_found(results, one) for one in results.winners]}
    if not as_json:
        for winner in results.winners:
            values = ", ".join(f"{key} = {value}" for key, value in winner.parameters.items())
            print(f"{winner.label}: {values}")
            print(f"  best of {winner.trials:,} trials; {_fresh_score(results, winner)}\n")
    show(as_json, data, lines | {"Trials": out / TRIALS, "Repeat": f"bellgym sweep {out / STUDY}"})
    if data["failed"]:
        raise typer.Exit(1)
