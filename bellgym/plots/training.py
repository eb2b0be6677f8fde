"""How an agent's training went, as `bellgym train` draws it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import RewardWrapper
from gymnasium.wrappers import NormalizeReward
from matplotlib.axes import Axes

from bellgym.agents import Agent, TabularAgent
from bellgym.agents.bases.optimistic import OptimisticAgent
from bellgym.core.episodes import training_episodes
from bellgym.core.world import layers
from bellgym.planning import Evaluation
from bellgym.plots.curves import focus_on_the_end, learning_curve, log_scale, plain_axes
from bellgym.plots.figure import Figure
from bellgym.plots.policies import aspect, draw_judged, policy_figure
from bellgym.wrappers.shaping.single import ShapingWrapper


def _draw_checks(ax: Axes, checks: Mapping[int, float], optimum: float) -> None:
    ax.plot(list(checks), np.ma.masked_invalid(list(checks.values())), "o-", ms=3.5)
    ax.axhline(optimum, color="0.35", linestyle="--", linewidth=1, label="the optimum", zorder=1)
    plain_axes(ax)
    log_scale(ax, "x")
    ax.legend(frameon=False, loc="center left", bbox_to_anchor=(0, 0.8))
    ax.set(xlabel="training steps", ylabel="exact value", title="What it has learned")


def _draw_returns(ax: Axes, returns: Any, lengths: Any, shaped: bool) -> None:
    learning_curve(ax, lengths, returns, "shaped " * shaped + "return per episode")
    ax.set_title("While training, exploration included")
    focus_on_the_end(ax)


def _draw_lengths(ax: Axes, lengths: Any) -> None:
    learning_curve(ax, lengths, lengths, "steps per episode")
    if len(lengths) and np.ptp(np.log10(ax.lines[0].get_ydata())) > 1:
        log_scale(ax, "y")


def _is_shaped(agent: Any) -> bool:
    envs = [agent.env] if isinstance(agent, Agent) else getattr(vars(agent).get("env"), "envs", [])
    stack = [layer for env in envs for layer in layers(env)]
    return any(isinstance(x, ShapingWrapper | RewardWrapper | NormalizeReward) for x in stack)


def _panels(charts: list[str], map_aspect: float | None) -> tuple[Figure, dict[Any, Axes]]:
    """The charts stand beside a map, or below a wide one."""
    mosaic: Any = [["map", chart] for chart in charts]
    size, options = (12.5, 6.4), {"width_ratios": [1.25, 1]}
    if map_aspect is None:
        mosaic, size, options = [[chart] for chart in charts], (7, 3 * len(charts)), {}
    elif map_aspect < 0.5:
        mosaic, heights = [["map"] * len(charts), charts], [max(9 * map_aspect, 1), 2.6]
        size, options = (10.5, sum(heights) + 1.8), {"height_ratios": heights}
    figure = Figure(size, dpi=130, layout="constrained")
    return figure, figure.subplot_mosaic(mosaic, gridspec_kw=options)


def training_figure(
    agent: Any,
    env: Any,
    evaluation: Evaluation | None = None,
    episodes: tuple[Any, Any] | None = None,
    checks: Mapping[int, float] | None = None,
) -> Figure:
    """The learning curves and, with an evaluation, the agent's values, policy and path.

    Args:
        agent: One of our agents, or a Stable-Baselines3 model.
        env: The env to draw.
        evaluation: What `evaluate` gave for the agent.
        episodes: The returns and the lengths to draw. By default they are the agent's own record,
            which includes any shaping.
        checks: The exact value of its policy after various numbers of steps. With an evaluation,
            these are drawn too. They show progress that exploration hides in the returns.

    Returns:
        The figure.

    Example:
        >>> from bellgym import agents, evaluate, plots
        >>> agent = agents.QLearning("GridWorld-v0", seed=0).learn(5000)
        >>> plots.training_figure(agent, agent.env, evaluate(agent, agent.env)).savefig("run.png")
    """
    shaped = _is_shaped(agent)
    returns, lengths = map(np.asarray, training_episodes(agent) if episodes is None else episodes)
    checks = checks if evaluation and checks and len(checks) > 1 else {}
    # R-max and its kin explore in long bursts, which say little of what they have learned.
    explores_in_bursts = bool(checks) and isinstance(agent, OptimisticAgent)
    wanted = {
        "checks": checks,
        "returns": len(returns) or not evaluation,
        "lengths": len(lengths) and np.ptp(lengths) and not explores_in_bursts,
    }
    if not (charts := [name for name, is_wanted in wanted.items() if is_wanted]):
        return policy_figure(env, evaluation)
    figure, axes = _panels(charts, aspect(env) if evaluation else None)
    if "returns" in axes:
        _draw_returns(axes["returns"], returns, lengths, shaped and episodes is None)
        if explores_in_bursts:
            axes["returns"].set_title("While training: it gives up reward to try the unknown")
    if "lengths" in axes:
        _draw_lengths(axes["lengths"], lengths)
    if evaluation:
        if checks:
            to_the_end = {**checks, agent.num_timesteps: evaluation.value}
            _draw_checks(axes["checks"], to_the_end, evaluation.optimal_value)
        # Shaping shifts what the agent has learned, so then the policy's exact values say more.
        has_own = isinstance(agent, TabularAgent) and not shaped
        own = agent.for_each_state(evaluation.model, agent.rows).max(axis=1) if has_own else None
        draw_judged(axes["map"], env, agent, evaluation, f"{type(agent).__name__}'s", own)
    return figure
