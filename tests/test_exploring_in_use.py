"""Explored envs in studies, on the command line and with other libraries' learners."""

import json

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import grid
from pytest import approx  # noqa: PT013
from sb3_contrib import ARS, QRDQN
from stable_baselines3 import PPO
from students_envs import Target, Walk
from typer.testing import CliRunner

from bellgym import Model, evaluate, evaluate_q, solve
from bellgym.cli import app
from bellgym.experiments import sweep
from bellgym.planning.exploring.exploration import Exploration
from bellgym.sb3 import ExactGapCallback, make_vec_env


class Doubling(gym.Wrapper):
    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        return observation, 2 * reward, *rest


@pytest.mark.parametrize(
    ("env", "value", "searches"),  # The walk is explored with the wrapper and without it.
    [({"id": "Walk-v0"}, -3.439, 2), ({"id": "GridWorld-v0", "layout": ["S.G"]}, 90, 1)],
)
def test_a_study_explores_once_for_all_seeds_and_judges_by_the_tasks_own_rewards(
    env, value, searches, tmp_path, monkeypatch
):
    monkeypatch.setitem(gym.registry, "Walk-v0", gym.envs.registration.EnvSpec("Walk-v0", Walk))
    explored, explore = [], Exploration.model
    monkeypatch.setattr(Exploration, "model", lambda self: explored.append(1) or explore(self))
    variant = {"name": "doubled", "wrappers": [Doubling], "gamma": 0.9}
    study = {"seeds": 3, "steps": 2000, "env": env, "variants": [variant]}
    curves = sweep(study, tmp_path, workers=1, progress_bar=False, report=False).curves("doubled")
    assert (curves.value[:, -1], len(explored)) == (approx([value] * 3), searches)


def test_the_command_line_reports_states_that_look_alike(tmp_path):
    words = ["solve", "Taxi-v4", "--fickle-passenger", "true", "--json", "--out", str(tmp_path)]
    assert "look alike" in json.loads(CliRunner().invoke(app, words).stdout)["notes"][0]


def test_ppo_trains_on_the_original_observations_and_is_judged_on_the_env():
    options = {"model": Model.explore(Target(3)), "observation": "original"}
    envs = make_vec_env("TabularMDP-v0", 4, env_kwargs=options)
    callback = ExactGapCallback()
    agent = PPO("MultiInputPolicy", envs, n_steps=32, seed=0).learn(128, callback)
    assert callback.history[-1]["value"] == approx(evaluate(agent, Target(3)).value)


def test_ars_and_qr_dqn_are_judged():
    env = grid(shape=(2, 2), max_steps=10)
    ars = ARS("LinearPolicy", env, n_delta=2, seed=0).learn(
        50, callback := ExactGapCallback(every=9)
    )
    assert callback.history[-1]["gap"] == evaluate(ars, env).gap
    agent = QRDQN("MlpPolicy", env, buffer_size=10, seed=0).learn(5, callback := ExactGapCallback())
    errors, quantiles = evaluate_q(agent), agent.quantile_net(torch.tensor([0]))
    assert errors.q[0] == approx(quantiles[0].mean(dim=0).tolist(), abs=1e-6)
    assert callback.history[-1]["q_bias"] == errors.bias


def test_a_modules_outputs_are_logits_unless_they_are_probabilities():
    logits = torch.nn.Embedding.from_pretrained(torch.tensor([[1.0, 3.0]] * 5).log())
    truth = evaluate(np.array([[0.25, 0.75]] * 5), Walk()).value
    for module in (logits, torch.nn.Sequential(logits, torch.nn.Softmax(1))):
        assert evaluate(module, Walk(), deterministic=False).value == approx(truth)
    assert truth < solve(Walk()).value
