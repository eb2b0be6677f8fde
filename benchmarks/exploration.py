"""Regret on RiverSwim, and episodes to solve DeepSea: python benchmarks/exploration.py [SEEDS]"""

import sys
from functools import partial

import gymnasium as gym
import numpy as np

import bellgym
from bellgym.agents import PSRL, UCBVI, EpsilonGreedy, IntervalEstimation, QLearning, RMax

SWIMS, DIVES, STREAK = 2000, 10_000, 100
METHODS = {
    "Q-learning, ε = 0.1": partial(QLearning, exploration=EpsilonGreedy(0.1)),
    "Q-learning, `IntervalEstimation`": partial(QLearning, exploration=IntervalEstimation()),
    "`RMax`": RMax,
    "`PSRL`": PSRL,
    "`UCBVI`": UCBVI,
}


def regret(method, seeds):
    river = gym.make("RiverSwim-v0")
    best = SWIMS * bellgym.solve(river, gamma=1, horizon=20).value
    returns = [method(river, seed=seed).learn_episodes(SWIMS).episode_returns for seed in seeds]
    return best - np.sum(returns, axis=1)


def dives_to_solve(seed):
    agent = RMax(gym.make("DeepSea-v0", size=50, problem_seed=seed), seed=seed)
    found = agent.learn_episodes(DIVES).episode_returns > 0.5
    streaks = np.flatnonzero(np.convolve(found, np.ones(STREAK), "valid") == STREAK)
    return streaks[0] + STREAK if len(streaks) else np.inf


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 100)
    print("| agent | mean regret | largest |\n|---|---|---|")
    for name, method in METHODS.items():
        found = regret(method, seeds)
        print(f"| {name} | {found.mean():,.0f} | {found.max():,.0f} |", flush=True)
    dives = [dives_to_solve(seed) for seed in seeds]
    print(f"\n`RMax` solves DeepSea after {min(dives):,.0f} to {max(dives):,.0f} episodes.")
