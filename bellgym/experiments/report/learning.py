"""The learning curves of a few settings."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bellgym.core.arrays import Ints
from bellgym.experiments.report import charts
from bellgym.experiments.report.charts import STYLES, Chart, Row, Style
from bellgym.experiments.report.summaries import Group, Summary
from bellgym.experiments.results import Results
from bellgym.experiments.statistics import Estimate, mean_estimate, median_estimate
from bellgym.plots.curves import focus_on_the_end

_TITLES = {
    "gap": "gap",
    "v_error": "error of v",
    "success_rate": "success rate",
    "value": "return",
    "solved": "share of seeds solved",
    "regret": "cumulative regret",
    "training_return": "return while training",
}
_MOST_MARKERS, _N_SPREAD = 7, 5


def featured(group: Group) -> tuple[list[Summary], str]:
    """As many settings as one chart can tell apart, and a sentence on how they were picked."""
    settings, n = group.settings, len(group.settings)
    if n <= len(STYLES):
        return settings, ""
    if len(group.variants) > 1:
        best = [settings[0] for settings in group.variants.values()]
        which = "each variant" if len(best) <= len(STYLES) else f"the best {len(STYLES)} variants"
        return best[: len(STYLES)], f"These are the best settings of {which}."
    ranks = np.linspace(0, n - 1, _N_SPREAD).round().astype(int)
    caption = f"Of {n:,} settings, these are the best, the worst and three at even ranks between."
    return [settings[rank] for rank in ranks], caption


def _curve(results: Results, group: Group, setting: Summary, name: str) -> tuple[Ints, Estimate]:
    curves = results.curves(setting.label)
    if name == "solved":
        solved = curves.solved if group.final == "gap" else curves.successful
        samples = np.where(np.isnan(curves.value), np.nan, solved)
    else:
        samples = getattr(curves, name)
    estimate = median_estimate if _by_median(group, name) else mean_estimate
    return curves.checkpoints, estimate(samples)


def _by_median(group: Group, name: str) -> bool:
    return not group.by_median.isdisjoint([name, f"{name}_area"]) and name != "solved"


def _draw(
    results: Results, group: Group, shown: list[tuple[Summary, Style]], name: str, ax: Axes
) -> None:
    curves = [_curve(results, group, one, name) for one, _ in shown]
    for k, (checkpoints, estimate) in enumerate(curves):
        style, (value, low, high) = shown[k][1], map(np.ma.masked_invalid, estimate)
        every = -(-value.count() // _MOST_MARKERS) if value.count() >= len(value) - 1 else 1
        look: dict[str, Any] = {
            "markevery": (k % (every or 1), every or 1),
            "zorder": 3 - k / 100,
            "linewidth": 1.3,
        }
        ax.plot(checkpoints, value, color=style.color, marker=style.marker, ms=3.5, **look)
        ax.fill_between(checkpoints, low, high, color=style.color, alpha=0.16, linewidth=0)

    times = np.unique(np.concatenate([checkpoints for checkpoints, _ in curves]))
    is_log = charts.suits_log(curves[0][0].tolist()) and times[-1] > 30 * times[times > 0][0]
    charts.scale_axis(ax, "x", f"training {group.unit}", times, is_log)
    if not times[0] or not is_log:
        ax.set_xlim(left=0)
    title = _TITLES[name] + f" at γ = {group.eval_gamma:g}" * (name == "gap")
    # An untrained policy can be so bad that all the rest would lie flat on a linear axis.
    values = np.ma.masked_invalid(np.concatenate([estimate.value for _, estimate in curves]))
    last = max((x for _, estimate in curves if (x := estimate.value[-1]) < np.inf), default=0)
    falls_far = name in ("gap", "v_error") and 0 < 100 * last < values.max()
    title += ", median" * _by_median(group, name)
    charts.scale_axis(ax, "y", title, np.array([0, last]), falls_far)
    if falls_far:
        ax.set_ylim(bottom=0)
    if name == "training_return":
        focus_on_the_end(ax)
    if name in ("solved", "success_rate"):
        ax.set_ylim(-0.04, 1.04)
    charts.plain(ax)


def curves_row(results: Results, group: Group, chosen: list[Summary] | None = None) -> Row:
    """The curves of the `featured` settings, or of those that are chosen."""
    settings, caption = (chosen, "") if chosen else featured(group)
    styles = list(STYLES[: len(settings)])
    if len({one.variant for one in settings}) == len(settings):
        styles = [group.style(one.variant, place) for place, one in enumerate(settings)]
    names = [group.final]
    names += [x for x in ("regret", "training_return") if any(x in one.means for one in settings)]
    if group.can_be_solved and any(one.means["solved_area"].value for one in settings):
        names.append("solved")
    draw = partial(_draw, results, group, list(zip(settings, styles, strict=True)))
    drawn = [Chart(f"{_TITLES[x]} over the training", partial(draw, x)) for x in names]
    labels = [group.name(one) for one in settings]
    labels = labels if len(set(labels)) == len(labels) else [one.label for one in settings]
    return Row("Learning curves", caption, dict(zip(labels, styles, strict=True)), drawn)
