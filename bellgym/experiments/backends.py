"""Where runs are carried out: in this process, or in local ones."""

import pickle
import signal
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from functools import partial
from typing import Any

import cloudpickle


def packed(function: Callable[..., Any], *arguments: Any) -> bytes:
    """A call in the form that another process can carry out, with all that a script defines."""
    try:
        return bytes(cloudpickle.dumps(partial(function, *arguments)))
    except (pickle.PicklingError, TypeError) as error:
        raise ValueError(
            f"The study's own code cannot be sent to other processes: {error}. Move it to a module "
            "that they can import, or use one worker."
        ) from error


def _call(job: bytes) -> Any:
    return pickle.loads(job)()


class ThisProcess:
    """Runs each job as it is submitted.

    Attributes:
        crashes: The errors that say a worker died, not that the job raised.
    """

    crashes: tuple[type[BaseException], ...] = ()

    def capacity(self) -> int:
        """How many jobs to have under way. Raises if no more can be carried out."""
        return 1

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*arguments))
        return future

    def result(self, future: Future[Any]) -> Any:
        """What a finished job gave."""
        return future.result()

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
        future: Future[Any] = self._pool.submit(_call, packed(function, *arguments))
        return future

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
