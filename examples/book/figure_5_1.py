"""Figure 5.1: Monte Carlo finds the values of sticking only on 20 or 21 in blackjack."""

from itertools import product

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import bellgym
from bellgym.agents import MonteCarloPrediction

TOTALS, CARDS, ACES = range(12, 22), range(1, 11), {"usable ace": 1, "no usable ace": 0}


def hits_below_20(hand):
    return int(hand[0] < 20)


def exact_values(env):
    """By total, open card and ace. A soft 21 is a natural or not, so visits weigh the two."""
    exact = bellgym.evaluate(hits_below_20, env, gamma=1)
    hands = tuple(np.transpose(exact.model.present(np.arange(exact.model.n_states))))
    sums, visits = np.zeros((2, 32, 11, 2))
    np.add.at(sums, hands, exact.occupancy * exact.values)
    np.add.at(visits, hands, exact.occupancy)
    return sums[12:22, 1:] / visits[12:22, 1:]


def run(episodes=(10_000, 500_000)):
    """Values by the player's total, the dealer's open card, and whether an ace is usable."""
    env = gym.make("Blackjack-v1", sab=True)
    predictor, values = MonteCarloPrediction(env, hits_below_20, gamma=1, seed=0), {}
    for count in episodes:
        predictor.learn_episodes(count - len(predictor.episode_lengths))
        learned = [predictor.v_values(hand) for hand in product(TOTALS, CARDS, (0, 1))]
        values[f"after {count:,} episodes"] = np.reshape(learned, (10, 10, 2))
    return values | {"exact": exact_values(env)}


def draw(numbers):
    figure = Figure((10, 6.4), layout="constrained")
    axes = figure.subplots(len(ACES), len(numbers), subplot_kw={"projection": "3d"})
    for row, (words, ace) in zip(axes, ACES.items(), strict=True):
        for ax, (name, values) in zip(row, numbers.items(), strict=True):
            surface = *np.meshgrid(CARDS, TOTALS), values[:, :, ace]
            ax.plot_surface(*surface, cmap="coolwarm", vmin=-1, vmax=1, edgecolor="0.3", lw=0.3)
            ax.set(xlabel="dealer showing", ylabel="player sum", zlim=(-1, 1), zticks=[-1, 0, 1])
            ax.set_xticks([1, 4, 7, 10], ["A", 4, 7, 10])
            ax.set_yticks([12, 15, 18, 21])
            ax.set_title(f"{words}, {name}", size="medium", y=0.97)
            ax.set_box_aspect((1, 1, 0.55), zoom=0.92)
    figure.suptitle("Figure 5.1: the values of sticking on 20 or 21")
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_5_1.png")
