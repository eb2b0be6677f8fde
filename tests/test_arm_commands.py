"""`bellgym plan` on scenes, and the scenes in the manual."""

import json
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
from arm_oracles import densely, make, touches
from PIL import Image
from typer.testing import CliRunner

import bellgym
from bellgym.cli import app

MANUAL = (Path(__file__).parents[1] / "docs" / "robot-arm.md").read_text(encoding="utf-8")
PLANAR, SPATIAL, _ = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def test_plan_writes_a_table_a_picture_and_an_animation(tmp_path):
    (scene := tmp_path / "scene.toml").write_text(PLANAR)
    result = run("plan", scene, "--goal", 121.5, -44, "--shorten", "--out", tmp_path, "--json")
    angles = np.loadtxt(tmp_path / "path.csv", delimiter=",", skiprows=1)
    assert json.loads(result.stdout)["angles_deg"] == angles.tolist()
    assert angles[[0, -1]].tolist() == [[0, 0], [121.5, -44]]
    assert not touches(tomllib.loads(PLANAR), densely(angles, 0.05)).any()
    with Image.open(tmp_path / "path.png") as picture, Image.open(tmp_path / "path.gif") as film:
        assert picture.width > picture.height
        assert film.n_frames > 20


def test_without_a_path_plan_draws_the_scene_and_fails(tmp_path):
    with pytest.raises(bellgym.NoPath, match=r"finer resolution.*scene.png shows"):
        run("plan", "RobotArm-v0", "--scene", "clutter", "--resolution", 4, "--out", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["scene.png"]


def test_the_manuals_spatial_scene_reaches_its_goal():
    env = make(tomllib.loads(SPATIAL))
    tool = env.scene.arm.tool_position(bellgym.plan(env).angles_deg[-1])
    assert np.linalg.norm(tool - (0.3, 0.7, 0.7)) <= 0.08


def test_a_scenes_keywords_may_have_any_case():
    lengths = [
        bellgym.plan(make(tomllib.loads(text))).length
        for text in (PLANAR, PLANAR.replace('"circle"', '"Circle "'))
    ]
    assert lengths[0] == lengths[1]


@pytest.mark.parametrize("command", ["plan", "solve"])
def test_the_table_can_be_interpolated_across_half_a_turn(command, tmp_path):
    scene = "start_deg = [150]\ngoal_deg = [-150]\narm.links = [1]\n"
    (path := tmp_path / "scene.toml").write_text(scene)
    result = json.loads(run(command, path, "--out", tmp_path, "--json").stdout)
    assert np.loadtxt(tmp_path / "path.csv", skiprows=1).tolist() == list(range(150, 211, 5))
    assert result["angles_deg"][-1] == [210]


def test_a_tool_goal_can_be_given_as_options(tmp_path):
    words = ["--goal-position", 0, 1.6, "--goal-tolerance", 0.3, "--out", tmp_path, "--json"]
    tool = json.loads(run("plan", "two-link", *words).stdout)["tool"]
    assert np.linalg.norm(np.subtract(tool, (0, 1.6))) <= 0.3


def test_a_start_in_collision_is_drawn(tmp_path):
    with pytest.raises(ValueError, match=r"link 1 touches.*scene.png shows"):
        run("plan", "two-link", "--start", 30, 0, "--out", tmp_path)
    assert (tmp_path / "scene.png").is_file()


def test_a_clearance_is_kept_all_along_the_path():
    scene = tomllib.loads(PLANAR) | {"goal_deg": [60, 0]}
    close, wide = (
        densely(bellgym.plan(make(scene | {"clearance": gap}), shorten=True).angles_deg, 0.05)
        for gap in (0, 0.05)
    )
    assert touches(scene, close, 0.05).any()
    assert not touches(scene, wide, 0.05).any()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"arm": {"links": [1, 1], "limits_deg": [[-3, 3], [-3, 3]]}}, "limits are in degrees"),
        ({"arm": {"dh": [{"a": 1, "alpha_deg": 1.5708}, {"a": 1}]}}, "looks like radians"),
        ({"arm": {"links": [1, 1], "resolution": 8}}, "Move it above"),
        ({"obstacles": [{"type": "circle", "center": [0, -1], "radius": 1}]}, "in every pose"),
        ({"clearance": 0.6}, "link 1 is within the clearance of obstacle 0"),
        ({"goal_position": [1.5, 1]}, r"lies inside obstacle 0"),
        ({"goal_position": [1.9, 0], "resolution": 4}, r"nearest is 0\.1 away"),
    ],
)
def test_the_usual_mistakes_are_named(changes, cause):
    scene = {"start_deg": [0, 0], "goal_position": [2, 0], "goal_tolerance": 0.01}
    scene["obstacles"] = [{"type": "circle", "center": [1.5, 1], "radius": 0.5}]
    with pytest.raises(ValueError, match=cause):
        bellgym.plan(make(scene | {"arm": {"links": [1, 1]}} | changes))
