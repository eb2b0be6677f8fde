"""A predictor's values beside the exact ones."""

from matplotlib.figure import Figure

from bellgym.core.arrays import Floats, Ints
from bellgym.plots.curves import plain_axes


def prediction_figure(states: Ints, learned: Floats, exact: Floats) -> Figure:
    """Both kinds of value for each state, and their difference below."""
    figure = Figure((8, 5.5), dpi=130, layout="constrained")
    values, errors = figure.subplots(2, sharex=True, height_ratios=[2, 1])
    size = 7 if len(states) < 200 else 2
    values.plot(states, exact, "o", color="0.6", fillstyle="none", markersize=size, label="exact")
    values.plot(states, learned, ".", color="C0", markersize=size, label="learned")
    values.set(ylabel="value", title="The policy's values in the states that it can reach")
    values.legend(frameon=False)
    errors.axhline(0, color="0.6", linewidth=0.8)
    errors.plot(states, learned - exact, ".", color="C0", markersize=size)
    errors.set(xlabel="state", ylabel="learned − exact")
    errors.locator_params(axis="x", integer=True)
    for ax in (values, errors):
        plain_axes(ax)
    return figure
