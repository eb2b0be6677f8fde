"""Handing out runs in jobs, to this process, to local ones or to a cluster."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, NamedTuple, TypeAlias

from loky import cpu_count

from bellgym.core import checks
from bellgym.core.arrays import Ints
from bellgym.experiments import worker
from bellgym.experiments.backends import LocalProcesses, ThisProcess
from bellgym.experiments.cluster import DaskCluster
from bellgym.experiments.preparing import Prepared

_JOB_SECONDS = 0.25  # long enough to hide the cost of sending and storing a job
_HEALTH_SECONDS = 1  # how often a back end is asked whether it can go on

#: Takes a setting's index and some of its runs.
Store: TypeAlias = Callable[[int, list[worker.Finished]], None]
Settings: TypeAlias = Sequence[Prepared] | Mapping[int, Prepared]


class _Job(NamedTuple):
    setting: int
    seeds: Ints
    crashes: int = 0


def _next_size(runs: list[worker.Finished], pace: worker.Pace) -> int:
    """How many runs make a good job. Each job builds and solves its task, which may take long."""
    most = len(runs) * (2 if runs[-1].error else 64)  # Failing is often quick.
    return int(min(max(_JOB_SECONDS, 4 * pace.setting_up) / pace.run + 1, most))


def _finished_jobs(
    settings: Settings,
    waiting: deque[_Job],
    backend: ThisProcess,
) -> Iterator[tuple[int, list[worker.Finished]]]:
    """Hand out seeds in jobs of about `_JOB_SECONDS`, and yield each job's setting and runs.

    A setting's first job is one run, which shows how long its runs take. Its other seeds wait
    behind the other settings meanwhile.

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
                is_timed = job.crashes or job.setting in sizes
                waiting.insert(
                    0 if is_timed else len(waiting), job._replace(seeds=job.seeds[size:])
                )
            job = job._replace(seeds=job.seeds[:size])
            setting = settings[job.setting]
            running[backend.submit(worker.run_seeds, setting, job.seeds.tolist())] = job
        trouble = None
        for future in wait(running, _HEALTH_SECONDS, FIRST_COMPLETED).done:
            job = running.pop(future)
            try:
                runs, pace = backend.result(future)
            except backend.crashes:
                if job.crashes < 2:
                    waiting.appendleft(job._replace(crashes=job.crashes + 1))
                    continue
                runs = [worker.Finished(int(job.seeds[0]), [], "The run killed its worker.")]
            except (ValueError, OSError) as error:  # The other finished jobs are stored first.
                trouble = error
                continue
            else:
                sizes[job.setting] = _next_size(runs, pace)
            yield job.setting, runs
        if trouble:
            raise trouble


class Workforce:
    """The workers of one command, which start when there is first work. See `sweep`'s arguments."""

    def __init__(self, workers: int | None, scheduler: str | None, worker_timeout: float) -> None:
        if scheduler and workers is not None:
            raise ValueError(
                "Give workers or scheduler, not both: a cluster brings its own workers."
            )
        workers = cpu_count() if workers is None else workers
        self._workers, self._scheduler = checks.integer("workers", workers, 1, 1024), scheduler
        self._worker_timeout = checks.number("worker_timeout", worker_timeout, 0)
        self._backend: ThisProcess | None = None
        self._modules: set[str] = set()

    def expect(self, settings: list[Prepared]) -> None:
        """Note the user's modules that a cluster's workers must have for these settings."""
        self._modules.update(name for one in settings for name in one.provenance.modules)

    def _started(self, n_runs: int) -> ThisProcess:
        if self._backend is None and self._scheduler:
            self._backend = DaskCluster(self._scheduler, self._modules, self._worker_timeout)
        elif self._backend is None and min(self._workers, n_runs) > 1:
            self._backend = LocalProcesses(self._workers)
        return self._backend or ThisProcess()

    def carry_out(
        self,
        settings: Settings,
        seeds: dict[int, Ints],
        store: Store,
        advance: Callable[[int], None],
    ) -> None:
        """Run some seeds of some settings. Each finished job is stored, and then counted."""
        waiting = deque(_Job(index, some) for index, some in seeds.items() if len(some))
        if waiting:
            backend = self._started(sum(map(len, seeds.values())))
            for index, runs in _finished_jobs(settings, waiting, backend):
                store(index, runs)
                advance(len(runs))

    def close(self) -> None:
        if self._backend:
            self._backend.close()
