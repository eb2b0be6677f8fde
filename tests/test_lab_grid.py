"""The lab's Grid view, without a browser."""

import base64
import io

import gymnasium as gym
import numpy as np
import pytest
from lab_helpers import Page
from PIL import Image

import bellgym
from bellgym import agents
from bellgym.envs.grid.loading import LAYOUT_NAMES
from bellgym.lab.grid.examples import EXAMPLES
from bellgym.lab.grid.methods import LEARNERS
from bellgym.lab.grid.rehearsal import own_rule
from bellgym.lab.grid.targets import TARGETS

ROOM = ["S...", ".#..", "...G"]


def learn(page, steps):
    """`advance` takes only what fits in a moment."""
    end = page.view.contestants["agent"].steps + steps
    while (left := end - page.view.contestants["agent"].steps) > 0:
        page.do("advance", steps=left)
    return page.shown["frame"]["contestants"]


def control(page, key):
    return next(one for one in page.shown["controls"] if one["key"] == key)


def offered(page, key):
    return {value for value, _ in control(page, key)["options"]}


def upload(content):
    return base64.b64encode(content).decode()


def assert_python_reproduces(page):
    variables, sides = page.run_python(), page.shown["frame"]["contestants"]
    for (name, learner), side in zip(page.view.contestants.items(), sides, strict=True):
        assert variables[f"{name}_gap"] == pytest.approx(side["gap"])
        assert np.array_equal(variables[name].q, learner.agent.q)


def test_the_menus_come_from_the_library():
    page = Page("grid", {})
    assert offered(page, "layout") == set(LAYOUT_NAMES)
    assert {"dyna-q-plus", "psrl", "reinforce", "policy_iteration"} < offered(page, "agent")
    explorations = {cls.__name__ for cls in agents.Exploration.__subclasses__()}
    assert offered(page, "agent.exploration") - {None} == explorations & set(agents.__all__)
    page.set("agent", "dyna-q")
    assert control(page, "agent.planning_steps")["value"] == 10
    assert "follow each real step" in control(page, "agent.planning_steps")["help"]
    assert control(page, "agent.learning_rate")["placeholder"] == "Kesten"


@pytest.mark.parametrize("method", LEARNERS)
def test_every_option_of_a_method_can_be_chosen_and_explained(method):
    setup = {"drawing": ROOM, "agent": method}
    page = Page("grid", setup)
    for one in page.shown["controls"]:
        values = [value for value, _ in one["options"]] or [True] * (one["kind"] == "flag")
        is_offered = one["key"] != "agent.average_rate"  # That needs a map without an end.
        for value in values if one["key"].startswith("agent.") and is_offered else []:
            page.view.apply(setup | {one["key"]: value})
            rule = type(own_rule(page.view.contestants["agent"].agent.learner))
            assert rule in TARGETS or method in ("actor-critic", "lspi", "psrl", "r-max", "ucbvi")


@pytest.mark.parametrize("title", EXAMPLES)
def test_an_example_opens_and_its_link_restores_it(title):
    page = Page("grid")
    opened = page.do("open_example", title=title)
    assert page.view.setup == EXAMPLES[title]
    assert Page("grid", code=opened["code"]).shown == opened


def test_mistakes_are_the_arrows_that_the_optimum_does_not_have():
    page = Page("grid", {"drawing": ["S..G"], "gamma": 0.5})
    assert page.shown["scene"]["optimal"]["values"] == [25, 50, 100, 0]
    assert page.shown["scene"]["optimal"]["arrows"] == [8, 8, 8, 0]
    page.view.contestants["agent"].agent.q[:2] = [[0, 0, 0, 1], [0, 0, 5, 0]]
    (side,) = page.do("inspect", state=1)["frame"]["contestants"]
    assert (side["arrows"], side["mistakes"], side["blank"]) == ([8, 4, 0, 0], [1], [2, 3])
    assert (side["gap"], side["scores"], side["route"]) == (25, [0, 0, 5, 0], [0, 1, 0])


def test_the_curve_has_the_gaps_of_a_plain_run():
    page = Page("grid", {"drawing": ROOM, "slip": 0.1})
    (side,) = learn(page, 3000)
    env = gym.make("GridWorld-v0", layout=ROOM, slip=0.1)
    agent = agents.QLearning(env, gamma=0.95, seed=0)
    for steps, gap in side["curve"]:
        agent.learn(steps - agent.num_timesteps)
        assert gap == pytest.approx(bellgym.evaluate(agent, env).gap)
    assert len({gap for _, gap in side["curve"]}) > 3


