import json
import runpy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box
from helpers import python
from hypothesis import given
from hypothesis import strategies as st
from positioning_helpers import (
    assert_fusing_changes_nothing,
    positioning,
    success_and_steps,
    with_array_replaced,
)

from bellgym.agents import Agent, Cascade, Replay
from bellgym.plots import cascade_figure

ROOT = Path(__file__).parents[1]


def trained_scores(steps, settings=None, **options):
    """Success and episode length in 10 seeds, each with its own rotation."""
    scores = []
    for seed in range(10):
        turned = options | {"rotation_deg": 22.5 + 37 * seed}
        agent = Cascade(positioning(**turned), seed=seed, **settings or {}).learn(steps)
        scores.append(success_and_steps(agent, **turned))
    return np.transpose(scores)


def arrivals(agent, env, episodes=50):
    arrived = 0
    for seed in range(episodes):
        (observation, _), terminated, truncated = env.reset(seed=10**6 + seed), False, False
        while not (terminated or truncated):
            observation, _, terminated, truncated, _ = env.step(agent.predict(observation)[0])
        arrived += terminated
    return arrived / episodes


@pytest.mark.parametrize(
    ("dims", "tolerance", "steps", "rule"),
    [
        (2, 1e-4, 5000, "q-learning"),
        (2, 1e-6, 10_000, "q-learning"),
        (3, 1e-3, 20_000, "q-learning"),
        (2, 1e-4, 5000, "sarsa"),
        (1, 1e-6, 2000, "q-learning"),
    ],
)
def test_reaches_the_tolerance_within_its_budget(dims, tolerance, steps, rule):
    success, _ = trained_scores(steps, {"rule": rule}, dims=dims, tolerance=tolerance)
    assert (success >= 0.95).sum() >= 9


def test_episodes_are_short_after_long_training():
    assert trained_scores(200_000, tolerance=1e-4)[1].max() <= 30


def test_it_has_no_controller_built_in():
    straight = Cascade(positioning(), seed=0)
    assert success_and_steps(straight)[0] < 0.3
    assert success_and_steps(straight.learn(3000))[0] == 1
    assert success_and_steps(straight, rotation_deg=180)[0] < 0.1


def test_the_four_stage_example():
    agent = Cascade(positioning(tolerance=0.02), stages=4, seed=0).learn(2000)
    np.testing.assert_allclose(agent.radii, [1, 1 / 3, 1 / 9, 1 / 27, 1 / 81])
    assert agent.q.shape == (4, 9, 8)
    assert success_and_steps(agent, tolerance=0.02)[0] >= 0.95
    steps = 0.1 * np.linalg.norm(agent.commands, axis=2)
    assert steps[3] == pytest.approx(0.7 * 2 / 81, rel=0.1)
    assert steps[2] == pytest.approx(3 * steps[3])


@given(st.floats(1e-9, 0.4), st.integers(1, 3), st.sampled_from([3, 5]))
def test_just_enough_stages_for_the_tolerance(tolerance, dims, cells):
    agent = Cascade(positioning(dims=dims, tolerance=tolerance), cells=cells)
    corners = agent.radii * np.sqrt(dims)
    assert corners[-1] * (1 - 1e-9) <= tolerance <= corners[-2] * (1 + 1e-9)


def test_the_innermost_stage_that_holds_the_error_acts():
    errors = [[0.9, -0.9], [0.2, 0.0], [0.0, -0.05], [0.0, 0.0], [1e300, 0.0]]
    stages, cells = Cascade(positioning(), stages=4).locate(errors)
    assert (stages.tolist(), cells.tolist()) == ([0, 1, 2, 3, 0], [6, 7, 3, 4, 7])


@pytest.mark.parametrize("settings", [{}, {"rule": "sarsa", "replay": Replay(200), "cells": 5}])
def test_fusing_changes_nothing(settings):
    assert_fusing_changes_nothing(
        lambda: positioning(tolerance=1e-3), lambda env: Cascade(env, seed=5, **settings)
    )


