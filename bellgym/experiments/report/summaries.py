"""Each setting in a few numbers, and the groups of settings that can be compared."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bellgym.experiments.curves import MEASURES
from bellgym.experiments.ranking import Standings
from bellgym.experiments.report.charts import STYLES, Style
from bellgym.experiments.report.wording import number, value_text
from bellgym.experiments.results import Results
from bellgym.experiments.statistics import Estimate, mean_estimate, median_estimate


class Summary(NamedTuple):
    """One setting. Its runs are read again when needed, so that memory does not grow with them.

    Attributes:
        means: For each measure that it has, the mean over seeds.
        medians: The same for the median.
        infinite: The measures that are infinite in some run.
    """

    label: str
    variant: str
    parameters: dict[str, Any]
    n_runs: int
    means: dict[str, Estimate]
    medians: dict[str, Estimate]
    infinite: set[str]

    def apart_from(self, *keys: str) -> str:
        """What identifies the settings that differ from this one only in these parameters."""
        return repr([self.variant, *(x for x in self.parameters.items() if x[0] not in keys)])


def varied(settings: Sequence[Summary]) -> list[str]:
    """The parameters that have several values within some variant."""
    values = defaultdict(set)
    for one in settings:
        for key, value in one.parameters.items():
            values[key, one.variant].add(repr(value))
    return list(dict.fromkeys(key for (key, _), found in values.items() if len(found) > 1))


@dataclass(frozen=True)
class Group:
    """Settings that are drawn together.

    Attributes:
        settings: On one task, they are ranked with the best first.
        final: The measure that ranks them by default. Its area breaks ties.
        chosen: The measure that ranks them instead, if a search was told to use one.
        failed: The settings of which every run has failed. They have no numbers.
    """

    task: str
    eval_gamma: float
    settings: list[Summary]
    final: str
    unit: str
    chosen: str | None = None
    failed: Sequence[Summary] = ()

    @property
    def best(self) -> Summary:
        return self.settings[0]

    @cached_property
    def variants(self) -> dict[str, list[Summary]]:
        variants = defaultdict(list)
        for one in self.settings:
            variants[one.variant].append(one)
        return dict(variants)

    @cached_property
    def parameters(self) -> list[str]:
        return varied([*self.settings, *self.failed])

    @cached_property
    def area(self) -> str:
        """What tells how quickly a setting learned, even if the gap is infinite at first."""
        name = f"{self.final}_area"
        is_endless = all(np.isinf(self.score(one, name).value) for one in self.settings)
        return "solved_area" if is_endless and self.final == "gap" else name

    @property
    def deciding(self) -> list[str]:
        """The two measures that say most about the ranking."""
        return (
            [self.final, self.area]
            if self.chosen in (None, self.final)
            else [str(self.chosen), self.final]
        )

    @property
    def can_be_solved(self) -> bool:
        return self.final in ("gap", "success_rate")

    @cached_property
    def measures(self) -> list[str]:
        """Those worth showing: all settings have them, and they are not the same for all."""
        shown, to_solve = [self.final, self.area], [f"{self.unit}_to_solve"] * self.can_be_solved
        for name in ("regret", *to_solve, "training_return", "success_rate"):
            if name not in shown and all(name in one.means for one in self.settings):
                values = {number(self.score(one, name).value) for one in self.settings}
                shown += [name] * (len(values) > 1 or len(self.settings) == 1)
        return list(dict.fromkeys([*self.deciding, *shown]))

    def style(self, variant: str, place: int) -> Style:
        """A variant looks the same in every chart, unless there are too many for that."""
        is_few = len(self.variants) <= len(STYLES)
        return STYLES[sorted(self.variants).index(variant) if is_few else place]

    @cached_property
    def by_median(self) -> set[str]:
        """The measures whose mean a single infinite run would hide."""
        return {"steps_to_solve", "episodes_to_solve"}.union(*(x.infinite for x in self.settings))

    def score(self, setting: Summary, measure: str) -> Estimate:
        scores = setting.medians if measure in self.by_median else setting.means
        return scores.get(measure, Estimate(np.nan, np.nan, np.nan))

    def title(self, measure: str) -> str:
        return MEASURES[measure].title + ", median" * (measure in self.by_median)

    @cached_property
    def _varied_by_variant(self) -> dict[str, list[str]]:
        every = [*self.settings, *self.failed]
        names = {one.variant for one in every}
        return {name: varied([one for one in every if one.variant == name]) for name in names}

    def failed_along(self, setting: Summary, key: str) -> list[Any]:
        """The values of one parameter at which a setting that is otherwise like this one fails."""
        alike = (one for one in self.failed if one.apart_from(key) == setting.apart_from(key))
        return [one.parameters[key] for one in alike]

    def values_text(self, setting: Summary, *left_out: str) -> str:
        """The values that tell a setting from the others of its variant."""
        keys = [key for key in self._varied_by_variant[setting.variant] if key not in left_out]
        return ", ".join(f"{key}={value_text(setting.parameters[key])}" for key in keys)

    def name(self, setting: Summary, *left_out: str) -> str:
        """A label without what all these settings have in common."""
        values = self.values_text(setting, *left_out)
        if len(self.variants) == 1 and values:
            return values
        return f"{setting.variant} ({values})" if values else setting.variant


def _variant_names(settings: list[dict[str, Any]]) -> list[str]:
    """Variants may share a name while they sweep different keys. Those keys tell them apart."""
    kinds = [(x.get("method", x["variant"]), tuple(x["swept"])) for x in settings]
    n_kinds = Counter(name for name, _ in set(kinds))
    return [
        f"{name} over {', '.join(keys)}" if n_kinds[name] > 1 and keys else name
        for name, keys in kinds
    ]


def _with_equal_keys(settings: list[Summary]) -> list[Summary]:
    """Within a variant, all settings get the same parameters in the same order."""
    keys: dict[str, dict[str, Any]] = defaultdict(dict)
    for one in settings:
        keys[one.variant] |= dict.fromkeys(one.parameters, "default")
    return [one._replace(parameters=keys[one.variant] | one.parameters) for one in settings]


def _summary(results: Results, setting: dict[str, Any], variant: str) -> Summary | None:
    curves = results.curves(label := setting["label"])
    parameters = results.parameters(label)
    if "method" in setting:  # It is a trial of a search.
        del parameters["trial"]
    if not len(curves.seeds):
        has_failed = results.count(failed=True, label=label)
        return Summary(label, variant, parameters, 0, {}, {}, set()) if has_failed else None
    scores = {name: x for name in MEASURES if not np.isnan(x := curves.score(name)).all()}
    table = np.column_stack(list(scores.values()))
    means, medians = (
        dict(zip(scores, map(Estimate._make, np.transpose(estimate).tolist()), strict=True))
        for estimate in (mean_estimate(table), median_estimate(table))
    )
    infinite = {name for name, x in scores.items() if np.isinf(x).any()}
    return Summary(label, variant, parameters, len(table), means, medians, infinite)


def _comparable(settings: list[Summary]) -> list[list[Summary]]:
    """An exact value is discounted and a sampled one is not, so only success relates the two."""
    if all("success_rate" in one.means for one in settings):
        return [settings]
    parts = ([x for x in settings if ("gap" in x.means) == exact] for exact in (True, False))
    return [part for part in parts if part]


def groups(
    results: Results, task: str | None = None, measure: str | None = None
) -> Iterator[Group]:
    """The settings that have finished runs, on this task or on any, grouped and ranked."""
    by_task = defaultdict(list)
    for setting, variant in zip(results.settings, _variant_names(results.settings), strict=True):
        if task in (None, setting["task"]) and (summary := _summary(results, setting, variant)):
            by_task[setting["task"], setting["eval_gamma"]].append(summary)
    for (name, gamma), settings in by_task.items():
        every = _with_equal_keys(settings)
        failed = [one for one in every if not one.n_runs]
        for part in filter(None, _comparable([one for one in every if one.n_runs])):
            by_label = {one.label: one for one in part}
            standings = Standings(results, by_label)
            chosen = measure if all(measure in one.means for one in part) else None
            ranked = [by_label[label] for label in standings.ranked(chosen)]
            own = [one for one in failed if one.variant in {x.variant for x in part}]
            yield Group(name, gamma, ranked, standings.measures()[0], results.unit, chosen, own)


def across_tasks(found: Sequence[Group]) -> Group | None:
    """Each variant at its best on each task, if swept parameters make the tasks differ."""
    if len({group.final for group in found}) != 1:
        return None
    within = {key for group in found for key in group.parameters}
    winners = [
        best._replace(parameters={k: x for k, x in best.parameters.items() if k not in within})
        for group in found
        for best, *_ in group.variants.values()
    ]
    whole = Group("", np.nan, winners, found[0].final, found[0].unit)
    return whole if whole.parameters else None
