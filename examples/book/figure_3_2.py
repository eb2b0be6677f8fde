"""Figure 3.2: the values of the random policy in the gridworld with two portals."""

import gymnasium as gym
from matplotlib.figure import Figure

import bellgym
from bellgym.plots import draw_values

ENV = gym.make("GridWorld-v0", layout="sutton-5x5")


def run():
    """The exact value of each cell."""
    return bellgym.evaluate(lambda state: [0.25] * 4, ENV, gamma=0.9).values


def draw(values):
    figure = Figure((6, 5), layout="compressed")
    ax = figure.subplots()
    draw_values(ax, ENV, values, signed=True)
    ax.set_title("Figure 3.2: the exact values of the random policy")
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_3_2.png")
