"""Figure 2.2: on the 10-armed testbed, a little exploration beats none."""

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

from bellgym.agents import EpsilonGreedy, QLearning, VisitDecay

EPSILONS, STEPS, ARMS = (0.1, 0.01, 0), 1000, 10


def pulls(bandit, epsilon, seed):
    """The reward of each step. A step size of 1/n makes each value its arm's sample average."""
    settings = {"learning_rate": VisitDecay(1), "exploration": EpsilonGreedy(epsilon)}
    return QLearning(bandit, seed=seed, **settings).learn(STEPS).episode_returns


def run(runs=2000):
    """For each ε, the mean reward and the share of best actions at each step."""
    rewards, best = np.zeros((2, len(EPSILONS), STEPS))
    best_mean, pure_noise = 0, gym.make("Bandit-v0", arms=[0] * ARMS)
    for seed in range(runs):
        bandit = gym.make("Bandit-v0", arms=ARMS, problem_seed=seed)
        highest = bandit.unwrapped.means.max()
        paid = np.array([pulls(bandit, epsilon, seed) for epsilon in EPSILONS])
        # Runs with one seed meet the same noise. Without it, a reward is its arm's mean.
        best += np.isclose(paid - pulls(pure_noise, 0, seed), highest) / runs
        rewards += paid / runs
        best_mean += highest / runs
    return {"rewards": rewards, "best": best, "best_mean": best_mean}


def draw(numbers):
    figure = Figure((7, 6.4), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True)
    steps, exact = range(1, STEPS + 1), {"color": "black", "ls": "--", "lw": 1}
    for epsilon, rewards, best in zip(EPSILONS, numbers["rewards"], numbers["best"], strict=True):
        top.plot(steps, rewards, lw=0.8, label=f"ε = {epsilon}")
        bottom.plot(steps, 100 * best, lw=0.8)
    top.axhline(numbers["best_mean"], label="exact: the best arm", **exact)
    limit = 1 - EPSILONS[0] + EPSILONS[0] / ARMS
    bottom.axhline(100 * limit, label=f"exact limit for ε = {EPSILONS[0]}", **exact)
    top.set(ylabel="average reward", title="Figure 2.2: ε-greedy on the 10-armed testbed")
    bottom.set(xlabel="step", ylabel="% optimal action", ylim=(0, 100))
    top.legend(loc="lower right", ncols=2)
    bottom.legend(loc="lower right")
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_2_2.png")
