"""Figure 3.5: the optimal values, and all optimal actions, in the gridworld with two portals."""

import gymnasium as gym
from matplotlib.figure import Figure

import bellgym
from bellgym.plots import draw_policy

ENV = gym.make("GridWorld-v0", layout="sutton-5x5")


def run():
    """The exact solution."""
    return bellgym.solve(ENV, gamma=0.9)


def draw(solution):
    figure = Figure((6, 5), layout="compressed")
    ax = figure.subplots()
    draw_policy(ax, ENV, solution.values, solution.optimal_actions)
    ax.set_title("Figure 3.5: the optimal values and actions")
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_3_5.png")
