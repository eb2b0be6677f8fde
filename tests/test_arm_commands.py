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
PLANAR, SPATIAL = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


def test_plan_writes_a_table_a_picture_and_an_animation(tmp_path):
    (scene := tmp_path / "scene.toml").write_text(PLANAR)
    result = run("plan", scene, "--goal", 121.5, -44, "--shorten", "--out", tmp_path, "--json")
    angles = np.loadtxt(tmp_path / "path.csv", delimiter=",", skiprows=1)
    assert json.loads(result.stdout)["angles_deg"] == angles.tolist()
    assert angles[[0, -1]].tolist() == [[0, 0], [121.5, -44]]
    angles[:, 0] = np.unwrap(angles[:, 0], period=360)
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
