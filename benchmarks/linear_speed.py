"""Linear Sarsa, beside plain C: python benchmarks/linear_speed.py

See `c_peer.py` for the peer.
"""

import gymnasium as gym
from c_peer import beside_c
from timing import print_rows

from bellgym.agents import EpsilonGreedy, LinearSarsa, Tiles

STEPS = 10_000_000


def learn_to_drive():
    env = gym.make("MountainCar-v0", max_episode_steps=-1)
    LinearSarsa(env, 1, 0.5 / 8, EpsilonGreedy(0), seed=0, features=Tiles(8, 8)).learn(STEPS)


def rows():
    job = "Sarsa with 8 tilings on Gymnasium's MountainCar"
    yield from beside_c(job, learn_to_drive, STEPS, "sarsa", 0.4)


if __name__ == "__main__":
    print_rows(rows())
