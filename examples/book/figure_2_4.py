"""Figure 2.4: upper confidence bounds explore better than ε-greedy does."""

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

from bellgym.agents import UCB, EpsilonGreedy, QLearning, VisitDecay

STEPS = 1000
EXPLORATIONS = {"UCB, c = 2": UCB(2), "ε-greedy, ε = 0.1": EpsilonGreedy(0.1)}


def run(runs=2000):
    """For each way to explore, the mean reward at each step."""
    rewards, best_mean = {name: np.zeros(STEPS) for name in EXPLORATIONS}, 0
    for seed in range(runs):
        bandit = gym.make("Bandit-v0", problem_seed=seed)
        best_mean += bandit.unwrapped.means.max() / runs
        for name, way in EXPLORATIONS.items():
            agent = QLearning(bandit, learning_rate=VisitDecay(1), exploration=way, seed=seed)
            rewards[name] += agent.learn(STEPS).episode_returns / runs
    return {"rewards": rewards, "best_mean": best_mean}


def draw(numbers):
    figure = Figure((7, 4.2), layout="constrained")
    ax = figure.subplots()
    for name, rewards in numbers["rewards"].items():
        ax.plot(range(1, STEPS + 1), rewards, lw=0.8, label=name)
    ax.axhline(numbers["best_mean"], color="black", ls="--", lw=1, label="exact: the best arm")
    ax.set(xlabel="step", ylabel="average reward")
    ax.set_title("Figure 2.4: UCB on the 10-armed testbed")
    ax.legend(loc="lower right")
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_2_4.png")
