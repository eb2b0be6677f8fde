"""Figure 6.5: Q-learning takes the highest of noisy estimates for the truth. Double Q does not."""

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import bellgym
from bellgym.agents import DoubleQ, EpsilonGreedy, QLearning

EPSILON, EPISODES = 0.1, 300
A, LEFT = 0, 0


def run(runs=10_000):
    """For each method, the share of runs that go left from A in each episode."""
    env = gym.make("MaximizationBias-v0")
    settings = {"gamma": 1, "learning_rate": 0.1, "exploration": EpsilonGreedy(EPSILON)}
    shares = {}
    for name, method in {"Q-learning": QLearning, "Double Q-learning": DoubleQ}.items():
        agents = (method(env, seed=seed, **settings) for seed in range(runs))
        # Going left takes two steps, and going right takes one.
        lengths = [agent.learn_episodes(EPISODES).episode_lengths for agent in agents]
        shares[name] = np.mean(np.equal(lengths, 2), axis=0)
    left_is_best = bellgym.solve(env, gamma=1).optimal_actions[A, LEFT]
    return {"shares": shares, "exact": EPSILON / 2 + (1 - EPSILON) * left_is_best}


def draw(numbers):
    figure = Figure((7, 4.2), layout="constrained")
    ax = figure.subplots()
    for name, shares in numbers["shares"].items():
        ax.plot(range(1, EPISODES + 1), 100 * shares, label=name)
    ax.axhline(100 * numbers["exact"], color="black", ls="--", lw=1, label="exact, while exploring")
    ax.set(xlabel="episode", ylabel="% left actions from A", ylim=(0, 100))
    ax.set_title("Figure 6.5: maximisation bias")
    ax.legend()
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_6_5.png")
