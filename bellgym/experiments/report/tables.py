"""The report's tables, as HTML."""

from collections.abc import Iterator
from html import escape
from itertools import islice

import numpy as np

from bellgym.experiments import statistics
from bellgym.experiments.curves import MEASURES
from bellgym.experiments.report.learning import featured
from bellgym.experiments.report.summaries import Group
from bellgym.experiments.report.wording import number, value_text
from bellgym.experiments.results import Results
from bellgym.experiments.statistics import Estimate

_FIRST_ROWS, _MOST_ROWS, _MOST_FAILURES = 10, 200, 20
_SHORT = 30  # letters that stay on one line

Cell = str | Estimate


def _cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return f"<td{' class=short' * (len(cell) <= _SHORT)}>{escape(cell)}</td>"
    value, low, high = map(number, cell)
    return f'<td class="n">{value}{f"<br><small>{low} to {high}</small>" * (low != high)}</td>'


def table(header: list[str], rows: list[list[Cell]]) -> str:
    kinds = ["" if isinstance(cell, str) else ' class="n"' for cell in rows[0]]
    head = "".join(f"<th{x}>{escape(name)}</th>" for x, name in zip(kinds, header, strict=True))
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
    return f'<div class="table" tabindex="0"><table><tr>{head}</tr>{body}</table></div>'


def folded(summary: str, html: str) -> str:
    return f"<details><summary>{escape(summary)}</summary>{html}</details>"


def exactly(value: float) -> Estimate:
    return Estimate(value, value, value)


def ranking(group: Group, first: int = 0, stop: int = _FIRST_ROWS) -> str:
    """Some of the settings, with a column for each parameter that varies."""
    columns: dict[str, list[Cell]] = {}
    settings = group.settings[first:stop]
    if len(group.variants) > 1 or not group.parameters:
        columns["variant"] = [one.variant for one in settings]
    for key in group.parameters:
        columns[key] = [value_text(one.parameters.get(key, "")) for one in settings]
    if len({one.n_runs for one in group.settings}) > 1:
        columns["runs"] = [exactly(one.n_runs) for one in settings]
    rows: list[list[Cell]] = [
        [str(rank), *cells, *(group.score(one, measure) for measure in group.measures)]
        for rank, (one, *cells) in enumerate(
            zip(settings, *columns.values(), strict=True), first + 1
        )
    ]
    return table(["", *columns, *map(group.title, group.measures)], rows)


def whole_ranking(group: Group, most_rows: int = _MOST_ROWS) -> str:
    """The first rows in view, and more of them folded away."""
    html, n = ranking(group), len(group.settings)
    if (last := min(n, most_rows)) > _FIRST_ROWS:
        html += folded(f"Ranks {_FIRST_ROWS + 1} to {last}", ranking(group, _FIRST_ROWS, last))
    return html + f"<p>runs.csv has all {n:,} settings.</p>" * (n > max(last, _FIRST_ROWS))


def winners(found: list[Group]) -> str:
    """The best setting on each task."""
    are_alike = len({tuple(group.deciding) for group in found}) == 1
    rows: list[list[Cell]] = []
    for group in found[:_MOST_ROWS]:
        scores = [group.score(group.best, measure) for measure in group.deciding]
        rows.append([group.task, group.name(group.best)])
        rows[-1] += scores if are_alike else [MEASURES[group.deciding[0]].title, scores[0]]
    titles = [MEASURES[x].title for x in found[0].deciding] if are_alike else ["measure", ""]
    return table(["task", "best setting", *titles], rows)


def head_to_head(results: Results, group: Group) -> str:
    """For the settings whose curves are drawn: their interquartile means, and which beats which."""
    settings, measures = featured(group)[0], group.measures
    scores = [
        {name: (x := curves.score(name))[~np.isnan(x)] for name in measures}
        for curves in (results.curves(one.label) for one in settings)
    ]
    html = (
        "<p>The IQM is the mean of the middle half of the seeds. A numbered column gives the "
        "chance that a run of the row's setting beats one of that setting, with ties as half.</p>"
    )
    for measure in measures:
        title, sign = MEASURES[measure]
        rows: list[list[Cell]] = []
        for k, (setting, own) in enumerate(zip(settings, scores, strict=True), 1):
            chances = (
                statistics.chance_of_beating(sign * own[measure], sign * other[measure])
                for other in scores
            )
            middle = statistics.bootstrap(own[measure], statistics.interquartile_mean)
            rows.append([f"{k}. {group.name(setting)}", middle])
            rows[-1] += [exactly(round(chance, 2)) for chance in chances]
        header = ["", "IQM", *(str(k + 1) for k in range(len(settings)))]
        html += f"<h4>By {title}</h4>{table(header, rows)}"
    return folded("Which beats which", html)


def failures(results: Results) -> str:
    """The first failed runs, with their errors."""
    rows: Iterator[list[Cell]] = (
        [label, str(seed), error[:200]]
        for index, label in enumerate(results.labels)
        for seed, error, _ in results.runs(index)
        if error
    )
    return table(["setting", "seed", "error"], list(islice(rows, _MOST_FAILURES)))
