"""Using the computer well: its memory, its cores, and the patience of whoever waits."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from bellgym.core.progress import progress

PATIENCE_SECONDS = 2.0
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@cache
def memory_bytes() -> int:
    """The memory of this computer or container; 8 GB where the system does not tell."""
    sizes = []
    with suppress(AttributeError, ValueError, OSError):
        sizes.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _CONTAINER_LIMITS:
        with suppress(ValueError, OSError):
            sizes.append(int(Path(path).read_text()))
    return min(sizes, default=8 * 10**9)


def share_out(work: Callable[[slice], None], total: int, chunk: int, description: str) -> None:
    """Call `work` on slices that cover `range(total)`, on every core.

    If that takes long, a progress bar appears on standard error.
    """
    parts = [slice(first, min(first + chunk, total)) for first in range(0, total, chunk)]
    work(parts[0])  # Alone, since it may have to compile.
    if len(parts) == 1:
        return
    from loky import cpu_count  # Unlike Python's own, it knows a container's share.

    with ExitStack() as stack:
        pool = ThreadPoolExecutor(cpu_count())
        stack.callback(pool.shutdown, cancel_futures=True)  # Ctrl-C waits for one chunk only.
        deadline, advance = time.monotonic() + PATIENCE_SECONDS, None
        for done, _ in enumerate(pool.map(work, parts[1:]), 2):
            if advance:
                advance(1)
            elif time.monotonic() >= deadline:
                advance = stack.enter_context(progress(description, len(parts)))
                advance(done)
