"""Scene files, and what bad ones are told."""

import copy
import re
from contextlib import suppress

import numpy as np
import pytest
from arm_oracles import make
from hypothesis import given, settings
from hypothesis import strategies as st

import bellgym
from bellgym.envs.arm import machine
from bellgym.envs.arm.presets import SCENES
from bellgym.envs.arm.scene import load_scene

TEXT = """\
version = 1
resolution = 36
start_deg = [0, 0]
goal_deg = [120, -45]
[arm]
links = [1.0, 0.8, 0.1]
radius = 0.02
locked_deg = { 2 = 30 }
[[obstacles]]
type = "circle"
name = "post"
center = [1.2, 0.6]
radius = 0.25
"""
POST = {"type": "circle", "name": "post", "center": [1.2, 0.6], "radius": 0.25}
ARM = {"links": [1.0, 0.8, 0.1], "radius": 0.02, "locked_deg": {2: 30}}
SCENE = {"resolution": 36, "start_deg": [0, 0], "goal_deg": [120, -45], "arm": ARM}
SCENE["obstacles"] = [POST]
SPATIAL = {"arm": {"dh": [{"a": 1}, {"a": 1}]}}
BOX = {"type": "box", "center": [5, 5, 5], "size": [1, 1, 1]}


@pytest.mark.parametrize("text", [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n")], ids=["lf", "crlf"])
def test_a_file_means_the_same_as_a_dict(text, tmp_path):
    path = tmp_path / "scene.toml"
    path.write_bytes(text.encode())
    for source in (path, str(path)):
        read, direct = make(source), make(SCENE)
        assert np.array_equal(read.task.space.neighbors, direct.task.space.neighbors)
        assert np.array_equal(bellgym.plan(read).angles_deg, bellgym.plan(direct).angles_deg)


def arm(**changes):
    return {"arm": ARM | changes}


def obstacle(**settings):
    return {"obstacles": [POST, settings]}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2}, "version = 2"),
        ({"version": True}, "version = True"),
        ({"resolutoin": 3}, "'resolutoin'. Did you mean 'resolution'"),
        ({"resolution": 2}, "resolution must be a whole number"),
        ({"resolution": 36.5}, "resolution must be a whole number"),
        ({"resolution": [36]}, "resolution must be a list of 2"),
        ({"start_deg": None}, "needs the key 'start_deg'"),
        ({"start_deg": [0]}, "start_deg must be a list of 2"),
        ({"start_deg": [0, np.nan]}, "start_deg[1] must be a finite number"),
        ({"start_deg": [0, 10**400]}, "start_deg[1] must be a finite number"),
        ({"start_deg": [0, 0, 0]}, "joint 2, locked at 30°"),
        ({"start_deg": [30, 0]}, "start_deg = [30, 0] is in collision: link 1 touches obstacle 0"),
        ({"goal_deg": [30, 0]}, "goal_deg = [30, 0] is in collision"),
        ({"goal_deg": [30, 0]}, "(circle 'post')"),
        ({"goal_deg": [0, 179]}, "link 2 touches link 0"),
        ({"goal_deg": [-np.pi / 3, 0.2]}, "looks like radians. Give it in degrees: -60."),
        ({"start_deg": [0.3, 1.57]}, "start_deg has 1.57, which looks like radians"),
        (arm(limits_deg=[[-6.28, 6.28], "free", "free"]), "limits_deg[0] has -6.28, which looks"),
        (arm(locked_deg={2: 0.7854}), "locked_deg.2 has 0.7854, which looks like radians"),
        ({"arm": {"dh": [{"a": 1, "alpha_deg": 1.571}]}}, "alpha_deg has 1.571, which looks"),
        (SPATIAL | {"obstacles": [BOX | {"rpy_deg": [0, 0, 3.1415]}]}, "rpy_deg has 3.1415"),
        ({"goal_deg": None}, "got none of them"),
        ({"goal_position": [1, 1]}, "got goal_deg and goal_position"),
        ({"goal_deg": None, "goal_position": [1], "goal_tolerance": 1}, "goal_position must be"),
        ({"goal_deg": None, "goal_position": [1, 1], "goal_tolerance": 0}, "goal_tolerance must"),
        ({"arm": [1, 1]}, "arm must be a table"),
        ({"arm": {"radius": 1}}, "exactly one of"),
        ({"arm": {"preset": "puma"}}, "Did you mean 'puma560'"),
        ({"arm": {"dh": [{"a": 1, "alpha": 1}]}}, "arm.dh[0] has no setting 'alpha'"),
        ({"arm": {"dh": [[0, 1, 0]]}}, "arm.dh[0] must be a table"),
        (arm(link=[1]), "arm has no setting 'link'"),
        (arm(links=[1, -1, 1]), "arm.links[1] must be"),
        (arm(links=[0, 0, 0]), "arm.links gives the arm no length"),
        (arm(links=[1] * 65), "arm.links must be a list of 1 to 64"),
        (arm(radius=np.inf), "arm.radius must be"),
        (arm(self_collision="no"), "arm.self_collision must be"),
        (arm(limits_deg=[[-9, 9]]), "arm.limits_deg must be a list of 3"),
        (arm(limits_deg=[[9, -9], "free", "free"]), "arm.limits_deg[0] must go from low to high"),
        (arm(limits_deg=[[-9, 9], "free", "free"]), "goal_deg has 120° for joint 0"),
        (arm(limits_deg=["free", "free", [-9, 9]]), "arm.locked_deg.2 must be"),
        (arm(locked_deg={3: 0}), "arm.locked_deg has no setting '3'"),
        (arm(locked_deg={0: 0, 1: 0, 2: 0}), "locks every joint"),
        (
            arm(limits_deg=["free", [1, 2], "free"]) | {"start_deg": [0, 1], "goal_deg": [90, 2]},
            "arm.limits_deg[1] holds no multiple of 10°",
        ),
        ({"obstacles": POST}, "obstacles must be a list"),
        ({"obstacles": ["circle"]}, "obstacles[0] must be a table"),
        (obstacle(type="sphere"), "obstacles[1].type, for a planar arm, must be one of"),
        (obstacle(type="circle", center=[5, 5]), "obstacles[1] needs the key 'radius'"),
        (obstacle(type="circle", centre=[5, 5]), "Did you mean 'center'"),
        (obstacle(type="circle", center=[5, 5, 5], radius=1), "obstacles[1].center must be"),
        (obstacle(type="circle", center=[5, 5], radius=-1), "obstacles[1].radius must be"),
        (obstacle(type="polygon", vertices=[[5, 5]] * 3), "at least 3 different points"),
        (
            obstacle(type="polygon", vertices=[[5, 5], [6, 6], [6, 5], [5, 6]]),
            "obstacles[1].vertices crosses itself",
        ),
        (
            SPATIAL | {"obstacles": [{"type": "box", "center": [5, 5, 5], "size": [1, 0, 1]}]},
            "obstacles[0].size[1] must be",
        ),
    ],
)
def test_a_bad_scene_is_told_what_is_wrong(changes, message):
    scene = {key: value for key, value in (SCENE | changes).items() if value is not None}
    with pytest.raises(ValueError, match=re.escape(message)):
        make(scene)


