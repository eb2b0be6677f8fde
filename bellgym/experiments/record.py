"""The record of a study: an SQLite file, to which each finished run is committed at once."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

import numpy as np

from bellgym import __version__
from bellgym.core import checks
from bellgym.core.arrays import Floats, Ints
from bellgym.experiments.curves import Curves
from bellgym.experiments.exact_judge import Measurement
from bellgym.experiments.preparing import task_name
from bellgym.experiments.worker import Finished

FILE, VERSION = "results.sqlite", 2
SCHEMA = """
CREATE TABLE IF NOT EXISTS study (
    id INTEGER PRIMARY KEY, version INTEGER, settings TEXT, seeds INTEGER, first_seed INTEGER
);
CREATE TABLE IF NOT EXISTS runs (
    setting INTEGER, seed INTEGER, error TEXT, bellgym TEXT,
    curve BLOB,  -- little-endian doubles per checkpoint: gap, is_optimal, success_rate, value,
                 -- training_return, regret, steps, episodes
    custom BLOB,  -- the same for what the user's own measure gave, at each checkpoint after 0
    PRIMARY KEY (setting, seed)
);
"""
_WIDTH, WIDTH_IN_VERSION_1 = len(Measurement._fields), 5


@contextmanager
def connected(folder: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(folder / FILE, timeout=60)) as database:
            yield database
    except sqlite3.Error as error:
        raise OSError(
            f"Cannot use {folder / FILE}: {error}. Runs stored so far are kept."
        ) from None


def _from_version_1(setting: dict[str, Any]) -> dict[str, Any]:
    """Each setting was judged at its own γ. The default of a user's own class is not on record."""
    run = setting["run"]
    gamma = run["settings"].get("gamma", np.nan if "code" in setting else 0.99)
    return setting | {"task": task_name(run["env_id"], run["env_options"]), "eval_gamma": gamma}


def _item(data: Any, key: str) -> Any:
    return data[int(key)] if isinstance(data, list) else data[key]


