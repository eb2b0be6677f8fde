"""Which rows of charts a page has, and their HTML."""

import base64
import io
from html import escape

import matplotlib

from bellgym.experiments.report.charts import STYLES, WIDTH, Chart, Row
from bellgym.experiments.report.findings import influence
from bellgym.experiments.report.heat_maps import heat_map_row
from bellgym.experiments.report.sensitivity import parameter_row, variants_row
from bellgym.experiments.report.summaries import Group, varied
from bellgym.plots.figure import Figure

_MOST_CHARTS, _MOST_MAPPED = 48, 3


def sensitivity_rows(
    group: Group, is_detailed: bool = True, n_measures: int | None = None
) -> list[Row]:
    """The variants, each parameter, and heat maps of the two parameters that matter most."""
    measures = group.measures[:n_measures]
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


def within_limit(sections: list[list[Row]]) -> list[list[Row]]:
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


def row_html(row: Row) -> str:
    entries = "".join(
        f'<li><span style="color: {style.color}">{style.symbol}</span> {escape(name)}</li>'
        for name, style in row.legend.items()
    )
    images = "".join(_image(chart, row.height) for chart in row.charts)
    return (
        f"<h3>{escape(row.title)}</h3>{paragraph(row.caption)}"
        + f'<ul class="legend">{entries}</ul>' * bool(entries)
        + f'<div class="charts{" four" * (len(row.charts) == 4)}">{images}</div>'
    )


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>" if text else ""
