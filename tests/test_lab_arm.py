"""The lab's Arm view: its answers against plane geometry, and its main jobs in Chromium."""

import base64
import re

import numpy as np
import pytest
from arm_oracles import frames, touches
from lab_helpers import Page

from bellgym.lab import links
from bellgym.lab.arm.view import ArmView

pytest_plugins = ["lab_fixtures"]

ARM = {"links": [1.0, 0.8], "radius": 0.04}
WORKSPACE, MAP = "The arm among its obstacles", "The map of the arm's poses"


def test_each_region_is_where_the_arm_touches_that_obstacle():
    page = Page("arm")
    page.do("move_obstacle", number=2, place=[-0.2, 1.3])
    scene, rng = page.shown["scene"], np.random.default_rng(0)
    side = scene["pixels"]
    rows, columns = rng.integers(side, size=(2, 1000))
    poses = np.column_stack([columns + 0.5, side - rows - 0.5]) * 360 / side - 180
    assert scene["obstacles"][2]["center"] == pytest.approx([-0.2, 1.3])
    for shown, stored in zip(scene["obstacles"], page.view.setup["obstacles"], strict=True):
        bits = np.unpackbits(np.frombuffer(base64.b64decode(shown["bits"]), np.uint8))
        blocked, alone = bits[rows * side + columns] == 1, {"arm": ARM, "obstacles": [stored]}
        assert (touches(alone, poses) <= blocked).all()
        assert (blocked <= touches(alone, poses, 1e-3)).all()
        assert touches(alone, np.array([shown["label"]])).all()


def test_a_place_has_two_poses_unless_the_reach_or_a_limit_forbids():
    page = Page("arm", {})
    pointed = page.do("point_at_place", place=[1, 0.8])["frame"]["pointed"]
    assert [one["pose"] for one in pointed] == [[0, 90], [77.3, -90]]
    assert not page.do("point_at_place", place=[1.9, 0])["frame"]["pointed"]
    page.set("limit_0", 45)
    assert len(page.do("point_at_place", place=[1, 0.8])["frame"]["pointed"]) == 1
    (one,) = page.do("point_at_pose", pose=[30, -100])["frame"]["pointed"]
    assert one["points"] == pytest.approx(frames(ARM, np.array([[30, -100]]))[0, :, :2])


def test_a_dragged_tool_keeps_the_elbow_on_its_side():
    page = Page("arm", {"start_0": 60, "start_1": -70, "goal_1": 70})
    for end, pose in (("start", [77.3, -90]), ("goal", [0, 90])):
        assert page.do("pull", end=end, link=1, place=[1, 0.8])["scene"][end]["pose"] == pose
    assert page.do("pull", end="goal", link=0, place=[-2, 2])["scene"]["goal"]["pose"] == [135, 90]
    turned = page.do("set_pose", end="goal", pose=[50, 0], is_relative=True)
    assert turned["scene"]["goal"]["pose"] == [-175, 90]


@pytest.mark.parametrize("title", ArmView.examples)
def test_every_example_has_a_free_path(title):
    page = Page("arm")
    page.do("open_example", title=title)
    scene = page.do("set_planning", is_on=True)["scene"]
    poses = np.array(scene["path"]["poses"])
    arm = ARM | {"radius": scene["radius"] - 1e-3}  # The poses are rounded.
    assert not touches({"arm": arm, "obstacles": page.view.setup.get("obstacles", [])}, poses).any()
    ends = [scene[end]["points"] for end in ("start", "goal")]
    assert np.array(scene["path"]["points"])[[0, -1]] == pytest.approx(np.array(ends), abs=1e-4)


def test_the_copied_python_plans_the_same_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = Page("arm")
    page.set("moves", "single")
    page.set("clearance", 0.03)
    page.do("add_obstacle", kind="box")
    path = page.do("set_planning", is_on=True)["scene"]["path"]
    assert page.run_python()["plan"].length == path["length"]
    assert (tmp_path / "arm.png").exists()


