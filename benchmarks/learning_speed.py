"""Tabular learning, beside its peers: python benchmarks/learning_speed.py

For the JAX row, set GYMNAX_PYTHON to the Python of a venv that has gymnax. For the row against
C, see `c_peer.py`.
"""

import os
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
from c_peer import beside_c
from timing import Row, best_seconds, print_rows

from bellgym.agents import EpsilonGreedy, QLearning
from bellgym.wrappers import BackstepPunishment, RewardDistanceReduction

STEPS = 20_000_000


def learn(env, **settings):
    return lambda: QLearning(env, seed=0, **settings).learn(STEPS)


def rows():
    plain = {"learning_rate": 0.5, "exploration": EpsilonGreedy(0.1)}
    empty = learn(gym.make("GridWorld-v0", shape=(13, 13)), **plain)
    yield from beside_c("Q-learning, empty 13×13", empty, STEPS, "q-learning", 0.66)

    for env_id in ("FrozenLake8x8-v1", "Taxi-v4"):
        envs = gym.make(env_id), gym.make("TabularMDP-v0", model=env_id)
        ours, model = (STEPS / seconds for seconds in best_seconds(*map(learn, envs), repeats=3))
        peer = "the same on its `TabularMDP-v0`"
        yield Row(f"Q-learning on Gymnasium's {env_id}", ours, peer, model, "steps/s", 0.5)

    env = gym.make("GridWorld-v0", layout="four-rooms")
    shaped = BackstepPunishment(RewardDistanceReduction(env))
    unshaped, both = best_seconds(learn(env, **plain), learn(shaped, **plain))
    job, rate = "Q-learning, four rooms", STEPS / unshaped
    if python := os.environ.get("GYMNAX_PYTHON"):
        script = Path(__file__).with_name("jax_peer.py")
        jax_rate = float(subprocess.check_output([python, script]))
        yield Row(job, rate, "JAX scan on gymnax, 256 seeds", jax_rate, "steps/s", 10)
    else:
        print("GYMNAX_PYTHON is not set, so the JAX row is left out.", file=sys.stderr)
    yield Row("the same with BP and RDR", STEPS / both, "bellgym, unshaped", rate, "steps/s", 0.6)


if __name__ == "__main__":
    print_rows(rows())
