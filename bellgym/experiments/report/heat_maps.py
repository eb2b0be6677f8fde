"""A measure against two swept parameters."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.patches import Rectangle

from bellgym.experiments.curves import MEASURES
from bellgym.experiments.report.charts import Chart, Row, spans_decades
from bellgym.experiments.report.sensitivity import in_order, is_grid, number_axis
from bellgym.experiments.report.summaries import Group, Summary
from bellgym.experiments.report.wording import brief_number, for_chart, is_number, value_text

_MOST_TICKS, _MOST_WRITTEN = 12, 6  # along a side
_LETTERS_ACROSS = 28


def _colors(measure: str, values: Any) -> dict[str, Any]:
    """Brighter is always better. Grey stands for a number that is infinite or missing."""
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0, 1)
    shades = colormaps["viridis" if MEASURES[measure].sign > 0 else "viridis_r"]
    if low == high:
        low, high = (low - 1, high) if MEASURES[measure].sign > 0 else (low, high + 1)
    norm = (LogNorm if spans_decades(measure, values) else Normalize)(low, high)
    return {"cmap": shades.with_extremes(bad="0.85"), "norm": norm}


def _draw_cells(ax: Axes, settings: list[Summary], keys: list[str], scores: Any, look: Any) -> Any:
    values = [in_order(one.parameters[key] for one in settings) for key in keys]
    x, y = (
        [v.index(one.parameters[key]) for one in settings]
        for key, v in zip(keys, values, strict=True)
    )
    cells = np.full((len(values[1]), len(values[0])), np.nan)
    cells[y, x] = scores
    image = ax.imshow(cells, origin="lower", aspect="auto", interpolation="none", **look)
    for col, row, score in zip(x, y, scores, strict=True):
        if max(cells.shape) <= _MOST_WRITTEN:
            is_dark = np.isfinite(score) and image.to_rgba(score)[1] < 0.6
            text, color = brief_number(score, 2), "white" if is_dark else "black"
            ax.text(
                col, row, text, color=color, ha="center", va="center", size=7.5, in_layout=False
            )
    for axis, key, along in zip((ax.xaxis, ax.yaxis), keys, values, strict=True):
        places = range(0, len(along), -(-len(along) // _MOST_TICKS))
        texts = [brief_number(v) if is_number(v := along[k]) else value_text(v) for k in places]
        axis.set_ticks(places, [for_chart(text, 14) for text in texts])
        axis.set_label_text(for_chart(key, 36), fontsize=9.5)
        if axis is ax.xaxis and len(texts) * (max(map(len, texts)) + 1) > _LETTERS_ACROSS:
            ax.tick_params(axis="x", labelrotation=90)
    return image, (x[0], y[0])


def _draw_points(ax: Axes, settings: list[Summary], keys: list[str], scores: Any, look: Any) -> Any:
    """For a search, whose settings lie anywhere."""
    places = []
    for name, key in zip("xy", keys, strict=True):
        given = [one.parameters[key] for one in settings]
        if all(map(is_number, values := in_order(given))):
            number_axis(ax, name, key, values)
            places.append(given)
        else:
            texts = [for_chart(value_text(value), 14) for value in values]
            ticks = {"ticks": range(len(values)), "ticklabels": texts, "label": for_chart(key, 36)}
            ax.set(**{name + part: setting for part, setting in ticks.items()})
            places.append([values.index(value) for value in given])
    x, y = np.array(places, float)
    edges: dict[str, Any] = {"edgecolors": "0.4", "linewidths": 0.3, "plotnonfinite": True}
    return ax.scatter(x[::-1], y[::-1], 22, scores[::-1], **look, **edges), (x[0], y[0])


def _frame(ax: Axes, place: tuple[float, float], is_cell: bool) -> None:
    for width, color in ((3, "white"), (1.3, "black")):
        if is_cell:
            corner = place[0] - 0.5, place[1] - 0.5
            look: dict[str, Any] = {"ec": color, "lw": width, "clip_on": False, "zorder": 3}
            ax.add_patch(Rectangle(corner, 1, 1, fill=False, **look))
        else:
            ax.plot(*place, "s", ms=10, mfc="none", mec=color, mew=width, zorder=3)


def _draw(group: Group, settings: list[Summary], keys: list[str], measure: str, ax: Axes) -> None:
    scores = np.array([group.score(one, measure).value for one in settings])
    look = _colors(measure, scores)
    shown, best = (_draw_cells if is_grid(settings) else _draw_points)(
        ax, settings, keys, scores, look
    )
    if group.task:
        _frame(ax, best, is_cell=is_grid(settings))
    bar = ax.figure.colorbar(shown, ax=ax, format=lambda x, _: brief_number(x, 5), pad=0.02)
    bar.minorticks_off()
    for axes in (ax, bar.ax):
        axes.tick_params(labelsize=8.5, length=2)
    ax.set_title(group.title(measure), fontsize=9.5)


def heat_map_row(group: Group, variant: str, keys: list[str], measures: list[str]) -> Row:
    """One variant's maps, with the first key along x."""
    settings = group.variants[variant]
    caption = "Brighter is better, and grey is infinite or missing."
    if group.task:
        caption += " The frame marks the best setting."
    if is_grid(settings):
        settings = [x for x in settings if x.apart_from(*keys) == settings[0].apart_from(*keys)]
        if held := group.values_text(settings[0], *keys):
            caption += f" All have {held}."
    draw, title = partial(_draw, group, settings, keys), " and ".join(keys)
    drawn = [Chart(f"{group.title(x)} against {title}", partial(draw, x)) for x in measures]
    return Row(title + f", for {variant}" * (len(group.variants) > 1), caption, {}, drawn, 2.9)
