"""Running a whole study, so that nothing finished is ever lost."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from loky import cpu_count

from bellgym.core import checks
from bellgym.core.arrays import Ints
from bellgym.core.files import PathLike
from bellgym.core.progress import progress
from bellgym.experiments import worker
from bellgym.experiments.backends import DaskCluster, LocalProcesses, ThisProcess
from bellgym.experiments.results import Results, open_results
from bellgym.experiments.study import Study, load_study
from bellgym.experiments.tables import write_settings, write_tables

_JOB_SECONDS = 0.25  # long enough to hide the cost of sending and storing a job
_OUTPUTS = ("runs.csv", "curves.csv", "settings.json", "report.html", "curves.pdf")


class _Job(NamedTuple):
    setting: int
    seeds: Ints
    crashes: int = 0


def _carry_out(
    study: Study,
    waiting: deque[_Job],
    backend: ThisProcess,
    store: Callable[[int, list[worker.Finished]], None],
) -> None:
    """Hand out seeds in jobs of about `_JOB_SECONDS`, and store each job when it is done.

    A run that was under way when a worker died goes again, alone. If the worker dies again, the
    run is the cause.
    """
    sizes: dict[int, int] = {}
    running: dict[Future[Any], _Job] = {}
    while waiting or running:
        capacity = backend.capacity()
        while waiting and len(running) < capacity:
            if running and (waiting[0].crashes or any(job.crashes for job in running.values())):
                break
            job = waiting.popleft()
            fair_share = -(-len(job.seeds) // (1 if waiting else capacity))
            size = 1 if job.crashes else min(sizes.get(job.setting, 1), fair_share)
            if len(job.seeds) > size:
                waiting.appendleft(job._replace(seeds=job.seeds[size:]))
            job = job._replace(seeds=job.seeds[:size])
            setting = study.settings[job.setting]
            running[backend.submit(worker.run_seeds, setting, job.seeds.tolist())] = job
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            job = running.pop(future)
            try:
                runs, seconds_each = future.result()
            except backend.crashes:
                if job.crashes < 2:
                    waiting.appendleft(job._replace(crashes=job.crashes + 1))
                    continue
                runs = [worker.Finished(int(job.seeds[0]), [], "The run killed its worker.")]
            else:
                sizes[job.setting] = int(min(_JOB_SECONDS / seconds_each + 1, 8 * len(runs)))
            store(job.setting, runs)


def sweep(
    study: Study | PathLike | dict[str, Any],
    out: PathLike,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress_bar: bool = True,
    report: bool = True,
    measure: Callable[[Any], Any] | None = None,
) -> Results:
    """Run what the folder `out` still lacks of a study, and write its tables and report.

    The results do not depend on the workers or the order. A run that raises is recorded with its
    error, and counted by `count(failed=True)`.

    Args:
        study: A TOML file, or the same content as a dict.
        workers: How many local processes to use; by default one per core.
        scheduler: The address of a Dask scheduler, to use its workers instead.
        report: False leaves out `report.html` and `curves.pdf`.
        measure: A function of the agent that gives one or more numbers at each measurement.
            `Results.custom` returns them.
    """
    study = study if isinstance(study, Study) else load_study(study)
    if measure:
        study = replace(study, settings=[replace(one, measure=measure) for one in study.settings])
    if scheduler and workers is not None:
        raise ValueError("Give workers or scheduler, not both: a cluster brings its own workers.")
    workers = checks.integer("workers", cpu_count() if workers is None else workers, 1, 1024)
    for setting in study.settings:
        worker.check(setting)
    resolved = [s.resolved() | {"label": s.label, "values": s.values_text} for s in study.settings]
    results = open_results(Path(out), resolved, _OUTPUTS)
    write_settings(results, study.seeds)

    missing = (results.missing_seeds(index, study.seeds) for index in range(len(resolved)))
    waiting = deque(_Job(index, seeds) for index, seeds in enumerate(missing) if len(seeds))
    if total := sum(len(job.seeds) for job in waiting):
        local = LocalProcesses(workers) if min(workers, total) > 1 else ThisProcess()
        backend = DaskCluster(scheduler) if scheduler else local
        with closing(backend), progress("Runs", total, progress_bar) as advance:

            def store(setting: int, runs: list[worker.Finished]) -> None:
                results.add(setting, runs)
                advance(len(runs))

            _carry_out(study, waiting, backend, store)
    write_tables(results)
    if report:
        from bellgym.experiments.report import write_report

        write_report(results)
    return results
