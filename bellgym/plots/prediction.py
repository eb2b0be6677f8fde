"""A critic's or a predictor's values beside the exact ones."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bellgym.planning import VErrors
from bellgym.plots import grid
from bellgym.plots.figure import Figure
from bellgym.plots.maps import map_of

_MOST_DOTS = 3000


def _draw_against_truth(ax: Axes, errors: VErrors) -> None:
    """A dot for each state, whose area is its weight. Of many states, a sample by weight."""
    states, weights = errors.states, errors.weights[errors.states]
    if len(states) > _MOST_DOTS:
        places = (np.arange(_MOST_DOTS) + 0.5) / _MOST_DOTS
        states, sizes = states[np.searchsorted(weights.cumsum(), places)], np.array(5)
    else:
        sizes = 6 + min(250, 12_000 / len(states)) * weights / weights.max()
    true_v = errors.true_v[states]
    ax.scatter(true_v, errors.v[states], sizes, alpha=0.55, linewidths=0, rasterized=True)
    ax.axline((true_v[0], true_v[0]), slope=1, color="0.5", lw=1)
    note = "larger dots are visited more" if sizes.ndim else "a sample of the visited states"
    ax.set(xlabel=f"true $V^\\pi(s)$; {note}", ylabel="learned $V(s)$")
    ax.set_title(
        f"Weighted RMSE {errors.rmse:.3g} at γ = {errors.gamma:g}; above the line is too high"
    )
    ax.spines[["top", "right"]].set_visible(False)


def _draw_by_state(ax: Axes, errors: VErrors) -> None:
    states = errors.states
    if len(states) > _MOST_DOTS:
        ax.hist(errors.errors[states], 60, weights=errors.weights[states])
        ax.set(xlabel="learned − true", ylabel="share of the policy's steps")
    else:
        size = 7 if len(states) < 200 else 2
        ax.plot(states, errors.true_v[states], "o", c="0.5", mfc="none", ms=size, label="true")
        ax.plot(states, errors.v[states], ".", color="C0", ms=size, label="learned")
        ax.set(xlabel="state", ylabel="value")
        ax.locator_params(axis="x", integer=True)
        ax.legend(frameon=False)
    ax.spines[["top", "right"]].set_visible(False)


def v_figure(env: Any, errors: VErrors) -> Figure:
    """Each learned value against the true one, and where the errors are.

    Args:
        env: The env to draw.
        errors: What `evaluate_v` gave.

    Returns:
        The figure. It leaves out the states that the policy cannot reach.

    Example:
        >>> import gymnasium as gym
        >>> from bellgym import evaluate_v, plots, solve
        >>> best = solve(env := gym.make("GridWorld-v0"))
        >>> plots.v_figure(env, evaluate_v(1.1 * best.values, env, policy=best)).savefig("v.png")
    """
    figure = Figure((12.5, 5.8), dpi=130, layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[1, 1.25])
    _draw_against_truth(left, errors)
    found = map_of(env)
    if found and found.tiles.size == len(errors.v):
        reached = np.full(len(errors.v), np.nan)
        reached[errors.states] = errors.errors[errors.states]
        grid.draw_values(right, found, reached, label="learned − true", signed=True)
    else:
        _draw_by_state(right, errors)
    bias = f"{errors.bias:+.3g}".replace("-", "−")
    right.set_title(f"Bias {bias}, weighted by the policy's visits")
    return figure
