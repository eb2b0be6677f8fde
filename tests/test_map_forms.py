"""One map, in the many forms in which people have it."""

import csv
import io
import json
import pickle
import textwrap
from contextlib import nullcontext, suppress

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from helpers import grid
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

import bellgym
from bellgym.envs.grid.layout import letters_of
from bellgym.envs.grid.loading import load_layout
from bellgym.experiments import load_study

WALLS = arrays(bool, st.tuples(st.integers(2, 6), st.integers(3, 7)))
MAZE = np.array([[0, 1, 0], [0, 1, 0], [0, 0, 0], [1, 0, 1]], bool)


def read(layout, **options):
    return letters_of(load_layout(layout, **options).tiles)


def drawn(walls, wall="#", free="."):
    return ["".join(row) for row in np.where(walls, wall, free)]


def by_savetxt(walls, **options):
    np.savetxt(text := io.StringIO(), walls, **options)
    return text.getvalue()


def by_csv(rows, **options):
    csv.writer(text := io.StringIO(), **options).writerows(rows)
    return text.getvalue()


@given(WALLS)
def test_every_spelling_gives_the_same_map(walls):
    walls[0, 0], walls[-1, -1] = False, True
    numbers, letters = walls.astype(int), [list(row) for row in drawn(walls)]
    labelled = [["", *range(walls.shape[1])], *([k, *row] for k, row in enumerate(numbers))]
    forms = [
        *(walls, numbers, numbers.astype("f4"), np.asfortranarray(walls), numbers.astype(object)),
        *(walls.tolist(), numbers.tolist(), letters, np.array(letters), np.array(letters, "S")),
        *(drawn(walls, "1", "0"), drawn(walls, "#", "f"), np.array(drawn(walls), "S")),
        *(str(walls), repr(walls), str(numbers * 1.0), repr(numbers.astype("u1")), str(letters)),
        *(repr(np.array(letters, "S")), str(drawn(walls)), f"maze = {numbers.tolist()}\n"),
        *(json.dumps(walls.tolist(), indent=2), json.dumps(drawn(walls), indent=2)),
        *(str([list(row) for row in array]) for array in (walls, numbers, np.array(letters))),
        by_savetxt(walls),
        by_savetxt(walls, header="My maze\n\n2 rooms", footer="end", delimiter=","),
        by_savetxt(walls, fmt="%3d"),
        by_savetxt(walls, fmt="%.1f", delimiter=";").replace(".", ","),
        by_savetxt(np.array(letters), fmt="%s"),
        by_csv(numbers, delimiter="\t"),
        by_csv(letters, delimiter=";", quoting=csv.QUOTE_ALL),
        by_csv([*([*row, ""] for row in numbers), [""] * (walls.shape[1] + 1)]),
        by_csv(np.where(walls, "#", "")),
        by_csv(np.where(walls, "TRUE", "FALSE")),
        by_csv(labelled),
        by_csv(row[1:] for row in labelled),
        "\n" + textwrap.indent("\n".join(drawn(walls)), " " * 8) + "\n    ",
        np.where(walls, 0, 255).astype(np.uint8),
        Image.fromarray(~walls),
    ]
    for form in forms:
        assert read(form) == drawn(walls), form


@given(WALLS, st.booleans())
def test_spaces_are_read_in_place_or_refused(walls, stripped):
    walls[0, 0] = walls[-1, -1] = True
    rows = drawn(walls, free=" ")
    assert read(rows) == read("\n".join(rows)) == drawn(walls)
    text = "\n".join(row.rstrip() if stripped else row for row in rows)
    for form in (text, "\n" + textwrap.indent(text, "    ", lambda _: True) + "\n    "):
        # Without its trailing spaces, a row may be blank, or the rows may look indented.
        is_clear = not stripped or (walls.any(axis=1).all() and walls[1:, :4].any())
        with nullcontext() if is_clear else suppress(ValueError):
            assert read(form) == drawn(walls)


