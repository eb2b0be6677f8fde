"""Which settings of a study can be compared, by what, and their summaries over seeds."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.experiments import statistics
from bellgym.experiments.curves import Curves
from bellgym.experiments.results import Results
from bellgym.experiments.statistics import Estimate, bootstrap

#: What settings are compared by: the first of these that all of them have.
MEASURES = {
    "v_error": "error of v",
    "gap": "exact gap",
    "success_rate": "success rate",
    "value": "return",
}


class Summary(NamedTuple):
    """What the report needs of one setting."""

    label: str
    steps: Ints
    curve: Estimate
    solved: Estimate
    training: Estimate
    finals: Floats
    final_training: Floats
    steps_to_solve: Floats


class Comparison(NamedTuple):
    """Settings on one task, whose `measure` has one meaning.

    Attributes:
        average: "mean", or "median" where one infinite gap would make the mean infinite.
    """

    task: str
    eval_gamma: float
    measure: str
    average: str
    summaries: list[Summary]


class _Measured(NamedTuple):
    """Which measures a setting has, and which of them are ever infinite."""

    label: str
    known: set[str]
    infinite: set[str]


def _summary(label: str, curves: Curves, measure: str, average: str) -> Summary:
    scores, training = getattr(curves, measure), curves.training_return
    solved = curves.solved if measure == "gap" else curves.successful
    return Summary(
        label,
        curves.checkpoints,
        bootstrap(scores, statistics.median if average == "median" else statistics.finite_mean),
        bootstrap(solved, statistics.finite_mean),
        bootstrap(training, statistics.finite_mean),
        scores[:, -1].copy(),
        training[:, -1][np.isfinite(training[:, -1])],
        curves.first_steps(solved),
    )


def _comparable(settings: list[_Measured]) -> list[list[_Measured]]:
    """An exact value is discounted and a sampled one is not, so only success relates the two."""
    if all("success_rate" in one.known for one in settings):
        return [settings]
    parts = ([x for x in settings if ("gap" in x.known) == exact] for exact in (True, False))
    return [part for part in parts if part]


def comparisons(results: Results) -> Iterator[Comparison]:
    """The settings that have finished runs, grouped. One setting's curves are held at a time."""
    by_task = defaultdict(list)
    for setting in results.settings:
        curves = results.curves(label := setting["label"])
        if len(curves.seeds):
            known = {name for name in MEASURES if not np.isnan(curves.score(name)).any()}
            infinite = {name for name in MEASURES if np.isinf(getattr(curves, name)).any()}
            measured = _Measured(label, known, infinite)
            by_task[setting["task"], setting["eval_gamma"]].append(measured)
    for (task, gamma), settings in by_task.items():
        for group in _comparable(settings):
            measure = next((x for x in MEASURES if all(x in one.known for one in group)), "value")
            average = "median" if any(measure in one.infinite for one in group) else "mean"
            summaries = [
                _summary(x.label, results.curves(x.label), measure, average) for x in group
            ]
            yield Comparison(task, gamma, measure, average, summaries)
