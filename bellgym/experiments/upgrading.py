"""Going on with a study that was stored in format version 1.

Its numbers may mean something else than today's, and its agents may have had other defaults. So
the folder is copied as it stands, and only the runs that would come out the same today stay in use.
"""

import json
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from bellgym.core.arrays import Ints
from bellgym.core.files import new_folder
from bellgym.experiments.exact_judge import Measurement
from bellgym.experiments.folder import OUTPUTS
from bellgym.experiments.preparing import Prepared
from bellgym.experiments.record import FILE, VERSION, WIDTH_IN_VERSION_1, as_blob
from bellgym.experiments.results import Results
from bellgym.experiments.worker import Finished
from bellgym.experiments.workforce import Store

CarryOut: TypeAlias = Callable[[dict[int, Ints], Store], None]


def _still_valid(results: Results, settings: list[Prepared], carry_out: CarryOut) -> set[int]:
    """The settings whose measures mean the same as before, and whose first run repeats."""
    firsts = {}
    for index, one in enumerate(settings):
        if one.gamma == one.eval_gamma and not one.setting.run.wrappers:
            finished = [(seed, curve) for seed, error, curve in results.runs(index) if not error]
            if finished:
                firsts[index] = finished[0]
    valid = set()

    def compare(index: int, runs: list[Finished]) -> None:
        (run,) = runs
        if not run.error:
            now, then = (x[:, :WIDTH_IN_VERSION_1] for x in (run.curve[1:], firsts[index][1]))
            if np.allclose(now, then, 1e-9, 1e-12, equal_nan=True):
                valid.add(index)

    carry_out({index: np.array([seed]) for index, (seed, _) in firsts.items()}, compare)
    return valid


def _copy(results: Results) -> Path:
    copy = new_folder(results.folder, "before-upgrade")
    for name in (FILE, *OUTPUTS):
        if (results.folder / name).is_file():
            shutil.copy2(results.folder / name, copy)
    return copy


def _widened(results: Results, kept: set[int]) -> Iterator[tuple[bytes, int, int]]:
    """Each kept run's curve in today's shape, with NaN for what was not measured then."""
    untrained = Measurement(np.nan, np.nan, np.nan, np.nan, steps=0)
    for index in kept:
        for seed, error, curve in results.runs(index):
            if not error:
                yield as_blob([untrained, *curve]), index, seed


def upgrade(
    results: Results, settings: list[Prepared], resolved: list[dict[str, Any]], carry_out: CarryOut
) -> None:
    """Bring a folder to today's format, in one transaction."""
    kept = _still_valid(results, settings, carry_out)
    outdated, widened = sorted(set(range(len(settings))) - kept), list(_widened(results, kept))
    with results.connection() as database, database:
        database.execute("BEGIN IMMEDIATE")
        if database.execute("SELECT version FROM study").fetchone() == (VERSION,):
            return  # Another command was quicker.
        copy = _copy(results)
        database.executemany("DELETE FROM runs WHERE setting = ?", [(i,) for i in outdated])
        database.executemany("UPDATE runs SET curve = ? WHERE setting = ? AND seed = ?", widened)
        database.execute("ALTER TABLE study ADD COLUMN seeds INTEGER")
        database.execute("ALTER TABLE study ADD COLUMN first_seed INTEGER DEFAULT 0")
        row = VERSION, json.dumps(resolved), results.seeds
        database.execute("UPDATE study SET version = ?, settings = ?, seeds = ?", row)
    print(
        f"An earlier bellgym stored this study, and {copy} now holds all of it. Of its "
        f"{len(settings)} settings, {len(outdated)} would give other numbers today, and run again.",
        file=sys.stderr,
    )
