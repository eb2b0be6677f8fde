"""Values and policies of the textbook's problems, each as the book draws it."""

from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, ListedColormap

from bellgym.core.arrays import Floats, Ints
from bellgym.envs.grid.drawing import TILE_COLORS
from bellgym.envs.textbook.access_control import ACCEPT, AccessControl
from bellgym.envs.textbook.bandit import Bandit
from bellgym.envs.textbook.car_rental import CarRental
from bellgym.envs.textbook.deep_sea import DeepSea
from bellgym.envs.textbook.gambler import Gambler
from bellgym.envs.textbook.problem import Problem
from bellgym.envs.textbook.racetrack import Racetrack
from bellgym.planning.solvers.solution import follow
from bellgym.plots import grid
from bellgym.plots.curves import plain_axes
from bellgym.plots.maps import Map
from bellgym.plots.tiles import add_key

_MOST_LABELS, _MOST_PATHS = 21, 12


class Shown(NamedTuple):
    """What a picture shows."""

    values: Floats  # (S,)
    policy: Floats  # (S, A) probabilities
    ties: Any = None  # (S, A) all the optimal actions, if they are to be shown
    unlearned: Any = None  # (S,) where an agent has learned nothing
    faint: Any = None  # (S,) where its actions may be guesses

    @property
    def actions(self) -> Ints:
        return np.asarray(self.policy.argmax(axis=1))

    @property
    def known_values(self) -> Floats:
        """NaN where nothing is learned."""
        return (
            self.values if self.unlearned is None else np.where(self.unlearned, np.nan, self.values)
        )


def _panel_below(ax: Axes) -> Axes:
    """Shrink the axes to the upper half of their place, and return new ones in the lower."""
    place: Any = ax.get_subplotspec()
    upper, lower = place.subgridspec(2, 1)
    ax.set_subplotspec(upper)
    return ax.figure.add_subplot(lower)


def _chart(ax: Axes, xlabel: str, ylabel: str) -> None:
    plain_axes(ax)
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.set(xlabel=xlabel, ylabel=ylabel)


def _label(problem: Problem, state: int, shown: Shown) -> str:
    """A state's name, with what the policy does there."""
    lines = [problem.state_names[state] if problem.state_names else str(state)]
    if shown.unlearned is not None and shown.unlearned[state]:
        return f"{lines[0]}\n?"
    for name, chance in zip(problem.action_names(state), shown.policy[state], strict=False):
        if chance:
            lines.append(name if chance == 1 else f"{name} {chance:.0%}")
    if shown.values[state] == -np.inf:
        lines.append("worth −∞")
    return "\n".join(lines)


@singledispatch
def draw_problem(problem: Problem, ax: Axes, shown: Shown) -> None:
    """By default, the value of each state in a row, with what the policy does there."""
    live = np.flatnonzero(~problem.terminal)
    is_short = len(live) <= _MOST_LABELS
    ax.plot(live, shown.known_values[live], "o-" if is_short else "-")
    _chart(
        ax,
        "state, and the policy's action" if problem.action_names(0) and is_short else "state",
        "value",
    )
    if is_short:
        ax.set_xticks(live, [_label(problem, state, shown) for state in live.tolist()])
        ax.set_xlim(live[0] - 0.5, live[-1] + 0.5)


@draw_problem.register
def _arms(bandit: Bandit, ax: Axes, shown: Shown) -> None:
    arms, chances = np.arange(bandit.n_actions), shown.policy[0]
    ax.errorbar(arms, bandit.means, bandit.spreads[0], fmt="o", color="0.55", label="mean ± noise")
    ax.scatter(arms, bandit.means, 300 * chances, "C0", zorder=3)
    ax.plot([], "o", ms=12, color="C0", label="the policy's choice")
    _chart(ax, "arm", "reward")
    ax.locator_params(axis="x", nbins=20)
    ax.legend(frameon=False, ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.12))


