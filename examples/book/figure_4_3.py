"""Figure 4.3: value iteration on the gambler's problem. The book's policy is one of many."""

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import bellgym
from bellgym.planning import value_iteration

CAPITAL = np.arange(1, 100)


def run():
    """The values after some sweeps, the exact ones, and every optimal stake."""
    env, sweeps = gym.make("Gambler-v0", heads=0.4), []
    value_iteration(env, gamma=1, on_iterate=lambda sweep: sweeps.append(sweep.values[CAPITAL]))
    best = bellgym.solve(env, gamma=1)
    return {
        "sweeps": {k: sweeps[k - 1] for k in (1, 2, 3, len(sweeps))},
        "exact": best.values[CAPITAL],
        "optimal": best.optimal_actions[CAPITAL],
    }


def draw(numbers):
    figure = Figure((7.5, 7), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=[3, 2])
    for k, values in numbers["sweeps"].items():
        above.plot(CAPITAL, values, label=f"sweep {k}")
    above.plot(CAPITAL, numbers["exact"], "k--", lw=1, label="exact")
    above.set(ylabel="value", title="Figure 4.3: the gambler's problem, with heads 0.4")
    above.legend()
    states, stakes = numbers["optimal"].nonzero()
    below.bar(CAPITAL, numbers["optimal"].argmax(axis=1), 0.8, label="the smallest optimal stake")
    below.plot(CAPITAL[states], stakes, ".", color="0.3", ms=3, label="every optimal stake")
    below.set(xlabel="capital", ylabel="stake")
    below.legend()
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_4_3.png")
