"""The search: rounds of trials, each stored as a setting of a study with seeds of its own."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bellgym.experiments.content import Place
from bellgym.experiments.folder import begun, set_seeds
from bellgym.experiments.preparing import Prepared
from bellgym.experiments.ranking import Standings
from bellgym.experiments.results import Results
from bellgym.experiments.setting import MAX_SEEDS
from bellgym.experiments.tuning.plan import Method, Plan
from bellgym.experiments.tuning.proposing import propose
from bellgym.experiments.tuning.ranges import Point
from bellgym.experiments.workforce import Workforce


class Trial(NamedTuple):
    """One combination of values. `label` is its setting's, among the search's results."""

    point: Point
    values: dict[Place, Any]
    label: str


@dataclass
class Contest:
    """The trials of one method.

    Attributes:
        sample: One of its settings, which is known to build.
    """

    method: Method
    sample: Prepared
    standings: Standings
    trials: list[Trial] = field(default_factory=list)
    is_exhausted: bool = False

    def ranked(self, measure: str | None) -> list[Trial]:
        """The best first. Those without a finished run come last."""
        places = {label: k for k, label in enumerate(self.standings.ranked(measure))}
        return sorted(self.trials, key=lambda trial: places.get(trial.label, len(places)))


class Search:
    """Runs the trials that a folder still lacks.

    A round's trials are stored before they run, and are chosen only from whole earlier rounds. So
    the outcome depends neither on the workers nor on interruptions.

    Attributes:
        results: The trials' runs. Their seeds lie above those of any ordinary study.
        contests: One for each method that has ranges.
    """

    def __init__(self, plan: Plan, samples: dict[str, Prepared], folder: Path) -> None:
        self._plan = plan
        self.results = set_seeds(begun(folder, [], plan.seeds, MAX_SEEDS), plan.seeds)
        self.contests = [
            Contest(method, samples[method.label], Standings(self.results))
            for method in plan.methods
            if method.space.ranges
        ]
        self._described = list(self.results.settings)
        self._stored = {(x["method"], x["swept"]["trial"]): x for x in self._described}

    def run(self, workforce: Workforce, advance: Callable[[int], None]) -> None:
        plan = self._plan
        for first in range(0, plan.trials, plan.batch):
            numbers = range(first, min(first + plan.batch, plan.trials))
            due = [(x, one) for x in self.contests for one in self._extend(x, numbers)]
            self._store_settings()
            settings = {self.results.index(one.setting.label): one for _, one in due}
            missing = {index: self.results.missing_seeds(index) for index in settings}
            n_missing = sum(map(len, missing.values()))
            advance(len(numbers) * len(self.contests) * plan.seeds - n_missing)
            workforce.carry_out(settings, missing, self.results.add, advance)
            for contest, one in due:
                contest.standings.add(self.results, one.setting.label)

    def _extend(self, contest: Contest, numbers: range) -> list[Prepared]:
        """Add a round's trials to a contest, as they were stored or else as Optuna proposes."""
        method, added = contest.method, []
        ranked = [trial.point for trial in contest.ranked(self._plan.measure)]
        for number in numbers:
            if stored := self._stored.get((method.label, number)):
                point = stored["point"]
            else:
                tried = [trial.point for trial in contest.trials]
                point = not contest.is_exhausted and propose(method.space, ranked, tried, number)
            if not point:
                contest.is_exhausted = True
                break
            values = method.space.at(point)
            added.append(prepared := self._prepared(contest, values, number))
            contest.trials.append(Trial(point, values, prepared.setting.label))
            if not stored:
                own = {"method": method.label, "point": point}
                self._described.append(prepared.setting.described() | prepared.resolved() | own)
        return added

    def _prepared(self, contest: Contest, values: dict[Place, Any], number: int) -> Prepared:
        """Values that do not go together make their trial fail, not the search."""
        sample, setting = contest.sample, self._plan.setting(contest.method, values, number)
        found = sample.found if setting.run.wrappers == sample.setting.run.wrappers else None
        return replace(sample, setting=setting, provenance=setting.provenance(), found=found)

    def _store_settings(self) -> None:
        if len(self._described) > len(self.results.settings):
            text = json.dumps(self._described)
            with self.results.connection() as database, database:
                query = "UPDATE study SET settings = ? WHERE length(settings) < ?"
                database.execute(query, (text, len(text)))  # Another command may be further on.
            self.results = Results(self.results.folder)


def mean_score(results: Results, label: str, measure: str) -> float:
    """A setting's mean over its runs that have this measure; NaN if none has."""
    scores = results.curves(label).score(measure)
    known = scores[~np.isnan(scores)]
    return float(known.mean()) if len(known) else np.nan
