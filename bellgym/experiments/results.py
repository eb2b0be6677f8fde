"""The record of a study: an SQLite file, to which each finished run is committed at once."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bellgym import __version__
from bellgym.core import checks
from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.files import PathLike
from bellgym.experiments.measuring import Measurement
from bellgym.experiments.worker import Finished

FILE, VERSION = "results.sqlite", 2
SCHEMA = """
CREATE TABLE IF NOT EXISTS study (
    id INTEGER PRIMARY KEY, version INTEGER, settings TEXT, seeds INTEGER
);
CREATE TABLE IF NOT EXISTS runs (
    setting INTEGER, seed INTEGER, error TEXT, bellgym TEXT,
    curve BLOB,  -- doubles per checkpoint: gap, is_optimal, success_rate, value, training_return
    custom BLOB,  -- little-endian doubles per checkpoint: what the user's own measure gave
    PRIMARY KEY (setting, seed)
);
"""


class Curves(NamedTuple):
    """The finished runs of one setting. Each measure has shape (seeds, checkpoints)."""

    seeds: Ints
    steps: Ints
    gap: Floats
    is_optimal: Floats
    success_rate: Floats
    value: Floats
    training_return: Floats

    @property
    def v_error(self) -> Floats:
        """A predictor's root mean square error, which is stored as its gap. Else NaN."""
        return np.where(np.isnan(self.is_optimal), self.gap, np.nan)

    @property
    def successful(self) -> Bools:
        """At least 95% successful."""
        return self.success_rate >= 0.95

    @property
    def solved(self) -> Bools:
        """Optimal where that is known, or else at least 95% successful."""
        return np.where(np.isnan(self.is_optimal), self.successful, self.is_optimal > 0)

    def first_steps(self, reached: Bools) -> Floats:
        """For each seed, the first checkpoint at which `reached` holds; ∞ if it never does."""
        return np.where(reached.any(axis=1), self.steps[reached.argmax(axis=1)], np.inf)


class Results:
    """What a study's folder holds.

    Attributes:
        folder: Where it lies.
        version: Its format's. Under version 1, each setting was judged at its own γ, and
            `training_return` included any shaping.
        settings: The resolved settings, as dicts.
        labels: Their names, by which `curves` finds them.
        seeds: How many seeds the study last asked for. Runs beyond them are kept, but not shown.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with self.connection() as database:
            _, self.version, text, *seeds = database.execute("SELECT * FROM study").fetchone()
            if self.version > VERSION:
                raise ValueError(
                    f"{folder} has format version {self.version}, which needs a newer bellgym."
                )
            if self.version == 1:
                seeds = database.execute("SELECT COALESCE(MAX(seed) + 1, 0) FROM runs").fetchone()
        self.seeds: int = seeds[0]
        self.settings: list[dict[str, Any]] = json.loads(text)
        self.labels: list[str] = [setting["label"] for setting in self.settings]

    def __repr__(self) -> str:
        runs = f"{self.count():,} runs finished, {self.count(failed=True):,} failed"
        size = f"settings={len(self.labels)}, seeds={self.seeds}"
        return f"<Results in {self.folder}: {size}, {runs}>"

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        with connected(self.folder) as database:
            yield database

    def missing_seeds(self, setting: int) -> Ints:
        """The seeds that have not finished. Failed runs are tried again."""
        query = "SELECT seed FROM runs WHERE setting = ? AND error = ''"
        with self.connection() as database:
            done = np.fromiter((seed for (seed,) in database.execute(query, (setting,))), np.int64)
        return np.setdiff1d(np.arange(self.seeds), done)

    def add(self, setting: int, runs: list[Finished]) -> None:
        rows = [
            (
                setting,
                seed,
                error,
                __version__,
                *(np.array(x, "<f8").tobytes() for x in (curve, custom)),
            )
            for seed, curve, error, custom in runs
        ]
        with self.connection() as database, database:
            database.executemany("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?)", rows)

    def runs(self, setting: int) -> Iterator[tuple[int, str, Floats]]:
        """Each run's seed, error and (checkpoints, measures) curve, by seed."""
        query = "SELECT seed, error, curve FROM runs WHERE setting = ? AND seed < ? ORDER BY seed"
        with self.connection() as database:
            for seed, error, curve in database.execute(query, (setting, self.seeds)):
                yield seed, error, np.frombuffer(curve, "<f8").reshape(-1, len(Measurement._fields))

    def _index(self, label: str) -> int:
        return self.labels.index(checks.one_of("label", label, self.labels))

    def curves(self, label: str) -> Curves:
        """The measurements of one setting, without its failed runs.

        Args:
            label: One of `labels`.

        Returns:
            The seeds, the checkpoints, and each measure with a row per seed.
        """
        index = self._index(label)
        steps = np.array(self.settings[index]["checkpoints"])
        row = np.dtype(
            [("seed", np.int64), ("curve", float, (len(steps), len(Measurement._fields)))]
        )
        table = np.fromiter(((s, curve) for s, error, curve in self.runs(index) if not error), row)
        return Curves(table["seed"], steps, *np.moveaxis(table["curve"], 2, 0))

    def custom(self, label: str) -> Floats:
        """(seeds, checkpoints, numbers) What `sweep`'s `measure` gave in one setting."""
        index = self._index(label)
        query = (
            "SELECT custom FROM runs WHERE setting = ? AND seed < ? AND error = '' ORDER BY seed"
        )
        n = len(self.settings[index]["checkpoints"])
        with self.connection() as database:
            rows = database.execute(query, (index, self.seeds))
            return np.array([np.frombuffer(row, "<f8").reshape(n, -1) for (row,) in rows])

    def count(self, failed: bool = False) -> int:
        """How many runs have finished, or else failed."""
        with self.connection() as database:
            query = "SELECT COUNT(*) FROM runs WHERE (error != '') = ? AND seed < ?"
            return int(database.execute(query, (failed, self.seeds)).fetchone()[0])


@contextmanager
def connected(folder: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(folder / FILE, timeout=60)) as database:
            yield database
    except sqlite3.Error as error:
        raise OSError(
            f"Cannot use {folder / FILE}: {error}. Runs stored so far are kept."
        ) from None


def load_results(folder: PathLike) -> Results:
    """Open what `sweep` stored, in this release or an earlier one. Nothing is changed.

    Args:
        folder: The study's folder.

    Returns:
        Its results.

    Example:
        >>> from bellgym.experiments import load_results, sweep
        >>> study = {"seeds": 2, "steps": 100, "env": {"id": "GridWorld-v0"}, "variants": [{}]}
        >>> _ = sweep(study, "out", workers=1, progress_bar=False, report=False)
        >>> load_results("out")
        <Results in out: settings=1, seeds=2, 2 runs finished, 0 failed>
    """
    if not Path(folder, FILE).is_file():
        raise ValueError(f"{folder} holds no study: it has no {FILE}.")
    return Results(Path(folder))
