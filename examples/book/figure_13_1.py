"""Figure 13.1: REINFORCE in the short corridor, with three step sizes."""

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import bellgym
from bellgym.agents import Reinforce

VARIANTS = {
    f"α = $2^{{{k}}}$": {"learning_rate": 2.0**k, "baseline": False} for k in (-12, -13, -14)
}
EPISODES = 1000
# The book's weights start with a chance of 0.05 to go right.
FIRST_PREFERENCES = np.log([0.95, 0.05])


def returns(env, seed, **settings):
    agent = Reinforce(env, gamma=1, seed=seed, **settings)
    agent.weights = FIRST_PREFERENCES.reshape(agent.weights.shape)
    return agent.learn_episodes(EPISODES).episode_returns


def run(runs=100):
    """The mean return of each episode for each variant, and the best policy's exact value."""
    env = gym.make("ShortCorridor-v0")
    curves = {
        name: np.mean([returns(env, seed, **settings) for seed in range(runs)], axis=0)
        for name, settings in VARIANTS.items()
    }
    return {"returns": curves, "exact": bellgym.solve(env, gamma=1).value}


def draw(numbers):
    figure = Figure((7, 4.5), layout="constrained")
    ax = figure.subplots()
    for name, curve in numbers["returns"].items():
        ax.plot(range(1, EPISODES + 1), curve, lw=0.8, label=name)
    exact = numbers["exact"]
    ax.axhline(exact, color="black", ls="--", lw=1, label=f"exact optimum: {exact:.2f}")
    ax.set(xlabel="episode", ylabel="return", ylim=(-90, -5))
    ax.set_title("Figure 13.1: REINFORCE in the short corridor")
    ax.legend()
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_13_1.png")
