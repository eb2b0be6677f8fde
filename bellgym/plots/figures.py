"""Whole figures, as the command line writes them."""

from typing import Any

import numpy as np
from gymnasium import RewardWrapper
from gymnasium.wrappers import NormalizeReward
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from bellgym.agents import Agent, TabularAgent
from bellgym.core.arrays import Array, Floats
from bellgym.core.episodes import training_episodes
from bellgym.core.world import layers
from bellgym.envs.arm.task import ArmTask
from bellgym.envs.textbook.problem import Problem
from bellgym.planning import Evaluation, Model, QErrors, Solution, evaluate
from bellgym.planning.solvers.chain import one_hot
from bellgym.planning.solvers.solution import AverageSolution, follow
from bellgym.plots import arm, grid
from bellgym.plots.curves import focus_on_the_end, learning_curve, plain_axes
from bellgym.plots.figure import Figure
from bellgym.plots.maps import map_of, task_of
from bellgym.plots.problems import Shown, draw_problem
from bellgym.wrappers.shaping.single import ShapingWrapper

_MOST_COLORS, _MOST_WITH_TIES = 10, 900


def _draw_by_state(ax: Axes, model: Model, values: Floats, policy: Array) -> None:
    live = np.flatnonzero(~model.terminal)
    if model.n_actions <= _MOST_COLORS:
        for action in range(model.n_actions):
            states = live[policy[live] == action]
            ax.plot(states, values[states], ".", ms=4, label=action)
        ax.legend(title="action", loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    else:
        ax.plot(live, values[live], ".", ms=4)
    plain_axes(ax)
    ax.set(xlabel="state", ylabel="value")


def _shows_motion(env: Any) -> bool:
    return isinstance(task := task_of(env), ArmTask) and len(task.axes.shape) != 2


def _draw_policy(
    ax: Axes, env: Any, model: Model, values: Floats, policy: Array, arrows: Array | None = None
) -> None:
    """As the book would; on a map; as a motion for a larger arm; or else by state number."""
    if (
        isinstance(task := task_of(env), Problem)
        and model.action_mask.shape == task.model.action_mask.shape
    ):
        chances = policy if policy.ndim == 2 else one_hot(policy, model.n_actions)
        draw_problem(task, ax, Shown(values, chances, arrows))
        return
    policy = policy.argmax(axis=1) if policy.ndim == 2 else policy
    path, arrives = follow(model, policy, model.likeliest_start)
    if found := map_of(env):
        grid.draw_policy(ax, env, values, policy if arrows is None else arrows)
        if len(model.start_states) == 1:
            grid.draw_route(ax, found, path, arrives)
    elif _shows_motion(env):
        arm.workspace(env, task_of(env).motion_through(path), ax)
    else:
        _draw_by_state(ax, model, values, policy)


def _aspect(env: Any) -> float:
    """The height of an env's picture, over its width."""
    rows, columns = found.tiles.shape if (found := map_of(env)) else (3, 4)
    return float(rows / columns)


def _map_figure(env: Any) -> Figure:
    return Figure((7.5, np.clip(6.2 * _aspect(env) + 0.9, 2.5, 8)), dpi=130, layout="compressed")


def _verdict(evaluation: Evaluation) -> str:
    gap = f"gap {evaluation.gap:.3g}".replace("inf", "∞")
    verdict = f"{'optimal' if evaluation.is_optimal else gap} at γ = {evaluation.gamma:g}"
    return verdict + " while exploring" * bool((evaluation.policy % 1)[evaluation.mistakes].any())


def policy_figure(env: Any, policy: Any) -> Figure:
    """A `Solution` with all its optimal actions, or any other policy with its exact values.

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
    figure = _map_figure(env)
    ax = figure.subplots()
    if isinstance(policy, Solution):
        ties = policy.optimal_actions if policy.model.n_states <= _MOST_WITH_TIES else None
        shown = "The optimal path" if _shows_motion(env) else "Optimal values and policy"
        values, title = policy.values, f"{shown}, γ = {policy.gamma:g}"
        if isinstance(policy, AverageSolution):
            values, title = policy.bias, f"The best gain, {policy.value:.4g}: its bias and policy"
        _draw_policy(ax, env, policy.model, values, policy.policy, ties)
        ax.set_title(title)
    else:
        judged = policy if isinstance(policy, Evaluation) else evaluate(policy, env)
        _draw_policy(ax, env, judged.model, judged.values, judged.policy)
        shown = "path" if _shows_motion(env) else "exact values"
        ax.set_title(f"The policy and its {shown}: {_verdict(judged)}")
    return figure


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
    compared = np.isfinite(errors.errors)
    axes[0].plot(errors.optimal_q[compared], errors.q[compared], ".", alpha=0.6, rasterized=True)
    middle = float(errors.optimal_q[compared].mean())
    axes[0].axline((middle, middle), slope=1, color="0.5", lw=1)
    axes[0].spines[["top", "right"]].set_visible(False)
    axes[0].set(xlabel="true Q*(s, a)", ylabel="learned Q(s, a)")
    axes[0].set_title(f"RMSE {errors.rmse:.3g} at γ = {errors.gamma:g}; above the line is too high")
    if found:
        values, label = errors.value_errors, "max Q − V*"
        grid.draw_policy(axes[1], env, values, errors.policy, label=label, signed=True)
        grid.mark_states(axes[1], found, errors.mistakes)
        axes[1].set_title(f"Bias {errors.bias:+.3g}; framed states take a worse action")
    return figure


def _draw_curves(above: Axes, below: Axes, episodes: tuple[Any, Any], shaped: bool) -> None:
    returns, lengths = map(np.asarray, episodes)
    learning_curve(above, lengths, returns, "shaped " * shaped + "return per episode")
    learning_curve(below, lengths, lengths, "steps per episode")
    above.set_title("While training, exploration included")
    focus_on_the_end(above)
    if len(lengths) and np.ptp(np.log10(below.lines[0].get_ydata())) > 1:
        below.set_yscale("log")
        below.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        below.yaxis.set_major_formatter(EngFormatter(sep=""))
        below.yaxis.set_minor_formatter(NullFormatter())


def _is_shaped(agent: Any) -> bool:
    envs = [agent.env] if isinstance(agent, Agent) else getattr(vars(agent).get("env"), "envs", [])
    stack = [layer for env in envs for layer in layers(env)]
    return any(isinstance(x, ShapingWrapper | RewardWrapper | NormalizeReward) for x in stack)


def training_figure(
    agent: Any,
    env: Any,
    evaluation: Evaluation | None = None,
    episodes: tuple[Any, Any] | None = None,
) -> Figure:
    """The learning curves and, with an evaluation, the agent's values, policy and path.

    Args:
        agent: One of our agents, or a Stable-Baselines3 model.
        env: The env to draw.
        evaluation: What `evaluate` gave for the agent.
        episodes: The returns and the lengths to draw. By default they are the agent's own record,
            which includes any shaping.

    Returns:
        The figure.

    Example:
        >>> from bellgym import agents, evaluate, plots
        >>> agent = agents.QLearning("GridWorld-v0", seed=0).learn(5000)
        >>> plots.training_figure(agent, agent.env, evaluate(agent, agent.env)).savefig("run.png")
    """
    shaped = _is_shaped(agent)
    record = training_episodes(agent) if episodes is None else episodes
    if evaluation and not len(record[0]):
        return policy_figure(env, evaluation)
    mosaic: Any = [["map", "return"], ["map", "length"]]
    size, options = (12.5, 6.2), {"width_ratios": [1.25, 1]}
    if not evaluation:
        mosaic, size, options = [["return"], ["length"]], (7, 6), {}
    elif _aspect(env) < 0.5:
        mosaic, heights = [["map", "map"], ["return", "length"]], [max(9 * _aspect(env), 1), 2.6]
        size, options = (10.5, sum(heights) + 1.4), {"height_ratios": heights}
    figure = Figure(size, dpi=130, layout="constrained")
    axes = figure.subplot_mosaic(mosaic, gridspec_kw=options)
    _draw_curves(axes["return"], axes["length"], record, shaped and episodes is None)
    if evaluation:
        # Shaping shifts what the agent has learned, so then the policy's exact values say more.
        own = (
            isinstance(agent, TabularAgent)
            and not shaped
            and len(agent.q) == len(evaluation.values)
        )
        values = agent.q.max(axis=1) if own else evaluation.values
        _draw_policy(axes["map"], env, evaluation.model, values, evaluation.policy)
        shown = "path" if _shows_motion(env) else "learned values" if own else "its exact values"
        title = f"{type(agent).__name__}'s policy and {shown}: {_verdict(evaluation)}"
        axes["map"].set_title(title)
    return figure
