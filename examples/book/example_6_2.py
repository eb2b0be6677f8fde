"""Example 6.2: on a random walk, TD(0) learns faster than constant-α Monte Carlo."""

from functools import partial

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import bellgym
from bellgym.agents import MonteCarloPrediction, TDPrediction

EPISODES = 100
METHODS = {
    "TD": (TDPrediction, (0.05, 0.1, 0.15)),
    "MC": (partial(MonteCarloPrediction, first_visit=False), (0.01, 0.02, 0.03, 0.04)),
}


def estimates(method, env, alpha, seed):
    """The values of A to E at the start, and after each episode."""
    predictor = method(env, gamma=1, learning_rate=alpha, seed=seed)
    predictor.v[1:-1] = 0.5
    return np.array([predictor.learn_episodes(n).v[1:-1].copy() for n in [0] + [1] * EPISODES])


def run(runs=100):
    """One run's values, and the mean error for each method and step size."""
    env = gym.make("RandomWalk-v0")
    exact, errors = bellgym.solve(env, gamma=1).values[1:-1], {}
    for name, (method, alphas) in METHODS.items():
        for alpha in alphas:
            values = np.array([estimates(method, env, alpha, seed) for seed in range(runs)])
            errors[name, alpha] = np.sqrt(np.mean((values - exact) ** 2, axis=2)).mean(axis=0)
    return {"values": estimates(TDPrediction, env, 0.1, 0), "exact": exact, "errors": errors}


def draw(numbers):
    figure = Figure((10, 4.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    for episode in (0, 1, 10, 100):
        left.plot(list("ABCDE"), numbers["values"][episode], "o-", label=f"after {episode}")
    left.plot(list("ABCDE"), numbers["exact"], color="black", ls="--", lw=1, label="exact")
    left.set(xlabel="state", ylabel="value", title="TD(0) with α = 0.1, by episodes")
    for (name, alpha), errors in numbers["errors"].items():
        style = ["-", "--", "-.", ":"][METHODS[name][1].index(alpha)]
        right.plot(
            errors, style, color="C0" if name == "TD" else "C3", label=f"{name}, α = {alpha}"
        )
    right.set(xlabel="episodes", ylabel="RMS error", ylim=(0, 0.25), title="the mean over the runs")
    left.legend()
    right.legend(ncols=2)
    figure.suptitle("Example 6.2: the random walk")
    return figure


if __name__ == "__main__":
    draw(run()).savefig("example_6_2.png")
