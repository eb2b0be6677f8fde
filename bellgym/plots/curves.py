"""Learning curves."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from bellgym.core.arrays import Array

_MOST_POINTS, _FEWEST_POINTS, _EPISODES_PER_POINT = 150, 30, 25


def plain_axes(ax: Axes) -> None:
    """The look of all our charts, with steps along x."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25)
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))


def log_scale(ax: Axes, name: str) -> None:
    """Make the axis "x" or "y" logarithmic, with plain numbers such as 20 and 5k."""
    ax.set(**{f"{name}scale": "log"})
    axis = ax.xaxis if name == "x" else ax.yaxis
    decades = np.ptp(np.log10(axis.get_view_interval()))
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 2.5 else (1,)))
    axis.set_major_formatter(EngFormatter(sep=""))
    axis.set_minor_formatter(NullFormatter())


def focus_on_the_end(ax: Axes) -> None:
    """Cut off the low returns of the first, wild episodes, which would flatten the rest."""
    curves = [np.ma.filled(line.get_ydata(), np.nan) for line in ax.lines]
    every = np.concatenate([[], *curves])
    later = np.concatenate([[], *(curve[len(curve) // 4 :] for curve in curves)])
    if np.isfinite(later).any():
        usual, top = np.nanquantile(later, 0.05), np.nanmax(every)
        height = max(3 * (top - usual), abs(top))
        if height and np.nanmin(every) < top - 1.5 * height:
            ax.set_ylim(top - height, top + height / 12)


def learning_curve(ax: Axes, episode_lengths: Array, values: Array, label: str) -> None:
    """Per-episode values against training steps, averaged over equal spans of steps.

    Args:
        ax: The Matplotlib axes to draw on.
        episode_lengths: The steps of each episode, as an agent records them.
        values: One number for each episode, such as its return.
        label: What the values are.
    """
    plain_axes(ax)
    ax.set(xlabel="training steps", ylabel=label)
    if not len(values):
        ax.set(xticks=[], yticks=[])
        ax.text(0.5, 0.5, "no episode is on record", ha="center", transform=ax.transAxes)
        return
    steps = np.cumsum(episode_lengths)
    n_spans = np.clip(len(values) // _EPISODES_PER_POINT, _FEWEST_POINTS, _MOST_POINTS)
    spans = steps * n_spans // (steps[-1] + 1)
    counts = np.bincount(spans)
    x, y = (
        np.bincount(spans, column)[counts > 0] / counts[counts > 0] for column in (steps, values)
    )
    ax.plot(x, y, marker="." if len(x) < 20 else "")
    ax.set_xlim(left=0)
