import json
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest
from helpers import grid
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import bellgym
from bellgym.envs.grid.layout import WALL
from bellgym.envs.grid.loading import load_layout
from bellgym.envs.grid.scenarios import find_map, read_scenarios, run_scenarios

TEXT = "S.#\n.H.\n..G\n"
MOVINGAI = "type octile\nheight 2\nwidth 4\nmap\n.GS@\nOTW.\n"
SCENARIO = "version 1\n0\tmaps/old/a.map\t4\t2\t0\t0\t2\t0\t2\n"
ROS = "image: a.png\nresolution: 0.5\norigin: [1, 2, 0]\nnegate: 0\n"
ROS += "occupied_thresh: 0.65\nfree_thresh: 0.196\n"
AS_PEOPLE_SAVE = [
    lambda text: text.replace("\n", "\r\n"),
    lambda text: "\ufeff" + text,
    lambda text: text.rstrip(),
    lambda text: "\n" + text.replace("\n", " \n\n"),
    lambda text: "".join(f"  {line}\n" for line in text.splitlines()),
]


def saved(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return folder / name


@pytest.fixture
def ros_folder(tmp_path):
    grey = np.array([[254, 254, 254, 205], [254, 254, 254, 254], [0, 254, 254, 254]], np.uint8)
    Image.fromarray(grey).save(tmp_path / "a.png")
    return tmp_path


@pytest.mark.parametrize("change", AS_PEOPLE_SAVE)
def test_files_as_people_save_them(ros_folder, change):
    for name, text in (("a.txt", TEXT), ("a.map", MOVINGAI), ("a.yaml", ROS)):
        clean = load_layout(saved(ros_folder, name, text))
        changed = load_layout(saved(ros_folder, name, change(text)))
        assert (changed.tiles.tolist(), changed.frame) == (clean.tiles.tolist(), clean.frame)
    rows = read_scenarios(saved(ros_folder, "a.scen", change(SCENARIO)))
    assert rows == [(1, "a.map", (2, 4), (0, 0), (0, 2), 2.0)]


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_letter_case_does_not_matter(case):
    assert load_layout(case(TEXT)).tiles.tolist() == load_layout(TEXT).tiles.tolist()
    assert (load_layout(case(MOVINGAI)).tiles == WALL).tolist() == [[0, 0, 0, 1], [1, 1, 1, 0]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", TEXT.encode("utf-16"), "UTF-8"),
        ("a.txt", b"\n\n", "no map"),
        ("a.map", MOVINGAI.replace("height 2", "height 3").encode(), "declares height 3"),
        ("a.map", MOVINGAI.replace("W", "?").encode(), "line 6, column 3"),
        ("a.map", MOVINGAI.replace("width 4", "width 5000").encode(), "4096"),
        ("a.yaml", ROS.replace("resolution: 0.5\n", "").encode(), "resolution"),
        ("a.yaml", ROS.replace("0.5", "nan").encode(), "resolution"),
        ("a.yaml", ROS.replace("a.png", "b.png").encode(), "image"),
        ("a.yaml", b"!!python/object/apply:os.getcwd []", "not a ROS map"),
    ],
)
def test_bad_files_name_their_cause(ros_folder, name, content, message):
    (ros_folder / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        grid(ros_folder / name)


@given(st.data())
def test_any_edit_gives_a_world_or_a_value_error(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("edited")
    Image.new("L", (3, 3), 254).save(folder / "a.png")
    samples = {"a.txt": TEXT, "a.map": MOVINGAI, "a.yaml": ROS, "a.scen": SCENARIO}
    for name, text in samples.items():
        at, cut = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 3))
        typed = data.draw(st.text(max_size=3) | st.text("\n.#SG-0[]:&*", max_size=4))
        path = saved(folder, name, text[:at] + typed + text[at + cut :])
        with suppress(ValueError):
            if name == "a.scen":
                assert list(run_scenarios(read_scenarios(path), MOVINGAI))
            else:
                assert bellgym.plan(grid(path)).length >= 1


def test_a_ros_map_gives_paths_in_metres(ros_folder):
    env = grid(saved(ros_folder, "a.yaml", ROS))
    assert np.argwhere(env.unwrapped.task.tiles == WALL).tolist() == [[0, 3], [2, 0]]
    assert bellgym.plan(env).world_xy[[0, -1]].tolist() == [[1.25, 3.25], [2.75, 2.25]]
    assert env.unwrapped.cell_at(2.6, 2.1) == (2, 3)
    turned = grid(saved(ros_folder, "a.yaml", ROS.replace("2, 0]", f"2, {np.pi / 2}]")))
    np.testing.assert_allclose(bellgym.plan(turned).world_xy[0], [1 - 1.25, 2 + 0.25])
    assert turned.unwrapped.cell_at(-0.25, 2.25) == (0, 0)


