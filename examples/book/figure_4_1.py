"""Figure 4.1: the sweeps of policy evaluation. After three, the greedy policy is optimal."""

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import bellgym
from bellgym.planning import policy_evaluation
from bellgym.plots import draw_policy

ENV = gym.make("GridWorld-v0", layout="sutton-4x4")
RANDOM = np.full((16, 4), 0.25)


def greedy(values):
    """Every action that is best for these values."""
    moves = ENV.unwrapped.P
    q = np.array(
        [
            [sum(p * (r + values[to]) for p, to, r, _ in moves[s][a]) for a in range(4)]
            for s in moves
        ]
    )
    return np.isclose(q, q.max(axis=1, keepdims=True))


def run():
    """The random policy's values and their greedy actions, after some numbers of sweeps."""
    sweeps = [np.zeros(16)]
    policy_evaluation(RANDOM, ENV, gamma=1, on_iterate=lambda sweep: sweeps.append(sweep.values))
    values = {f"k = {k}": sweeps[k] for k in (0, 1, 2, 3, 10)}
    values["k = ∞, exact"] = bellgym.evaluate(RANDOM, ENV, gamma=1).values
    return {title: (v, greedy(v)) for title, v in values.items()}


def draw(numbers):
    figure = Figure((12, 6.8), layout="constrained")
    for ax, (title, (values, actions)) in zip(
        figure.subplots(2, 3).flat, numbers.items(), strict=True
    ):
        draw_policy(ax, ENV, values, actions, label="")
        ax.images[0].set_clim(-22, 0)
        ax.set(title=title, xticks=[], yticks=[])
    figure.suptitle("Figure 4.1: the random policy's values after k sweeps, and the greedy actions")
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_4_1.png")
