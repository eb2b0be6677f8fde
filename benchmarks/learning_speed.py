"""Fused learning, beside plain C and JAX."""

import re
import subprocess
import tempfile
from pathlib import Path

import gymnasium as gym
from timing import Row, ask_peer, best_seconds, supplied

from bellgym.agents import EpsilonGreedy, LinearSarsa, QLearning, Tiles
from bellgym.wrappers import BackstepPunishment, RewardDistanceReduction

STEPS = 10_000_000
PLAIN = {"learning_rate": 0.5, "exploration": EpsilonGreedy(0.1)}


def learn(env, **settings):
    return lambda: QLearning(env, seed=0, **settings).learn(STEPS)


def learn_to_drive():
    env = gym.make("MountainCar-v0", max_episode_steps=-1)
    LinearSarsa(env, 1, 0.5 / 8, EpsilonGreedy(0), seed=0, features=Tiles(8, 8)).learn(STEPS)


def beside_c():
    """The C program fixes every choice at compile time, and so shows what the processor can do."""
    source = supplied("BELLGYM_C_LOOPS", "the C program that README.md describes")
    rates = {"q-learning": [], "sarsa": []}
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "loops")
        flags = "-O3", "-march=native", "-ffast-math"
        subprocess.run(["cc", *flags, source, "-o", program, "-lm"], check=True)

        def run_c():
            printed = subprocess.check_output([program], text=True)
            for method, found in rates.items():
                found.append(float(re.search(rf"(\d+) {method}", printed)[1]))

        empty = learn(gym.make("GridWorld-v0", shape=(13, 13)), **PLAIN)
        table, tiles, _ = best_seconds(empty, learn_to_drive, run_c, repeats=4)
    for job, seconds, method, target in (
        ("Q-learning, empty 13×13", table, "q-learning", 0.66),
        ("Sarsa with 8 tilings on Gymnasium's MountainCar", tiles, "sarsa", 0.4),
    ):
        yield Row(job, STEPS / seconds, "plain C", max(rates[method]), "steps/s", target)


def on_gymnasium():
    for env_id in ("FrozenLake8x8-v1", "Taxi-v4"):
        envs = gym.make(env_id), gym.make("TabularMDP-v0", model=env_id)
        ours, model = (STEPS / seconds for seconds in best_seconds(*map(learn, envs), repeats=3))
        peer = "the same on its `TabularMDP-v0`"
        yield Row(f"Q-learning on Gymnasium's {env_id}", ours, peer, model, "steps/s", 0.5)


def four_rooms():
    return gym.make("GridWorld-v0", layout="four-rooms")


def shaped():
    envs = BackstepPunishment(RewardDistanceReduction(four_rooms())), four_rooms()
    both, unshaped = (STEPS / x for x in best_seconds(*(learn(env, **PLAIN) for env in envs)))
    job = "Q-learning, four rooms with BP and RDR"
    yield Row(job, both, "bellgym, unshaped", unshaped, "steps/s", 0.6)


def beside_jax():
    theirs = ask_peer("gymnax", "gymnax")["rate"]
    ours = STEPS / best_seconds(learn(four_rooms(), **PLAIN))[0]
    yield Row(
        "Q-learning, four rooms", ours, "JAX scan on gymnax, 256 seeds", theirs, "steps/s", 10
    )
