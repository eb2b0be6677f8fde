"""Figure 6.2: trained to the end on the same episodes, TD(0) still beats Monte Carlo."""

from functools import partial

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import bellgym
from bellgym.agents import LSTD, MonteCarloPrediction

EPISODES = [1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 65, 80, 100]
# Batch TD(0) settles at LSTD's answer, and batch Monte Carlo at the mean of the returns.
METHODS = {"TD": LSTD, "MC": partial(MonteCarloPrediction, first_visit=False)}


def run(runs=100):
    """Each method's mean error after so many episodes."""
    # The book's values start at 0.5. Lowering both rewards by that comes to the same.
    env = gym.make("RandomWalk-v0", left_reward=-0.5, right_reward=0.5)
    exact = bellgym.solve(env, gamma=1).values[1:-1]

    def errors(predictor):
        for more in np.diff(EPISODES, prepend=0):
            yield np.sqrt(np.mean((predictor.learn_episodes(more).v[1:-1] - exact) ** 2))

    return {
        name: np.mean([[*errors(method(env, gamma=1, seed=seed))] for seed in range(runs)], axis=0)
        for name, method in METHODS.items()
    }


def draw(numbers):
    figure = Figure((7, 4.2), layout="constrained")
    ax = figure.subplots()
    for name, errors in numbers.items():
        ax.plot(EPISODES, errors, label=name)
    ax.set(xlabel="episodes", ylabel="RMS error from the exact values", ylim=(0, 0.25))
    ax.set_title("Figure 6.2: batch training on the random walk")
    ax.legend()
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_6_2.png")
