"""Shortened paths on maps, against Shapely and against closed forms."""

import json
import math

import numpy as np
import pytest
import shapely
from helpers import grid, python
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image

import bellgym
from bellgym.plots import path_figure


def squares(cells):
    rows, columns = np.nonzero(cells)
    return shapely.GeometryCollection(
        list(shapely.box(rows - 0.5, columns - 0.5, rows + 0.5, columns + 0.5))
    )


@given(st.integers(0, 10**6), st.sampled_from([0, 0.3, 0.5, 1.2, 2.1]), st.sampled_from([4, 8]))
def test_a_shortened_path_keeps_its_distance(seed, radius, moves):
    share = 0.01 if radius > 1 else 0.15
    letters = np.random.default_rng(seed).choice(
        list(".#H"), (19, 26), p=[0.97 - share, share, 0.03]
    )
    assume((letters == "#").any() and (letters == "H").any())
    env = grid(letters, robot_radius=radius, moves=moves)
    plain, taut = bellgym.plan(env), bellgym.plan(env, shorten=True)
    line = shapely.LineString(taut.waypoints)
    assert line.distance(squares(letters == "#")) > max(radius - 1e-8, 0)
    assert line.intersection(squares(letters == "H")).length < 1e-9  # A move may touch a corner.
    assert taut.waypoints[[0, -1]].tolist() == plain.path[[0, -1]].tolist()
    assert taut.length == pytest.approx(line.length)
    assert taut.length <= plain.length + 1e-9


def test_shortened_lengths_are_near_the_true_shortest():
    assert bellgym.plan(grid(shape=(4, 5)), shorten=True).waypoints.tolist() == [[0, 0], [3, 4]]
    around = ["S#G", ".#.", "..."]
    by_corners = 2 * math.hypot(0.5, 1.5) + 1
    assert by_corners < bellgym.plan(grid(around), shorten=True).length < 1.01 * by_corners
    by_arcs = 4 + math.pi / 2
    assert (
        by_arcs < bellgym.plan(grid(around, robot_radius=0.5), shorten=True).length < 1.01 * by_arcs
    )


def test_four_moves_do_not_lead_the_shortcuts_astray():
    four, eight = (grid("random", shape=(60, 60), moves=moves) for moves in (4, 8))
    assert bellgym.plan(four, shorten=True).length < bellgym.plan(eight).length


@pytest.mark.parametrize(
    ("env", "options", "message"),
    [
        ({"layout": "windy"}, {}, "wind or portals"),
        ({}, {"metric": "steps"}, "no steps"),
        ({"layout": ["GS...C."]}, {"start": (0, 6)}, "cliff"),
    ],
)
def test_paths_that_cannot_be_shortened(env, options, message):
    with pytest.raises(ValueError, match=message):
        bellgym.plan(grid(**env), shorten=True, **options)


@pytest.fixture
def room(tmp_path):
    """A room of 2 m by 1 m at (1, 2), in much unexplored ground."""
    grey = np.full((60, 60), 205, np.uint8)
    grey[30:40, 10:30], grey[30:36, 20] = 254, 0
    Image.fromarray(grey).save(tmp_path / "room.pgm")
    (tmp_path / "room.yaml").write_text(
        "image: room.pgm\nresolution: 0.1\norigin: [0, 0, 0]\nnegate: 0\n"
        "occupied_thresh: 0.65\nfree_thresh: 0.25\n"
    )
    return tmp_path / "room.yaml"


def test_the_command_plans_in_metres(room, tmp_path):
    options = "--start-xy 1.25 2.75 --goal-xy 2.75 2.75 --robot-radius 0.1 --shorten --json"
    done = python("-m", "bellgym", "plan", room, *options.split(), "--out", tmp_path)
    answer = json.loads(done.stdout)
    line = shapely.LineString(np.array(answer["path"])[:, 2:])
    np.testing.assert_allclose([line.coords[0], line.coords[-1]], [(1.25, 2.75), (2.75, 2.75)])
    assert answer["length_m"] == pytest.approx(line.length) == 0.1 * answer["length"]
    assert 0.1 - 1e-9 <= line.distance(shapely.box(2, 2.4, 2.1, 3)) < 0.101


def test_the_picture_is_cropped_in_metres_and_tells_cells_apart(room):
    env = grid(room, robot_radius=0.1)
    figure = path_figure(env, bellgym.plan(env))
    (ax,), (legend,) = figure.axes, figure.legends
    np.testing.assert_allclose([ax.get_xlim(), ax.get_ylim()], [(1, 3), (2, 3)], atol=0.05)
    assert (ax.get_xlabel(), len(legend.texts)) == ("x (m)", 4)
    assert len(np.unique(np.asarray(ax.images[0].get_array()).reshape(-1, 4), axis=0)) == 4
