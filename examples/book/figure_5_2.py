"""Figure 5.2: Monte Carlo control with exploring starts finds the best policy for blackjack."""

import gymnasium as gym
import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

import bellgym
from bellgym.agents import Greedy, MonteCarlo, VisitDecay

TOTALS, CARDS = np.arange(12, 22), np.arange(1, 11)
HIT = 1


def shown(q):
    """The hands with a real choice, by usable ace, player's sum, dealer's card and action."""
    return q[: 32 * 11 * 2].reshape(32, 11, 2, 2)[12:22, 1:].transpose(2, 0, 1, 3)


def run(episodes=10_000_000):
    """The learned and the exact action values."""
    env = gym.make("Blackjack-v1", sab=False)  # The deal gives every hand a chance.
    agent = MonteCarlo(env, 1, VisitDecay(1), Greedy(), seed=0, exploring_starts=True)
    agent.learn_episodes(episodes)
    return {"q": shown(agent.q), "exact": shown(bellgym.solve(env, gamma=1).q)}


def draw_policy(ax, q, exact):
    colors = ListedColormap(["#cfe3f5", "#fbd9b5"])
    ax.pcolormesh(CARDS, TOTALS, q.argmax(-1), cmap=colors, vmin=0, vmax=1)
    edge = 11.5 + (exact.argmax(-1) == HIT).sum(axis=0)
    line = {"color": "black", "ls": "--", "lw": 1, "label": "exact boundary"}
    ax.stairs(edge, np.arange(0.5, 11), baseline=None, **line)
    ax.text(4, 20, "stick", ha="center", va="center")
    ax.text(8.5, 14, "hit", ha="center", va="center")
    ax.set(xlabel="dealer showing", ylabel="player sum", yticks=TOTALS, ylim=(11.4, 21.5))
    ax.set_xticks(CARDS, ["A", *CARDS[1:]])
    ax.legend(loc="upper right")


def draw_values(ax, q, exact):
    cards, totals = np.meshgrid(CARDS, TOTALS)
    ax.computed_zorder = False
    ax.plot_surface(cards, totals, q.max(-1), cmap="coolwarm", vmin=-1, vmax=1)
    ax.plot_wireframe(cards, totals, exact.max(-1), color="black", ls="--", lw=0.5, label="exact")
    ax.set(xlabel="dealer showing", ylabel="player sum", zlim=(-1, 1), zticks=[-1, 0, 1])
    ax.set_xticks([1, 4, 7, 10], ["A", 4, 7, 10])
    ax.set_yticks([12, 15, 18, 21])
    ax.set_box_aspect((1, 1, 0.55))
    ax.legend(loc="upper left")


def draw(numbers):
    figure = Figure((9, 7.5), layout="constrained")
    for row, (ace, name) in enumerate({1: "usable ace", 0: "no usable ace"}.items()):
        tables = numbers["q"][ace], numbers["exact"][ace]
        draw_policy(figure.add_subplot(2, 2, 2 * row + 1, title=f"policy, {name}"), *tables)
        ax = figure.add_subplot(2, 2, 2 * row + 2, title=f"values, {name}", projection="3d")
        draw_values(ax, *tables)
    figure.suptitle("Figure 5.2: blackjack, by Monte Carlo with exploring starts")
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_5_2.png")