def test_public_ros_maps(data):
    for name, expected in json.loads((data / "ros/expected.json").read_text()).items():
        tiles = load_layout(data / "ros" / name / f"{name}.yaml").tiles
        assert tiles.shape == (expected["height"], expected["width"])
        assert (tiles == WALL).sum() == expected["occupied"] + expected["pixels_205"]
        if rows := expected.get("occupied_rows_bottom_first"):
            assert (tiles[::-1] == WALL).tolist() == [[c == "#" for c in row] for row in rows]


def statuses(path, every=1):
    scenarios = read_scenarios(path)
    return Counter(
        row.status for row in run_scenarios(scenarios[::every], find_map(path, scenarios))
    )


def test_public_scenarios(data):
    paths = sorted((data / "movingai").glob("*.scen"))
    assert len(paths) == 6
    # Four rows run from tree to tree, and one in water has a shorter way than the file says.
    glaive = {"ok": 1275, "blocked": 4, "mismatch": 1}
    for path in paths:
        found = statuses(path, every=40 if "maze512" in path.name else 1)
        assert found == (glaive if "glaive" in path.name else {"ok": found.total()})
    assert statuses(data / "movingai/mismatched/battleground.map.scen", every=10)["mismatch"] > 0


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("negate: 0", "negate: No"),
        ("negate: 0", "negate:\tfalse"),
        ("negate: 0", "negate: 0\nrooms:\n  - {name: hall, doors: [[1, 2]]}"),
        ("2, 0]", "2, -nan]"),
        ("a.png", "/home/someone/maps/a.png"),
        ("a.png", r"C:\maps\a.png"),
        ("a.png", "deep.png"),
    ],
)
def test_ros_descriptions_as_people_have_them(ros_folder, old, new):
    with Image.open(ros_folder / "a.png") as picture:
        Image.fromarray(np.asarray(picture) * np.uint16(257)).save(ros_folder / "deep.png")
    clean = load_layout(saved(ros_folder, "a.yaml", ROS))
    changed = load_layout(saved(ros_folder, "a.yaml", ROS.replace(old, new)))
    assert (changed.tiles.tolist(), changed.frame) == (clean.tiles.tolist(), clean.frame)
    assert changed.unknown.tolist() == clean.unknown.tolist()


@pytest.mark.parametrize(
    ("pixels", "change", "expected"),
    [
        ([255, 254, 0], ("0.196", "0.0"), ".?#"),
        ([204, 203, 103, 102], ("0.65\nfree_thresh: 0.196", "0.6\nfree_thresh: 0.2"), ".??#"),
        ([(255, 255, 0), (255, 0, 0), (0, 255, 0)], ("", ""), ".#?"),
        ([0, 1, 100, 101], ("negate: 0", "negate: 1\nmode: raw"), ".##?"),
    ],
)
def test_pixels_are_read_as_nav2_reads_them(tmp_path, pixels, change, expected):
    Image.fromarray(np.array([pixels], np.uint8)).save(tmp_path / "a.png")
    layout = load_layout(saved(tmp_path, "a.yaml", ROS.replace(*change)))
    assert (
        "".join(np.select([layout.unknown, layout.tiles == WALL], ["?", "#"], ".")[0]) == expected
    )


def test_a_scenario_in_water_stays_in_the_water(tmp_path):
    lake = "type octile\nheight 3\nwidth 3\nmap\nW.W\nWWW\n...\n"
    rows = "version 1\n0 a.map 3 3 0 0 2 0 4\n0 a.map 3 3 1 0 2 0 1\n"
    verdicts = run_scenarios(read_scenarios(saved(tmp_path, "a.scen", rows)), lake)
    assert [verdict.status for verdict in verdicts] == ["ok", "blocked"]


def test_a_picture_is_never_told_to_become_text(ros_folder):
    with pytest.raises(ValueError, match="not a text file"):
        read_scenarios(ros_folder / "a.png")
    (ros_folder / "a.png").write_bytes((ros_folder / "a.png").read_bytes()[:50])
    with pytest.raises(ValueError, match="cannot be read as a picture"):
        grid(ros_folder / "a.png")
