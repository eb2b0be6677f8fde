"""Whole figures, as the command line writes them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.episodes import training_episodes
from bellgym.core.world import Env, layers
from bellgym.planning.evaluation import Evaluation
from bellgym.planning.model import Model
from bellgym.planning.solution import Solution, follow
from bellgym.plots import grid
from bellgym.plots.curves import learning_curve, plain_axes
from bellgym.wrappers.shaping import ShapingWrapper


def _draw_values(ax: Axes, env: Env, model: Model, values: Floats, policy: Ints) -> None:
    if found := grid.map_of(env):
        grid.draw_policy(ax, env, values, policy)
        if len(model.start_states) == 1:
            path, _ = follow(model, policy, int(model.start_states[0]))
            grid.draw_path(ax, found.cells(path), faint=True)
        return
    live = np.flatnonzero(~model.terminal)
    for action in range(min(model.n_actions, 10)):
        states = live[policy[live] == action] if model.n_actions <= 10 else live[action::10]
        style = {"label": action} if model.n_actions <= 10 else {"color": "C0"}
        ax.plot(states, values[states], ".", ms=4, **style)
    plain_axes(ax)
    ax.set(xlabel="state", ylabel="value")
    if model.n_actions <= 10:
        ax.legend(title="action", loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def _map_figure(env: Env) -> Figure:
    rows, columns = found.tiles.shape if (found := grid.map_of(env)) else (3, 4)
    return Figure((7.5, np.clip(6.4 * rows / columns + 0.6, 2.5, 8)), dpi=130, layout="compressed")


def policy_figure(env: Env, solution: Solution) -> Figure:
    """The optimal values and policy: on the map if there is one, or else by state number."""
    figure = _map_figure(env)
    ax = figure.subplots()
    _draw_values(ax, env, solution.model, solution.values, solution.policy)
    ax.set_title(f"Optimal values and policy, γ = {solution.gamma:g}")
    return figure


def path_figure(env: Env, cells: Array, title: str) -> Figure:
    """A path of cells on its map."""
    figure, found = _map_figure(env), grid.map_of(env)
    ax = figure.subplots()
    if found:
        grid.draw_tiles(ax, found.tiles, floor=True)
    grid.draw_path(ax, cells)
    ax.set_title(title)
    return figure


def training_figure(agent: Any, env: Env, evaluation: Evaluation | None = None) -> Figure:
    """The learning curves and, with an evaluation, the agent's values, policy and path."""
    figure = Figure((12.5, 6.2) if evaluation else (7, 6), dpi=130, layout="constrained")
    rows = [["map", "return"], ["map", "length"]] if evaluation else [["return"], ["length"]]
    axes = figure.subplot_mosaic(rows, width_ratios=[1.25, 1] if evaluation else [1])  # type: ignore[arg-type]
    returns, lengths = map(np.asarray, training_episodes(agent))
    learning_curve(axes["return"], lengths, returns, "return per episode")
    learning_curve(axes["length"], lengths, lengths, "steps per episode")
    axes["return"].set(title="While training, exploration included", xlabel="")
    if len(lengths) and lengths.max() > 20 * lengths.min():
        axes["length"].set_yscale("log")
    if len(returns) and np.ptp(returns) > 0:  # The first, wild episodes must not flatten the rest.
        curve = np.asarray(axes["return"].lines[0].get_ydata())
        usual, top = np.quantile(curve, 0.05), curve.max()
        if curve.min() < (bottom := top - 5 * (top - usual)) < top:
            axes["return"].set_ylim(bottom, top + (top - usual) / 2)
    if evaluation:
        # Shaping shifts what the agent has learned, so then the policy's true values say more.
        own = hasattr(agent, "q") and not any(
            isinstance(x, ShapingWrapper) for x in layers(agent.env)
        )
        values = agent.q.max(axis=1) if own else evaluation.values
        _draw_values(axes["map"], env, evaluation.model, values, evaluation.policy.argmax(axis=1))
        verdict = "optimal" if evaluation.is_optimal else f"gap {evaluation.gap:.3g}"
        axes["map"].set_title(f"{'Learned' if own else 'True'} values and greedy policy: {verdict}")
    return figure
