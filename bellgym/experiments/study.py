"""A study: variants of a run, each over swept settings and many seeds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from reprlib import repr as brief
from typing import Any

import numpy as np

from bellgym.agents.parts.settings import Part, to_data
from bellgym.core import checks
from bellgym.core.files import PathLike, read_toml
from bellgym.envs.grid.loading import LAYOUT_NAMES, load_layout
from bellgym.experiments.run import Run
from bellgym.experiments.setting import Attachment, Setting

MAX_SETTINGS, MAX_SEEDS, MAX_DEPTH = 10_000, 10**7, 12
_MEASURING_KEYS = ("measurements", "spacing", "test_episodes", "eval_gamma")
_KEYS = ("version", "seeds", "steps", "env", "variants", *_MEASURING_KEYS)


@dataclass(frozen=True)
class Study:
    """Every setting is run with the seeds 0 to `seeds` − 1.

    Attributes:
        eval_gamma: The discount that judges them. None stands for the largest on each task.
    """

    seeds: int
    settings: list[Setting]
    eval_gamma: float | None = None

    def __repr__(self) -> str:
        return f"<Study of {self.seeds:,} seeds: {brief([one.label for one in self.settings])}>"


def _plain(data: Any, depth: int = 0) -> Any:
    """A study's content as JSON would hold it, except that classes stay classes."""
    if depth > MAX_DEPTH:
        raise ValueError(f"The study is nested more than {MAX_DEPTH} deep.")
    if isinstance(data, Part | np.ndarray | np.generic):
        data = to_data(data)
    if isinstance(data, dict):
        return {str(key): _plain(item, depth + 1) for key, item in data.items()}
    if isinstance(data, list | tuple):
        return [_plain(item, depth + 1) for item in data]
    if isinstance(data, Path):
        return str(data)
    if isinstance(data, str | int | type | None) or (type(data) is float and math.isfinite(data)):
        return data
    raise ValueError(
        f"A study holds only text, finite numbers, lists, tables and classes; got {brief(data)}."
    )


def _sweeps(data: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], list[Any]]]:
    """The place and the values of each `{ sweep = [...] }`."""
    if isinstance(data, dict) and "sweep" in data:
        values = data["sweep"]
        if len(data) > 1 or not isinstance(values, list) or not values:
            raise ValueError(f"{_dotted(path)} must be {{ sweep = [one or more values] }}.")
        if len(set(map(repr, values))) < len(values):
            raise ValueError(f"{_dotted(path)} sweeps over the same value twice.")
        yield path, values
    elif isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _sweeps(item, (*path, key))


def _dotted(path: tuple[Any, ...]) -> str:
    return ".".join(map(str, path))


def _filled(data: Any, values: dict[tuple[Any, ...], Any], path: tuple[Any, ...] = ()) -> Any:
    if path in values:
        return values[path]
    if isinstance(data, dict):
        return {key: _filled(item, values, (*path, key)) for key, item in data.items()}
    if isinstance(data, list):
        return [_filled(item, values, (*path, key)) for key, item in enumerate(data)]
    return data


