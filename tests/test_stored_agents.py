"""Agents that release 0.1.0 saved after 600 steps, and what it made of them in 300 more."""

import json
from pathlib import Path
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pytest
from helpers import assert_same, grid

from bellgym.agents import Agent, IntervalEstimation, LinearAgent, TabularAgent
from bellgym.agents.parts.settings import to_data
from bellgym.agents.protocols import UNDECIDED, Update, highest
from bellgym.core.jit import kernel

FOLDER = Path(__file__).with_name("stored") / "agents-v1"


@kernel
class AdvantageRule(NamedTuple):
    gamma: float
    widening: float

    def update(self, values, policy, step):
        q = values.row(step.state)
        regret = highest(q) - q[step.action]
        future = 0.0 if step.terminated else highest(values.row(step.next_state))
        target = step.reward + self.gamma * future - self.widening * regret
        return Update(values.move_toward(step, target), UNDECIDED)


class AdvantageLearning(TabularAgent):
    """Word for word as in the manual of release 0.1.0."""

    def __init__(self, env, widening=0.5, **kwargs):
        self.widening = float(widening)
        super().__init__(env, **kwargs)
        self.settings["widening"] = self.widening  # so that it is saved

    def update_rule(self):
        return AdvantageRule(self.gamma, self.widening)


def maze():
    return gym.Wrapper(grid(["S..H", ".#..", "...G"], slip=0.2, start="random", max_steps=25))


def positioning(**options):
    return gym.Wrapper(gym.make("Positioning-v0", **options))


ENVS = {
    **dict.fromkeys(["q-learning", "sarsa", "expected-sarsa", "double-q", "dyna-q"], maze),
    "advantage": maze,
    "linear-q": lambda: positioning(actions="discrete", tolerance=0.2),
    "linear-q-unbounded": lambda: gym.make("CartPole-v1"),
    "linear-sarsa": lambda: positioning(actions="discrete", tolerance=0.2),
    "cascade": lambda: positioning(tolerance=0.02),
}


def arrays_in(name):
    with np.load(FOLDER / f"{name}.npz") as file:
        return dict(file)


@pytest.mark.parametrize("name", ENVS)
def test_it_loads_whole_and_goes_on_as_it_would_have(name, tmp_path):
    agent, stored = Agent.load(FOLDER / f"{name}.npz", ENVS[name]()), arrays_in(name)
    header = json.loads(str(stored.pop("header")))
    assert (type(agent).__name__, agent.num_timesteps) == (header["agent"], 600)
    for key, value in header["settings"].items():
        kept = to_data(agent.settings[key])
        assert kept.items() >= value.items() if isinstance(value, dict) else kept == value
    assert_same(agent.episode_returns, stored.pop("episode_returns"))
    assert_same(agent.episode_lengths, stored.pop("episode_lengths"))
    stored.pop("observations", None)  # A ring, which may be larger now. Replay tests it below.
    for key, array in stored.items():
        assert_same(agent.memory.arrays[key], array)

    agent.save(tmp_path / "again.npz")
    for twin in (agent, Agent.load(tmp_path / "again.npz", ENVS[name]())):
        twin.learn(300)
        learned = twin.weights if isinstance(twin, LinearAgent) else twin.q
        if isinstance(twin.exploration, IntervalEstimation):  # Its bonus is another one now.
            assert twin.memory.arrays["exploration_visits"].sum() == 900
            continue
        # That release dropped the credit of traces below 10⁻⁴.
        slack = 0.01 if header["settings"].get("trace_decay") else 1e-9
        np.testing.assert_allclose(learned, arrays_in("after-300-more-steps")[name], atol=slack)
