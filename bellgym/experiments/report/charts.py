"""What the report's charts share. A row of them goes into the page, or into one figure."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from bellgym.core.arrays import Array, Floats
from bellgym.experiments.curves import MEASURES
from bellgym.experiments.report.wording import brief_number, for_chart
from bellgym.plots.figure import Figure

WIDTH, HEIGHT = 3.5, 2.6  # of one chart, in inches


class Style(NamedTuple):
    """The look of one series. Its marker tells it apart without colour."""

    color: str
    marker: str
    symbol: str  # the marker as a letter


#: The colours are Okabe and Ito's, which the colour-blind can tell apart.
STYLES = (
    Style("#0072b2", "o", "●"),
    Style("#d55e00", "s", "■"),
    Style("#009e73", "^", "▲"),
    Style("#cc79a7", "D", "◆"),
    Style("#e69f00", "v", "▼"),
    Style("#222222", "P", "✚"),
)


class Chart(NamedTuple):
    """A chart that is drawn only if there is room for it."""

    description: str
    draw: Callable[[Axes], None]


class Row(NamedTuple):
    """Charts of several measures, which share a legend."""

    title: str
    caption: str
    legend: dict[str, Style]
    charts: list[Chart]
    height: float = HEIGHT

    @property
    def n_columns(self) -> int:
        return 2 if len(self.charts) == 4 else min(len(self.charts), 3)

    def figure(self) -> Figure:
        n_rows, n_lines = -(-len(self.charts) // self.n_columns), len(self.legend)
        size = WIDTH * self.n_columns, self.height * n_rows + 0.2 * n_lines
        figure = Figure(size, dpi=150, layout="constrained")
        for place, chart in enumerate(self.charts, 1):
            chart.draw(figure.add_subplot(n_rows, self.n_columns, place))
        if self.legend:
            lines = [Line2D([], [], color=x.color, marker=x.marker) for x in self.legend.values()]
            labels = [for_chart(name, 45 * self.n_columns) for name in self.legend]
            n_columns = max(1, 45 * self.n_columns // (max(map(len, labels)) + 8))
            look: dict[str, Any] = {"frameon": False, "fontsize": 9, "ncols": n_columns}
            figure.legend(lines, labels, loc="outside lower center", **look)
        return figure


def suits_log(values: Sequence[float]) -> bool:
    """Whether sorted numbers lie more evenly on a log axis. The first may be 0."""
    positive = np.array(values[values[0] == 0 :], float)
    if len(values) < 3 or positive[0] <= 0 or positive[-1] < 8 * positive[0]:
        return False
    linear, log = np.diff(values), np.diff(np.log(positive))
    log = np.r_[log, np.median(log)] if values[0] == 0 else log
    return bool(log.var() / log.mean() ** 2 < linear.var() / linear.mean() ** 2)


def scale_axis(ax: Axes, name: str, label: str, values: Array, log: bool) -> None:
    """Set up the axis "x" or "y". A log axis with 0 on it is linear up to the next value."""
    axis = ax.xaxis if name == "x" else ax.yaxis
    set_scale = ax.set_xscale if name == "x" else ax.set_yscale
    if not log:
        axis.set_major_locator(
            MaxNLocator(4 if name == "x" else 5, steps=[1, 2, 5, 10], min_n_ticks=3)
        )
    elif (values == 0).any():
        set_scale(
            "symlog", linthresh=10 ** np.floor(np.log10(values[values > 0].min())), linscale=0.5
        )
    else:
        set_scale("log")
        is_short = values.max() < (50 if name == "x" else 200) * values.min()
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if is_short else (1,), numticks=7))
    axis.set_major_formatter(lambda x, _: brief_number(x, 5))
    axis.set_minor_locator(NullLocator())
    axis.set_label_text(for_chart(label, 44), fontsize=9.5)


def spans_decades(measure: str, values: Floats) -> bool:
    """Whether these are losses, such as gaps, that differ too widely for a linear scale."""
    values = values[np.isfinite(values)]
    return MEASURES[measure].sign < 0 < len(values) and bool(values.max() > 30 * values.min() > 0)


def measure_axis(ax: Axes, name: str, measure: str, label: str, values: Floats) -> None:
    values = values[np.isfinite(values)]
    scale_axis(ax, name, label, values, spans_decades(measure, values))
    if not len(values):
        ax.set(**{f"{name}ticks": []})


def plain(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25)
    ax.tick_params(labelsize=9, length=2)
