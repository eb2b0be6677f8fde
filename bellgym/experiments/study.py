"""A study: variants of a run, each over swept settings and many seeds."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from reprlib import repr as brief
from typing import Any, NamedTuple

import numpy as np

from bellgym.core import checks
from bellgym.core.files import PathLike
from bellgym.experiments.attachments import Files
from bellgym.experiments.content import (
    Place,
    as_json,
    dotted,
    filled,
    ranges_in,
    read_content,
    sweeps_in,
)
from bellgym.experiments.env_makers import EnvMaker
from bellgym.experiments.run import Run
from bellgym.experiments.setting import MAX_SEEDS, Setting

MAX_SETTINGS = 10_000
_UNITS = ("steps", "episodes")
_FOR_ALL_VARIANTS = ("seeds", "measurements", "spacing", "test_episodes", "eval_gamma")
INHERITED = (*_UNITS, "explore")
_KEYS = ("version", "env", "variants", "files_from", *_FOR_ALL_VARIANTS, *INHERITED)


@dataclass(frozen=True)
class Study:
    """What `load_study` gives. Every setting is run with the seeds 0 to `seeds` − 1.

    Attributes:
        eval_gamma: The discount that judges them. None stands for the largest on each task.
    """

    seeds: int
    settings: list[Setting]
    eval_gamma: float | None = None

    def __repr__(self) -> str:
        return f"<Study of {self.seeds:,} seeds: {brief([one.label for one in self.settings])}>"


class Expanded(NamedTuple):
    """A variant with all that it takes from the study, and with one value for each sweep."""

    variant: dict[str, Any]
    swept: dict[str, Any]
    places: tuple[Place, ...] = ()  # where each of those values stands in the variant


def _sweeps(variant: dict[str, Any]) -> Iterator[tuple[Place, list[Any]]]:
    for place, table in sweeps_in(variant).items():
        values = table["sweep"]
        if len(table) > 1 or not isinstance(values, list) or not values:
            raise ValueError(f"{dotted(place)} must be {{ sweep = [one or more values] }}.")
        if len(set(map(repr, values))) < len(values):
            raise ValueError(f"{dotted(place)} sweeps over the same value twice.")
        yield place, values


def _env_table(env: Any) -> dict[str, Any]:
    """An id, a model or a function may stand for the whole table, and so may a sweep of them."""
    if isinstance(env, str | EnvMaker):
        return {"id": env}
    if not isinstance(env, dict):
        raise ValueError(f"env must be a table with an id, written as [env]; got {brief(env)}.")
    values = env.get("sweep")
    if isinstance(values, list) and all(isinstance(one, str | EnvMaker) for one in values):
        return {"id": {"sweep": values}} | {key: env[key] for key in env if key != "sweep"}
    return env


def _expanded(study: dict[str, Any], variant: Any) -> Iterator[Expanded]:
    if not isinstance(variant, dict):
        raise ValueError("Each variant must be a table, written as [[variants]].")
    if misplaced := variant.keys() & _FOR_ALL_VARIANTS:
        raise ValueError(f"{min(misplaced)} is the same for all variants. Move it above [env].")
    merged = variant | {
        "env": _env_table(study.get("env", {})) | _env_table(variant.get("env", {}))
    }
    merged |= {key: study[key] for key in INHERITED if key in study and key not in variant}
    sweeps = dict(_sweeps(merged))
    for values in product(*sweeps.values()):
        swept = dict(zip(map(dotted, sweeps), values, strict=True))
        yield Expanded(filled(merged, dict(zip(sweeps, values, strict=True))), swept, tuple(sweeps))


def expand(study: dict[str, Any]) -> list[Expanded]:
    """Every variant of a study's content, once for each combination of its swept values."""
    checks.known_keys("The study", study, _KEYS)
    checks.one_of("version", study.get("version", 1), [1])
    variants = study.get("variants")
    if not isinstance(variants, list) or not variants:
        raise ValueError("The study needs at least one [[variants]] table.")
    all_of_them = (one for variant in variants for one in _expanded(study, variant))
    found = list(islice(all_of_them, MAX_SETTINGS + 1))
    if len(found) > MAX_SETTINGS:
        raise ValueError(f"The study has more than {MAX_SETTINGS:,} settings. Sweep fewer values.")
    units = {unit for one in found for unit in _UNITS if unit in one.variant}
    if len(units) != 1:
        raise ValueError(
            "Give each run's budget as steps or as episodes, and in the same unit for all "
            "variants. (test_episodes is how many episodes a measurement plays.)"
        )
    return found


