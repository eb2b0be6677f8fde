"""A study's report: one HTML file that needs nothing else."""

from html import escape
from importlib.resources import files

from matplotlib.backends.backend_pdf import PdfPages

from bellgym.core.files import write_atomically
from bellgym.experiments.report import searches, tables
from bellgym.experiments.report.charts import Row
from bellgym.experiments.report.findings import findings, method
from bellgym.experiments.report.learning import curves_row
from bellgym.experiments.report.rows import paragraph, row_html, sensitivity_rows, within_limit
from bellgym.experiments.report.summaries import Group, across_tasks, groups
from bellgym.experiments.report.wording import counted, for_chart
from bellgym.experiments.results import Results
from bellgym.plots.cards import html_card

_MOST_SECTIONS, _MOST_PAGES, _MOST_IN_DETAIL = 30, 12, 3
_KEY = (
    "Numbers are means over the seeds, unless they say median. Bars, bands and ranges are 95% "
    "bootstrap intervals. An area is the mean height of a curve, so it tells how quickly a setting "
    "learned. The regret adds up what each training episode fell short of the optimum. Returns and "
    "regret are in the task's own rewards, without shaping, and include exploration."
)


def _section(results: Results, group: Group, rows: list[Row], is_detailed: bool) -> str:
    lead, *others = map(escape, findings(group))
    items = "".join(f"<li>{sentence}</li>" for sentence in others)
    found = f'<div class="found"><b>{lead}</b><ul>{items}</ul></div>'
    parts = [
        paragraph(method(group)),
        *map(row_html, rows),
        "<h3>Ranking</h3>",
        tables.whole_ranking(group) if is_detailed else tables.ranking(group),
    ]
    if not is_detailed:
        return found + tables.folded("Details", "\n".join(parts))
    if len(group.settings) > 1:
        parts.append(tables.head_to_head(results, group))
    return found + "\n".join(parts)


def _body(results: Results, found: list[Group]) -> list[str]:
    shown, whole = found[:_MOST_SECTIONS], across_tasks(found)
    wanted = [sensitivity_rows(whole) if whole else []]
    is_detailed = len(found) <= _MOST_IN_DETAIL
    wanted += [
        [*sensitivity_rows(group, is_detailed), curves_row(results, group)] for group in shown
    ]
    overview, *sections = drawn = within_limit(wanted)
    parts = []
    if len(found) > 1:
        note = "Their tasks or measures differ, so each is ranked by itself."
        parts += [f"<p>The settings fall into {len(found):,} groups. {note}</p>"]
        parts += [tables.winners(found)]
    if overview:
        parts += ["<h2>Across the tasks</h2><p>Each variant is at its best on each task.</p>"]
        parts += map(row_html, overview)
    for group, rows in zip(shown, sections, strict=True):
        parts += [f"<h2>{escape(group.task)}</h2>"] * (len(found) > 1)
        parts += [_section(results, group, rows, is_detailed)]
    if drawn != wanted or shown != found:
        parts.append(
            "<p>This study is too large to draw whole. The functions of "
            "<code>bellgym.experiments.report</code> draw any measure on any task.</p>"
        )
    return parts


def _groups(results: Results) -> list[Group]:
    return list(groups(results, measure=searches.measure_of(results)))


def _size(results: Results) -> str:
    budgets = sorted({setting["checkpoints"][-1] for setting in results.settings})
    budget = "up to " * (len(budgets) > 1) + f"{budgets[-1]:,} {results.unit}"
    return (
        f"{results.count():,} runs finished, {results.count(failed=True):,} failed: "
        f"{counted(len(results.labels), 'setting')} × {counted(results.seeds, 'seed')}, "
        f"of {budget} each."
    )


def _write_curves(results: Results, found: list[Group]) -> None:
    with write_atomically(results.folder / "curves.pdf") as file, PdfPages(file) as pages:
        for group in found[:_MOST_PAGES]:
            figure = curves_row(results, group).figure()
            figure.suptitle(for_chart(group.task, 80), fontsize=10)
            # Fixed margins suit curves, and take half the time of fitted ones.
            width, height = figure.get_size_inches()
            below = 0.6 + 0.2 * len(figure.legends[0].texts)
            figure.set_layout_engine(None)
            figure.subplots_adjust(0.8 / width, below / height, 0.97, 1 - 0.4 / height, 0.3, 0.3)
            pages.savefig(figure)


def write_report(results: Results) -> None:
    """Write `report.html` and `curves.pdf` into a study's folder. `sweep` does this by itself.

    Args:
        results: What `sweep` or `load_results` gave.
    """
    found = _groups(results)
    envs = list(dict.fromkeys(setting["run"]["env_id"] for setting in results.settings))
    title = escape(
        found[0].task if len(found) == 1 else ", ".join(envs[:5]) + " …" * (len(envs) > 5)
    )
    style = files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title><style>{style}</style><h1>{title}</h1>",
        paragraph(_size(results)),
    ]
    if results.count(failed=True):
        note = "<p>They are left out of the means, but lower their settings' ranks.</p>"
        parts.append(tables.folded("Failed runs", note + tables.failures(results)))
    if found:
        parts += [searches.winners(results), *_body(results, found), *searches.trials(results)]
        parts += ["<h2>How to read this</h2>", paragraph(_KEY)]
        _write_curves(results, found)
    with write_atomically(results.folder / "report.html") as file:
        file.write("\n".join(parts).encode())


def card(results: Results) -> str:
    """What a notebook shows of a study: the findings and curves, or the best on each task."""
    found, title = _groups(results), f"The study in {results.folder}"
    if len(found) != 1:
        html = searches.winners(results) + (tables.winners(found) if found else "")
        return html_card(title, {}, notes=[_size(results)], html=html)
    (group,) = found
    figure, notes = curves_row(results, group).figure(), [_size(results), *findings(group)]
    return html_card(
        title, {}, figure, notes, searches.winners(results) or tables.ranking(group, stop=5)
    )
