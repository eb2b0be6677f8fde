"""Figure 11.5: on Baird's counterexample, TDC takes the projected Bellman error to zero."""

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

from bellgym.agents import GradientTD

GAMMA, ALPHA, BETA, STEPS = 0.99, 0.005, 0.05, 1000


def expected_weights(baird):
    """The exact mean of TDC's updates. π always leads to the last state."""
    phi, w, u = baird.features, baird.initial_weights, np.zeros(8)
    for _ in range(STEPS + 1):
        yield w
        errors, estimates = GAMMA * phi[-1] @ w - phi @ w, phi @ u
        w = w + ALPHA * (errors @ phi / len(phi) - GAMMA * estimates.mean() * phi[-1])
        u = u + BETA * (errors - estimates) @ phi / len(phi)


def with_errors(weights, phi):
    """The true values are 0. The features can express any values, so projecting changes nothing."""
    values = weights @ phi.T
    squares = {"√VE": values**2, "√PBE": (GAMMA * values[:, -1:] - values) ** 2}
    return {"weights": weights} | {name: np.sqrt(x.mean(axis=1)) for name, x in squares.items()}


def run():
    """The weights and two errors at the start, and after each step or sweep."""
    env = gym.make("Baird-v0", max_steps=None)
    baird = env.unwrapped
    settings = {"features": baird.features, "behavior_policy": baird.behavior_policy}
    tdc = GradientTD(env, baird.target_policy, GAMMA, ALPHA, seed=0, error_rate=BETA, **settings)
    tdc.weights = baird.initial_weights
    sampled = [tdc.learn(n).weights.copy() for n in [0] + [1] * STEPS]
    runs = {"TDC": sampled, "the exact mean update of TDC": [*expected_weights(baird)]}
    return {name: with_errors(np.array(weights), baird.features) for name, weights in runs.items()}


def draw(numbers):
    figure = Figure((10, 4.4), layout="constrained")
    axes = figure.subplots(1, 2, sharey=True)
    for ax, unit, (name, run) in zip(axes, ("steps", "sweeps"), numbers.items(), strict=True):
        ax.plot(run["weights"], lw=1, label=[f"$w_{i}$" for i in range(1, 9)])
        ax.plot(run["√VE"], color="black", lw=2, label="√VE")
        ax.plot(run["√PBE"], color="black", lw=2, ls=":", label="√PBE")
        ax.set(xlabel=unit, title=name)
    axes[1].legend(loc="center left", bbox_to_anchor=(1, 0.5))
    figure.suptitle("Figure 11.5: TDC on Baird's counterexample")
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_11_5.png")
