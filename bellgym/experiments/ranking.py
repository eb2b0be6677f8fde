"""Which of some settings on one task is best."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bellgym.core import checks
from bellgym.experiments.curves import MEASURES
from bellgym.experiments.record import Record

#: Unless told otherwise, settings are ranked by the first of these that they all have.
_IN_ORDER = (
    *("v_error", "v_error_area", "gap", "gap_area"),
    *("success_rate", "success_rate_area", "value", "value_area"),
)


class Standing(NamedTuple):
    """How a setting did by one measure. Less is better, and the first field counts first.

    Attributes:
        lost: The share of its runs that failed or have no finite number, as when a policy never
            arrives. A mean over the others alone would flatter a setting that often diverges.
        loss: The mean of the others, negated if more is better.
    """

    lost: float
    loss: float


class Standings:
    """The settings that have finished runs, summed up one at a time."""

    def __init__(self, record: Record, labels: Iterable[str] = ()) -> None:
        self._by_label: dict[str, dict[str, Standing]] = {}
        self._unknown: set[str] = set()  # measures that some setting lacks in all its runs
        self._known: set[str] = set()
        self._kinds: set[tuple[bool, float]] = set()
        for label in labels:
            self.add(record, label)

    def add(self, record: Record, label: str) -> None:
        curves = record.curves(label)
        if not len(curves.seeds):
            return
        n_runs, standings = len(curves.seeds) + record.count(True, label), {}
        for name, measure in MEASURES.items():
            scores = curves.score(name)
            if np.isnan(curves.regret if name == "regret" else scores).all():
                self._unknown.add(name)
            else:
                self._known.add(name)
            finite = scores[np.isfinite(scores)]
            loss = -measure.sign * float(finite.mean()) if len(finite) else 0.0
            standings[name] = Standing(1 - len(finite) / n_runs, loss)
        self._by_label[label] = standings
        is_exact = not np.isnan(curves.gap).all()
        self._kinds.add((is_exact, record.settings[record.index(label)]["eval_gamma"]))

    def _incomparable(self) -> set[str]:
        """An exact value is discounted and a sampled one is not. Version 1 had several γ."""
        is_mixed = len(self._kinds) > 1
        return {"gap", "gap_area", "value", "value_area"} if is_mixed else set()

    def measures(self, first: str | None = None) -> list[str]:
        """The measure that ranks the settings, and those that then break ties."""
        usual = [name for name in _IN_ORDER if name not in self._unknown | self._incomparable()]
        if "gap_area" in usual:  # At γ = 1 that area is infinite for nearly every setting.
            usual.insert(usual.index("gap_area") + 1, "solved_area")
        if first is None:
            if not usual:
                raise ValueError(
                    "These settings were not judged alike, so no measure ranks them all by "
                    'default. Name one, such as measure="training_return", or a variant.'
                )
            return usual
        if checks.one_of("measure", first, MEASURES) in self._incomparable():
            raise ValueError(f"These settings were not judged alike, so {first} cannot rank them.")
        # A setting that never ends an episode has done badly. One without a model has not.
        if first in self._unknown - (self._known & {"training_return", "training_return_area"}):
            raise ValueError(
                f"Some or all of these settings have no {first}, as happens without an exact "
                f"model. Choose another measure, such as {[*usual, 'training_return'][0]!r}."
            )
        return [first, *usual]

    def ranked(self, measure: str | None = None) -> list[str]:
        """The labels, with the best first."""
        if not self._by_label:
            return []
        names = self.measures(measure)
        return sorted(self._by_label, key=lambda x: [self._by_label[x][name] for name in names])


def ranked(record: Record, labels: Iterable[str], measure: str | None = None) -> list[str]:
    """Those of the labels that have finished runs, with the best first."""
    if not (order := Standings(record, labels).ranked(measure)):
        raise ValueError("No run of these settings has finished. runs.csv has the errors.")
    return order