def test_a_bad_source_is_told_what_is_wrong(tmp_path):
    (tmp_path / "broken.toml").write_text("arm = [")
    for source, message in [
        (tmp_path / "broken.toml", "not valid TOML"),
        (tmp_path / "missing.toml", "There is no file"),
        ("two-links", "Did you mean 'two-link'"),
        (7, "scene must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            make(source)


def test_a_closed_ring_and_angles_for_locked_joints_are_accepted():
    ring = obstacle(type="polygon", vertices=[[5, 5], [6, 5], [6, 6], [5, 5]])
    scene = make(SCENE | ring | {"start_deg": [0, 10, 30]}).scene
    assert len(scene.obstacles[1].vertices) == 3
    assert scene.start.tolist() == [0, 10]


def test_small_angles_are_not_taken_for_radians():
    scene, rng = load_scene(SCENE), np.random.default_rng(0)
    for pose in [[1.5, 3], [1.57, 90], [1e-9, 0.001], *rng.uniform(-6, 6, (2000, 2)).tolist()]:
        assert scene.with_ends({"start": pose}).start.tolist() == pose


def test_too_large_a_lattice_is_refused_with_the_largest_that_fits(monkeypatch):
    monkeypatch.setattr(machine, "memory_bytes", lambda: 10**7)
    with pytest.raises(ValueError, match=r"1,000,000,000,000 states") as refusal:
        make(SCENE, resolution=10**6).reset()
    fitting = int(re.search(r"resolution = (\d+) would fit", str(refusal.value))[1])
    assert make(SCENE, resolution=fitting).task.space.neighbors.nbytes < 10**7 / 2
    with pytest.raises(ValueError, match="would fit"):
        make(SCENE, resolution=fitting + 1).reset()


def test_a_lattice_too_large_to_solve_can_still_be_planned_on(monkeypatch):
    env = make("three-link", resolution=36, goal=[180, 0, 0])
    monkeypatch.setattr(machine, "memory_bytes", lambda: 10**7)
    with pytest.raises(ValueError, match=r"26 actions needs about .* coarser resolution"):
        bellgym.solve(env)
    assert bellgym.plan(env).length > 180


def test_a_long_arm_is_refused_until_most_joints_are_locked():
    snake = {"arm": {"links": [0.1] * 40}, "start_deg": [0] * 40, "goal_deg": [90] + [0] * 39}
    with pytest.raises(ValueError, match=r"No resolution fits.*locked_deg"):
        bellgym.solve(make(snake))
    snake["arm"]["locked_deg"] = dict.fromkeys(range(2, 40), 0)
    assert bellgym.plan(make(snake, resolution=12)).length == 90


@pytest.mark.parametrize("name", SCENES)
def test_every_preset_needs_a_detour(name):
    env = make(name)
    plan = bellgym.plan(env)
    assert not env.configuration_space.collisions.can_move(*plan.angles_deg[[0, -1]])


def test_a_long_build_shows_progress_and_any_number_of_cores_agree(monkeypatch, capsys):
    monkeypatch.setattr(machine, "PATIENCE_SECONDS", np.inf)
    monkeypatch.setattr("loky.cpu_count", lambda: 1)
    alone = make("three-link", resolution=36).configuration_space
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(machine, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr("loky.cpu_count", lambda: 5)
    shared = make("three-link", resolution=36).configuration_space
    printed = capsys.readouterr()
    assert "Certifying motions" in printed.err
    assert not printed.out
    assert np.array_equal(alone.neighbors, shared.neighbors)
    assert np.array_equal(shared.free, shared.collisions.is_free(shared.angles(np.arange(36**3))))


def plans_or_explains(scene):
    with suppress(ValueError):
        assert np.isfinite(bellgym.plan(make(scene, resolution=8)).angles_deg).all()


@given(st.integers(0, len(TEXT)), st.integers(0, 3), st.text('\n[]{}="-.09e,é', max_size=3))
def test_any_edit_gives_a_plan_or_a_value_error(tmp_path_factory, at, cut, typed):
    path = tmp_path_factory.mktemp("edited") / "scene.toml"
    path.write_text(TEXT[:at] + typed + TEXT[at + cut :], "utf-8")
    plans_or_explains(path)


def places(data):
    """Each container in a scene, with each of its keys."""
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield data, key
            yield from places(data[key])


ANY_VALUE = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | st.dates(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=5,
)


@settings(max_examples=300)
@given(st.sampled_from([SCENE | {"clearance": 0}, *SCENES.values()]), st.data(), ANY_VALUE)
def test_any_value_anywhere_gives_a_plan_or_a_value_error(scene, data, value):
    scene = copy.deepcopy(scene)
    options = list(places(scene))
    container, key = options[data.draw(st.integers(0, len(options) - 1))]
    container[key] = value
    plans_or_explains(scene)
