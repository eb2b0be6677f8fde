"""A study's report: one HTML file that needs nothing else, and its figure for a paper."""

import base64
import io
from html import escape
from itertools import islice, zip_longest

import numpy as np
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from bellgym.core.arrays import Floats
from bellgym.core.files import write_atomically
from bellgym.experiments import statistics
from bellgym.experiments.comparisons import MEASURES, Comparison, Summary, comparisons
from bellgym.experiments.results import Results
from bellgym.experiments.statistics import Estimate, bootstrap
from bellgym.plots.curves import focus_on_the_end, plain_axes

_MOST_COMPARED, _MOST_FIGURES = 30, 12
_NEVER_SOLVED = "value", "v_error"
_INTRODUCTION = (
    "<p>The greedy policy is measured. All returns are the task's own rewards, without shaping; "
    "those while training include exploration. Bands and brackets are 95% bootstrap intervals over "
    "seeds. The IQM is the mean of the middle half of the seeds.</p>"
)
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 70em; margin: 2em auto;
  padding: 0 1em } img { width: 100% } div { overflow-x: auto } table { border-collapse: collapse }
th, td { padding: .35em .8em; border-bottom: 1px solid #dde1e6; text-align: right }
td { white-space: nowrap } th:first-child, td:first-child { text-align: left; white-space: normal }
small, p { color: #5b6573 }
"""


def _figure(comparison: Comparison) -> Figure:
    task, gamma, measure, average, summaries = comparison
    summaries = summaries[:_MOST_COMPARED]
    figure = Figure((12, 3.8 + 0.22 * (len(summaries) // 3)), layout="constrained")
    panels = {
        "curve": f"{average} {MEASURES[measure]}" + f" at γ = {gamma:g}" * (measure == "gap"),
        "solved": "fraction of seeds solved",
        "training": "mean return while training",
    }
    if measure in _NEVER_SOLVED:
        del panels["solved"]
    axes = figure.subplots(1, len(panels), sharex=True)
    for ax, (column, title) in zip(axes, panels.items(), strict=True):
        for i, summary in enumerate(summaries):
            value, low, high = map(np.ma.masked_invalid, getattr(summary, column))
            style = {"color": f"C{i}", "linestyle": ("-", "--", ":")[i // 10 % 3]}
            has_lone_points = value.count() < max(2, len(value))
            ax.plot(summary.steps, value, marker="." if has_lone_points else "", **style)
            ax.fill_between(summary.steps, low, high, color=f"C{i}", alpha=0.18, linewidth=0)
        if len(gaps := np.diff(summaries[0].steps)) and gaps[-1] > 5 * gaps[0]:
            ax.set_xscale("log")
        plain_axes(ax)
        ax.set(xlabel="training steps", ylabel=title)
    focus_on_the_end(axes[-1])
    # Matplotlib would read text between dollar signs as mathematics.
    labels = [summary.label.replace("$", r"\$") for summary in summaries]
    figure.suptitle(task, parse_math=False, wrap=True)
    figure.legend(axes[0].lines, labels, loc="outside lower center", ncols=3, frameon=False)
    return figure


def _number(value: float) -> str:
    if value == np.inf:
        return "∞"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def _with_interval(estimate: Estimate) -> str:
    value, low, high = map(_number, estimate)
    return f"{value} <small>({low} to {high})</small>"


def _middle_half(samples: Floats) -> str:
    return _with_interval(bootstrap(samples, statistics.interquartile_mean)) if len(samples) else ""


def _table(header: list[str], rows: list[list[str]]) -> str:
    """The header and each row's first cell are text; the other cells are HTML."""
    head = "".join(f"<th>{escape(cell)}</th>" for cell in header)
    body = "".join(
        f"<tr><td>{escape(name)}</td>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"
        for name, *cells in rows
    )
    return f"<div><table><tr>{head}</tr>{body}</table></div>"


def _results_table(measure: str, summaries: list[Summary]) -> str:
    header = [
        "setting",
        "seeds",
        f"final {MEASURES[measure]}, IQM",
        "final return while training, IQM",
        "solved",
        "steps to solve, median",
    ]
    rows = [
        [
            summary.label,
            f"{len(summary.finals):,}",
            _middle_half(summary.finals),
            _middle_half(summary.final_training),
            _with_interval(Estimate(*(bound[-1] for bound in summary.solved))),
            _with_interval(bootstrap(summary.steps_to_solve, statistics.median)),
        ]
        for summary in summaries
    ]
    width = 4 if measure in _NEVER_SOLVED else len(header)
    return _table(header[:width], [row[:width] for row in rows])


def _contest(labels: list[str], scores: list[Floats]) -> str:
    rows = [
        [f"{i + 1}. {label}"]
        + [
            "" if own is other else f"{statistics.chance_of_beating(own, other):.2f}"
            for other in scores
        ]
        for i, (label, own) in enumerate(zip(labels, scores, strict=True))
    ]
    return _table(["", *(str(i + 1) for i in range(len(labels)))], rows)


def _how_it_is_judged(comparison: Comparison) -> str:
    if comparison.measure == "value":
        text = "There is no exact model, so the return is the undiscounted mean of fresh episodes."
    elif comparison.measure == "v_error":
        text = (
            "These settings predict a given policy. The error is the root mean square difference "
            "from its exact values, over the states that it can reach."
        )
    elif comparison.measure == "success_rate":
        text = "Not every setting has an exact model, so solved means at least 95% successful."
    else:
        text = (
            f"Every setting is judged exactly at γ = {comparison.eval_gamma:g}, whichever γ it "
            "learned with. That is the study's <code>eval_gamma</code>, by default the largest γ "
            "among these settings. Solved means optimal."
        )
    if comparison.average == "median":
        text += (
            " With γ = 1, a policy that runs up costs for ever has an infinite gap. So the first "
            "chart shows the median, and breaks off where that is infinite."
        )
    if len(comparison.summaries) > _MOST_COMPARED:
        text += f" The figure and the contests show the first {_MOST_COMPARED} settings."
    return f"<p>{text}</p>"


def _contests(measure: str, summaries: list[Summary]) -> list[str]:
    labels, sign = (
        [summary.label for summary in summaries],
        -1 if measure in ("gap", "v_error") else 1,
    )
    scores = {
        f"final {MEASURES[measure]}": [sign * one.finals for one in summaries],
        "final return while training": [one.final_training for one in summaries],
    }
    if measure not in _NEVER_SOLVED:
        scores["steps to solve"] = [-one.steps_to_solve for one in summaries]
    parts = [
        "<h2>Which beats which</h2><p>The probability that a run of the row's setting beats one of "
        "the column's. Ties count half.</p>"
    ]
    for name, by_setting in scores.items():
        if all(map(len, by_setting)):
            parts += [f"<h3>By {name}</h3>", _contest(labels, by_setting)]
    return parts


def _image(figure: Figure) -> str:
    figure.savefig(picture := io.BytesIO(), format="svg")
    source = "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
    return f'<img alt="Learning curves" src="{source}">'


def _findings(results: Results) -> list[str]:
    """A section for each comparison. Their figures also become the pages of `curves.pdf`."""
    found = list(comparisons(results))
    parts = [_INTRODUCTION] * bool(found)
    if len(found) > 1:
        parts.append(
            f"<p>The settings fall into {len(found):,} groups, whose tasks or measures differ. "
            "Numbers from different groups cannot be compared.</p>"
        )
    if len(found) > _MOST_FIGURES:
        parts.append(f"<p>The first {_MOST_FIGURES} groups have a figure.</p>")
    figures = list(map(_figure, found[:_MOST_FIGURES]))
    for comparison, figure in zip_longest(found, figures):
        parts += [f"<h1>{escape(comparison.task)}</h1>"] * (len(found) > 1)
        parts += [
            "<h2>Learning curves</h2>" * bool(figure),
            _how_it_is_judged(comparison),
            f"{_image(figure) if figure else ''}<h2>Results</h2>",
            _results_table(comparison.measure, comparison.summaries),
        ]
        if len(comparison.summaries) > 1:
            parts += _contests(comparison.measure, comparison.summaries[:_MOST_COMPARED])
    if figures:
        with write_atomically(results.folder / "curves.pdf") as file, PdfPages(file) as pages:
            for figure in figures:
                pages.savefig(figure)
    return parts


def write_report(results: Results) -> None:
    """`report.html` and `curves.pdf`."""
    n_failed = results.count(failed=True)
    envs = ", ".join(dict.fromkeys(setting["run"]["env_id"] for setting in results.settings))
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(envs)}</title><style>{_STYLE}</style><h1>{escape(envs)}</h1>",
        f"<p>{results.count():,} runs finished, {n_failed:,} failed.</p>",
        *_findings(results),
    ]
    if n_failed:
        failures = (
            [label, str(seed), escape(error[:200])]
            for index, label in enumerate(results.labels)
            for seed, error, _ in results.runs(index)
            if error
        )
        parts += [
            "<h2>Failed runs</h2><p>They are left out above. runs.csv lists them all.</p>",
            _table(["setting", "seed", "error"], list(islice(failures, 20))),
        ]
    with write_atomically(results.folder / "report.html") as file:
        file.write("\n".join(parts).encode())