def test_bad_settings_and_links_are_refused():
    page = Page("arm")
    assert "limits are -90° to 90°" in page.refusal("set", key="limit_0", value=90)
    assert "number must be" in page.refusal("remove_obstacle", number=3)
    circle = {"type": "circle", "center": [1, 1], "radius": 0.1}
    for obstacles in ([{"type": "mesh", "file": "shelf.stl"}], [circle] * 17):
        assert "damaged" in page.refusal("open", code=links.encode({"obstacles": obstacles}))
    full = Page("arm", {"obstacles": [circle] * 16})
    assert "at most 16" in full.refusal("add_obstacle", kind="box")


def pixel_of(page, picture, x, y):
    """Where a value lies in a picture, by the page's own arithmetic."""
    script = """async (canvas, [value, extent]) => {
        const { plotIn } = await import("./arm/marks.js");
        const box = canvas.getBoundingClientRect();
        const em = parseFloat(getComputedStyle(canvas).fontSize);
        const [x, y] = plotIn(box.width, box.height, em, extent).at(value);
        return [box.x + x, box.y + y];
    }"""
    return page.get_by_label(picture).evaluate(script, [[x, y], 180 if picture == MAP else 1.944])


def drag(page, picture, start, end):
    page.mouse.move(*pixel_of(page, picture, *start))
    page.mouse.down()
    page.mouse.move(*pixel_of(page, picture, *end), steps=5)
    page.mouse.up()


@pytest.fixture
def arm_page(page, expect):
    page.get_by_role("tab", name="Arm").click()
    expect(page.get_by_text("not planned")).to_be_visible()
    return page


def test_dragging_redraws_the_map_and_pointing_shows_a_pose_in_both(arm_page, expect):
    page, in_obstacle = arm_page, (45, 0)
    page.mouse.move(*pixel_of(page, MAP, *in_obstacle))
    expect(page.get_by_text("link 1 touches obstacle 0 (circle)")).to_be_visible()
    is_white = """(canvas, [x, y]) => {
        const box = canvas.getBoundingClientRect();
        return canvas.getContext("2d").getImageData(x - box.x, y - box.y, 1, 1).data[3] === 0;
    }"""
    spot = pixel_of(page, MAP, 36, 30)
    assert not page.get_by_label(MAP).evaluate(is_white, spot)
    drag(page, WORKSPACE, (0.95, 1.0), (-1.3, 0.9))
    page.mouse.move(*pixel_of(page, MAP, *in_obstacle))
    expect(page.get_by_text(re.compile(r"\(4\d.*: free"))).to_be_visible()
    page.wait_for_function(
        f"([canvas, spot]) => ({is_white})(canvas, spot)",
        arg=[page.get_by_label(MAP).element_handle(), spot],
    )
    page.mouse.move(*pixel_of(page, WORKSPACE, 1, 0.8))
    expect(page.get_by_text(re.compile(r"\d\d°\): free.*−\d\d.*: free"))).to_be_visible()
    drag(page, WORKSPACE, (0.985, -0.174), (0, 1))
    expect(page.get_by_label("Start, joint 0")).to_have_value(re.compile(r"^(89|90)"))
    drag(page, MAP, (115, 35), (-65, 0))
    expect(page.get_by_text("The goal is in collision: link 0 touches obstacle 1")).to_be_visible()


def test_the_keyboard_edits_plans_and_plays_and_a_link_restores_it(arm_page, expect):
    page = arm_page
    page.get_by_label(MAP).focus()
    for key in ("g", "ArrowRight", "Shift+ArrowUp", "o", "o", "Delete"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Remove")).to_be_disabled()
    expect(page.get_by_label("Goal, joint 0")).to_have_value("120")
    expect(page.get_by_label("Goal, joint 1")).to_have_value("36")
    page.keyboard.press(" ")
    slider, badge = page.get_by_label("Place on the path"), page.locator(".badge.right")
    expect(badge).to_contain_text("path of")
    expect(slider).to_have_value(slider.get_attribute("max"))
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.locator(".badge.right")).to_have_text(badge.inner_text())
    assert len(links.decode(page.url.split("=")[-1])["obstacles"]) == 2
