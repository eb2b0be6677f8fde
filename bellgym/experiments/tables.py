"""A study's results as tables, and as CSV and JSON files."""

import csv
import io
import json
import platform
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import metadata
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from bellgym.core.arrays import Array
from bellgym.core.files import write_atomically
from bellgym.experiments.curves import MEASURES, Curves
from bellgym.experiments.record import VERSION, Record

_PACKAGES = ("bellgym", "gymnasium", "numba", "numpy", "scipy", "stable-baselines3", "torch")
_ROWS_AT_ONCE = 20_000

_FIRST = ("variant", "setting", "seed", "steps")
_MEASURED = ("gap", "is_optimal", "success_rate", "value", "training_return")
_AREAS = tuple(name for name in MEASURES if name.endswith("_area") and name != "v_error_area")
_OF_CURVES = (*_FIRST, *_MEASURED, "regret", "episodes", "label")
_OF_RUNS = (
    *(*_FIRST, *_MEASURED, "steps_to_solve", "error", "eval_gamma", "regret", "episodes"),
    *("episodes_to_solve", *_AREAS, "label"),
)
_COUNTS = ("steps", "episodes", "steps_to_solve", "episodes_to_solve")


def plain_value(value: Any) -> Any:
    """A swept value for one cell. A list or a table becomes JSON text."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


class Table:
    """A row for each run or, with `curves`, for each measurement of the runs that finished."""

    def __init__(self, record: Record, curves: bool) -> None:
        self._record, self._has_curves = record, curves
        self._own = _OF_CURVES if curves else _OF_RUNS
        self._swept = {f"swept_{key}" if key in _OF_RUNS else key: key for key in record.swept}
        self.header = [*self._own, *self._swept]

    def blocks(self) -> Iterator[dict[str, Array]]:
        """The columns, for some rows at a time."""
        for index, setting in enumerate(self._record.settings):
            checkpoints = self._record.checkpoints(index)
            given = self._record.parameters(setting["label"])
            constants = {
                "variant": setting["variant"],
                "setting": setting["values"],
                "label": setting["label"],
                "eval_gamma": setting["eval_gamma"],
            } | {name: plain_value(given.get(key, np.nan)) for name, key in self._swept.items()}
            runs = (run for run in self._record.runs(index) if not (self._has_curves and run[1]))
            while block := list(islice(runs, _ROWS_AT_ONCE // len(checkpoints))):
                seeds, errors, numbers = map(np.array, zip(*block, strict=True))
                curves = Curves(seeds, checkpoints, *np.moveaxis(numbers, 2, 0))
                columns = _measurements(curves) if self._has_curves else _runs(curves, errors)
                n_rows = len(columns["seed"])
                columns |= {name: np.full(n_rows, x, object) for name, x in constants.items()}
                yield {name: _whole(name, columns[name]) for name in self.header}

    def rows(self) -> Iterator[tuple[Any, ...]]:
        for block in self.blocks():
            yield from zip(*(_cells(name, x) for name, x in block.items()), strict=True)


def _measurements(curves: Curves) -> dict[str, Array]:
    columns = {name: getattr(curves, name).ravel() for name in (*_MEASURED, "regret", "episodes")}
    seeds = curves.seeds.repeat(len(curves.checkpoints))
    return columns | {"seed": seeds, "steps": curves.steps_taken.ravel()}


def _runs(curves: Curves, errors: Array) -> dict[str, Array]:
    columns = {name: curves.score(name) for name in MEASURES}
    for name in ("steps_to_solve", "episodes_to_solve"):
        columns[name][np.isinf(columns[name])] = np.nan
    columns["solved_area"][errors != ""] = np.nan
    return columns | {
        "seed": curves.seeds,
        "steps": curves.steps_taken[:, -1],
        "episodes": curves.episodes[:, -1],
        "is_optimal": curves.is_optimal[:, -1],
        "error": errors,
    }


def _whole(name: str, column: Array) -> Array:
    is_whole = name in _COUNTS and not np.isnan(column).any()
    return column.astype(np.int64) if is_whole else column


def _cells(name: str, column: Array) -> list[Any]:
    cells: list[Any] = column.tolist()
    return [int(x) if x == x else x for x in cells] if name in _COUNTS else cells


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that begins like a formula, unless it has a quote in front."""
    if not isinstance(value, str):
        return value if value == value else ""
    is_formula = value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))
    return "'" + value if is_formula else value


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Write rows whose text stays text in a spreadsheet. NaN becomes an empty cell."""
    with write_atomically(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        writer = csv.writer(text)
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, row) for row in rows)
        text.detach()


def write_tables(record: Record) -> None:
    """`runs.csv`, a row per run, and `curves.csv`, a row per measurement."""
    for name, curves in {"runs.csv": False, "curves.csv": True}.items():
        table = Table(record, curves)
        write_csv(record.folder / name, table.header, table.rows())


def write_settings(record: Record) -> None:
    """`settings.json`: what was run, and with which versions."""
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    content = {
        "version": VERSION,
        "versions": versions,
        "seeds": record.seeds,
        "settings": record.settings,
    }
    with write_atomically(record.folder / "settings.json") as file:
        file.write(json.dumps(content, indent=1).encode())