class Record:
    """The stored settings and runs. `Results` describes the attributes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with self.connection() as database:
            row = database.execute("SELECT * FROM study").fetchone()
            _, self.version, text, *seeds = row
            if self.version > VERSION:
                raise ValueError(
                    f"{folder} has format version {self.version}, which needs a newer bellgym."
                )
            if self.version == 1:
                query = "SELECT COALESCE(MAX(seed) + 1, 0), 0 FROM runs"
                seeds = database.execute(query).fetchone()
        self.seeds: int = seeds[0]
        self.first_seed: int = seeds[1]
        self._last_seed = self.first_seed + self.seeds - 1
        self.settings: list[dict[str, Any]] = json.loads(text)
        if self.version == 1:
            self.settings = list(map(_from_version_1, self.settings))
        self.labels: list[str] = [setting["label"] for setting in self.settings]
        self.unit: str = self.settings[0].get("unit", "steps") if self.settings else "steps"
        self._indices = {label: index for index, label in enumerate(self.labels)}

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        with connected(self.folder) as database:
            yield database

    def index(self, label: str) -> int:
        """A setting's place in `settings` and `labels`."""
        if label not in self._indices:
            checks.one_of("label", label, self.labels)
        return self._indices[label]

    @cached_property
    def tasks(self) -> dict[str, list[str]]:
        """The labels of the settings on each task. Only those on one task can be compared."""
        tasks = defaultdict(list)
        for setting in self.settings:
            tasks[setting["task"]].append(setting["label"])
        return dict(tasks)

    @cached_property
    def swept(self) -> list[str]:
        """Every key that some variant sweeps, such as "learning_rate" or "env.slip"."""
        return list(dict.fromkeys(key for setting in self.settings for key in setting["swept"]))

    def parameters(self, label: str) -> dict[str, Any]:
        """A setting's values of the `swept` keys, except those that it leaves at their default."""
        setting, found = self.settings[self.index(label)], {}
        run = setting["run"]
        given = run["settings"] | {
            "env": run["env_options"] | {"id": run["env_id"]},
            "agent": run["agent"],
            "wrappers": run["wrappers"],
            self.unit: setting["checkpoints"][-1],
        }
        for key in self.swept:
            with suppress(LookupError, TypeError, ValueError):
                found[key] = reduce(_item, key.split("."), given)
        return found | dict(setting["swept"])

    def checkpoints(self, setting: int) -> Ints:
        """When a setting's runs are measured. Version 1 did not measure before training."""
        return np.array([0] * (self.version > 1) + self.settings[setting]["checkpoints"])

    def missing_seeds(self, setting: int) -> Ints:
        """The seeds that have not finished. Failed runs are tried again."""
        query = "SELECT seed FROM runs WHERE setting = ? AND error = ''"
        with self.connection() as database:
            done = np.fromiter((seed for (seed,) in database.execute(query, (setting,))), np.int64)
        return np.setdiff1d(self.first_seed + np.arange(self.seeds), done)

    def add(self, setting: int, runs: list[Finished]) -> None:
        """Store runs of one setting."""
        rows = [
            (setting, seed, error, __version__, as_blob(curve), as_blob(custom))
            for seed, curve, error, custom in runs
        ]
        with self.connection() as database, database:
            database.executemany("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?)", rows)

    def runs(self, setting: int) -> Iterator[tuple[int, str, Floats]]:
        """Each run's seed, error and (checkpoints, measures) curve, which is NaN if it failed."""
        query = "SELECT seed, error, curve FROM runs WHERE setting = ? AND seed <= ? ORDER BY seed"
        checkpoints = self.checkpoints(setting)
        blank = np.full((len(checkpoints), _WIDTH), np.nan)
        if self.unit == "steps":
            blank[:, Measurement._fields.index("steps")] = checkpoints
        width = _WIDTH if self.version > 1 else WIDTH_IN_VERSION_1
        with self.connection() as database:
            for seed, error, blob in database.execute(query, (setting, self._last_seed)):
                curve = blank.copy()
                if not error:
                    curve[:, :width] = np.frombuffer(blob, "<f8").reshape(-1, width)
                yield seed, error, curve

    def curves(self, label: str) -> Curves:
        """The measurements of one setting, without its failed runs.

        Args:
            label: One of `labels`.

        Returns:
            The seeds, the checkpoints, and each measure with a row per seed.
        """
        index = self.index(label)
        checkpoints = self.checkpoints(index)
        row = np.dtype([("seed", np.int64), ("curve", float, (len(checkpoints), _WIDTH))])
        table = np.fromiter(((s, curve) for s, error, curve in self.runs(index) if not error), row)
        return Curves(table["seed"], checkpoints, *np.moveaxis(table["curve"], 2, 0))

    def custom(self, label: str) -> Floats:
        """(seeds, checkpoints after 0, numbers) What `sweep`'s `measure` gave in one setting."""
        index = self.index(label)
        query = (
            "SELECT custom FROM runs WHERE setting = ? AND seed <= ? AND error = '' ORDER BY seed"
        )
        n = len(self.settings[index]["checkpoints"])
        with self.connection() as database:
            rows = database.execute(query, (index, self._last_seed))
            return np.array([np.frombuffer(row, "<f8").reshape(n, -1) for (row,) in rows])

    def count(self, failed: bool = False, label: str | None = None) -> int:
        """How many runs have finished, or else failed; with a `label`, in that setting alone."""
        query = "SELECT COUNT(*) FROM runs WHERE (error != '') = ? AND seed <= ?"
        values: list[int] = [failed, self._last_seed]
        if label is not None:
            query, values = f"{query} AND setting = ?", [*values, self.index(label)]
        with self.connection() as database:
            return int(database.execute(query, values).fetchone()[0])


def as_blob(numbers: Any) -> bytes:
    return np.array(numbers, "<f8").tobytes()
