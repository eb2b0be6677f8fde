"""Running a whole study, so that nothing finished is ever lost."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from loky import cpu_count

from bellgym.core import checks
from bellgym.core.arrays import Ints
from bellgym.core.files import PathLike
from bellgym.core.progress import progress
from bellgym.experiments import worker
from bellgym.experiments.backends import LocalProcesses, ThisProcess
from bellgym.experiments.cluster import DaskCluster
from bellgym.experiments.folder import open_folder, remembering_own_changes, set_seeds
from bellgym.experiments.preparing import Prepared, prepare
from bellgym.experiments.results import VERSION, Results
from bellgym.experiments.study import Study, load_study
from bellgym.experiments.tables import write_settings, write_tables
from bellgym.experiments.upgrading import Store, upgrade

_JOB_SECONDS = 0.25  # long enough to hide the cost of sending and storing a job
_HEALTH_SECONDS = 1  # how often a back end is asked whether it can go on


class _Job(NamedTuple):
    setting: int
    seeds: Ints
    crashes: int = 0


def _finished_jobs(
    settings: list[Prepared],
    waiting: deque[_Job],
    backend: ThisProcess,
) -> Iterator[tuple[int, list[worker.Finished]]]:
    """Hand out seeds in jobs of about `_JOB_SECONDS`, and yield each job's setting and runs.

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
            setting = settings[job.setting]
            running[backend.submit(worker.run_seeds, setting, job.seeds.tolist())] = job
        trouble = None
        for future in wait(running, _HEALTH_SECONDS, FIRST_COMPLETED).done:
            job = running.pop(future)
            try:
                runs, seconds_each = backend.result(future)
            except backend.crashes:
                if job.crashes < 2:
                    waiting.appendleft(job._replace(crashes=job.crashes + 1))
                    continue
                runs = [worker.Finished(int(job.seeds[0]), [], "The run killed its worker.")]
            except (ValueError, OSError) as error:  # The other finished jobs are stored first.
                trouble = error
                continue
            else:
                sizes[job.setting] = int(min(_JOB_SECONDS / seconds_each + 1, 8 * len(runs)))
            yield job.setting, runs
        if trouble:
            raise trouble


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
        study: A TOML file, or the same content as a dict.
        out: The study's folder.
        workers: How many local processes to use; by default one per core.
        scheduler: The address of a Dask scheduler, to use its workers instead.
        worker_timeout: How many seconds to wait while that cluster has no worker.
        progress_bar: Show one on standard error.
        report: False leaves out `report.html` and `curves.pdf`, unless the folder has older ones.
        measure: A function of the agent that gives one or more numbers at each measurement.
            `Results.custom` returns them.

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
    if scheduler and workers is not None:
        raise ValueError("Give workers or scheduler, not both: a cluster brings its own workers.")
    workers = checks.integer("workers", cpu_count() if workers is None else workers, 1, 1024)
    worker_timeout = checks.number("worker_timeout", worker_timeout, 0)

    def carry_out(missing: dict[int, Ints], store: Store, label: str) -> None:
        waiting = deque(_Job(index, seeds) for index, seeds in missing.items() if len(seeds))
        if not (total := sum(len(job.seeds) for job in waiting)):
            return
        backend = LocalProcesses(workers) if min(workers, total) > 1 else ThisProcess()
        if scheduler:
            modules = {name for one in settings for name in one.provenance.modules}
            backend = DaskCluster(scheduler, modules, worker_timeout)
        with closing(backend), progress(label, total, progress_bar) as advance:
            for index, runs in _finished_jobs(settings, waiting, backend):
                store(index, runs)
                advance(len(runs))

    with remembering_own_changes(study.settings) as identities:
        settings = prepare(study)
        resolved = [one.resolved() | known for one, known in zip(settings, identities, strict=True)]
        results = open_folder(Path(out), resolved, study.seeds)
        if results.version < VERSION:
            upgrade(results, settings, resolved, partial(carry_out, label="Checking older runs"))
        results = set_seeds(results, study.seeds)
        write_settings(results)
        carry_out({i: results.missing_seeds(i) for i in range(len(settings))}, results.add, "Runs")
    write_tables(results)
    if report or (results.folder / "report.html").exists():
        from bellgym.experiments.report import write_report  # Matplotlib is slow to load.

        write_report(results)
    return results
