"""What a study to tune asks for: its methods, their ranges, and the size of the search."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from bellgym.core import checks
from bellgym.core.files import PathLike
from bellgym.experiments.attachments import Files
from bellgym.experiments.content import Place, dotted, filled, read_content
from bellgym.experiments.curves import MEASURES
from bellgym.experiments.setting import MAX_SEEDS, Setting
from bellgym.experiments.study import MAX_SETTINGS, Expanded, expand, setting_of, study_of
from bellgym.experiments.tuning.ranges import Space

_NOT_TUNABLE = ("env", "steps", "episodes", "explore", "name")


class Method(NamedTuple):
    """A variant, with one value for each of its sweeps. Each method gets a winner of its own."""

    label: str
    space: Space
    swept: dict[str, Any]
    name: str  # its variant's
    places: list[Place]  # of the swept values


@dataclass(frozen=True, repr=False)
class Plan:
    """A study to tune.

    Attributes:
        content: The study without its `[tune]` table.
        folder: Where the paths of its files start.
        trials: How many combinations of values to try for each method.
        seeds: How many runs judge one trial.
        batch: How many trials of a method are chosen at once, and then run side by side.
        measure: What ranks the trials; None for the default of `Results.ranking`.
    """

    content: dict[str, Any]
    folder: Path
    files: Files
    methods: list[Method]
    trials: int
    seeds: int
    batch: int
    measure: str | None

    def setting(self, method: Method, values: dict[Place, Any], number: int | None) -> Setting:
        """A method with these values for its ranges, as the trial of that number if it is one."""
        swept = method.swept | ({} if number is None else {"trial": number})
        swept |= {dotted(place): value for place, value in values.items()}
        expanded = Expanded(filled(method.space.template, values), swept)
        return setting_of(self.content, expanded, self.files)


def _method(content: dict[str, Any], expanded: Expanded, files: Files) -> tuple[Method, Setting]:
    """A method, and one of its settings under the method's own label."""
    space = Space(expanded.variant)
    for place in space.ranges:
        if place[0] in _NOT_TUNABLE:
            raise ValueError(
                f"{dotted(place)} cannot be tuned, since it is part of what is asked of the "
                "agent. To get a winner for each of several values, write { sweep = [...] }."
            )
    if ("agent",) in space.ranges and "name" not in expanded.variant:
        raise ValueError("A variant that chooses among agents needs a name.")
    swept = dict(expanded.swept)
    if "name" not in expanded.variant:  # The agent is then its name.
        swept.pop("agent", None)
    first = Expanded(filled(expanded.variant, next(space.extremes())), swept)
    setting = setting_of(content, first, files)
    places = [place for place in expanded.places if dotted(place) in swept]
    return Method(setting.label, space, swept, setting.variant, places), setting


def load_plan(source: PathLike | dict[str, Any]) -> Plan:
    """Read and check a study to tune."""
    content, folder = read_content(source)
    if not isinstance(search := content.pop("tune", {}), dict):
        raise ValueError("tune must be a table, written as [tune].")
    if "trials" in content:
        raise ValueError("trials belongs in the table [tune].")
    checks.known_keys("[tune]", search, ["trials", "seeds", "batch", "measure"])
    files = Files(folder)
    methods, settings = zip(*(_method(content, x, files) for x in expand(content)), strict=True)
    study_of(content, list(settings))
    if not (n_tuned := sum(bool(method.space.ranges) for method in methods)):
        raise ValueError(
            "The study has nothing to tune. Give a range, such as learning_rate = "
            "{ range = [0.01, 1], log = true }, or { choices = [...] } in place of a sweep."
        )
    measure = search.get("measure")
    return Plan(
        content,
        folder,
        files,
        list(methods),
        checks.integer("tune.trials", search.get("trials", 40), 1, MAX_SETTINGS // n_tuned),
        checks.integer("tune.seeds", search.get("seeds", 10), 1, MAX_SEEDS),
        checks.integer("tune.batch", search.get("batch", 4), 1),
        None if measure is None else checks.keyword("tune.measure", measure, MEASURES),
    )
