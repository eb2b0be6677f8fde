"""Figure 2.5: when all rewards are near +4, the gradient bandit needs its baseline."""

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

from bellgym.agents import GradientBandit

STEPS = 1000
SETTINGS = [(0.1, True), (0.4, True), (0.1, False), (0.4, False)]


def pulls(bandit, rate, baseline, seed):
    """The reward of each step."""
    return GradientBandit(bandit, rate, seed, baseline=baseline).learn(STEPS).episode_returns


def run(runs=2000):
    """For each step size, with and without a baseline, the share of best actions at each step."""
    best = {setting: np.zeros(STEPS) for setting in SETTINGS}
    pure_noise = gym.make("Bandit-v0", arms=[0] * 10)
    for seed in range(runs):
        bandit = gym.make("Bandit-v0", problem_seed=seed, offset=4)
        # Runs with one seed meet the same noise. Without it, a reward is its arm's mean.
        if_best = bandit.unwrapped.means.max() + pulls(pure_noise, 0.1, True, seed)
        for setting in SETTINGS:
            best[setting] += np.isclose(pulls(bandit, *setting, seed), if_best) / runs
    return {"best": best}


def draw(numbers):
    figure = Figure((7, 4.2), layout="constrained")
    ax = figure.subplots()
    for (rate, baseline), best in numbers["best"].items():
        label = f"step size {rate}, {'with' if baseline else 'without'} baseline"
        style = {"color": "C0" if baseline else "C1", "alpha": 1 if rate == 0.1 else 0.45}
        ax.plot(range(1, STEPS + 1), 100 * best, lw=0.8, label=label, **style)
    ax.axhline(100, color="black", ls="--", lw=1, label="exact optimum")
    ax.set(xlabel="step", ylabel="% optimal action", ylim=(0, 102))
    ax.set_title("Figure 2.5: the gradient bandit")
    figure.legend(loc="outside lower center", ncols=3, fontsize="small")
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_2_5.png")
