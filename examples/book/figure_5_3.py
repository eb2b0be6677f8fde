"""Figure 5.3: weighted importance sampling errs less at first than the ordinary kind."""

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import bellgym
from bellgym.agents import MonteCarloPrediction

SOFT_13_AGAINST_2 = np.ravel_multi_index((13, 2, 1), (32, 11, 2))


def run(runs=100, episodes=10_000):
    """The mean squared error of one hand's value under sticking on 20, seen from random play."""
    model = bellgym.Model.from_env(gym.make("Blackjack-v1", sab=True), start=SOFT_13_AGAINST_2)
    env = gym.make("TabularMDP-v0", model=model)
    exact = bellgym.evaluate(lambda hand: int(hand[0] < 20), model, gamma=1)
    counts = np.unique(np.geomspace(1, episodes, 60).round().astype(int))

    def estimates(kind, seed):
        settings = {"behavior_policy": "random", "importance_sampling": kind}
        predictor = MonteCarloPrediction(env, exact.policy, gamma=1, seed=seed, **settings)
        more = np.diff(counts, prepend=0)
        return [predictor.learn_episodes(n).v[SOFT_13_AGAINST_2] for n in more]

    errors = {}
    for kind in ("ordinary", "weighted"):
        found = np.array([estimates(kind, seed) for seed in range(runs)])
        errors[kind] = np.mean((found - exact.value) ** 2, axis=0)
    return {"episodes": counts, "errors": errors, "exact": exact.value}


def draw(numbers):
    figure = Figure((7, 4.2), layout="constrained")
    ax = figure.subplots()
    for kind, errors in numbers["errors"].items():
        ax.semilogx(numbers["episodes"], errors, label=f"{kind} importance sampling")
    ax.axhline(0, color="black", ls="--", lw=1, label=f"exact: the value is {numbers['exact']:.5f}")
    ax.set(xlabel="episodes", ylabel="mean squared error", ylim=(-0.15, 5))
    ax.set_title("Figure 5.3: the value of one blackjack hand, off policy")
    ax.legend()
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_5_3.png")
