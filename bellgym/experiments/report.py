"""A study's report: one HTML file that needs nothing else, and its figure for a paper."""

import base64
import io
from collections.abc import Callable
from html import escape
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from bellgym.core.arrays import Floats, Ints
from bellgym.core.files import write_atomically
from bellgym.experiments import statistics
from bellgym.experiments.results import Curves, Results
from bellgym.experiments.statistics import Estimate, bootstrap
from bellgym.plots.curves import focus_on_the_end, plain_axes

_MOST_COMPARED = 30
_MEASURES = {"gap": "exact gap", "success_rate": "success rate", "value": "return"}
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 70em; margin: 2em auto;
  padding: 0 1em } img { width: 100% } div { overflow-x: auto } table { border-collapse: collapse }
th, td { padding: .35em .8em; border-bottom: 1px solid #dde1e6; text-align: right }
td { white-space: nowrap } th:first-child, td:first-child { text-align: left; white-space: normal }
small, p { color: #5b6573 }
"""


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


def _summary(label: str, curves: Curves, measure: str, centre: Callable[[Any], Any]) -> Summary:
    scores, solved, training = getattr(curves, measure), curves.solved, curves.training_return
    return Summary(
        label,
        curves.steps,
        bootstrap(scores, centre),
        bootstrap(solved, statistics.finite_mean),
        bootstrap(training, statistics.finite_mean),
        scores[:, -1].copy(),
        training[:, -1][np.isfinite(training[:, -1])],
        curves.first_steps(solved),
    )


def _summaries(results: Results) -> tuple[str, str, list[Summary]]:
    """The first measure that every setting has, how its curves are averaged, and the summaries."""
    absent, infinite = set(), set()
    for curves in map(results.curves, results.labels):
        absent |= {name for name in _MEASURES if np.isnan(getattr(curves, name)).any()}
        infinite |= {name for name in _MEASURES if np.isinf(getattr(curves, name)).any()}
    measure = next((name for name in _MEASURES if name not in absent), "value")
    # With γ = 1, one policy that pays for ever would make the mean infinite.
    average = "median" if measure in infinite else "mean"
    centre = statistics.median if measure in infinite else statistics.finite_mean
    named = ((label, results.curves(label)) for label in results.labels)
    return measure, average, [_summary(*one, measure, centre) for one in named if len(one[1].seeds)]


def _figure(measure: str, average: str, summaries: list[Summary]) -> Figure:
    figure = Figure((12, 3.8 + 0.22 * (len(summaries) // 3)), layout="constrained")
    panels = {
        "curve": f"{average} {_MEASURES[measure]}",
        "solved": "fraction of seeds solved",
        "training": "mean return while training",
    }
    if measure == "value":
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
        f"final {_MEASURES[measure]}, IQM",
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
    width = 4 if measure == "value" else len(header)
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


def _findings(results: Results) -> list[str]:
    measure, average, summaries = _summaries(results)
    if not summaries:
        return []
    shown = summaries[:_MOST_COMPARED]
    figure, picture = _figure(measure, average, shown), io.BytesIO()
    figure.savefig(picture, format="svg")
    with write_atomically(results.folder / "curves.pdf") as file:
        figure.savefig(file, format="pdf")
    source = "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
    labels, sign = [summary.label for summary in shown], -1 if measure == "gap" else 1
    parts = [
        "<h2>Learning curves</h2><p>The greedy policy on the unshaped task. Bands and brackets are "
        "95% bootstrap intervals over seeds. Solved means optimal or, where there is no exact "
        "model, at least 95% successful. The IQM is the mean of the middle half of the seeds. "
        "Returns while training include exploration and shaping.</p>",
        "<p>With γ = 1, a policy that pays for ever has an infinite gap. So the first chart shows "
        "the median, and breaks off where that is infinite.</p>" * (average == "median"),
        f"<p>The figure and the contests show the first {_MOST_COMPARED} settings.</p>"
        * (len(summaries) > _MOST_COMPARED),
        f'<img alt="Learning curves" src="{source}"><h2>Results</h2>',
        _results_table(measure, summaries),
    ]
    if len(shown) > 1:
        parts += [
            "<h2>Which beats which</h2><p>The probability that a run of the row's setting beats "
            f"one of the column's. Ties count half.</p><h3>By final {_MEASURES[measure]}</h3>",
            _contest(labels, [sign * summary.finals for summary in shown]),
        ]
        others, stacks = {}, [setting["run"]["wrappers"] for setting in results.settings]
        if all(stack == stacks[0] for stack in stacks):  # Else each is paid in its own coin.
            others["final return while training"] = [s.final_training for s in shown]
        if measure != "value":
            others["steps to solve"] = [-s.steps_to_solve for s in shown]
        for name, scores in others.items():
            if all(map(len, scores)):
                parts += [f"<h3>By {name}</h3>", _contest(labels, scores)]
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
