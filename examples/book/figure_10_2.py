"""Figure 10.2: semi-gradient Sarsa on the mountain car, with three step sizes."""

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

from bellgym.agents import Greedy, LinearSarsa, Tiles

TILINGS = 8


def run(runs=100, episodes=500):
    """The mean length of each episode, for each step size."""
    car = gym.make("MountainCar-v0", max_episode_steps=-1)
    # Values that start at 0 are optimistic, so the greedy policy explores.
    settings = {"gamma": 1, "exploration": Greedy(), "features": Tiles(TILINGS, tiles=8)}
    lengths = {}
    for alpha in (0.1, 0.2, 0.5):
        agents = (
            LinearSarsa(car, learning_rate=alpha / TILINGS, seed=seed, **settings)
            for seed in range(runs)
        )
        lengths[alpha] = np.mean(
            [agent.learn_episodes(episodes).episode_lengths for agent in agents], axis=0
        )
    return lengths


def draw(numbers):
    figure = Figure((7, 4.5), layout="constrained")
    ax = figure.subplots()
    for alpha, lengths in numbers.items():
        ax.semilogy(range(1, len(lengths) + 1), lengths, label=f"α = {alpha}/{TILINGS}")
    ticks = [100, 200, 400, 1000]
    ax.set_yticks(ticks, map(str, ticks))
    ax.minorticks_off()
    ax.set(xlabel="episode", ylabel="steps per episode", ylim=(100, 1000))
    ax.set_title("Figure 10.2: Sarsa with tiles on the mountain car")
    ax.legend()
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_10_2.png")
