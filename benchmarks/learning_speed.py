"""Tabular learning, beside its peers: python benchmarks/learning_speed.py

For the JAX row, set GYMNAX_PYTHON to the Python of a venv that has gymnax.
"""

import os
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
from timing import Row, best_seconds, print_rows

from bellgym.agents import EpsilonGreedy, QLearning
from bellgym.wrappers import BackstepPunishment, RewardDistanceReduction

STEPS, NUMPY_STEPS = 10_000_000, 30_000


def numpy_q_learning():
    env, rng, q = gym.make("FrozenLake8x8-v1"), np.random.default_rng(0), np.zeros((64, 4))
    state, _ = env.reset(seed=0)
    for _ in range(NUMPY_STEPS):
        best = np.arange(4) if rng.random() < 0.1 else (q[state] == q[state].max()).nonzero()[0]
        action = int(best[int(rng.random() * len(best))])
        next_state, reward, terminated, truncated, _ = env.step(action)
        target = reward + (0 if terminated else 0.99 * q[next_state].max())
        q[state, action] += 0.5 * (target - q[state, action])
        state = env.reset()[0] if terminated or truncated else next_state


def learn(env):
    QLearning(env, learning_rate=0.5, exploration=EpsilonGreedy(0.1), seed=0).learn(STEPS)


def rows():
    env = gym.make("GridWorld-v0", layout="four-rooms")
    shaped = BackstepPunishment(RewardDistanceReduction(env))
    plain, both, loop = best_seconds(lambda: learn(env), lambda: learn(shaped), numpy_q_learning)
    job, rate = "Q-learning, 13×13", STEPS / plain
    yield Row(job, rate, "a NumPy loop on FrozenLake", NUMPY_STEPS / loop, "steps/s", 600)
    if python := os.environ.get("GYMNAX_PYTHON"):
        script = Path(__file__).with_name("jax_peer.py")
        jax_rate = float(subprocess.check_output([python, script]))
        yield Row(job, rate, "JAX scan on gymnax, 256 seeds", jax_rate, "steps/s", 10)
    else:
        print("GYMNAX_PYTHON is not set, so the JAX row is left out.", file=sys.stderr)
    yield Row("the same with BP and RDR", STEPS / both, "bellgym, unshaped", rate, "steps/s", 0.6)


if __name__ == "__main__":
    print_rows(rows())
