"""Each measure against one swept parameter."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import chain
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from bellgym.core.arrays import Floats
from bellgym.experiments.report import charts
from bellgym.experiments.report.charts import STYLES, Chart, Row, Style
from bellgym.experiments.report.summaries import Group, Summary, varied
from bellgym.experiments.report.wording import brief_number, for_chart, is_number, value_text

_MOST_TICKS, _MOST_CATEGORIES = 6, 30
_LINE = 16  # letters of a name beside an axis


class Series(NamedTuple):
    """Settings that are drawn alike. They are joined if only the one parameter differs."""

    name: str
    settings: list[Summary]
    style: Style
    is_joined: bool = True


def _place(value: Any) -> tuple[float, str]:
    return (value, "") if is_number(value) else (np.inf, value_text(value))


def in_order(values: Iterable[Any]) -> list[Any]:
    """Each value once: the numbers, ascending, and then the rest by their text."""
    distinct = {repr(float(x) if is_number(x) else x): x for x in values}.values()
    return sorted(distinct, key=_place)


def is_grid(settings: list[Summary]) -> bool:
    """Whether most combinations were tried, as in a sweep and not in a search."""
    sizes = [len({repr(one.parameters[key]) for one in settings}) for key in varied(settings)]
    return 2 * len(settings) > math.prod(sizes)


def lines_along(settings: list[Summary], key: str) -> list[list[Summary]]:
    """The sets of settings that differ only in one parameter. The first has the first setting."""
    lines = defaultdict(list)
    for one in settings:
        lines[one.apart_from(key)].append(one)
    return list(lines.values())


def _series(group: Group, key: str) -> tuple[list[Series], list[list[Summary]], str]:
    """What to draw in colour, the lines to draw faintly behind that, and a caption."""
    variants = [x for x in group.variants.values() if key in x[0].parameters]
    shown, lines = variants[: len(STYLES)], lines_along(variants[0], key)
    styles = [group.style(x[0].variant, place) for place, x in enumerate(shown)]
    caption = f"These are {len(shown)} of {len(variants)} variants. " * (shown != variants)
    if not all(map(is_grid, shown)):
        found = [Series(x[0].variant, x, y, False) for x, y in zip(shown, styles, strict=True)]
        return found, [], caption + "Each point is a setting, and its other parameters vary too."
    if len(variants) == 1 and 1 < len(lines) <= len(STYLES):
        others = [name for name in varied(variants[0]) if name != key]
        lines.sort(key=lambda line: [_place(line[0].parameters[name]) for name in others])
        pairs = zip(lines, STYLES, strict=False)
        return [Series(group.name(line[0], key), line, style) for line, style in pairs], [], caption
    found = [
        Series(group.name(settings[0], key), lines_along(settings, key)[0], style)
        for settings, style in zip(shown, styles, strict=True)
    ]
    if any(group.values_text(x[0], key) for x in shown):
        held = "as in the best setting" if group.task else "at their first values"
        caption += f"The other parameters are held {held}."
    return found, lines[1:] if len(variants) == 1 else [], caption


def _scores(group: Group, settings: list[Summary], measure: str) -> Floats:
    """(3, settings) The values, and the two ends of their intervals."""
    return np.transpose([group.score(one, measure) for one in settings])


def _mark_edge(ax: Axes, places: Floats, style: Style, is_upright: bool, marker: str) -> None:
    """A sign at the far edge of the measure's axis."""
    if len(places):
        ends = np.ones(len(places))
        edge = ax.get_xaxis_transform() if is_upright else ax.get_yaxis_transform()
        look: dict[str, Any] = {"marker": marker, "ms": 9, "mew": 0.2, "clip_on": False}
        x, y = (places, ends) if is_upright else (ends, places)
        ax.plot(x, y, linestyle="", color=style.color, transform=edge, **look)


def _draw_intervals(ax: Axes, places: Floats, scores: Floats, style: Style, upright: bool) -> None:
    """An interval without an end is drawn as far as the finite numbers go."""
    _mark_edge(ax, places[np.isinf(scores[0])], style, upright, r"$\infty$")
    if (known := np.isfinite(scores[0])).any():
        finite = scores[np.isfinite(scores)]
        low, high = scores[1:, known].clip(finite.min(), finite.max())
        draw = ax.vlines if upright else ax.hlines
        draw(places[known], low, high, color=style.color, linewidth=1.2, alpha=0.7, zorder=3)


def _along(group: Group, settings: list[Summary], key: str, measure: str) -> tuple[Floats, Floats]:
    settings = sorted(settings, key=lambda one: one.parameters[key])
    return np.array([x.parameters[key] for x in settings], float), _scores(group, settings, measure)


def number_axis(ax: Axes, name: str, key: str, values: list[float]) -> None:
    """The axis of a parameter. If it has few values, and they lie apart, they are its ticks."""
    charts.scale_axis(ax, name, key, np.array(values, float), charts.suits_log(values))
    axis = ax.xaxis if name == "x" else ax.yaxis
    places = axis.get_transform().transform(np.array(values, float))
    if len(values) <= _MOST_TICKS and np.diff(places).min(initial=np.inf) > np.ptp(places) / 8:
        axis.set_ticks(values, [brief_number(value) for value in values])


