"""The update that the lab writes out is the one that the agent made, and its numbers add up."""

import re

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lab_helpers import Page

from bellgym.lab.grid.equations import ARROWS, equation, minus, plus, times
from bellgym.lab.grid.methods import LEARNERS

ROWS = ["S..", ".H.", "..G"]
WORLD = {"slip": 0.2, "step_reward": -1, "goal_reward": 7, "hole_reward": -3}
VARIANTS = [
    ("q-learning", {"trace_decay": 0.8}),
    ("q-learning", {"replay": "Replay"}),
    ("q-learning", {"n_steps": 3}),
    ("sarsa", {"n_steps": 3}),
    ("sarsa", {"n_steps": 6}),
    ("sarsa", {"trace_decay": 0.8, "true_online": True}),
    ("sarsa", {"n_steps": 2, "off_policy": True, "exploration": "EpsilonGreedy"}),
    ("monte-carlo", {"off_policy": True}),
    ("actor-critic", {"trace_decay": 0.8}),
    ("reinforce", {"baseline": False}),
]
TABLES = {"Q": "q", "Q₁": "q", "Q₂": "q2", "θ": "preferences", "V": "v"}
EVENT = r"s = \((\d), (\d)\) it took a = (.), got r = (\S+) and came to s′ = \((\d), (\d)\)"


def calculated(numbers):
    return eval(numbers.replace("−", "-").replace("×", "*"))


def assert_adds_up(line):
    sign, result = line["result"].split()
    if sign == "≈":
        assert line["value"] == pytest.approx(0, abs=1e-4)
        return
    assert calculated(result) == pytest.approx(line["value"], rel=1e-3)
    if line["numbers"]:
        assert calculated(line["numbers"]) == pytest.approx(line["value"], rel=1e-3), line


def step_of(event):
    row, column, arrow, reward, next_row, next_column = re.search(EVENT, event).groups()
    state, next_state = 3 * int(row) + int(column), 3 * int(next_row) + int(next_column)
    return state, ARROWS.index(arrow), calculated(reward), next_state


def assert_was_written(line, explanation, action, before, after):
    """The line begins with the table's old value, and ends with its new one."""
    name, note = line["subject"].split("(")[0], explanation["note"]
    if earlier := re.search(r"an earlier step: .*? a = (.)", note):
        action = ARROWS.index(earlier[1])
    pair = explanation["state"], 0 if name == "V" else action
    old, new = before[TABLES[name]][pair], after[TABLES[name]][pair]
    assert calculated(line["numbers"].split(" + ")[0]) == pytest.approx(old, rel=1e-3)
    if later := re.search(rf"took {name}\(s(?:, a)?\) on to (\S+)\.( |$)", note):
        assert calculated(later[1]) == pytest.approx(new, rel=1e-3)
    else:
        assert line["value"] == pytest.approx(new, rel=1e-9)


@pytest.mark.parametrize(("method", "settings"), [(name, {}) for name in LEARNERS] + VARIANTS)
def test_the_written_update_is_the_real_one(method, settings):
    setup = {f"agent.{name}": value for name, value in settings.items()}
    page = Page("grid", {"drawing": ROWS, "agent": method, **WORLD, **setup})
    agent = page.view.contestants["agent"].agent
    outcomes = gym.make("GridWorld-v0", layout=ROWS, **WORLD).unwrapped.P
    n_lines, total, returns = 0, 0.0, []
    for _ in range(90):
        before = {name: array.copy() for name, array in agent.memory.arrays.items()}
        side = page.do("advance", steps=1)["frame"]["contestants"][0]
        explanation = side["explanation"]
        state, action, reward, next_state = step_of(explanation["event"])
        assert (next_state, reward) in [outcome[1:3] for outcome in outcomes[state][action]]
        total += reward
        if "The episode ends" in explanation["event"]:
            total, returns = 0.0, [*returns, total]
        else:
            assert side["at"] == next_state
        for line in explanation["equations"]:
            assert_adds_up(line)
            n_lines += 1
            if line["subject"].endswith("←") and not line["subject"].startswith("N"):
                assert_was_written(line, explanation, action, before, agent.memory.arrays)
    assert n_lines or method == "lspi"

    unwatched = page.run_python()["agent"]
    assert (returns, side["episodes"]) == (unwatched.episode_returns.tolist(), len(returns))
    for name, array in agent.memory.arrays.items():
        assert np.array_equal(array, unwatched.memory.arrays[name]), name


def test_an_update_worked_by_hand():
    setup = {"drawing": ["S.G"], "gamma": 0.5, "agent.learning_rate": 0.5, "agent.initial_q": 8}
    frame = Page("grid", setup | {"step_reward": -1}).do("advance", steps=1)["frame"]
    lines = frame["contestants"][0]["explanation"]["equations"]
    assert [" ".join(list(line.values())[:4]) for line in lines] == [
        "target = r + γ·max Q(s′, ·) −1 + 0.5 × 8 = 3",
        "δ = target − Q(s, a) 3 − 8 = −5",
        "Q(s, a) ← Q(s, a) + α·δ 8 + 0.5 × (−5) = 5.5",
    ]


@pytest.mark.parametrize("method", ["value_iteration", "q_iteration", "policy_iteration"])
@pytest.mark.parametrize("gamma", [0.9, 1])
def test_each_sweep_adds_up_and_the_last_is_optimal(method, gamma):
    page = Page("grid", {"layout": "russell-norvig", "gamma": gamma, "agent": method})
    n_lines = 0
    while not page.shown["frame"]["is_finished"]:
        side = page.do("advance", steps=1)["frame"]["contestants"][0]
        for line in side["explanation"]["equations"]:
            assert_adds_up(line)
            state = side["explanation"]["state"]
            shown = [side["values"][state]]
            if method == "q_iteration":
                shown = page.do("inspect", state=state)["frame"]["contestants"][0]["scores"]
            assert pytest.approx(line["value"], abs=1e-5) in shown
            n_lines += 1
    assert n_lines > 10
    assert side["values"] == pytest.approx(page.shown["scene"]["optimal"]["values"], abs=1e-5)
    assert (side["gap"], side["mistakes"]) == (0, [])


@given(*[st.floats(-1e4, 1e4).filter(lambda x: abs(x) > 1e-3)] * 2, st.floats(-1e-3, 1e-3))
def test_a_small_difference_gets_the_digits_that_it_needs(reward, future, error):
    target = reward + 0.9 * future
    arithmetic = minus(plus(reward, times(0.9, future)), target - error)
    assert_adds_up(vars(equation("δ =", "", arithmetic, target - (target - error))))