def test_python_repeats_a_race_with_edits_along_the_way():
    page = Page("grid", {"drawing": ROOM, "slip": 0.1, "rival": "sarsa", "rival.rdr": True})
    learn(page, 300)
    page.do("paint", cells=[[0, 2]], brush="#")
    page.do("paint", cells=[[0, 3]], brush="G")
    page.set("agent.exploration", "EpsilonGreedy")
    learn(page, 201)
    page.set("agent.exploration.epsilon", "LinearSchedule")
    page.set("step_reward", "−1")
    learn(page, 1)
    page.set("agent.exploration", None)
    assert [side["steps"] for side in learn(page, 100)] == [602, 602]
    assert page.shown["scene"]["rows"] == ["S.#G", ".#..", "...."]
    assert_python_reproduces(page)


def test_python_repeats_a_race_of_planners():
    page = Page("grid", EXAMPLES["Value iteration against policy iteration"])
    learn(page, 7)
    variables = page.run_python()
    sides = page.shown["frame"]["contestants"]
    assert [variables["agent_gap"], variables["rival_gap"]] == [side["gap"] for side in sides]
    assert variables["sweep"].values == pytest.approx(sides[1]["values"], abs=1e-4)


def test_q_iteration_shows_its_own_table_and_its_own_update():
    setup = {"drawing": ["S.G"], "agent": "q_iteration", "step_reward": -1, "gamma": 0.5}
    page = Page("grid", setup)
    (side,) = learn(page, 1)
    assert side["scores"] == [-1, -1, -1, -1]
    (side,) = learn(page, 1)
    assert side["scores"] == [-1.5, -1.5, -1.5, 49]
    (line,) = side["explanation"]["equations"]
    assert (line["subject"], line["numbers"]) == ("Q(s, a) ←", "1 × (−1 + 0.5 × 100)")
    assert "s = (0, 0), a = →" in side["explanation"]["event"]
    assert page.run_python()["agent_gap"] == side["gap"]
    frame = page.do("advance", steps=10)["frame"]
    while not frame["is_finished"]:
        frame = page.do("advance", steps=10)["frame"]
    assert frame["contestants"][0]["scores"] == frame["optimal_scores"]


def test_a_cell_is_blank_while_its_best_action_is_untried():
    page = Page("grid", {"drawing": ROOM, "step_reward": -1, "agent.initial_q": 0})
    (side,) = learn(page, 1)
    assert 0 in side["blank"]
    assert side["arrows"][0].bit_count() == 3
    assert 0 not in learn(page, 5000)[0]["blank"]


def test_the_optimum_follows_a_maze_that_changes_by_itself():
    page = Page("grid", {"layout": "shortcut-maze"})
    before = page.shown["scene"]["optimal"]["value"]
    learn(page, 3100)
    assert page.shown["scene"]["optimal"]["value"] == pytest.approx(before / 0.95**6)
    assert_python_reproduces(page)
    assert page.do("restart")["scene"]["optimal"]["value"] == before


@pytest.mark.parametrize(
    ("key", "value"), [("agent", "sarsa"), ("gamma", 0.5), ("seed", 1), ("rival", "sarsa")]
)
def test_some_changes_begin_the_run_again(key, value):
    page = Page("grid", {"drawing": ROOM})
    learn(page, 50)
    assert {side["steps"] for side in page.set(key, value)["frame"]["contestants"]} == {0}


@pytest.mark.parametrize(
    ("layout", "key", "value"),
    [
        ("dyna-maze", "layout", "shortcut-maze"),
        ("random", "layout_seed", 1),
        ("random", "wall_density", 0.1),
        ("shortcut-maze", "goal_reward", 2),
    ],
)
def test_another_maze_of_the_same_size_begins_the_run_again(layout, key, value):
    page = Page("grid", {"layout": layout})
    learn(page, 50)
    assert page.set(key, value)["frame"]["contestants"][0]["steps"] == 0


@pytest.mark.parametrize(
    ("method", "name", "words"),
    [("r-max", "max_reward", "can pay 100"), ("actor-critic", "average_rate", "never end")],
)
def test_a_setting_that_would_fail_on_this_map_is_refused_at_once(method, name, words):
    page = Page("grid", {"drawing": ROOM, "agent": method})
    assert words in page.refusal("set", key=f"agent.{name}", value=0.1)


