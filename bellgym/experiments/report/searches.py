"""What a report says of `tune`: the winners, and the trials that led to them."""

from html import escape

from bellgym.experiments.curves import MEASURES
from bellgym.experiments.record import FILE
from bellgym.experiments.report import tables
from bellgym.experiments.report.rows import paragraph, row_html, sensitivity_rows, within_limit
from bellgym.experiments.report.summaries import groups
from bellgym.experiments.report.wording import value_text
from bellgym.experiments.results import Results
from bellgym.experiments.winners import SEARCH


def measure_of(results: Results) -> str | None:
    """What the search ranked its trials by, if there was one."""
    return next((winner.measure for winner in results.winners), None)


def winners(results: Results) -> str:
    """Each method's best values, and how it did on fresh seeds. Empty after a plain sweep."""
    if (measure := measure_of(results)) is None:
        return ""
    rows: list[list[tables.Cell]] = [
        [
            winner.label,
            ", ".join(f"{key}={value_text(x)}" for key, x in winner.parameters.items()),
            results.estimate(winner.label, measure),
            tables.exactly(winner.trials),
        ]
        for winner in results.winners
    ]
    header = ["method", "best values", f"mean {MEASURES[measure].title}", "trials"]
    note = "These values won the search. They were then run on fresh seeds, whose results follow."
    return paragraph(note) + tables.table(header, rows)


def trials(results: Results) -> list[str]:
    """Each trial against each of the parameters that were searched."""
    if not results.winners or not (results.folder / SEARCH / FILE).is_file():
        return []
    search = Results(results.folder / SEARCH)
    found = list(groups(search, measure=measure_of(results)))
    wanted = [sensitivity_rows(group, is_detailed=False, n_measures=3) for group in found]
    ranges = {f"{key}: {text}": None for x in results.winners for key, text in x.ranges.items()}
    parts = [
        "<h2>The search</h2>",
        paragraph(
            f"Each trial ran on the same {search.seeds:,} seeds. These chose the winners, so they "
            "flatter them. trials.csv lists every trial. The ranges were:"
        ),
        f"<ul>{''.join(f'<li>{escape(text)}</li>' for text in ranges)}</ul>",
    ]
    for group, rows in zip(found, within_limit(wanted), strict=True):
        parts += [f"<h2>{escape(group.task)}</h2>"] * (len(found) > 1 and bool(rows))
        parts += map(row_html, rows)
    return parts