def _failed_numbers(group: Group, series: Series, key: str) -> list[float]:
    return list(filter(is_number, group.failed_along(series.settings[0], key)))


def _draw_numbers(
    group: Group, key: str, found: list[Series], faint: list[list[Summary]], measure: str, ax: Axes
) -> None:
    every = [one for line in [*(x.settings for x in found), *faint] for one in line]
    failed = [_failed_numbers(group, series, key) for series in found]
    number_axis(ax, "x", key, in_order(chain((one.parameters[key] for one in every), *failed)))
    charts.measure_axis(ax, "y", measure, group.title(measure), _scores(group, every, measure)[0])
    if faint:
        lines = (_along(group, line, key, measure) for line in faint)
        broken = np.hstack([np.c_[np.array([x, y[0]]), [np.nan] * 2] for x, y in lines])
        ax.plot(*np.ma.masked_invalid(broken), color="0.78", linewidth=0.8)
    for series, places in zip(found, failed, strict=True):
        _mark_edge(ax, np.array(places, float), series.style, True, r"$\times$")
        (x, scores), style = _along(group, series.settings, key, measure), series.style
        look: dict[str, Any] = {
            "linestyle": "-" * series.is_joined,
            "ms": 4 if len(x) < 25 else 2.5,
        }
        ax.plot(x, np.ma.masked_invalid(scores[0]), color=style.color, marker=style.marker, **look)
        _draw_intervals(ax, x, scores, style, upright=True)
    charts.plain(ax)


def _draw_categories(
    group: Group, names: list[str], dots: list[tuple[Series, list[int]]], measure: str, ax: Axes
) -> None:
    """A row for each name. Each series comes with the row of each of its settings."""
    scores = [_scores(group, series.settings, measure) for series, _ in dots]
    charts.measure_axis(ax, "x", measure, group.title(measure), np.hstack(scores)[0])
    for k, ((series, rows), own) in enumerate(zip(dots, scores, strict=True)):
        y, style = np.array(rows) + 0.6 * ((k + 0.5) / len(dots) - 0.5), series.style
        ax.plot(np.ma.masked_invalid(own[0]), y, style.marker, color=style.color, ms=4)
        _draw_intervals(ax, y, own, style, upright=False)
    ax.set_yticks(range(len(names)), [fill(for_chart(name, 2 * _LINE), _LINE) for name in names])
    ax.set_ylim(len(names) - 0.5, -0.5)
    charts.plain(ax)


def _height(names: list[str], n_series: int) -> float:
    for_text = 0.2 if max(map(len, names)) <= _LINE else 0.42
    return 0.7 + len(names) * max(for_text, 0.09 * n_series, min(0.4, 1.6 / len(names)))


def _dots(found: list[Series], key: str, values: list[Any]) -> list[tuple[Series, list[int]]]:
    dots = []
    for series in found:
        if settings := [one for one in series.settings if one.parameters[key] in values]:
            rows = [values.index(one.parameters[key]) for one in settings]
            dots.append((series._replace(settings=settings), rows))
    return dots


def parameter_row(group: Group, key: str, measures: list[str]) -> Row:
    """Lines over a parameter whose values are numbers, and rows of dots for any other."""
    found, faint, caption = _series(group, key)
    given = [one.parameters[key] for series in found for one in series.settings]
    values, height = in_order(given), charts.HEIGHT
    if all(map(is_number, values)):
        draw = partial(_draw_numbers, group, key, found, faint)
        caption += " Their other values are drawn in grey." * bool(faint)
        if any(_failed_numbers(group, series, key) for series in found):
            caption += " A cross marks a value at which every run failed."
    else:
        if len(values) > _MOST_CATEGORIES:
            caption += f" Of its {len(values):,} values, only the best are drawn."
            values = in_order(given[:_MOST_CATEGORIES])
        names = list(map(value_text, values))
        height = _height(names, len(found))
        draw = partial(_draw_categories, group, names, _dots(found, key, values))
    is_plain = len(group.variants) == 1 and found[0].name == group.best.variant
    legend = {} if is_plain else {series.name: series.style for series in found}
    drawn = [Chart(f"{group.title(x)} against {key}", partial(draw, x)) for x in measures]
    return Row(key, caption.strip(), legend, drawn, height)


def variants_row(group: Group, measures: list[str]) -> Row:
    """Each variant's best setting, with the best at the top."""
    best = [settings[0] for settings in group.variants.values()][:_MOST_CATEGORIES]
    dots = Series("", best, STYLES[-1]._replace(marker="o")), list(range(len(best)))
    names = [one.variant for one in best]
    draw = partial(_draw_categories, group, names, [dots])
    caption = "Each is at its best setting. " * bool(group.parameters)
    if len(best) < len(group.variants):
        caption += f"These are the best {len(best)} of {len(group.variants):,}."
    drawn = [Chart(f"{group.title(x)} of each variant", partial(draw, x)) for x in measures]
    return Row("Variants", caption.strip(), {}, drawn, _height(names, 1))
