"""A study's folder takes runs of that study alone, and nothing else in it is ever overwritten."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from bellgym.experiments.record import FILE, SCHEMA, VERSION, connected
from bellgym.experiments.results import Results
from bellgym.experiments.setting import Setting

OUTPUTS = ("runs.csv", "curves.csv", "settings.json", "report.html", "curves.pdf")
_SINCE_VERSION_2 = ("task", "eval_gamma", "provenance", "kinds")

#: For a state in which a sweep left the user's code, the state in which that sweep found it.
_found_as: dict[str, str] = {}


@contextmanager
def remembering_own_changes(settings: list[Setting]) -> Iterator[list[dict[str, Any]]]:
    """Yields each setting's description, as it was before this process ran any of it.

    The user's code may count its calls or fill a cache. That does not make another study.
    """
    described = [setting.described() for setting in settings]
    for one in described:
        one["provenance"] = _found_as.get(one["provenance"], one["provenance"])
    try:
        yield described
    finally:
        for setting, before in zip(settings, described, strict=True):
            with suppress(ValueError):
                _found_as.setdefault(setting.provenance().digest, before["provenance"])


def difference(stored: list[dict[str, Any]], wanted: list[dict[str, Any]]) -> str:
    """What to blame for two lists of described settings being unequal."""
    if [one["label"] for one in stored] != [one["label"] for one in wanted]:
        return "the list of settings"
    old, new = next(pair for pair in zip(stored, wanted, strict=True) if pair[0] != pair[1])
    keys = [key for key in old | new if old.get(key) != new.get(key)]
    if set(keys) <= {"code", "measure", "provenance"}:
        return f"your own code, or the env's registration or model, for {new['label']!r}"
    return f"{min(set(keys) - {'provenance'})!r} of {new['label']!r}"


def require_free(folder: Path, names: Iterable[str]) -> None:
    """Refuse a folder in which files of these names would overwrite someone else's."""
    if taken := [name for name in names if (folder / name).exists()]:
        raise ValueError(
            f"{folder} already holds {taken[0]} from something else. Choose another folder."
        )


def begun(folder: Path, settings: list[dict[str, Any]], seeds: int, first_seed: int = 0) -> Results:
    """The record that a folder has, or else a new one of these settings."""
    if not (folder / FILE).exists():
        require_free(folder, OUTPUTS)
    folder.mkdir(parents=True, exist_ok=True)
    with connected(folder) as database, database:
        database.executescript(SCHEMA)
        if not database.execute("SELECT 1 FROM study").fetchone():
            row = VERSION, json.dumps(settings), seeds, first_seed
            database.execute("INSERT OR IGNORE INTO study VALUES (0, ?, ?, ?, ?)", row)
    return Results(folder)


def open_folder(folder: Path, settings: list[dict[str, Any]], seeds: int) -> Results:
    """Begin a record, or open the one that the same study began."""
    results = begun(folder, settings, seeds)
    unknown = _SINCE_VERSION_2 if results.version == 1 else ()
    stored, wanted = (
        [{key: one[key] for key in one if key not in unknown} for one in described]
        for described in (results.settings, json.loads(json.dumps(settings)))
    )
    if stored != wanted:
        raise ValueError(
            f"{folder} holds a different study: {difference(stored, wanted)} has changed, and "
            "only the number of seeds may. Choose another folder; settings.json there shows what "
            "it holds."
        )
    return results


def set_seeds(results: Results, seeds: int) -> Results:
    """The results, now of this many seeds. Runs beyond them stay in the record."""
    with results.connection() as database, database:
        database.execute("UPDATE study SET seeds = ?", (seeds,))
    return Results(results.folder)
