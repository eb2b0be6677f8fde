"""A cascade's stages side by side, with one episode zooming in through them."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from bellgym.agents.methods.positioning.cascade import Cascade
from bellgym.core.arrays import Floats
from bellgym.core.world import Env
from bellgym.plots.curves import learning_curve
from bellgym.plots.figure import Figure

_EPISODES, _LONGEST_EPISODE = 12, 300
_POLICY, _PATH, _GOAL = "#373e4a", "#d9600f", "#cfead8"
_ARROW: dict[str, Any] = {"pivot": "middle", "scale_units": "xy", "scale": 1, "width": 0.012}


def _play(agent: Cascade, env: Env, seed: int) -> tuple[Floats, Floats]:
    """A greedy episode's errors, and the commands between them."""
    observation, _ = env.reset(seed=seed)
    errors, commands = [agent.sense(observation)], []
    for _ in range(_LONGEST_EPISODE):
        command = agent.predict(observation)[0]
        observation, _, terminated, truncated, _ = env.step(command)
        errors.append(agent.sense(observation))
        commands.append(command.ravel())
        if terminated or truncated:
            break
    return np.array(errors), np.array(commands, float)


def _effect_of_commands(episodes: list[tuple[Floats, Floats]]) -> Floats:
    """The matrix that best explains each move by its command, small and large ones alike."""
    moves = np.concatenate([np.diff(errors, axis=0) for errors, _ in episodes])
    commands = np.concatenate([commands for _, commands in episodes])
    sizes = np.linalg.norm(commands, axis=1, keepdims=True)
    return np.asarray(np.linalg.lstsq(commands / sizes, moves / sizes)[0], float)


def _in_plane(vectors: Floats) -> Floats:
    """The first two coordinates, as rows x and y."""
    return np.pad(vectors, ((0, 0), (0, 1)))[:, :2].T


def _draw_stage(ax: Axes, agent: Cascade, stage: int, effect: Floats, errors: Floats) -> None:
    """In units of the stage's radius. Beyond two axes, it is the slice through the goal."""
    n, radius = agent.cells, agent.radii[stage]
    edges = np.linspace(-1, 1, n + 1)
    ax.add_patch(Rectangle((-1 / n, -1 / n), 2 / n, 2 / n, color=_GOAL, linewidth=0))
    ax.vlines(edges, -1, 1, color="0.8", linewidth=0.8)
    if agent.dims > 1:
        ax.hlines(edges, -1, 1, color="0.8", linewidth=0.8)

    cells = np.indices((n,) * agent.dims).reshape(agent.dims, -1).T - n // 2
    learned = agent.q[stage].any(axis=1)
    shown = learned & cells.any(axis=1) & ~cells[:, 2:].any(axis=1)
    moves = agent.commands[stage, agent.q[stage].argmax(axis=1)][shown] @ effect
    arrows = moves / np.linalg.norm(moves, axis=1, keepdims=True).clip(1e-300) / n
    if shown.any():
        ax.quiver(*_in_plane(cells[shown] * 2 / n), *_in_plane(arrows), color=_POLICY, **_ARROW)

    path = _in_plane(errors / radius)
    ax.plot(*path, color=_PATH, linewidth=0.8, alpha=0.45)
    for step in np.flatnonzero(agent.locate(errors[:-1])[0] == stage):
        ax.plot(*path[:, step : step + 2], "o-", color=_PATH, markersize=4, markevery=[0])
    ax.set(xlim=(-1, 1), ylim=(-1, 1), xticks=[], yticks=[], aspect="equal")
    ax.set_title(f"stage {stage + 1}: ±{radius:.2g}", fontsize=10)


def cascade_figure(agent: Cascade, env: Env, seed: int = 0) -> Figure:
    """Each stage's grid and greedy policy, an episode through them, and the learning curve.

    An arrow shows which way a cell's action moves the error, as measured over a few episodes on
    `env`. A cell in which the stage has never acted has none.
    """
    episodes = [_play(agent, env, seed + i) for i in range(_EPISODES)]
    errors, effect = episodes[0][0], _effect_of_commands(episodes)
    rows = math.ceil(agent.n_stages / 5)
    columns = math.ceil(agent.n_stages / rows)
    heights = [2.3 * rows + 0.4, 3]
    figure = Figure((10.5, sum(heights)), dpi=120, layout="constrained")
    top, bottom = figure.subfigures(2, squeeze=False, height_ratios=heights)[:, 0]
    top.suptitle("Each stage divides the green cell of the one before. Arrows: its greedy moves.")
    for stage in range(agent.n_stages):
        _draw_stage(top.add_subplot(rows, columns, stage + 1), agent, stage, effect, errors)

    zoom, curve = bottom.subplots(1, 2)
    zoom.semilogy(np.linalg.norm(errors, axis=1), "o-", color=_PATH, markersize=4)
    zoom.set(xlabel="step", ylabel="distance from the goal", title="The episode drawn above")
    zoom.locator_params(axis="x", integer=True)
    zoom.spines[["top", "right"]].set_visible(False)
    zoom.grid(alpha=0.25)
    learning_curve(curve, agent.episode_lengths, agent.episode_lengths, "steps per episode")
    curve.set(title="While training, exploration included", ylim=(0, None))
    return figure
