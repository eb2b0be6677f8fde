"""Running a whole study, so that nothing finished is ever lost."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from bellgym.core.arrays import Ints
from bellgym.core.files import PathLike
from bellgym.core.progress import progress
from bellgym.experiments.folder import open_folder, remembering_own_changes, set_seeds
from bellgym.experiments.preparing import prepare
from bellgym.experiments.record import VERSION
from bellgym.experiments.results import Results
from bellgym.experiments.study import Study, load_study
from bellgym.experiments.tables import write_settings, write_tables
from bellgym.experiments.upgrading import upgrade
from bellgym.experiments.workforce import Store, Workforce


def complete(study: Study, out: Path, workforce: Workforce, progress_bar: bool) -> Results:
    """Run what a folder still lacks of a study."""

    def carry_out(seeds: dict[int, Ints], store: Store, label: str) -> None:
        total = sum(map(len, seeds.values()))
        with progress(label, total, progress_bar and total > 0) as advance:
            workforce.carry_out(settings, seeds, store, advance)

    with remembering_own_changes(study.settings) as identities:
        settings = prepare(study)
        workforce.expect(settings)
        resolved = [one.resolved() | known for one, known in zip(settings, identities, strict=True)]
        results = open_folder(out, resolved, study.seeds)
        if results.version < VERSION:
            upgrade(results, settings, resolved, partial(carry_out, label="Checking older runs"))
        results = set_seeds(results, study.seeds)
        write_settings(results)
        carry_out({i: results.missing_seeds(i) for i in range(len(settings))}, results.add, "Runs")
    return results


def write_outputs(results: Results, report: bool) -> None:
    """The tables, and the report if it is asked for or an older one would mislead."""
    write_tables(results)
    if report or (results.folder / "report.html").exists():
        from bellgym.experiments.report import write_report  # Matplotlib is slow to load.

        write_report(results)


def sweep(
    study: Study | PathLike | dict[str, Any],
    out: PathLike,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    worker_timeout: float = 30,
    progress_bar: bool = True,
    report: bool = True,
    measure: Callable[[Any], Any] | None = None,
) -> Results:
    """Run what the folder `out` still lacks of a study, and write its tables and report.

    The results do not depend on the workers or the order. A run that raises is recorded with its
    error, and counted by `count(failed=True)`.

    Args:
        study: A TOML file, or the same content as a dict. See `load_study`.
        out: The study's folder.
        workers: How many local processes to use; by default one per core.
        scheduler: The address of a Dask scheduler, to use its workers instead.
        worker_timeout: How many seconds to wait while that cluster has no worker.
        progress_bar: Show one on standard error.
        report: False leaves out `report.html` and `curves.pdf`, unless the folder has older ones.
        measure: A function of the agent that gives one or more numbers at each checkpoint
            after 0. `Results.custom` returns them.

    Returns:
        The results of the study's seeds.

    Example:
        >>> from bellgym.experiments import sweep
        >>> study = {"seeds": 2, "steps": 20_000, "env": {"id": "GridWorld-v0"}, "variants": [{}]}
        >>> results = sweep(study, "out", workers=1, progress_bar=False, report=False)
        >>> results.curves("q-learning").gap[:, -1]
        array([0., 0.])
    """
    study = study if isinstance(study, Study) else load_study(study)
    if measure:
        study = replace(study, settings=[replace(one, measure=measure) for one in study.settings])
    with closing(Workforce(workers, scheduler, worker_timeout)) as workforce:
        results = complete(study, Path(out), workforce, progress_bar)
    write_outputs(results, report)
    return results
