"""`bellgym sweep`, and what `bellgym tune` shares with it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bellgym.cli.common import Json, show

if TYPE_CHECKING:
    from bellgym.experiments import Results

StudyFile = Annotated[Path, typer.Argument(help="The study, a TOML file.")]
Folder = Annotated[Path | None, typer.Option(help="Its folder; by default runs/<its name>.")]
Workers = Annotated[int | None, typer.Option(help="Local processes; by default all cores.")]
Scheduler = Annotated[str | None, typer.Option(help="A Dask scheduler's address.")]
WorkerTimeout = Annotated[
    float, typer.Option(help="How many seconds to wait while the cluster has no worker.")
]


@contextmanager
def stopping_politely() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print("Stopped. The finished runs are kept, and the same command goes on.", file=sys.stderr)
        raise typer.Exit(130) from None


def summary(results: "Results") -> tuple[dict[str, Any], dict[str, Any]]:
    """The counts of a study's runs and the places of its files, as data and as lines."""
    out = results.folder
    data = {"finished": results.count(), "failed": results.count(failed=True), "out": out}
    return data, {
        "Runs": "{finished:,} finished, {failed:,} failed".format(**data),
        "Report": out / "report.html",
        "Tables": f"{out / 'runs.csv'}, {out / 'curves.csv'}",
    }


def sweep(
    study: StudyFile,
    out: Folder = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    worker_timeout: WorkerTimeout = 30,
    as_json: Json = False,
) -> None:
    """Run every variant of a study over many seeds. Run it again to go on where it stopped."""
    from bellgym import experiments

    out = out or Path("runs", study.stem)
    with stopping_politely():
        results = experiments.sweep(
            study, out, workers=workers, scheduler=scheduler, worker_timeout=worker_timeout
        )
    data, lines = summary(results)
    show(as_json, data, lines)
    if data["failed"]:
        raise typer.Exit(1)