@pytest.mark.parametrize(
    ("layout", "legend", "expected"),
    [
        ("S#\n  \nG#\n", None, ["S#", "..", "G#"]),
        ("   \nS#G\n   \n", None, ["...", "S#G", "..."]),
        ("S# \n #G", None, ["S#.", ".#G"]),
        ("S #\n# G", None, ["S.#", "#.G"]),
        (["  S", " #G"], None, ["..S", ".#G"]),
        (["S.#", "   ", "..G"], None, ["S.#", "...", "..G"]),
        ("S.#\n   \n..G", {" ": "."}, ["S.#", "...", "..G"]),
        ("  ####\n  S  # \n  ###G\n", None, ["####", "S..#", "###G"]),
        ("S.#\n\n   ..G \n", None, ["S.#", "..G"]),
        ("####\n    #S #\n    ##G#", None, ["####", "#S.#", "##G#"]),
        ("# # # #\n# S   #\n# # G #", None, ["####", "#S.#", "##G#"]),
        ("1111\n1  1\n1111", None, ["####", "#..#", "####"]),
        ("S\t\n\tG\n", None, ["S.", ".G"]),
        ("SFH\nFFG", None, ["S.H", "..G"]),
        ("SFFG", None, ["S..G"]),
        ('"SFH",\n"FFG",\n', None, ["S.H", "..G"]),
        ("[0 1; 0 0]", None, [".#", ".."]),
        ("0.0\n1.0\n", None, [".", "#"]),
        ("   0  1  2\n0  0  0  1\n1  0  0  0", None, ["..#", "..."]),
        ([["S", None, "#"], [np.nan, "", "G"]], None, ["S.#", "..G"]),
        ("%%%%\n%P.%\n% %%", {"%": "#", "P": "S", ".": "G"}, ["####", "#SG#", "#.##"]),
        ([[2, 0, 1], [0, 0, 3]], {2: "S", "3": "g"}, ["S.#", "..G"]),
        (np.array([[0, 100], [-1, 0]]), {100: "#", -1: "#"}, [".#", "#."]),
        (np.array([[0, 255]], np.uint8), {255: "#"}, [".#"]),
        (np.array([[1, np.nan]]), {np.nan: "."}, ["#."]),
        ("1 1\n0 1", {0: "#", 1: "."}, ["..", "#."]),
        ("█·\n,·", {"█": "#", "·": ".", ",": "H"}, ["#.", "H."]),
        ("wall,floor\nfloor,floor", {"wall": "#", "floor": "."}, ["#.", ".."]),
    ],
)
def test_particular_forms(layout, legend, expected):
    assert read(layout, legend=legend) == expected


