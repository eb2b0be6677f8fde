"""A small kernel that uses all that we take from numba's internals, to try an untested version."""

from collections.abc import Callable
from typing import Any, NamedTuple

from bellgym.core import lanes
from bellgym.core.inlining import keep_branch, teach_function, teach_method
from bellgym.core.prefetch import prefetch


def _first_row(rows: lanes.Singles) -> Any:
    return rows[0]  # Returning a row needs the pass that drops reference counts to come late.


class _Probe(NamedTuple):
    rows: lanes.Singles

    def root_of(self, number: float) -> Any:
        prefetch(self.rows[0], 0)
        keep_branch()
        lanes.store(self.rows, 0, lanes.root(lanes.load(self.rows, 0) + number))
        return _first_row(self.rows)[-1]


def _root_of_nine(probe: _Probe) -> Any:
    return probe.root_of(9.0)


def try_internals(compile_cached: Callable[[Any], Any]) -> None:
    """Raise an exception unless the kernel gives the right answer."""
    teach_function(_first_row)
    teach_method("root_of")
    for _ in range(2):  # The second time, if not the first, it comes from the cache.
        answer = compile_cached(_root_of_nine)(_Probe(lanes.new_rows(1)))
        if answer != 3:
            raise RuntimeError(f"compiled code took {answer} for the square root of 9")
