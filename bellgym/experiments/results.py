"""A study's results: its curves, its best setting, and its runs as a data frame."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bellgym.core import checks
from bellgym.core.display import Displayed
from bellgym.core.extras import require
from bellgym.core.files import PathLike
from bellgym.experiments.ranking import ranked
from bellgym.experiments.record import FILE, Record
from bellgym.experiments.statistics import Estimate, bootstrap
from bellgym.experiments.tables import Table
from bellgym.experiments.winners import Winner, read_winners

if TYPE_CHECKING:
    import pandas as pd


class Results(Record, Displayed):
    """What a study's folder holds. `sweep` and `load_results` give one.

    Attributes:
        folder: Where it lies.
        labels: The settings' names, by which `curves` and `parameters` find them.
        settings: The resolved settings, as dicts.
        seeds: How many seeds the study last asked for. Runs beyond them are kept, but not shown.
        first_seed: 0, except in the search of `tune`.
        unit: What the budget and the checkpoints count: "steps" or "episodes".
        version: The folder's format. Under version 1, each setting was judged at its own γ,
            `training_return` included any shaping, and there was no regret and no checkpoint 0.

    Example:
        >>> from bellgym.experiments import sweep
        >>> variants = [{"learning_rate": {"sweep": [1e-300, 0.5]}, "initial_q": 100}]
        >>> study = {"seeds": 2, "steps": 9000, "env": {"id": "GridWorld-v0"}, "variants": variants}
        >>> results = sweep(study, "rates", workers=1, progress_bar=False, report=False)
        >>> results.parameters(results.best())
        {'learning_rate': 0.5}
        >>> results.to_frame().groupby("learning_rate")["is_optimal"].mean().tolist()
        [0.0, 1.0]
    """

    _card = "bellgym.experiments.report:card"

    def __repr__(self) -> str:
        runs = f"{self.count():,} runs finished, {self.count(failed=True):,} failed"
        size = f"settings={len(self.labels)}, seeds={self.seeds}"
        return f"<Results in {self.folder}: {size}, {runs}>"

    def ranking(
        self, measure: str | None = None, *, task: str | None = None, variant: str | None = None
    ) -> list[str]:
        """Rank the settings by their mean over the seeds.

        A setting with a larger share of runs that failed, or that have no finite number, ranks
        behind one with a smaller share.

        Args:
            measure: A column of `to_frame`, such as "regret" or "gap_area". By default the final
                gap, or the success rate or the value where there is none. Ties are broken by
                the area, so that the quicker learner wins.
            task: One of `tasks`. It is needed if the settings are on several.
            variant: Rank only the settings of the variant with this name.

        Returns:
            The labels of the settings that have finished runs, with the best first.
        """
        settings = self.settings
        for key, wanted in {"task": task, "variant": variant}.items():
            if wanted is not None:
                checks.one_of(key, wanted, list(dict.fromkeys(one[key] for one in settings)))
                settings = [one for one in settings if one[key] == wanted]
        if len(tasks := dict.fromkeys(one["task"] for one in settings)) > 1:
            raise ValueError(
                f"These settings are on {len(tasks):,} tasks, whose numbers cannot be compared. "
                f"Pass one of results.tasks, as in task={next(iter(tasks))!r}."
            )
        return ranked(self, [one["label"] for one in settings], measure)

    def best(
        self, measure: str | None = None, *, task: str | None = None, variant: str | None = None
    ) -> str:
        """The label of the first setting in `ranking`, which takes the same arguments.

        The best of many is partly the luckiest, so its own numbers flatter it. `tune` measures
        its winners again on fresh seeds.
        """
        return self.ranking(measure, task=task, variant=variant)[0]

    def estimate(self, label: str, measure: str = "gap") -> Estimate:
        """A setting's mean over its seeds, with a 95% bootstrap interval.

        Args:
            label: One of `labels`.
            measure: As for `ranking`. Runs that lack it are left out.

        Returns:
            The `value`, and the ends `low` and `high`.
        """
        scores = self.curves(label).score(measure)
        if not len(known := scores[~np.isnan(scores)]):
            return Estimate(np.nan, np.nan, np.nan)
        return Estimate(*map(float, bootstrap(known, partial(np.mean, axis=0))))

    @property
    def winners(self) -> list[Winner]:
        """What `tune` found for each method that had ranges. It is empty after `sweep`."""
        return read_winners(self.folder)

    def to_frame(self, curves: bool = False) -> "pd.DataFrame":
        """The runs as a pandas table, with a column for each swept key. It needs pandas.

        Args:
            curves: Give a row for each measurement, as in `curves.csv`.

        Returns:
            By default a row for each run, as in `runs.csv`.
        """
        require("pandas", "pandas")
        import pandas as pd

        table = Table(self, curves)
        frames = [pd.DataFrame(columns) for columns in table.blocks()]
        if not frames:
            return pd.DataFrame(columns=table.header)
        return pd.concat(frames, ignore_index=True).infer_objects()


def load_results(folder: PathLike) -> Results:
    """Open what `sweep` or `tune` stored, in this release or an earlier one. Nothing is changed.

    Args:
        folder: The study's folder.

    Returns:
        Its results.

    Example:
        >>> from bellgym.experiments import load_results, sweep
        >>> study = {"seeds": 2, "steps": 100, "env": {"id": "GridWorld-v0"}, "variants": [{}]}
        >>> _ = sweep(study, "out", workers=1, progress_bar=False, report=False)
        >>> load_results("out")
        <Results in out: settings=1, seeds=2, 2 runs finished, 0 failed>
    """
    if not Path(folder, FILE).is_file():
        raise ValueError(f"{folder} holds no study: it has no {FILE}.")
    return Results(Path(folder))
