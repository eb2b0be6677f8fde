"""Where runs are carried out: here, in local processes, or on a Dask cluster."""

import signal
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from typing import Any

from bellgym.core.extras import require


class ThisProcess:
    """Runs each job as it is submitted.

    Attributes:
        crashes: The errors that say a worker died, not that the job raised.
    """

    crashes: tuple[type[BaseException], ...] = ()

    def capacity(self) -> int:
        """How many jobs to have under way."""
        return 1

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*arguments))
        return future

    def close(self) -> None:
        pass


class LocalProcesses(ThisProcess):
    """loky starts workers without importing the user's script again, and notices their death."""

    crashes = (BrokenExecutor,)

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._pool: Any = None

    def capacity(self) -> int:
        return 2 * self._workers

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        from loky import get_reusable_executor

        self._pool = get_reusable_executor(  # The same pool each time, unless it has broken.
            self._workers,
            timeout=20,
            initializer=signal.signal,
            initargs=(signal.SIGINT, signal.SIG_IGN),
            env=dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
        )
        future: Future[Any] = self._pool.submit(function, *arguments)
        return future

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)


class DaskCluster(ThisProcess):
    """The scheduler itself hands a lost worker's jobs to another."""

    def __init__(self, address: str) -> None:
        require("distributed", "dask")
        from distributed import Client, KilledWorker

        self.crashes = (KilledWorker,)
        self._client = Client(address, set_as_default=False, timeout="15s")
        self._executor = self._client.get_executor(pure=False)

    def capacity(self) -> int:
        return 2 * max(1, int(sum(self._client.nthreads().values())))

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        # Wrapped up, the arguments reach the worker without Dask searching and rebuilding them.
        future: Future[Any] = self._executor.submit(lambda: function(*arguments))
        return future

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()
