"""`tune`: check the ranges, search them, and run the winners as an ordinary study."""

import json
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from bellgym.core.extras import require
from bellgym.core.files import PathLike, write_atomically
from bellgym.core.progress import progress
from bellgym.experiments.content import as_json
from bellgym.experiments.folder import OUTPUTS, difference, remembering_own_changes, require_free
from bellgym.experiments.preparing import Prepared, prepare
from bellgym.experiments.record import FILE
from bellgym.experiments.results import Results
from bellgym.experiments.setting import Setting
from bellgym.experiments.study import Study, study_from
from bellgym.experiments.sweeping import complete, write_outputs
from bellgym.experiments.tuning.plan import Plan, load_plan
from bellgym.experiments.winners import MODELS, SEARCH, STUDY, TRIALS, WINNERS
from bellgym.experiments.workforce import Workforce

_ASKED = "asked.json"


def _extremes(plan: Plan, whole: bool = False) -> list[tuple[str, Setting]]:
    """Settings that show whether each end of each range builds, after their methods' labels."""
    return [
        (method.label, plan.setting(method, values, None))
        for method in plan.methods
        for values in method.space.extremes(whole)
    ]


def _samples(labels: list[str], built: list[Prepared]) -> dict[str, Prepared]:
    """One setting of each method. The largest γ of any judges all, so no trial gains by its own."""
    samples: dict[str, Prepared] = {}
    eval_gamma = max(one.eval_gamma for one in built)
    for label, one in zip(labels, built, strict=True):
        if samples.setdefault(label, replace(one, eval_gamma=eval_gamma)).task != one.task:
            raise ValueError(
                f"The ranges of {label!r} change its task, from {samples[label].task} to "
                f"{one.task}, so its trials could not be compared. Sweep that value instead."
            )
    return samples


def _prepare(plan: Plan, extremes: list[Setting]) -> list[Prepared]:
    """Build the extremes. If they fail as floats but not as integers, say so."""
    eval_gamma = plan.content.get("eval_gamma")
    try:
        return prepare(Study(1, extremes, eval_gamma))
    except ValueError as error:
        try:
            prepare(Study(1, [setting for _, setting in _extremes(plan, True)], eval_gamma))
        except ValueError:
            raise error from None
        raise ValueError(f"{error} A range of whole numbers needs integer = true.") from error


def _claim(out: Path, asked: dict[str, Any]) -> None:
    """Note what is being tuned in a new folder, or make sure that an old one holds the same."""
    path, text = out / SEARCH / _ASKED, json.dumps(asked, indent=1)
    if not path.exists():
        require_free(out, [FILE, *OUTPUTS, WINNERS, STUDY, TRIALS, MODELS, f"{SEARCH}/{FILE}"])
        with write_atomically(path) as file:
            file.write(text.encode())
    stored, asked = json.loads(path.read_bytes()), json.loads(text)
    if stored != asked:
        is_alike = stored["methods"] == asked["methods"]
        what = difference(stored["extremes"], asked["extremes"]) if is_alike else "a variant"
        raise ValueError(
            f"{out} holds a different search: {what} has changed, and only seeds and the table "
            f"[tune] may. Choose another folder; {path} shows what this one holds."
        )


def tune(
    study: PathLike | dict[str, Any],
    out: PathLike,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    worker_timeout: float = 30,
    progress_bar: bool = True,
    report: bool = True,
) -> Results:
    """Find the best values in each variant's ranges, and measure them on fresh seeds.

    It needs Optuna. Like `sweep`, it goes on where it was stopped, and its results do not depend
    on the workers. It writes `best.toml`, a study that repeats them, and `trials.csv`.

    Args:
        study: A TOML file or a dict as for `sweep`, in which some values are ranges:
            `{"range": [0.01, 1], "log": True}`, `{"range": [1, 16], "integer": True}` or
            `{"choices": [...]}`. Its table `tune` may give `trials`, `seeds`, `measure` and
            `batch`.
        out: The folder for the search and its results.
        workers: How many local processes to use; by default one per core.
        scheduler: The address of a Dask scheduler, to use its workers instead.
        worker_timeout: How many seconds to wait while that cluster has no worker.
        progress_bar: Show one on standard error.
        report: False leaves out the report, unless the folder has an older one.

    Returns:
        The results on the fresh seeds, with a setting for each method. Their `winners` have the
        values that were found.

    Example:
        >>> from bellgym.experiments import tune
        >>> variants = [{"learning_rate": {"choices": [1e-300, 0.5]}, "initial_q": 100}]
        >>> study = {"seeds": 2, "steps": 9000, "env": "GridWorld-v0", "variants": variants}
        >>> results = tune(study, "tuned", workers=1, progress_bar=False, report=False)
        >>> results.winners[0].parameters
        {'learning_rate': 0.5}
    """
    for module in ("optuna", "tomli_w"):
        require(module, "tune")
    from bellgym.experiments.tuning import outcome
    from bellgym.experiments.tuning.search import Search

    plan, out = load_plan(study), Path(out)
    labels, extremes = map(list, zip(*_extremes(plan), strict=True))
    with closing(Workforce(workers, scheduler, worker_timeout)) as workforce:
        with remembering_own_changes(extremes) as described:
            workforce.expect(built := _prepare(plan, extremes))
            samples = _samples(labels, built)
            asked = {
                "methods": as_json([method.space.template for method in plan.methods]),
                "extremes": [x | one.resolved() for x, one in zip(described, built, strict=True)],
            }
            _claim(out, asked)
            search = Search(plan, samples, out / SEARCH)
            contests = search.contests
            n_runs = len(contests) * plan.trials * plan.seeds
            with progress("Searching", n_runs, progress_bar) as advance:
                search.run(workforce, advance)
        winners = [outcome.winner_of(one, search.results, plan.measure) for one in contests]
        content = outcome.winners_study(plan, contests, contests[0].sample.eval_gamma)
        outcome.put_in_place(out, winners, outcome.study_text(content, out, plan.folder, extremes))
        outcome.write_trials(out, contests, search.results, plan.measure)
        results = complete(study_from(content, plan.folder), out, workforce, progress_bar)
    write_outputs(results, report)
    return results
