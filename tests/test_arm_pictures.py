"""Pictures show the arm, its obstacles and its path where they really are."""

import numpy as np
import pytest
from arm_oracles import make, touches
from PIL import Image

import bellgym
from bellgym.envs.arm import drawing
from bellgym.envs.arm.presets import SCENES
from bellgym.plots import arm as plots


def test_render_puts_the_arm_the_goal_and_the_obstacle_in_place():
    env = make(render_mode="rgb_array")
    env.reset(options={"start": [90, 0], "goal": [0, 0]})
    image = env.render()

    def color_at(x, y):
        row, column = (0.5 + np.array([-y, x]) / (2 * 1.08 * 1.82)) * len(image)
        return tuple(image[int(row), int(column)].tolist())

    assert color_at(0, 0.5) == drawing.ARM_COLORS[0]
    assert color_at(1.4, 0) == drawing.GOAL_COLORS[0]
    assert color_at(1.35, 0.85) == pytest.approx(drawing.OBSTACLE_COLOR, abs=5)
    assert color_at(1.35, -0.85) == (255, 255, 255)
    assert env.task.describe(env.task.ends.goals[0]).endswith("tool at (1.800, 0.000)\n")


@pytest.mark.parametrize(("scene", "joints"), [("clutter", None), ("three-link", (2, 0))])
def test_a_slice_is_grey_where_shapely_finds_a_collision(scene, joints):
    env, through = make(scene, resolution=12), joints and [0, 70, 0]
    image = plots.configuration_space(env, joints=joints, through_deg=through).images[0]
    grey, (left, right, bottom, top) = image.get_array(), image.get_extent()
    assert image.origin == "lower"
    rows, columns = np.random.default_rng(0).integers(len(grey), size=(2, 500))
    x = left + (columns + 0.5) / len(grey) * (right - left)
    y = bottom + (rows + 0.5) / len(grey) * (top - bottom)
    poses = np.column_stack([y, np.full(500, 70), x] if joints else [x, y])
    assert np.array_equal(grey[rows, columns] == 1, touches(SCENES[scene], poses, 1.8e-4))


def test_a_projection_shows_the_share_of_blocked_poses():
    env = make("three-link", resolution=[12, 10, 8])
    shown = plots.configuration_space(env, joints=(2, 0)).collections[0].get_array()[1:-1, 1:-1]
    blocked = touches(SCENES["three-link"], env.angles_deg(np.arange(960)), 1.8e-4)
    np.testing.assert_allclose(shown, blocked.reshape(12, 10, 8).mean(axis=1), atol=1e-12)
    with pytest.raises(ValueError, match="two different joints"):
        plots.configuration_space(env, joints=(1, 1))


def test_a_path_that_wraps_leaves_the_map_on_one_side_and_enters_on_the_other():
    env = make({"arm": {"links": [1, 1]}, "start_deg": [150, 0], "goal_deg": [-150, 0]})
    lines = plots.configuration_space(env, bellgym.plan(env)).lines
    (x,) = [line.get_xdata() for line in lines if line.get_label() == "path"]
    assert np.isnan(x).sum() == 1
    assert np.nanmin(abs(x)) == 150


@pytest.mark.parametrize(("n_joints", "n_maps"), [(1, 1), (2, 1), (3, 3), (4, 6), (5, 4)])
def test_the_overview_has_maps_for_any_number_of_joints(n_joints, n_maps, tmp_path):
    ends = {"start_deg": [0] * n_joints, "goal_deg": [90] * n_joints, "resolution": 4}
    env = make(ends | {"arm": {"links": [1] * n_joints, "self_collision": False}})
    figure = plots.overview(env, bellgym.plan(env))
    figure.savefig(tmp_path / "overview.png", dpi=30)
    assert len(figure.axes) == 1 + n_maps


def test_the_animation_moves(tmp_path):
    env = make("puma560")
    plots.save_animation(env, bellgym.plan(env), tmp_path / "arm.gif", n_frames=4)
    with Image.open(tmp_path / "arm.gif") as animation:
        assert animation.n_frames == 4  # Pillow would merge equal frames.


def test_a_plan_is_drawn_with_its_own_goal():
    env, other = make(), make(goal=[0, -90])
    pictures = [
        plots.workspace(one, bellgym.plan(one, goal=[0, -90])).images[0].get_array()
        for one in (env, other)
    ]
    np.testing.assert_array_equal(*pictures)