def _checkpoints(unit: str, budget: object, study: dict[str, Any]) -> list[int]:
    budget = checks.integer(unit, budget, 1)
    n = checks.integer("measurements", study.get("measurements", 20), 1, 10_000)
    if checks.keyword("spacing", study.get("spacing", "linear"), ["linear", "log"]) == "log":
        first = min(budget, 100 if unit == "steps" else 1)
        points = np.geomspace(budget, first, n).round().astype(int).tolist()
    else:
        points = [-(-budget * k // n) for k in range(1, n + 1)]
    return sorted(set(points))


def _exploring(given: Any) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise ValueError(
            'explore must be a table, such as { seeds = [0], ignore = ["step_count"] }.'
        )
    checks.known_keys("explore", given, ["seeds", "ignore", "max_states"])
    return given


def setting_of(study: dict[str, Any], expanded: Expanded, files: Files) -> Setting:
    """One variant of a study's content, ready to run."""
    given = dict(expanded.variant)
    options, agent = dict(_env_table(given.pop("env"))), given.pop("agent", "q-learning")
    name, wrappers = given.pop("name", as_json(agent)), given.pop("wrappers", [])
    if "id" not in options:
        raise ValueError('[env] needs an id, such as id = "GridWorld-v0".')
    if not isinstance(name, str) or not name or not isinstance(wrappers, list):
        raise ValueError(f"A variant's name must be text, and its wrappers a list; see {name!r}.")
    if options["id"] == "TabularMDP-v0" and isinstance(options.get("model"), EnvMaker):
        options["id"] = options.pop("model")
    unit = "episodes" if "episodes" in given else "steps"
    checkpoints = _checkpoints(unit, given.pop(unit, None), study)
    n_tests = checks.integer("test_episodes", study.get("test_episodes", 50), 1, 100_000)
    explore, attachments = _exploring(given.pop("explore", {})), files.named_in(options)
    run = Run(options.pop("id"), options, wrappers, agent, given)
    return Setting(name, expanded.swept, run, unit, checkpoints, n_tests, attachments, explore)


def study_of(content: dict[str, Any], settings: list[Setting]) -> Study:
    """These settings, with the seeds and the discount that a study's content gives."""
    label, count = Counter(setting.label for setting in settings).most_common(1)[0]
    if count > 1:
        raise ValueError(f"Two variants are called {label!r}. Give each its own name.")
    if (eval_gamma := content.get("eval_gamma")) is not None:
        eval_gamma = checks.number("eval_gamma", eval_gamma, 0, 1)
    return Study(checks.integer("seeds", content.get("seeds"), 1, MAX_SEEDS), settings, eval_gamma)


def study_from(content: dict[str, Any], folder: Path) -> Study:
    """The study that `read_content` has read."""
    files = Files(folder)
    return study_of(content, [setting_of(content, one, files) for one in expand(content)])


def load_study(source: PathLike | dict[str, Any]) -> Study:
    """Read a study, and expand its sweeps.

    Args:
        source: A TOML file, or the same content as a dict. In a dict, the env may be a `Model`
            or a function that makes an env or a `Model`.

    Returns:
        The study, which `sweep` takes.

    Example:
        >>> from bellgym.experiments import load_study
        >>> variants = [{"agent": "sarsa", "epsilon": {"sweep": [0.1, 0.3]}}]
        >>> study = {"seeds": 5, "steps": 100, "env": {"id": "GridWorld-v0"}, "variants": variants}
        >>> load_study(study)
        <Study of 5 seeds: ['sarsa (epsilon=0.1)', 'sarsa (epsilon=0.3)']>
    """
    content, folder = read_content(source)
    if "tune" in content or any(ranges_in(one.variant) for one in expand(content)):
        raise ValueError(
            "This study has ranges to search, so it is one for `bellgym tune`. To try each of "
            "several values instead, write { sweep = [...] }."
        )
    return study_from(content, folder)
