"""Figure 8.2: Dyna-Q learns the maze in fewer episodes, the more it plans."""

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import bellgym
from bellgym.agents import DynaQ, EpsilonGreedy

EPSILON, EPISODES = 0.1, 50


def run(runs=30):
    """The mean length of each episode, for each number of planning steps."""
    env = gym.make("GridWorld-v0", layout="dyna-maze", max_steps=None)
    settings = {"gamma": 0.95, "learning_rate": 0.1, "exploration": EpsilonGreedy(EPSILON)}
    lengths = {}
    for n in (0, 5, 50):
        agents = [DynaQ(env, planning_steps=n, seed=seed, **settings) for seed in range(runs)]
        lengths[n] = np.mean(
            [agent.learn_episodes(EPISODES).episode_lengths for agent in agents], 0
        )
    best = bellgym.solve(env, gamma=0.95).optimal_actions
    exploring = EPSILON / 4 + (1 - EPSILON) * best / np.maximum(best.sum(axis=1, keepdims=True), 1)
    return {"lengths": lengths, "exact": bellgym.evaluate(exploring, env, gamma=1).occupancy.sum()}


def draw(numbers):
    figure = Figure((7, 4.5), layout="constrained")
    ax = figure.subplots()
    for n, lengths in numbers["lengths"].items():  # The first episode is a random walk for all.
        ax.plot(range(2, EPISODES + 1), lengths[1:], label=f"{n} planning steps")
    exact = numbers["exact"]
    ax.axhline(exact, color="black", ls="--", lw=1, label=f"exact, while exploring: {exact:.1f}")
    ax.set(xlabel="episode", ylabel="steps per episode", ylim=(0, None))
    ax.set_title("Figure 8.2: Dyna-Q in a maze")
    ax.legend()
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_8_2.png")
