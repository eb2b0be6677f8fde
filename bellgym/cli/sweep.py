"""`bellgym sweep`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from bellgym.cli.common import Json, show


def sweep(
    study: Annotated[Path, typer.Argument(help="The study, a TOML file.")],
    out: Annotated[
        Path | None, typer.Option(help="Its folder; by default runs/<its name>.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="Local processes; by default all cores.")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address.")] = None,
    worker_timeout: Annotated[
        float, typer.Option(help="How many seconds to wait while the cluster has no worker.")
    ] = 30,
    as_json: Json = False,
) -> None:
    """Run every variant of a study over many seeds. Run it again to go on where it stopped."""
    from bellgym import experiments

    out = out or Path("runs", study.stem)
    try:
        results = experiments.sweep(
            study, out, workers=workers, scheduler=scheduler, worker_timeout=worker_timeout
        )
    except KeyboardInterrupt:
        print("Stopped. The finished runs are kept, and the same command goes on.", file=sys.stderr)
        raise typer.Exit(130) from None
    data = {"finished": results.count(), "failed": results.count(failed=True), "out": out}
    lines = {
        "Runs": "{finished:,} finished, {failed:,} failed".format(**data),
        "Report": out / "report.html",
        "Tables": f"{out / 'runs.csv'}, {out / 'curves.csv'}",
    }
    show(as_json, data, lines)
    if data["failed"]:
        raise typer.Exit(1)
