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


def learning_curve(ax: Axes, episode_lengths: Array, values: Array, label: str) -> None:
    """Per-episode values against training steps, averaged over equal spans of steps."""
    plain_axes(ax)
    ax.set(xlabel="training steps", ylabel=label)
    if not len(values):
        ax.text(0.5, 0.5, "no episode has ended", ha="center", transform=ax.transAxes)
        return
    steps = np.cumsum(episode_lengths)
    spans = steps * _POINTS // (steps[-1] + 1)
    counts = np.bincount(spans)
    x, y = (
        np.bincount(spans, column)[counts > 0] / counts[counts > 0] for column in (steps, values)
    )
    ax.plot(x, y, marker="." if len(x) < 20 else "")
