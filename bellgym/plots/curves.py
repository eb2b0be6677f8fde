"""Learning curves."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from bellgym.core.arrays import Array

_POINTS = 150


def plain_axes(ax: Axes) -> None:
    """The look of all our charts, with steps along x."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25)
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))


def focus_on_the_end(ax: Axes) -> None:
    """Cut off the low returns of the first, wild episodes, which would flatten the rest."""
    curves = [np.ma.filled(line.get_ydata(), np.nan) for line in ax.lines]
    every = np.concatenate([[], *curves])
    later = np.concatenate([[], *(curve[len(curve) // 4 :] for curve in curves)])
    if np.isfinite(later).any():
        usual, top = np.nanquantile(later, 0.05), np.nanmax(every)
        if np.nanmin(every) < (bottom := top - 3 * (top - usual)) < top:
            ax.set_ylim(bottom, top + (top - usual) / 4)


def learning_curve(ax: Axes, episode_lengths: Array, values: Array, label: str) -> None:
    """Per-episode values against training steps, averaged over equal spans of steps."""
    plain_axes(ax)
    ax.set(xlabel="training steps", ylabel=label)
    if not len(values):
        ax.set(xticks=[], yticks=[])
        ax.text(0.5, 0.5, "no episode is on record", ha="center", transform=ax.transAxes)
        return
    steps = np.cumsum(episode_lengths)
    spans = steps * _POINTS // (steps[-1] + 1)
    counts = np.bincount(spans)
    x, y = (
        np.bincount(spans, column)[counts > 0] / counts[counts > 0] for column in (steps, values)
    )
    ax.plot(x, y, marker="." if len(x) < 20 else "")