class Stage(gym.Env):
    """Another library's env: its own units, crossed wires, and no reward to speak of."""

    observation_space = Box(-np.inf, np.inf, (2,), np.float64)
    action_space = Box(-0.1, 0.1, (2,), np.float64)

    def __init__(self, gain):
        self.gain = gain

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.error = self.np_random.uniform(-40, 40, 2)
        return self.error.copy(), {}

    def step(self, action):
        assert action in self.action_space
        move = self.gain * action[::-1] * self.np_random.normal(1, 0.1, 2)
        self.error = np.clip(self.error + move, -50, 50)
        return self.error.copy(), 0.0, bool(np.linalg.norm(self.error) < 0.01), False, {}


@pytest.mark.parametrize("gain", [30, 300, 30_000])
def test_learns_another_librarys_env_whatever_its_gain(gain):
    env = gym.wrappers.TimeLimit(Stage(gain), 100)
    agent = Cascade(env, tolerance=0.01, limits=(-50, 50), seed=0).learn(5000)
    assert arrivals(agent, env) >= 0.95


def test_works_on_a_noisy_estimate_of_the_error():
    rng, inner = np.random.default_rng(0), positioning(tolerance=0.02, rotation_deg=100)
    env = gym.wrappers.TransformObservation(
        inner, lambda error: error + rng.normal(0.005, 0.01, 2), Box(-1.2, 1.2, (2,), float)
    )
    assert arrivals(Cascade(env, seed=0).learn(5000), env) >= 0.95


def test_saves_loads_and_predicts(tmp_path):
    agent = Cascade(positioning(tolerance=1e-3), rule="sarsa", seed=0).learn(3000)
    agent.save(path := tmp_path / "cascade.npz")
    loaded = Agent.load(path, positioning())
    errors = np.random.default_rng(0).normal(size=(40, 2)) * np.logspace(-4, 0, 40)[:, None]
    np.testing.assert_array_equal(loaded.predict(errors)[0], agent.predict(errors)[0])
    np.testing.assert_array_equal(loaded.predict(errors[3])[0], agent.predict(errors)[0][3])
    assert loaded.predict(errors[3], deterministic=False)[0] in agent.env.action_space
    assert loaded.learn(100).num_timesteps == 3100
    with pytest.raises(ValueError, match="not finite"):
        Agent.load(with_array_replaced(path, "commands", np.nan), positioning())


@pytest.mark.parametrize(
    ("build", "word"),
    [
        (lambda: Cascade(positioning(actions="discrete")), "Box actions"),
        (lambda: Cascade(positioning(observation="goal")), "Box observations"),
        (lambda: Cascade(Stage(1)), "limits="),
        (lambda: Cascade(Stage(1), limits=(1, 2)), "can be 0"),
        (lambda: Cascade(gym.wrappers.ClipAction(positioning())), "finite limits"),
        (lambda: Cascade(positioning(), cells=4), "odd"),
        (lambda: Cascade(positioning(), stages=0), "stages"),
        (lambda: Cascade(positioning(), stages=2, tolerance=0.1), "not both"),
        (lambda: Cascade(positioning(), tolerance=0), "tolerance"),
        (lambda: Cascade(positioning(), rule="sarsaa"), "Did you mean 'sarsa'"),
        (lambda: Cascade(positioning()).predict([np.nan, 0]), "finite"),
    ],
)
def test_bad_input_is_named(build, word):
    with pytest.raises(ValueError, match=word):
        build()


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_the_pictures_arrows_point_to_the_goal_however_the_actuators_are_turned(dims):
    env = positioning(dims=dims, tolerance=0.01, rotation_deg=150)
    agent = Cascade(env, seed=0).learn(30_000)
    panels = cascade_figure(agent, env).subfigs[0].axes
    assert len(panels) == agent.n_stages
    arrows = panels[2].collections[-1]
    assert len(arrows.X) == (2 if dims == 1 else 8)
    assert (arrows.X * arrows.U + arrows.Y * arrows.V < 0).all()


def test_the_command_line_trains_a_cascade(tmp_path):
    words = "-m bellgym train Positioning-v0 --agent cascade --json --out"
    finished = python(*words.split(), tmp_path)
    assert finished.returncode == 0, finished.stderr
    assert json.loads(finished.stdout)["success_rate"] >= 0.95
    assert (tmp_path / "training.png").stat().st_size > 10_000


def test_the_example_arrives(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / "cascade.py"))
    assert "Arrived." in capsys.readouterr().out
