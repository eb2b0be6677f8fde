import json
import sys

import pytest
from helpers import grid
from PIL import Image

from bellgym import cli, evaluate
from bellgym.agents import Agent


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
    status, output, errors = bellgym("train", "GridWorld-v0", "--layout", arena, "--json")
    result = json.loads(output)
    assert (status, result["gap"], result["is_optimal"], result["fused"]) == (0, 0, True, True)
    assert "100%" in errors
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
        ("train Blackjack-v1 --steps 500", "fresh episodes"),
        ("train Taxi-v4 --steps 1e3", "stepping TaxiEnv"),
        ("train --agent ppo --n-steps 64 --steps 64", "Optimal value  93.2065"),
        ("solve --layout windy --gamma 1", "-15 from the start"),
        ("solve FrozenLake-v1 --method policy_iteration --theta 0.01", "← ↑ ↑ ↑"),
        ("solve CliffWalking-v1 --gamma 1", "-13 from the start"),
        ("solve FrozenLake-v1 --map-name 8x8", "0.41464 from the start"),
        ("solve RobotArm-v0", "Optimal value"),
        ("solve Taxi-v4 --gamma 1", "7.93 from the start"),
        ("plan empty --moves 8 --goal 2 2", "2.82843 cells"),
        ("solve cliff --gamma 1", "-13 from the start"),
        ("solve puma560 --resolution 24", "Waypoints"),
        ("train cliff --steps 20", "Try more --steps, --wrapper rdr"),
        ("train cliff --steps 20 --wrapper rdr", "Try more --steps.\n"),
        ("train empty --gamma 1 --steps 20", "wandering costs nothing"),
        ("list", "four-rooms"),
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
        ("train CartPole-v1", "discretise"),
        ("solve Blackjack-v1", "no exact model"),
        ("solve --gamma 2", "gamma"),
        ("plan nothing.scen", "no file"),
        ("sweep nothing.toml", "no file"),
    ],
)
def test_mistakes_get_one_message(bellgym, words, expected):
    status, output, errors = bellgym(*words.split())
    assert (status, output) == (2, "")
    assert expected in errors
