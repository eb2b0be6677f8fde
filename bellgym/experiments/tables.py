"""A study's results as CSV and JSON files."""

import csv
import io
import json
import platform
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from bellgym.core.files import write_atomically
from bellgym.experiments.measuring import Measurement
from bellgym.experiments.results import VERSION, Curves, Results

_PACKAGES = ("bellgym", "gymnasium", "numba", "numpy", "scipy", "stable-baselines3", "torch")


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that begins like a formula, unless it has a quote in front."""
    if not isinstance(value, str):
        return value
    is_formula = value.lstrip().startswith(("=", "+", "-", "@")) or value.startswith(("\t", "\r"))
    return "'" + value if is_formula else value


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Write rows whose text stays text in a spreadsheet. NaN becomes an empty cell."""
    with write_atomically(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        writer = csv.writer(text)
        writer.writerow(header)
        writer.writerows([_cell(x) if x == x else "" for x in row] for row in rows)
        text.detach()


def _run_rows(results: Results) -> Iterator[list[Any]]:
    for index, setting in enumerate(results.settings):
        steps = np.array(setting["checkpoints"])
        for seed, error, curve in results.runs(index):
            measures = [np.nan] * (len(Measurement._fields) + 1)
            if not error:
                curves = Curves(np.array([seed]), steps, *curve.T[:, None])
                first = curves.first_steps(curves.solved)[0]
                measures = [*curve[-1].tolist(), int(first) if first < np.inf else np.nan]
            yield [
                setting["variant"],
                setting["values"],
                seed,
                int(steps[-1]),
                *measures,
                error,
                setting["eval_gamma"],
            ]


def _curve_rows(results: Results) -> Iterator[list[Any]]:
    for index, setting in enumerate(results.settings):
        for seed, _, curve in results.runs(index):
            for steps, measures in zip(setting["checkpoints"], curve.tolist(), strict=False):
                yield [setting["variant"], setting["values"], seed, steps, *measures]


def write_tables(results: Results) -> None:
    """`runs.csv`, a row per run, and `curves.csv`, a row per measurement."""
    header = ["variant", "setting", "seed", "steps", *Measurement._fields]
    only_of_runs = ["steps_to_solve", "error", "eval_gamma"]
    write_csv(results.folder / "runs.csv", header + only_of_runs, _run_rows(results))
    write_csv(results.folder / "curves.csv", header, _curve_rows(results))


def write_settings(results: Results) -> None:
    """`settings.json`: what was run, and with which versions."""
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    content = {
        "version": VERSION,
        "versions": versions,
        "seeds": results.seeds,
        "settings": results.settings,
    }
    with write_atomically(results.folder / "settings.json") as file:
        file.write(json.dumps(content, indent=1).encode())
