import json
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from unittest.mock import Mock

import gymnasium as gym
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.envs.toy_text import FrozenLakeEnv
from helpers import grid
from PIL import Image

from bellgym import cli, evaluate
from bellgym.agents import Agent
from bellgym.cli.options import parse_wrapper
from bellgym.cli.training_run import describe_run
from bellgym.core.files import new_files, new_folder


@pytest.fixture
def bellgym(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, and gives its exit status, output and error output."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["bellgym", *map(str, words)])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return stopped.value.code, *capsys.readouterr()

    return run


def test_the_main_job_on_a_public_map(bellgym, data):
    arena = data / "movingai/arena.map"
    status, output, _ = bellgym("train", "GridWorld-v0", "--layout", arena, "--json")
    result = json.loads(output)
    assert (status, result["gap"], result["is_optimal"], result["fused"]) == (0, 0, True, True)
    assert evaluate(Agent.load(result["agent"], grid(arena)), grid(arena)).is_optimal
    with Image.open(result["picture"]) as picture:
        assert picture.width > 1000


def test_options_reach_the_env_and_the_agent_and_no_run_is_overwritten(bellgym):
    words = (
        "train --shape 2x3 --goal-reward 10 --gamma=0.5 --agent dyna-q --planning-steps 3 --json"
    )
    first, second = (json.loads(bellgym(*words.split())[1]) for _ in range(2))
    assert first["optimal_value"] == 2.5
    assert Agent.load(first["agent"], grid(shape=(2, 3))).planning_steps == 3
    assert first["agent"] != second["agent"]


def test_shaping_is_audited_and_the_gap_is_unshaped(bellgym):
    _, output, _ = bellgym("train", "--wrapper", "rdr:bonus=50", "--gamma", "0.9")
    assert "changes the optimal policy" in output
    assert "47.8297" in output  # 100 × 0.9⁷
    assert "not optimal" in output
    result = json.loads(bellgym("train", "--wrapper", "rdr", "--gamma", "0.9", "--json")[1])
    assert result["is_optimal"]
    assert result["audit"]["preserves_optimum"]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("train CartPole-v1 --agent linear-q --steps 500", "fresh episodes"),
        ("train Taxi-v4 --steps 1e3", ", fused"),
        ("train --agent ppo --n-steps 64 --steps 64", "Optimal value  93.2065"),
        ("solve --layout windy --gamma 1", "-15 from the start"),
        ("solve FrozenLake-v1 --method policy_iteration --theta 0.01", "← ↑ ↑ ↑"),
        ("solve CliffWalking-v1 --gamma 1", "-13 from the start"),
        ("solve FrozenLake-v1 --map-name 8x8", "0.41464 from the start"),
        ("solve RobotArm-v0", "Optimal value"),
        ("solve Taxi-v4 --gamma 1", "7.93 from the start"),
        ("solve Blackjack-v1 --gamma 1", "-0.0431131 from the start"),
        ("plan empty --moves 8 --goal 2 2", "2.82843 cells"),
        ("solve cliff --gamma 1", "-13 from the start"),
        ("solve puma560 --resolution 24", "Waypoints"),
        ("train cliff --agent q-learning --steps 20", "Try more --steps, --wrapper rdr"),
        ("train cliff --steps 20 --wrapper rdr", "Try more --steps.\n"),
        ("train empty --agent sarsa --gamma 1 --steps 20", "wandering costs nothing"),
        ("list", "four-rooms"),
        ("list", " td-prediction,"),
    ],
)
def test_commands(bellgym, words, expected):
    status, output, _ = bellgym(*words.split())
    assert status == 0
    assert expected in output
    assert isinstance(json.loads(bellgym(*words.split(), "--json")[1]), dict)


def test_scenarios_are_reported_by_row(bellgym, tmp_path):
    (tmp_path / "a.map").write_text("type octile\nheight 1\nwidth 5\nmap\n...@.")
    rows = ["0 0 2 0 2", "3 0 0 0 3", "0 0 1 0 9", "0 0 4 0 4", "1 0 1 0 0"]
    (tmp_path / "a.scen").write_text(
        "version 1\n" + "".join(f"0 a.map 5 1 {row}\n" for row in rows)
    )
    status, output, _ = bellgym("plan", "a.scen", "--json")
    assert status == 1
    assert [row["status"] for row in json.loads(output)["rows"]] == [
        "ok",
        "blocked",
        "mismatch",
        "no path",
        "ok",
    ]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("train --slipp 0.1", "Did you mean 'slip'"),
        ("train --layout nowhere.map", "nowhere.map"),
        ("train Nothing-v0", "no env"),
        ("train gridworld", "Did you mean 'GridWorld-v0'"),
        ("solve FrozenLak", "Did you mean 'FrozenLake-v1'"),
        ("train --alpha 0.5", "Did you mean 'learning_rate'"),
        ("train --episodes 5", "Did you mean 'steps'"),
        ("train --seeds 5", "bellgym sweep"),
        ("plan maze --layout cliff", "not both"),
        ("train --steps -5", "--steps"),
        ("train --wrapper rdr:gamma=0.5", "gamma"),
        ("solve CartPole-v1", "exact model"),
        ("train CartPole-v1 --agent q-learning", "discretise"),
        ("solve --gamma 2", "gamma"),
        ("plan nothing.scen", "no file"),
        ("sweep nothing.toml", "no file"),
    ],
)
def test_mistakes_get_one_message(bellgym, words, expected):
    status, output, errors = bellgym(*words.split())
    assert (status, output) == (2, "")
    assert expected in errors


