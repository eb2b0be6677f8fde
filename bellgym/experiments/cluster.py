"""Carrying out runs on a Dask cluster, whose workers and scheduler may be anything but healthy."""

import pickle
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import cloudpickle

from bellgym.core.extras import require
from bellgym.experiments import same_code
from bellgym.experiments.backends import ThisProcess, packed

_ANSWER_SECONDS = 15
_KEPT = "The finished runs are kept, and the same command goes on."

cloudpickle.register_pickle_by_value(same_code)


class DaskCluster(ThisProcess):
    """The scheduler itself hands a lost worker's jobs to another.

    Args:
        address: The scheduler's.
        users_modules: The modules that every worker must have, beside bellgym.
        worker_timeout: How many seconds the cluster may be without a worker.
    """

    def __init__(self, address: str, users_modules: Iterable[str], worker_timeout: float) -> None:
        require("distributed", "dask")
        from distributed import Client, KilledWorker

        self.crashes = (KilledWorker,)
        self._address, self._worker_timeout = address, worker_timeout
        self._stamps = same_code.stamps(users_modules)
        self._checked_workers = False
        with self._talking_to_the_scheduler():
            self._client = Client(address, set_as_default=False, timeout=_ANSWER_SECONDS)
        self._executor = self._client.get_executor(pure=False)
        self._had_workers_at = time.monotonic()

    @contextmanager
    def _talking_to_the_scheduler(self) -> Iterator[None]:
        try:
            yield
        except (OSError, CancelledError) as error:
            raise ConnectionError(
                f"The Dask scheduler at {self._address} has closed, or does not answer. {_KEPT}"
            ) from error

    def _count_threads(self) -> int:
        with self._talking_to_the_scheduler():
            if self._client.status != "running" or not (scheduler := self._client.scheduler):
                raise ConnectionError(f"The client is {self._client.status}.")
            threads = self._client.sync(scheduler.ncores, callback_timeout=2 * _ANSWER_SECONDS)
        return int(sum(threads.values()))

    def _guarded(self, job: bytes | None) -> Callable[[], tuple[str, Any]]:
        """As bytes, the job passes a scheduler that lacks bellgym, and Dask does not search it."""
        content = cloudpickle.dumps(partial(same_code.run_if_same, self._stamps, job))
        return lambda: pickle.loads(content)()

    def _accepted(self, worker: str, answer: tuple[str, Any]) -> Any:
        complaint, result = answer
        if complaint:
            raise ValueError(
                f"{worker} {complaint}. Install the same code on every machine, and start the "
                f"workers again. {_KEPT}"
            )
        return result

    def capacity(self) -> int:
        threads = self._count_threads()
        if threads:
            self._had_workers_at = time.monotonic()
        elif time.monotonic() - self._had_workers_at > self._worker_timeout:
            raise TimeoutError(
                f"The Dask scheduler at {self._address} has had no workers for "
                f"{self._worker_timeout:g} seconds. Start some, or wait longer with "
                f"worker_timeout (--worker-timeout). {_KEPT}"
            )
        if threads and not self._checked_workers:  # Those that join later are checked by each job.
            self._checked_workers = True
            with self._talking_to_the_scheduler():
                answers = self._client.run(self._guarded(None), on_error="ignore")
            for address, answer in answers.items():
                self._accepted(f"The Dask worker at {address}", answer)
        return 2 * max(1, threads)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        job = self._guarded(packed(function, *arguments))
        with self._talking_to_the_scheduler():
            try:
                future: Future[Any] = self._executor.submit(job)
            except Exception as error:  # Dask raises nothing more specific once it has closed.
                raise ConnectionError(error) from error
        return future

    def result(self, future: Future[Any]) -> Any:
        with self._talking_to_the_scheduler():
            error = future.exception()
            if isinstance(error, CancelledError):
                raise error
        return self._accepted("A Dask worker", future.result())

    def close(self) -> None:
        with suppress(OSError):  # Closing the client also cancels its jobs.
            self._client.close(timeout=2)
