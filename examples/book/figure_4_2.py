"""Figure 4.2: policy iteration on Jack's car rental, from the policy that moves no car."""

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import bellgym
from bellgym.planning import policy_improvement

GAMMA, MOST_MOVED = 0.9, 5


def run():
    """The cars that each policy moves, the last one's values, and the exact optimum."""
    env = gym.make("CarRental-v0")
    policies, improved = [], np.full(21 * 21, MOST_MOVED)  # Action a moves a − 5 cars.
    while not policies or (improved != policies[-1]).any():
        policies.append(improved)
        values = bellgym.evaluate(improved, env, GAMMA).values
        improved = policy_improvement(values, env, GAMMA, policy=improved)
    return {
        "moved": np.reshape(policies, (-1, 21, 21)) - MOST_MOVED,
        "values": values.reshape(21, 21),
        "exact": bellgym.solve(env, GAMMA).values.reshape(21, 21),
    }


def draw(numbers):
    figure = Figure((12, 7.6), layout="constrained")
    axes = figure.subplots(2, 3).ravel()
    for k, (ax, moved) in enumerate(zip(axes[:-1], numbers["moved"], strict=True)):
        image = ax.imshow(moved, "RdBu_r", vmin=-5.5, vmax=5.5, origin="lower")
        ax.set_title(f"policy {k}")
    figure.colorbar(image, ax=axes[:3], label="cars moved from site 1 to site 2", shrink=0.8)
    image = axes[-1].imshow(numbers["values"], "YlGnBu", origin="lower", alpha=0.6)
    figure.colorbar(image, ax=axes[3:], label="value", shrink=0.8)
    axes[-1].contour(numbers["exact"], colors="black", linestyles="--", linewidths=1).clabel()
    axes[-1].set_title("its values; dashed: the exact optimum")
    ticks = range(0, 21, 5)
    for ax in axes:
        ax.set(xlabel="cars at site 2", ylabel="cars at site 1", xticks=ticks, yticks=ticks)
        ax.label_outer()
    figure.suptitle("Figure 4.2: policy iteration on Jack's car rental")
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_4_2.png")