@pytest.mark.parametrize(
    ("word", "value"), [("no", 0.99**5), ("OFF", 0.99**5), ("n", 0.99**5), ("yes", 0.542026)]
)
def test_flags_are_read_as_people_type_them(bellgym, word, value):
    output = bellgym("solve", "FrozenLake-v1", "--is-slippery", word, "--json")[1]
    assert json.loads(output)["value"] == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("solve FrozenLake-v1 --is-slippery maybe", "is_slippery must be true or false"),
        ("solve FrozenLake-v1 --is-slippery none", "is_slippery must be true or false"),
        ("solve FrozenLake-v1 --success-rate half", "success_rate must be a number"),
        ("solve FrozenLake-v1 --success-rate", "success_rate must be a number"),
        ("solve --slip 0.1 --slip=0.2", "--slip is given twice"),
        ("solve --goal-reward 1 --goal_reward 2", "--goal-reward is given twice"),
        ("solve --slip 0.1 --env.slip 0.2", "--slip is given twice"),
        ("solve --gamma 0.5 --gamma 0.9", "--gamma is given twice"),
        ("train --wrapper rdr:bonus=1,bonus=2", "--bonus is given twice"),
        ("train --wrapper bp:punish_bumps=never", "punish_bumps must be true or false"),
        ("train --gamma 0.5 --agent.gamma 0.9", "gamma is given twice"),
    ],
)
def test_options_that_could_be_misread_are_refused(bellgym, words, expected):
    status, _, errors = bellgym(*words.split())
    assert (status, expected in errors) == (2, True), errors


def test_a_wrappers_arguments_may_be_lists():
    assert parse_wrapper("rdr:goal=3,4, step-size = 2,verbose") == {
        "name": "rdr",
        "goal": [3, 4],
        "step_size": 2,
        "verbose": True,
    }


def test_an_option_that_env_and_agent_both_take_needs_its_owner(bellgym, monkeypatch):
    def noisy_lake(epsilon=0.0):
        return FrozenLakeEnv(success_rate=1 - epsilon)

    monkeypatch.setitem(gym.registry, "Noisy-v0", EnvSpec("Noisy-v0", noisy_lake))
    assert "--env.epsilon, --agent.epsilon" in bellgym("train", "Noisy-v0", "--epsilon", 0.5)[2]
    options = {"env.epsilon": 0.5, "agent.epsilon": 0.1}
    run = describe_run("Noisy-v0", options, [], "sarsa")
    assert (run.env_options, run.settings) == ({"epsilon": 0.5}, {"epsilon": 0.1})
    run = describe_run("Positioning-v0", {"tolerance": 1e-4}, [], "cascade")
    assert (run.env_options, run.settings) == ({"tolerance": 1e-4}, {})


def test_metres_are_not_taken_for_cells(bellgym, tmp_path):
    Image.new("L", (40, 20), 254).save(tmp_path / "hall.pgm")
    (tmp_path / "hall.yaml").write_text(
        "image: hall.pgm\nresolution: 0.5\norigin: [0, 0, 0]\nnegate: 0\n"
        "occupied_thresh: 0.65\nfree_thresh: 0.196\n"
    )
    status, _, errors = bellgym("plan", "hall.yaml", "--start", 2.0, 2.0, "--goal", 15.0, 2.0)
    assert (status, "--start-xy" in errors) == (2, True)
    output = bellgym("plan", "hall.yaml", "--start-xy", 2.0, 2.0, "--goal-xy", 15.0, 2.0)[1]
    assert "26 cells" in output
    assert "a default" not in output
    assert "choose with --goal-xy" in bellgym("plan", "hall.yaml", "--start-xy", 2.0, 2.0)[1]


@pytest.mark.parametrize(
    ("words", "taken"),
    [
        ("train --steps 20", "agent.npz"),
        ("train --steps 20", "training.png"),
        ("plan empty", "path.csv"),
        ("solve", "solution.png"),
    ],
)
def test_nothing_in_the_output_folder_is_overwritten(bellgym, tmp_path, words, taken):
    (tmp_path / taken).write_text("mine")
    status, output, _ = bellgym(*words.split(), "--out", ".")
    assert (status, (tmp_path / taken).read_text()) == (0, "mine")
    written = {path.name for path in tmp_path.iterdir()} - {taken}
    assert taken.replace(".", "-2.") in written
    assert set(output.partition("Wrote")[2].replace(",", "").split()) == written


def test_commands_at_the_same_time_get_their_own_files(tmp_path):
    everyone_has_chosen = Barrier(8)

    def choose(_):
        with new_files(tmp_path, ["a.csv", "a.png"]) as paths:
            everyone_has_chosen.wait(60)
            return *paths, new_folder(tmp_path, "run")

    with ThreadPoolExecutor(8) as pool:
        chosen = [path for paths in pool.map(choose, range(8)) for path in paths]
    assert len(set(chosen)) == 24
    assert all(path.is_dir() for path in tmp_path.iterdir())


@pytest.mark.parametrize(
    "step", ["bellgym.cli.training_course.evaluate", "bellgym.plots.training_figure"]
)
def test_the_agent_survives_a_failure_after_training(bellgym, tmp_path, monkeypatch, step):
    monkeypatch.setattr(step, Mock(side_effect=OSError("broken")))
    status, _, errors = bellgym("train", "--steps", 20, "--out", ".")
    assert "100%" in errors
    assert (status, "saved in agent.npz" in errors) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["agent.npz"]
    assert Agent.load("agent.npz", grid()).num_timesteps == 20


def test_train_shows_the_tasks_own_returns(bellgym):
    output = bellgym("train", "--wrapper", "rdr", "--max-steps", 1000)[1]
    assert "return 100 in" in output
    assert "fused" in output
