"""What a search leaves behind: a table of its trials, and the study of its winners."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w

from bellgym.core.files import new_folder, write_atomically
from bellgym.experiments.content import Place, as_json, dotted, filled, ranges_in, sweeps_in
from bellgym.experiments.env_makers import EnvMaker
from bellgym.experiments.folder import OUTPUTS
from bellgym.experiments.record import FILE
from bellgym.experiments.results import Results
from bellgym.experiments.setting import Setting
from bellgym.experiments.study import INHERITED
from bellgym.experiments.tables import plain_value, write_csv
from bellgym.experiments.tuning.plan import Method, Plan
from bellgym.experiments.tuning.search import Contest, mean_score
from bellgym.experiments.winners import (
    MODELS,
    STUDY,
    TRIALS,
    WINNERS,
    Winner,
    read_winners,
    write_winners,
)
from bellgym.planning import Model

_HEADING = (
    "# The winners of `bellgym tune`, on seeds that played no part in choosing them.\n"
    "# `bellgym sweep` on this file repeats their results.\n"
)


def winner_of(contest: Contest, search: Results, measure: str | None) -> Winner:
    """The best trial of a method."""
    method, best = contest.method, contest.ranked(measure)[0]
    if not search.count(label=best.label):
        _, error, _ = next(search.runs(search.index(best.label)))
        raise ValueError(f"Every trial of {method.label!r} has failed, the first with {error}")
    measure = contest.standings.measures(measure)[0]
    return Winner(
        method.label,
        {dotted(place): as_json(value) for place, value in best.values.items()},
        {dotted(place): str(one) for place, one in method.space.ranges.items()},
        len(contest.trials),
        measure,
        mean_score(search, best.label, measure),
    )


def write_trials(out: Path, contests: list[Contest], search: Results, measure: str | None) -> None:
    """A row for each trial, with each method's best first."""
    places = list(dict.fromkeys(place for one in contests for place in one.method.space.ranges))

    def rows() -> Iterator[list[Any]]:
        for contest in contests:
            name = contest.standings.measures(measure)[0]
            numbers = {trial.label: number for number, trial in enumerate(contest.trials)}
            for rank, (_, values, label) in enumerate(contest.ranked(measure), 1):
                cells = [plain_value(as_json(values.get(place, ""))) for place in places]
                score, failed = mean_score(search, label, name), search.count(True, label)
                yield [contest.method.label, rank, numbers[label], *cells, name, score, failed]

    header = ["method", "rank", "trial", *map(dotted, places), "measure", "mean", "failed_runs"]
    write_csv(out / TRIALS, header, rows())


def _variant(method: Method, values: dict[Place, Any]) -> dict[str, Any]:
    """A method with these values. A swept value stays a sweep of one, and so keeps its column."""
    swept = {place: method.swept[dotted(place)] for place in method.places}
    name, sweeps = method.name, {place: {"sweep": [value]} for place, value in swept.items()}
    is_in_range = any(place[: len(tuned)] == tuned for place in swept for tuned in values)
    is_plain = not any(isinstance(x, EnvMaker) or ranges_in(x) for x in swept.values())
    if is_in_range or not is_plain or ("name",) in swept:
        name, sweeps = method.label, {}  # As sweeps, these would give it another label.
    return {"name": None} | dict(filled(method.space.template, values | sweeps)) | {"name": name}


def winners_study(plan: Plan, contests: list[Contest], eval_gamma: float) -> dict[str, Any]:
    """The content of an ordinary study, in which each range has given way to its best value."""
    best = {one.method.label: one.ranked(plan.measure)[0].values for one in contests}
    variants = []
    for method in plan.methods:
        variants.append(_variant(method, best.get(method.label, {})))
    content = {key: x for key, x in plan.content.items() if key not in (*INHERITED, "env")}
    for key in (*INHERITED, "env"):
        is_shared = all(key in one and one[key] == variants[0][key] for one in variants)
        if is_shared and not sweeps_in(variants[0][key]):
            for variant in variants:
                content[key] = variant.pop(key)
    return content | {"eval_gamma": eval_gamma, "variants": variants}


def _named(data: Any, out: Path, start: Path) -> Any:
    """Content in which each class has its import path, and each model has been given a file."""
    if isinstance(data, list):
        return [_named(item, out, start) for item in data]
    if isinstance(data, type) and data.__module__ != "__main__" and "<" not in data.__qualname__:
        return f"{data.__module__}:{data.__qualname__}"
    if not isinstance(data, dict):
        return data
    for maker in (data.get("id"), data.get("model")):
        if isinstance(maker, EnvMaker) and isinstance(maker.source, Model):
            maker.source.save(path := out / MODELS / f"{maker.name}.npz")
            data = data | {"id": "TabularMDP-v0", "model": _relative(path, start)}
    return {key: _named(item, out, start) for key, item in data.items()}


def _relative(path: Path, start: Path) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), start.resolve())).as_posix()
    except ValueError:  # They are on two drives.
        return path.resolve().as_posix()


def study_text(
    content: dict[str, Any], out: Path, folder: Path, samples: list[Setting]
) -> str | None:
    """The winners' study as a file in `out`; None if it holds what only Python can.

    Args:
        folder: Where the paths of the study's files start.
        samples: Settings of each method.
    """
    has_files = any(one.attachments for one in samples)
    start = {"files_from": _relative(folder, out)} if has_files else {}
    if not any(one.python_kinds for one in samples):
        with suppress(TypeError, ValueError):
            named = _named(content, out, folder if has_files else out)
            return _HEADING + tomli_w.dumps(start | named)
    print(
        f"There is no {STUDY}, since a file cannot hold a function, a script's class, a tuple or "
        "None. The results' `winners` have the values to put in your study.",
        file=sys.stderr,
    )
    return None


def put_in_place(out: Path, winners: list[Winner], text: str | None) -> None:
    """Write the winners and their study. What they would replace moves to a folder of its own."""
    path, earlier = out / STUDY, read_winners(out)
    outdated = []
    if earlier and [one.parameters for one in earlier] != [one.parameters for one in winners]:
        outdated = [FILE, *OUTPUTS, STUDY, WINNERS]  # The last one says whether the rest is valid.
    elif path.exists() and path.read_bytes() != (text or "").encode():
        outdated = [STUDY]
    if outdated:
        aside = new_folder(out, "earlier")
        for name in outdated:
            if (out / name).exists():
                (out / name).rename(aside / name)
    write_winners(out, winners)
    if text:
        with write_atomically(path) as file:
            file.write(text.encode())