def test_a_learner_that_has_failed_begins_again():
    setup = {"drawing": ROOM, "agent": "r-max", "agent.bp": True, "agent.max_reward": 1}
    page = Page("grid", setup)
    assert any("max_reward" in page.ask("advance", steps=500).get("error", "") for _ in range(99))
    assert page.set("agent.max_reward", "")["frame"]["contestants"][0]["steps"] == 0


def test_another_method_keeps_the_settings_that_suit_it():
    page = Page("grid", {"agent.learning_rate": "VisitDecay", "agent.n_steps": 2})
    page.set("agent", "monte-carlo")
    assert page.view.setup == {"agent": "monte-carlo", "agent.learning_rate": "VisitDecay"}
    page.set("agent", "reinforce")
    assert page.view.setup == {"agent": "reinforce"}
    page.set("agent", "value_iteration")
    page.set("agent", "sarsa")
    assert page.view.setup["agent.learning_rate"] == "VisitDecay"
    page.set("agent.n_steps", "")
    page.set("agent", "q-learning")
    assert page.view.setup == {"agent": "q-learning", "agent.learning_rate": "VisitDecay"}


@pytest.mark.parametrize("layout", LAYOUT_NAMES)
def test_a_map_keeps_its_rules_when_it_is_drawn_on(layout):
    page = Page("grid", {"layout": layout})
    before = page.shown["scene"]
    page.view.apply(page.view.setup | {"drawing": before["rows"]})
    assert page.do("restart")["scene"] == before


def test_the_audit_finds_the_farmed_loop():
    page = Page("grid", {"drawing": ["S...G"], "agent.rdr": True})
    assert page.shown["scene"]["contestants"][0]["audit"]["preserves_optimum"]
    audit = page.set("agent.rdr.bonus", 50)["scene"]["contestants"][0]["audit"]
    assert sorted(audit["loop"]) == [2, 3]
    audit = page.do("paint", cells=[[0, 3]], brush="G")["scene"]["contestants"][0]["audit"]
    assert sorted(audit["loop"]) == [1, 2]


def test_values_learned_under_a_potential_compare_with_the_optimum():
    page = Page("grid", {"drawing": ROOM, "agent.rdr": True, "step_reward": -1})
    (side,) = learn(page, 20_000)
    free = [letter in "S." for letter in "".join(ROOM)]
    optimal = np.compress(free, page.shown["scene"]["optimal"]["values"])
    assert np.compress(free, side["values"]) == pytest.approx(optimal)
    assert side["scores"] == pytest.approx(page.shown["frame"]["optimal_scores"])


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("gamma", "2", "at most 1"),
        ("gamma", "0,9", "such as 0.5"),
        ("slip", "nan", "finite"),
        ("seed", 0.5, "whole number"),
        ("agent.learning_rate", "-1", "learning_rate"),
        ("agent.n_steps", 10**7, "at most 1000"),
        ("agent", "os:system", "one of"),
        ("layout", "maps/mine.txt", "one of"),
        ("rows", 101, "at most 100"),
        ("drawing", "S.G", "one of"),
    ],
)
def test_a_bad_setting_gets_a_message_and_the_run_goes_on(key, value, words):
    page = Page("grid", {})
    learn(page, 10)
    assert words in page.refusal("set", key=key, value=value)
    assert learn(page, 10)[0]["steps"] == 20


def test_a_wall_that_cuts_off_the_goal_is_refused():
    page = Page("grid", {"drawing": ["S.G"]})
    assert "unreachable" in page.refusal("paint", cells=[[0, 1]], brush="#")
    assert "off the map" in page.refusal("paint", cells=[[-1, 1]], brush="#")


def test_a_map_is_loaded_from_text_or_a_picture():
    page = Page("grid", {"layout": "windy"})
    text = "\ufeffs,0,1\r\n0,0,g\r\n".encode()
    scene = page.do("load_map", name="a.csv", content=upload(text))["scene"]
    assert (scene["rows"], scene["wind"]) == (["S.#", "..G"], [])
    picture = io.BytesIO()
    Image.fromarray(np.array([[255, 0], [255, 255]], np.uint8)).save(picture, "PNG")
    scene = page.do("load_map", name="a.png", content=upload(picture.getvalue()))["scene"]
    assert scene["rows"] == ["S#", ".G"]


def test_a_bad_map_is_refused_by_its_own_name():
    page = Page("grid")
    assert "mine.txt, line 2" in page.refusal(
        "load_map", name="mine.txt", content=upload(b"S.\n?G")
    )
    assert "at most 100×100" in page.refusal("load_map", name="wide", content=upload(b"." * 101))
