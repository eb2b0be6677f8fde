"""`bellgym train` picks an agent that suits the task, and stops when the task is solved."""

import json
import sys

import pytest
from helpers import grid

from bellgym import cli, evaluate
from bellgym.agents import Agent
from bellgym.cli.training_choice import chosen_run


@pytest.fixture
def train(tmp_path, monkeypatch, capsys):
    def run(words):
        monkeypatch.setattr(sys, "argv", ["", "train", *words.split(), "--out", str(tmp_path)])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        assert stopped.value.code == 0
        output = capsys.readouterr().out
        return json.loads(output) if "--json" in words else output

    return run


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("--shape 201x201 --layout-seed 5", {"shape": (201, 201), "layout_seed": 5}),
        ("--shape 21x21 --wall-density 0", {"shape": (21, 21), "wall_density": 0}),
        ("--shape 41x41 --slip 0.2", {"shape": (41, 41), "slip": 0.2}),
    ],
)
def test_it_solves_a_maze_and_stops(train, words, options):
    result, env = train(f"maze {words} --json"), grid("maze", **options)
    assert result["stopped_because"] == "the policy is optimal"
    assert result["steps"] < 3_000_000
    assert evaluate(Agent.load(result["agent"], env), env).is_optimal


def test_it_says_what_it_chose_and_takes_the_steps_that_it_is_given(train):
    output = train("four-rooms --slip 0.1 --steps 30000")
    assert "r-max, because the task is finite" in output
    assert "RMax(known_after=" in output
    assert "30,000 steps" in output


def test_without_a_model_it_stops_when_fresh_episodes_succeed(train):
    result = train("Positioning-v0 --json")
    assert result["success_rate"] > 0.9
    assert result["steps"] < 100_000


@pytest.mark.parametrize(
    ("env_id", "options", "agent", "settings"),
    [
        ("CartPole-v1", {}, "linear-sarsa", {"trace_decay": 0.9, "epsilon": 0.01}),
        ("CartPole-v1", {"temperature": 1, "n_steps": 3}, "linear-sarsa", {}),
        ("Positioning-v0", {"tolerance": 1e-3}, "cascade", {}),
        ("Pendulum-v1", {}, "ppo", {}),
        ("RandomWalk-v0", {}, "td-prediction", {"policy": "random"}),
        ("ShortCorridor-v0", {}, "reinforce", {}),
        ("FrozenLake-v1", {"gamma": 0.9}, "r-max", {"known_after": 8}),
        ("GridWorld-v0", {"agent.known_after": 5}, "r-max", {}),
        ("GridWorld-v0", {"epsilon": 0.2}, "q-learning", {"initial_q": 150}),
        ("GridWorld-v0", {"epsilon": 0.2, "slip": 0.1}, "q-learning", {}),
        (
            "GridWorld-v0",
            {"shape": (1, 4000), "step_reward": -1},
            "r-max",
            {"known_after": 1, "gamma": 0.9999},
        ),
    ],
)
def test_the_choice_gives_way_to_the_users_options(env_id, options, agent, settings):
    run, choice = chosen_run(env_id, options, [])
    assert (run.agent, choice.settings) == (agent, settings)
    given = {name.removeprefix("agent."): value for name, value in options.items()}
    assert run.env_options | run.settings == settings | given