@pytest.mark.parametrize(
    ("layout", "options", "message"),
    [
        ("S.#\n   \n..G", {}, 'line 2 may be cells.*legend={" ": "."}'),
        ("S. \n .G", {}, "may be cells"),
        ("  S #\n    G", {}, "spaces before"),
        ("S #\n\n# G", {}, "line 2 is blank"),
        ("0,,1\n0,0,0", {}, 'line 1, column 2 is empty.*legend={"": "."}'),
        ("0 0 1\n0 0", {}, "ragged: line 2"),
        ("S #\n    # G\n    #  ", {}, "every row but the first"),
        ("\n S#\n  G\n", {}, "spaces before"),
        ("#N/A,0,1\n0,0,0", {}, "unknown letter '#N/A'"),
        (",0,1\n0,0,0", {}, "column 1 is empty"),
        ("a,b\n0,1", {}, "heading"),
        ("%%%\n%P%", {}, 'legend={"%": "#", "P": "S"}'),
        ([[2, 0, 1], [0, 0, 3]], {}, 'row 1, column 1.*legend={"2": "S", "3": "G"}'),
        (str(np.zeros((99, 99))), {}, "np.save"),
        ("[[0, 1], 0, [1, 0]]", {}, "not a plain list"),
        ("[[[0, 1]], [[1, 0]]]", {}, "not a plain list"),
        ([[[0], [1]]], {}, "rows of cells"),
        ('<?xml version="1.0"?>\n<robot/>', {}, "URDF"),
        ("0," * 5000 + "\n", {}, "4096"),
        ("0,0\n" * 5000, {}, "4096"),
        ("S.G", {"legend": {"x": "wall"}}, "one of our letters"),
        ("S.G", {"legend": {1: "#", "1.0": "."}}, "two meanings"),
        ("maze", {"legend": {"x": "#"}}, "legend applies only"),
        (Image.fromarray(MAZE.astype(np.uint8)), {}, "dark all over"),
        (Image.fromarray(np.kron(MAZE, np.ones((6, 6), bool))), {"shape": (3, 3)}, "partly wall"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_unclear_is_refused_with_what_settles_it(layout, options, message):
    with pytest.raises(ValueError, match=message):
        read(layout, **options)


@given(st.text(' \n\t,;"[]().#SG01e-%', max_size=24), st.sampled_from([None, {" ": "."}]))
def test_any_text_gives_a_map_or_a_value_error(text, legend):
    with suppress(ValueError):
        assert read(text + "\n", legend=legend)


def test_frozen_lakes():
    rows = generate_random_map(8, seed=1)
    lake = gym.make("FrozenLake-v1", desc=rows, is_slippery=False)
    for layout in (rows, lake.unwrapped.desc):
        assert bellgym.plan(grid(layout)).length == bellgym.plan(lake).length


def test_pictures_in_every_mode(tmp_path):
    grey = Image.fromarray(np.where(MAZE, 30, 220).astype(np.uint8))
    ink = np.zeros((*MAZE.shape, 4), np.uint8)
    ink[MAZE, 3] = 255
    turned = Image.Exif()
    turned[0x0112] = 6
    grey.rotate(90, expand=True).save(tmp_path / "turned.png", exif=turned)
    pictures = {
        "deep.png": Image.fromarray(np.asarray(grey) * np.uint16(257)),
        "deep.pgm": Image.fromarray(np.asarray(grey) * np.uint16(257)),
        "ink.png": Image.fromarray(ink),
        "palette.gif": grey.convert("P"),
        "bits.BMP": Image.fromarray(~MAZE),
        "colour.tif": grey.convert("RGB"),
    }
    for name, picture in pictures.items():
        picture.save(tmp_path / name)
    grey.save(tmp_path / "no_suffix", "png")
    for path in tmp_path.iterdir():
        with Image.open(path) as opened:
            assert read(path) == read(opened) == drawn(MAZE), path
    assert read(ink) == read(ink / 255) == drawn(MAZE)
    assert read(grey, legend={30: ".", 220: "#"}) == drawn(~MAZE)
    grey.resize((31, 42), Image.Resampling.NEAREST).save(tmp_path / "large.jpg")
    assert read(tmp_path / "large.jpg", shape=MAZE.shape) == drawn(MAZE)


def test_a_ros_picture_without_its_description_keeps_its_unexplored_cells():
    picture = Image.fromarray(np.array([[254, 0, 254], [205, 205, 205]], np.uint8))
    with pytest.raises(bellgym.NoPath, match='unknown="free"'):
        grid(picture, start=(0, 0), goal=(0, 2))


def test_npy_files_are_read_but_never_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    path = tmp_path / "map.npy"
    for array in (MAZE, MAZE.astype(">f8"), np.array(drawn(MAZE))):
        np.save(path, array)
        assert read(path) == drawn(MAZE)
    whole = path.read_bytes()
    np.save(path, np.array([[Trap()]]))
    for content in (path.read_bytes(), pickle.dumps(Trap()), whole[:-3], whole[:20], b""):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="no pickled"):
            read(path)
    assert not (tmp_path / "ran").exists()


def test_a_study_reads_its_map_with_each_legend(tmp_path):
    (tmp_path / "map.lay").write_text("Px.\n..G\n".replace("G", "E"))
    legends = [{"P": "S", "E": "G", "x": x} for x in "#H"]
    env = {"id": "GridWorld-v0", "layout": str(tmp_path / "map.lay"), "legend": {"sweep": legends}}
    study = load_study({"seeds": 1, "steps": 10, "env": env, "variants": [{}]})
    for setting, first_row in zip(study.settings, ("S#.", "SH."), strict=True):
        with pickle.loads(pickle.dumps(setting)).unpacked() as run:
            assert letters_of(grid(**run.env_options).unwrapped.task.ground.tiles)[0] == first_row


@pytest.mark.parametrize(
    "options",
    [
        {"cell_rewards": {(1, 1): 3, (np.int64(0), 2): np.float32(1)}},
        {"layout": MAZE, "wind": np.zeros(3, int), "goal": np.array([0, 2])},
        {"layout": np.array([[2, 0], [0, 3]]), "legend": {np.int64(2): "S", 3: "G"}},
        {"layout": "20\n03", "legend": {np.int64(2): "S", b"3": "G"}},
    ],
)
def test_a_spec_survives_json(options):
    env = grid(**options)
    assert gym.make(EnvSpec.from_json(env.spec.to_json())).unwrapped.P == env.unwrapped.P
    assert json.loads(gym.make_vec("GridWorld-v0", 2, **options).spec.to_json())
