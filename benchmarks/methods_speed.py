"""The book's methods, fused, on a slippery 10×10 map and on one with 100 times the states."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import gymnasium as gym
import numpy as np
from timing import Row, Table, ask_peer, best_seconds, short

import bellgym
from bellgym import agents

LIMIT = 400


class Method(NamedTuple):
    """A peer is the name under which `mushroom_peer.py` or `rlberry_peer.py` reports."""

    name: str
    make: Callable
    peer: str = ""
    steps: int = 2_000_000
    plans_less_later: bool = False  # If so, a longer run than the peer's would flatter us.


def exploring(method, **settings):
    return partial(method, exploration=agents.EpsilonGreedy(0.1), **settings)


METHODS = [
    Method("Monte Carlo", exploring(agents.MonteCarlo)),
    Method("Monte Carlo, off policy", exploring(agents.MonteCarlo, off_policy=True)),
    Method("Expected Sarsa", exploring(agents.ExpectedSarsa), "ExpectedSARSA"),
    Method("4-step Sarsa", exploring(agents.Sarsa, n_steps=4)),
    Method("4-step tree backup", exploring(agents.QLearning, n_steps=4)),
    Method("Sarsa(0.8)", exploring(agents.Sarsa, trace_decay=0.8), "SARSALambda"),
    Method("differential Sarsa", exploring(agents.DifferentialSarsa), "RLearning"),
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
    Method("LSPI", exploring(agents.LSPI), "LSPI", plans_less_later=True),
    Method(
        "true online Sarsa(0.8)",
        exploring(agents.Sarsa, trace_decay=0.8, true_online=True),
        "TrueOnlineSARSALambda",
        500_000,
    ),
    Method("REINFORCE", agents.Reinforce, "REINFORCE"),
    Method("actor–critic", agents.ActorCritic),
    Method("actor–critic(0.8)", partial(agents.ActorCritic, trace_decay=0.8), "StochasticAC"),
    Method("UCB", partial(agents.QLearning, exploration=agents.UCB())),
    Method(
        "interval estimation", partial(agents.QLearning, exploration=agents.IntervalEstimation())
    ),
    Method("R-max", agents.RMax),
    Method("PSRL", agents.PSRL, steps=20_000),
    Method("UCBVI", agents.UCBVI, "UCBVI", 20_000, plans_less_later=True),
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


def beside(library, package, name):
    env = open_map(10)
    with tempfile.TemporaryDirectory() as folder:
        save_task(env, task := Path(folder, "task.npz"))
        runs = ask_peer(library, package, task)
    for method in (method for method in METHODS if method.peer in runs):
        steps, seconds = runs[method.peer]
        if method.plans_less_later:
            method = method._replace(name=f"{method.name}, {steps:,} steps", steps=steps)
        peer = f"{name} {method.peer}"
        yield Row(method.name, *rates(method, env), peer, steps / seconds, "steps/s", 100)


def beside_mushroom():
    return beside("mushroom", "mushroom-rl", "MushroomRL")


def beside_rlberry():
    return beside("rlberry", "rlberry-scool", "rlberry")


def sizes():
    envs = open_map(10), open_map(100)
    lines = ((method.name, *map(short, rates(method, *envs))) for method in METHODS)
    return Table(["steps/s", "100 states", "10,000 states"], lines)