def _checkpoints(steps: object, study: dict[str, Any]) -> list[int]:
    steps = checks.integer("steps", steps, 1)
    n = checks.integer("measurements", study.get("measurements", 20), 1, 10_000)
    if checks.keyword("spacing", study.get("spacing", "linear"), ["linear", "log"]) == "log":
        points = np.geomspace(steps, min(steps, 100), n).round().astype(int).tolist()
    else:
        points = [-(-steps * k // n) for k in range(1, n + 1)]
    return sorted(set(points))


def _attachments(options: dict[str, Any], folder: Path, known: dict[Any, Any]) -> dict[str, Any]:
    found = {}
    for key in ("layout", "scene"):
        name = options.get(key)
        if not isinstance(name, str) or name in LAYOUT_NAMES or "\n" in name or len(name) > 1000:
            continue
        if (path := folder / name).is_file():
            reading = {"shape": options.get("shape"), "legend": options.get("legend")}
            if (read := (path, repr(reading))) not in known:
                known[read] = (  # A ROS map is two files, so maps travel already loaded.
                    load_layout(path, **reading)
                    if key == "layout"
                    else Attachment(path.name, path.read_bytes())
                )
            found[key] = known[read]
        elif Path(name).is_file():
            raise ValueError(
                f"{key} {name!r} must be given relative to the study file, in {folder}."
            )
    return found


def _settings(study: dict[str, Any], variant: Any, folder: Path) -> Iterator[Setting]:
    if not isinstance(variant, dict) or not all(
        isinstance(part.get("env", {}), dict) for part in (study, variant)
    ):
        raise ValueError("env and each variant must be tables: [env] and [[variants]].")
    if misplaced := variant.keys() & {"seeds", *_MEASURING_KEYS}:
        raise ValueError(f"{min(misplaced)} is the same for all variants. Move it above [env].")
    merged = variant | {"env": study.get("env", {}) | variant.get("env", {})}
    merged.setdefault("steps", study.get("steps"))
    sweeps, files = dict(_sweeps(merged)), dict[Any, Any]()
    episodes = checks.integer("test_episodes", study.get("test_episodes", 50), 1, 100_000)
    for values in product(*sweeps.values()):
        given = _filled(merged, dict(zip(sweeps, values, strict=True)))
        options, agent = dict(given.pop("env")), given.pop("agent", "q-learning")
        name, wrappers = given.pop("name", to_data(agent)), given.pop("wrappers", [])
        if "id" not in options:
            raise ValueError('[env] needs an id, such as id = "GridWorld-v0".')
        if not isinstance(name, str) or not name or not isinstance(wrappers, list):
            raise ValueError(
                f"A variant's name must be text, and its wrappers a list; see {name!r}."
            )
        checkpoints = _checkpoints(given.pop("steps"), study)
        run = Run(options.pop("id"), options, wrappers, agent, given)
        swept = dict(zip(map(_dotted, sweeps), values, strict=True))
        yield Setting(name, swept, run, checkpoints, episodes, _attachments(options, folder, files))


def load_study(source: PathLike | dict[str, Any]) -> Study:
    """Read a study, and expand its sweeps.

    Args:
        source: A TOML file, or the same content as a dict.

    Returns:
        The study, which `sweep` takes.

    Example:
        >>> from bellgym.experiments import load_study
        >>> variants = [{"agent": "sarsa", "epsilon": {"sweep": [0.1, 0.3]}}]
        >>> study = {"seeds": 5, "steps": 100, "env": {"id": "GridWorld-v0"}, "variants": variants}
        >>> load_study(study)
        <Study of 5 seeds: ['sarsa (epsilon=0.1)', 'sarsa (epsilon=0.3)']>
    """
    if isinstance(source, dict):
        data, folder = _plain(source), Path.cwd()
    else:
        data, folder = _plain(read_toml(source, max_megabytes=5)), Path(source).parent
    if "episodes" in data:
        raise ValueError(
            "A study has no setting 'episodes'. The training budget is 'steps', and "
            "'test_episodes' is how many episodes a measurement plays."
        )
    checks.known_keys("The study", data, _KEYS)
    checks.one_of("version", data.get("version", 1), [1])
    variants = data.get("variants")
    if not isinstance(variants, list) or not variants:
        raise ValueError("The study needs at least one [[variants]] table.")
    all_settings = (one for variant in variants for one in _settings(data, variant, folder))
    settings = list(islice(all_settings, MAX_SETTINGS + 1))
    if len(settings) > MAX_SETTINGS:
        raise ValueError(f"The study has more than {MAX_SETTINGS:,} settings. Sweep fewer values.")
    seen: set[str] = set()
    for setting in settings:
        if setting.label in seen:
            raise ValueError(f"Two variants are called {setting.label!r}. Give each its own name.")
        seen.add(setting.label)
    if (eval_gamma := data.get("eval_gamma")) is not None:
        eval_gamma = checks.number("eval_gamma", eval_gamma, 0, 1)
    return Study(checks.integer("seeds", data.get("seeds"), 1, MAX_SEEDS), settings, eval_gamma)
