"""The book's methods, fused, beside their peers: python benchmarks/methods_speed.py [WORD ...]

Each learns a slippery 10×10 map, and one with 100 times the states. Words pick some of the methods.
For the peers, set MUSHROOM_PYTHON to the Python of a venv that has mushroom-rl, and
RLBERRY_PYTHON to one that has rlberry-scool.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import gymnasium as gym
import numpy as np
from timing import Row, best_seconds, print_rows, short

import bellgym
from bellgym import agents

LIMIT = 400


class Method(NamedTuple):
    """A peer is "library method". It runs as `library_peer.py method task.npz`."""

    name: str
    make: Callable
    peer: str = ""
    steps: int = 2_000_000


def exploring(method, **settings):
    return partial(method, exploration=agents.EpsilonGreedy(0.1), **settings)


METHODS = [
    Method("Monte Carlo", exploring(agents.MonteCarlo)),
    Method("Monte Carlo, off policy", exploring(agents.MonteCarlo, off_policy=True)),
    Method("Expected Sarsa", exploring(agents.ExpectedSarsa), "mushroom ExpectedSARSA"),
    Method("4-step Sarsa", exploring(agents.Sarsa, n_steps=4)),
    Method("4-step tree backup", exploring(agents.QLearning, n_steps=4)),
    Method("Sarsa(0.8)", exploring(agents.Sarsa, trace_decay=0.8), "mushroom SARSALambda"),
    Method("differential Sarsa", exploring(agents.DifferentialSarsa), "mushroom RLearning"),
    Method("Dyna-Q", exploring(agents.DynaQ), steps=500_000),
    Method("Dyna-Q+", exploring(agents.DynaQPlus), steps=500_000),
    Method("prioritized sweeping", exploring(agents.PrioritizedSweeping), steps=200_000),
    Method("Monte Carlo prediction", agents.MonteCarloPrediction),
    Method("TD(0) prediction", agents.TDPrediction),
    Method("TD(0) prediction, off policy", partial(agents.TDPrediction, behavior_policy="random")),
    Method("4-step TD prediction", partial(agents.TDPrediction, n_steps=4)),
    Method("TD(0.8) prediction", partial(agents.TDPrediction, trace_decay=0.8), steps=500_000),
    Method("gradient TD", agents.GradientTD),
    Method("LSTD", agents.LSTD),
    Method("LSPI", exploring(agents.LSPI), "mushroom LSPI"),
    Method(
        "true online Sarsa(0.8)",
        exploring(agents.Sarsa, trace_decay=0.8, true_online=True),
        "mushroom TrueOnlineSARSALambda",
        500_000,
    ),
    Method("REINFORCE", agents.Reinforce, "mushroom REINFORCE"),
    Method("actor–critic", agents.ActorCritic),
    Method(
        "actor–critic(0.8)", partial(agents.ActorCritic, trace_decay=0.8), "mushroom StochasticAC"
    ),
    Method("UCB", partial(agents.QLearning, exploration=agents.UCB())),
    Method(
        "interval estimation", partial(agents.QLearning, exploration=agents.IntervalEstimation())
    ),
    Method("R-max", agents.RMax),
    Method("PSRL", agents.PSRL, steps=20_000),
    Method("UCBVI", agents.UCBVI, "rlberry UCBVI", steps=20_000),
]


def open_map(side):
    """Episodes start anywhere, so that a run uses the whole table."""
    layout = ["." * side] * (side - 1) + ["." * (side - 1) + "G"]
    return gym.make("GridWorld-v0", layout=layout, slip=0.1, start="random", max_steps=LIMIT)


def rates(method, *envs):
    def learn(env):
        assert method.make(env, seed=0).learn(method.steps).fused

    seconds = best_seconds(*(partial(learn, env) for env in envs), repeats=3)
    return [method.steps / one for one in seconds]


def save_task(env, path):
    """Arrays by state, action and next state. A terminal state has no moves."""
    model = bellgym.solve(env, 0.99).model
    moves, rewards = model.to_arrays()
    moves[model.terminal] = 0
    rewards = np.broadcast_to(rewards[:, :, None], moves.shape)
    np.savez(path, moves=moves, rewards=rewards, start=model.start, limit=LIMIT)


def peer_rate(peer, env):
    """The peer's steps per second, or None if its Python is not given."""
    library, name = peer.split()
    if not (python := os.environ.get(variable := f"{library.upper()}_PYTHON")):
        print(f"{variable} is not set, so {name} is left out.", file=sys.stderr)
        return None
    script = Path(__file__).with_name(f"{library}_peer.py")
    with tempfile.TemporaryDirectory() as folder:
        save_task(env, task := Path(folder, "task.npz"))
        return float(subprocess.check_output([python, script, name, task]).split()[-1])


def rows(methods=METHODS):
    env = open_map(10)
    for method in methods:
        if method.peer and (theirs := peer_rate(method.peer, env)):
            yield Row(method.name, *rates(method, env), method.peer, theirs, "steps/s", 100)


def print_sizes(methods):
    print("| method | steps/s, 100 states | 10,000 states |\n|---|---|---|")
    for method in methods:
        small, large = rates(method, open_map(10), open_map(100))
        print(f"| {method.name} | {short(small)} | {short(large)} |", flush=True)


if __name__ == "__main__":
    words = [word.lower() for word in sys.argv[1:]] or [""]
    chosen = [one for one in METHODS if any(word in one.name.lower() for word in words)]
    print_sizes(chosen)
    print()
    print_rows(rows(chosen))
