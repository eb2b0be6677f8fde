"""A study's report: one HTML file that needs nothing else."""

import base64
import io
from html import escape
from importlib.resources import files

import matplotlib
from matplotlib.backends.backend_pdf import PdfPages

from bellgym.core.files import write_atomically
from bellgym.experiments.report import tables
from bellgym.experiments.report.charts import STYLES, WIDTH, Chart, Row
from bellgym.experiments.report.findings import findings, influence, method
from bellgym.experiments.report.heat_maps import heat_map_row
from bellgym.experiments.report.learning import curves_row
from bellgym.experiments.report.sensitivity import parameter_row, variants_row
from bellgym.experiments.report.summaries import Group, across_tasks, groups, varied
from bellgym.experiments.report.wording import counted, for_chart
from bellgym.experiments.results import Results
from bellgym.plots.cards import html_card
from bellgym.plots.figure import Figure

_MOST_CHARTS, _MOST_SECTIONS, _MOST_PAGES, _MOST_MAPPED, _MOST_IN_DETAIL = 48, 30, 12, 3, 3
_KEY = (
    "Numbers are means over the seeds, unless they say median. Bars, bands and ranges are 95% "
    "bootstrap intervals. An area is the mean height of a curve, so it tells how quickly a setting "
    "learned. The regret adds up what each training episode fell short of the optimum. Returns and "
    "regret are in the task's own rewards, without shaping, and include exploration. The best of "
    "many settings is partly the luckiest, so its own numbers flatter it."
)


def _sensitivity_rows(group: Group, is_detailed: bool = True) -> list[Row]:
    measures = group.measures
    rows = []
    if len(group.variants) > 1 and group.task and (is_detailed or not group.parameters):
        is_brief = group.parameters or len(group.variants) > len(STYLES)
        rows.append(variants_row(group, measures[: 3 if is_brief else None]))
    rows += [parameter_row(group, key, measures) for key in group.parameters]
    mapped = [(name, keys) for name, own in group.variants.items() if len(keys := varied(own)) > 1]
    for variant, keys in mapped[:_MOST_MAPPED]:
        strongest = sorted(keys, key=lambda key: -influence(group, variant, key))[:2]
        pair = [key for key in keys if key in strongest]
        rows.append(heat_map_row(group, variant, pair, measures[: None if len(mapped) == 1 else 3]))
    return rows


def _within_limit(sections: list[list[Row]]) -> list[list[Row]]:
    """Drawing takes most of the time. So rows lose their last charts, and then the last rows go.

    The first section is the overview, which keeps three charts in each row.
    """
    for most in (6, 3, 2):
        cut = [
            [row._replace(charts=row.charts[: most if k else max(most, 3)]) for row in rows]
            for k, rows in enumerate(sections)
        ]
        if sum(len(row.charts) for rows in cut for row in rows) <= _MOST_CHARTS:
            return cut
    room = _MOST_CHARTS
    return [[row for row in rows if (room := room - len(row.charts)) >= 0] for rows in cut]


def _image(chart: Chart, height: float) -> str:
    """Each chart is a picture of its own, so that a narrow screen can stack them."""
    figure = Figure((WIDTH, height))
    chart.draw(figure.subplots())
    figure.tight_layout(pad=0.4)
    figure.set_layout_engine(None)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "bellgym"}):
        figure.savefig(picture := io.BytesIO(), format="svg", metadata={"Date": None})
    source = "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
    return f'<img alt="{escape(chart.description)}" src="{source}">'


def _row(row: Row) -> str:
    entries = "".join(
        f'<li><span style="color: {style.color}">{style.symbol}</span> {escape(name)}</li>'
        for name, style in row.legend.items()
    )
    images = "".join(_image(chart, row.height) for chart in row.charts)
    return (
        f"<h3>{escape(row.title)}</h3>{_paragraph(row.caption)}"
        + f'<ul class="legend">{entries}</ul>' * bool(entries)
        + f'<div class="charts{" four" * (len(row.charts) == 4)}">{images}</div>'
    )


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>" if text else ""


def _section(results: Results, group: Group, rows: list[Row], is_detailed: bool) -> str:
    lead, *others = map(escape, findings(group))
    items = "".join(f"<li>{sentence}</li>" for sentence in others)
    found = f'<div class="found"><b>{lead}</b><ul>{items}</ul></div>'
    parts = [
        _paragraph(method(group)),
        *map(_row, rows),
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
    wanted = [_sensitivity_rows(whole) if whole else []]
    is_detailed = len(found) <= _MOST_IN_DETAIL
    wanted += [
        [*_sensitivity_rows(group, is_detailed), curves_row(results, group)] for group in shown
    ]
    overview, *sections = drawn = _within_limit(wanted)
    parts = []
    if len(found) > 1:
        note = "Their tasks or measures differ, so each is ranked by itself."
        parts += [f"<p>The settings fall into {len(found):,} groups. {note}</p>"]
        parts += [tables.winners(found)]
    if overview:
        parts += ["<h2>Across the tasks</h2><p>Each variant is at its best on each task.</p>"]
        parts += map(_row, overview)
    for group, rows in zip(shown, sections, strict=True):
        parts += [f"<h2>{escape(group.task)}</h2>"] * (len(found) > 1)
        parts += [_section(results, group, rows, is_detailed)]
    parts += ["<h2>How to read this</h2>", _paragraph(_KEY)]
    if drawn != wanted or shown != found:
        parts.append(
            "<p>This study is too large to draw whole. The functions of "
            "<code>bellgym.experiments.report</code> draw any measure on any task.</p>"
        )
    return parts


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
    found = list(groups(results))
    envs = list(dict.fromkeys(setting["run"]["env_id"] for setting in results.settings))
    title = escape(
        found[0].task if len(found) == 1 else ", ".join(envs[:5]) + " …" * (len(envs) > 5)
    )
    style = files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title><style>{style}</style><h1>{title}</h1>",
        _paragraph(_size(results)),
    ]
    if results.count(failed=True):
        note = "<p>They are left out of the numbers below. runs.csv lists them all.</p>"
        parts.append(tables.folded("Failed runs", note + tables.failures(results)))
    if found:
        parts += _body(results, found)
        _write_curves(results, found)
    with write_atomically(results.folder / "report.html") as file:
        file.write("\n".join(parts).encode())


def card(results: Results) -> str:
    """What a notebook shows of a study: the findings and curves, or the best on each task."""
    found, title = list(groups(results)), f"The study in {results.folder}"
    if len(found) != 1:
        html = tables.winners(found) if found else ""
        return html_card(title, {}, notes=[_size(results)], html=html)
    (group,) = found
    figure, notes = curves_row(results, group).figure(), [_size(results), *findings(group)]
    return html_card(title, {}, figure, notes, tables.ranking(group, stop=5))
