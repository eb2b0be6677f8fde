"""Figure 11.2: off policy, semi-gradient TD diverges on Baird's counterexample."""

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

from bellgym.agents import TDPrediction

GAMMA, ALPHA, STEPS = 0.99, 0.01, 1000


def expected_weights(baird):
    """Semi-gradient DP: the exact mean of TD's update. π always leads to the last state."""
    phi, w = baird.features, baird.initial_weights
    for _ in range(STEPS + 1):
        yield w
        errors = GAMMA * phi[-1] @ w - phi @ w
        w = w + ALPHA * errors @ phi / len(phi)


def run():
    """The weights at the start, and after each step or sweep."""
    env = gym.make("Baird-v0", max_steps=None)
    baird = env.unwrapped
    settings = {"features": baird.features, "behavior_policy": baird.behavior_policy}
    predictor = TDPrediction(env, baird.target_policy, GAMMA, ALPHA, seed=0, **settings)
    predictor.weights = baird.initial_weights
    sampled = [predictor.learn(n).weights.copy() for n in [0] + [1] * STEPS]
    return {"sampled": np.array(sampled), "expected": np.array([*expected_weights(baird)])}


def draw(numbers):
    figure = Figure((10, 4.4), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    left.plot(numbers["sampled"], label=[f"$w_{i}$" for i in range(1, 9)])
    left.set(xlabel="steps", ylabel="weight", title="semi-gradient off-policy TD")
    left.legend(ncols=2)
    right.plot(numbers["expected"])
    right.set(xlabel="sweeps", title="semi-gradient DP, the exact mean update")
    figure.suptitle("Figure 11.2: Baird's counterexample")
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_11_2.png")
