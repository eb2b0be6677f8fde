"""A policy with its values, drawn in the way that suits the env."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bellgym.core.arrays import Floats
from bellgym.envs.textbook.problem import Problem
from bellgym.planning import Evaluation, Model, Solution, evaluate
from bellgym.planning.solvers.chain import one_hot
from bellgym.planning.solvers.solution import AverageSolution, follow
from bellgym.plots import grid
from bellgym.plots.curves import plain_axes
from bellgym.plots.figure import Figure
from bellgym.plots.learned import is_table, unlearned
from bellgym.plots.maps import count_joints, map_of, task_of
from bellgym.plots.problems import Shown, draw_problem
from bellgym.plots.tiles import add_key

_MOST_COLORS, _MOST_WITH_TIES = 10, 900


def _draw_by_state(ax: Axes, model: Model, shown: Shown) -> None:
    live, xlabel = np.flatnonzero(~model.terminal), "state"
    if shown.unlearned is not None and (n_left_out := shown.unlearned[live].sum()):
        live = live[~shown.unlearned[live]]
        xlabel += f" (leaving out {n_left_out:,} where nothing is learned yet)"
    if model.n_actions <= _MOST_COLORS:
        for action in range(model.n_actions):
            states = live[shown.actions[live] == action]
            ax.plot(states, shown.values[states], ".", ms=4, label=action)
        ax.legend(title="action", loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    else:
        ax.plot(live, shown.values[live], ".", ms=4)
    plain_axes(ax)
    ax.set(xlabel=xlabel, ylabel="value")


def _shows_motion(env: Any) -> bool:
    return count_joints(task_of(env)) not in (0, 2)


def _draw(ax: Axes, env: Any, model: Model, shown: Shown) -> None:
    """As the book would; on a map; as a motion for a larger arm; or else by state number."""
    task = task_of(env)
    if isinstance(task, Problem) and model.action_mask.shape == task.model.action_mask.shape:
        draw_problem(task, ax, shown)
        return
    path, arrives = follow(model, shown.actions, model.likeliest_start)
    if (found := map_of(env)) and found.tiles.size == model.n_states:
        arrows = shown.actions if shown.ties is None else shown.ties
        grid.draw_policy(ax, found, shown.values, arrows, blank=shown.unlearned, faint=shown.faint)
        # Under chance, the likeliest steps may go round in a circle although the policy arrives.
        if len(model.start_states) == 1 and (arrives or model.is_deterministic):
            grid.draw_route(ax, found, path, arrives)
        add_key(ax)
    elif _shows_motion(env):
        from bellgym.plots.arm import workspace

        workspace(env, task.motion_through(path), ax)
    else:
        _draw_by_state(ax, model, shown)


def aspect(env: Any) -> float:
    """The height of an env's picture, over its width."""
    rows, columns = found.tiles.shape if (found := map_of(env)) else (3, 4)
    return float(rows / columns)


def draw_judged(
    ax: Axes, env: Any, policy: Any, evaluation: Evaluation, whose: str, own: Floats | None = None
) -> None:
    """A policy with its exact values, or with its `own`, under a title that gives the verdict."""
    model, values = evaluation.model, evaluation.values if own is None else own
    faint = np.full(model.n_states, not is_table(policy))
    faint[evaluation.reached.states] = False
    shown = Shown(values, evaluation.policy, None, unlearned(policy, evaluation), faint)
    _draw(ax, env, model, shown)

    what = "path" if _shows_motion(env) else "exact values" if own is None else "learned values"
    verdict = "optimal" if evaluation.is_optimal else f"gap {evaluation.gap:.3g}"
    verdict = f"{verdict.replace('inf', '∞')} at γ = {evaluation.gamma:g}"
    if (evaluation.policy % 1)[evaluation.mistakes].any():
        verdict += " while exploring"
    ax.set_title(f"{whose} policy and its {what}: {verdict}")


def _draw_solution(ax: Axes, env: Any, best: Solution) -> None:
    model = best.model
    what = "The optimal path" if _shows_motion(env) else "Optimal values and policy"
    values, title = best.values, f"{what}, γ = {best.gamma:g}"
    if isinstance(best, AverageSolution):
        values, title = best.bias, f"The best gain, {best.value:.4g}: its bias and policy"
    ties = best.optimal_actions if model.n_states <= _MOST_WITH_TIES else None
    _draw(ax, env, model, Shown(values, one_hot(best.policy, model.n_actions), ties))
    ax.set_title(title)


def policy_figure(env: Any, policy: Any) -> Figure:
    """A `Solution` with all its optimal actions, or any other policy with its exact values.

    Cells are grey where one of our agents has learned nothing yet. For any policy but a table,
    arrows are faint in the cells that it never reaches, where it may only be guessing.

    Args:
        env: The env to draw.
        policy: A `Solution`, an `Evaluation`, or anything that `evaluate` takes.

    Returns:
        The figure.

    Example:
        >>> import gymnasium as gym
        >>> from bellgym import plots, solve
        >>> env = gym.make("GridWorld-v0")
        >>> plots.policy_figure(env, solve(env)).savefig("solution.png")
    """
    figure = Figure((7.5, np.clip(6.2 * aspect(env) + 1.1, 2.7, 8)), dpi=130, layout="compressed")
    ax = figure.subplots()
    if isinstance(policy, Solution):
        _draw_solution(ax, env, policy)
    else:
        judged = policy if isinstance(policy, Evaluation) else evaluate(policy, env)
        draw_judged(ax, env, policy, judged, "The")
    return figure