@draw_problem.register
def _stakes(gambler: Gambler, ax: Axes, shown: Shown) -> None:
    capital, below = np.arange(1, gambler.goal), _panel_below(ax)
    ax.plot(capital, shown.known_values[capital])
    if shown.ties is None:
        below.bar(capital, shown.actions[capital])
    else:
        states, stakes = np.nonzero(shown.ties[capital])
        below.bar(capital, shown.ties[capital].argmax(axis=1), label="the smallest optimal stake")
        below.plot(capital[states], stakes, ".", color="0.3", ms=3, label="every optimal stake")
        below.legend(frameon=False)
    _chart(ax, "", "value")
    _chart(below, "capital", "stake")


@draw_problem.register
def _cars(rental: CarRental, ax: Axes, shown: Shown) -> None:
    """The cars that are moved, under contours of the values."""
    moved = shown.actions.reshape(rental.shape) - rental.sites.max_move
    image = ax.imshow(moved, grid.SIGNED_SHADES, CenteredNorm(), origin="lower")
    grid.add_color_bar(ax, image, "cars moved from site 1 to site 2")
    for first, second in np.argwhere(moved) if len(moved) <= _MOST_LABELS else ():
        text = str(moved[first, second]).replace("-", "−")
        ax.text(second, first, text, ha="center", va="center", fontsize=8)
    lines = ax.contour(shown.values.reshape(rental.shape), colors="0.35", linewidths=0.7)
    lines.clabel(fmt="value %g", fontsize=8)
    ax.set(xlabel="cars at site 2", ylabel="cars at site 1")
    ax.locator_params(integer=True, steps=[1, 2, 5, 10])


@draw_problem.register
def _queue(queue: AccessControl, ax: Axes, shown: Shown) -> None:
    below, labels = _panel_below(ax), [f"{priority:g}" for priority in queue.priorities]
    accepts = shown.policy[:, ACCEPT].reshape(queue.shape).T
    shades = ListedColormap(np.linspace((0.93, 0.93, 0.93), (0.55, 0.8, 0.6), 64))
    ax.imshow(accepts, shades, vmin=0, vmax=1, aspect="auto")
    for (customer, free), chance in np.ndenumerate(accepts if queue.servers <= 12 else []):
        word = "accept" if chance > 0.5 else "reject"
        ax.text(free, customer, word, ha="center", va="center", fontsize=8)
    ax.set_yticks(range(len(labels)), labels)
    ax.set(ylabel="priority")
    below.plot(shown.values.reshape(queue.shape), label=[f"priority {x}" for x in labels])
    below.set_xlim(ax.get_xlim())
    below.legend(frameon=False)
    _chart(below, "free servers", "value")


@draw_problem.register
def _race(track: Racetrack, ax: Axes, shown: Shown) -> None:
    """The paths without slip, with the value at each step. A crash ends one in a cross."""
    ax.imshow(TILE_COLORS[track.painted_tiles])
    passed = []
    for start in track.starts[:: -(-len(track.starts) // _MOST_PATHS)].tolist():
        path, arrives = follow(track.model, shown.actions, start)
        on_the_line = [k for k, state in enumerate(path) if state in track.starts]
        if len(on_the_line) > 1:
            path, arrives = path[: on_the_line[1]], False
        rows, cols, *_ = track.state_at(np.array(path))
        ax.plot(cols, rows, color=grid.PATH_COLOR, lw=1)
        if not arrives:
            ax.plot(cols[-1], rows[-1], "X", color=grid.PATH_COLOR, mec="white", ms=15, zorder=4)
        passed += path
    rows, cols, *_ = track.state_at(np.array(passed))
    dots = ax.scatter(cols, rows, 45, shown.values[passed], cmap=grid.SHADES, ec="0.3", zorder=3)
    if np.isfinite(shown.values[passed]).any():
        grid.add_color_bar(ax, dots, "value")
    ax.locator_params(integer=True)


@draw_problem.register
def _dive(sea: DeepSea, ax: Axes, shown: Shown) -> None:
    found = Map(sea.tiles, np.array([(1, -1), (1, 1)]))
    above_the_bottom = np.where(sea.terminal, np.nan, shown.values)
    goes_right = (shown.actions == sea.right_actions.ravel()).astype(int)
    grid.draw_policy(ax, found, above_the_bottom, goes_right, blank=shown.unlearned)
    grid.draw_route(ax, found, *follow(sea.model, shown.actions, 0))
    add_key(ax)
