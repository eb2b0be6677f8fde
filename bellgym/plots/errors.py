"""Learned action values against the true ones."""

from typing import Any

import numpy as np

from bellgym.planning import QErrors
from bellgym.planning.solvers.chain import one_hot
from bellgym.plots import grid
from bellgym.plots.figure import Figure
from bellgym.plots.learned import undecided
from bellgym.plots.maps import map_of


def q_figure(env: Any, errors: QErrors) -> Figure:
    """Each learned action value against the true one, and a map of the errors.

    Args:
        env: The env to draw.
        errors: What `evaluate_q` gave.

    Returns:
        The figure.

    Example:
        >>> import gymnasium as gym
        >>> from bellgym import evaluate_q, plots, solve
        >>> env = gym.make("GridWorld-v0")
        >>> plots.q_figure(env, evaluate_q(1.1 * solve(env).q, env)).savefig("errors.png")
    """
    found = map_of(env)
    figure = Figure((12.5, 5.8) if found else (6.5, 5.8), dpi=130, layout="constrained")
    axes = figure.subplots(1, 2, width_ratios=[1, 1.25]) if found else [figure.subplots()]
    truth, label = (
        ("Q*", "max Q − V*") if errors.is_against_optimum else (r"$Q^\pi$", r"mean Q − $V^\pi$")
    )
    compared = np.isfinite(errors.errors)
    axes[0].plot(errors.true_q[compared], errors.q[compared], ".", alpha=0.6, rasterized=True)
    middle = float(errors.true_q[compared].mean())
    axes[0].axline((middle, middle), slope=1, color="0.5", lw=1)
    axes[0].spines[["top", "right"]].set_visible(False)
    axes[0].set(xlabel=f"true {truth}(s, a)", ylabel="learned Q(s, a)")
    axes[0].set_title(f"RMSE {errors.rmse:.3g} at γ = {errors.gamma:g}; above the line is too high")
    if found:
        arrows = one_hot(errors.policy, errors.model.n_actions)
        arrows[undecided(errors.q, errors.model)] = 0
        grid.draw_policy(axes[1], env, errors.value_errors, arrows, label=label, signed=True)
        grid.mark_states(axes[1], found, errors.mistakes)
        axes[1].set_title(f"Bias {errors.bias:+.3g}; framed states take a worse action")
    return figure
