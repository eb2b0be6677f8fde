"""The map of a set-up: choosing it, painting on it, and taking it from a file."""

import tempfile
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import msgspec
import numpy as np

from bellgym.envs.grid.env import GridWorldEnv
from bellgym.envs.grid.generators import GENERATORS
from bellgym.envs.grid.layout import GOAL, LETTERS, START, Cell, letters_of
from bellgym.envs.grid.loading import LAYOUT_NAMES, load_layout
from bellgym.envs.grid.presets import PRESETS
from bellgym.lab.form import Form
from bellgym.lab.signatures import ask_arguments

MOST_SIDE = 100
_Row = Annotated[str, msgspec.Meta(max_length=MOST_SIDE, pattern=rf"\A[{LETTERS}]+\Z")]
_Rows = Annotated[list[_Row], msgspec.Meta(min_length=1, max_length=MOST_SIDE)]
Brush: TypeAlias = Literal[".", "#", "H", "C", "G", "S"]
REWARDS = ("step_reward", "goal_reward", "hole_reward", "cliff_reward", "bump_reward")


def _rules_for_drawing(preset: str, rows: list[str]) -> dict[str, Any]:
    """What is left of a preset once its map has been drawn on."""
    rules = dict(PRESETS[preset][1]) if preset in PRESETS else {}
    for replaced in ("changes", "goal", *["start"] * any("S" in row for row in rows)):
        rules.pop(replaced, None)
    return rules if any("G" in row for row in rows) else rules | {"goal": []}


def redrawn(options: dict[str, Any], preset: str, rows: list[str]) -> dict[str, Any]:
    """The env's arguments, with these rows in place of its map."""
    kept = {name: x for name, x in options.items() if name in (*REWARDS, "slip", "moves")}
    return {"layout": rows} | _rules_for_drawing(preset, rows) | kept


def ask_world(form: Form) -> dict[str, Any]:
    """The arguments of GridWorld. A layout is a known name or rows of letters, never a path."""
    form.section = "World"
    rows = form.data("drawing", _Rows)
    names = {name: name for name in LAYOUT_NAMES}
    layout = form.choice("layout", "Map", names, "empty", help="A preset, or a kind of map.")
    options: dict[str, Any] = {"layout": layout}
    if rows:
        form.controls["layout"].options.insert(0, (None, "your own"))
        form.controls["layout"].value = None
    elif layout in GENERATORS:
        sides = ("rows", "Rows"), ("columns", "Columns")
        options["shape"] = tuple(form.number(*x, 11, low=2, high=MOST_SIDE) for x in sides)
        if layout != "empty":
            options |= ask_arguments(form, GridWorldEnv, "", only=["wall_density"])
            form.explain_blank("wall_density", "the usual")
            options["layout_seed"] = form.number("layout_seed", "Layout seed", 0)
    options |= ask_arguments(form, GridWorldEnv, "", only=["slip"])
    if form.flag("diagonals", "Diagonal moves", help="Eight moves in place of four."):
        options["moves"] = 8
    form.section = "Rewards"
    options |= ask_arguments(form, GridWorldEnv, "", only=REWARDS)
    return redrawn(options, layout, rows) if rows else options


def rows_of(env: GridWorldEnv) -> list[str]:
    """The maze as it is now, with its start marked unless that is random."""
    tiles, starts = env.maze.tiles.copy(), env.exact_model().start_states
    if len(starts) == 1:
        tiles.flat[starts] = START
    return letters_of(tiles)


def painted(rows: list[str], cells: list[Cell], brush: Brush) -> list[str]:
    """The rows after a stroke. It moves the start or the goal, and never paints over them."""
    tiles = np.array([[LETTERS.index(letter) for letter in row] for row in rows])
    tile = LETTERS.index(brush)
    for row, column in cells:
        if not (0 <= row < len(rows) and 0 <= column < len(rows[0])):
            raise ValueError(f"The cell {row, column} is off the map.")
        if tiles[row, column] not in (START, GOAL):
            if tile in (START, GOAL):
                tiles[tiles == tile] = LETTERS.index(".")
            tiles[row, column] = tile
    return letters_of(tiles)


def read_upload(name: str, content: bytes) -> list[str]:
    """The rows of a map that the browser has sent, as text or as a picture."""
    with tempfile.TemporaryDirectory() as folder:
        # Without a suffix it is never taken for a ROS map, which would name a further file.
        (path := Path(folder, "map")).write_bytes(content)
        try:
            layout = load_layout(path)
        except ValueError as error:
            raise ValueError(str(error).replace(str(path), name)) from None
    if max(shape := layout.tiles.shape) > MOST_SIDE:
        raise ValueError(
            f"{name} has {shape[0]}×{shape[1]} cells. The lab shows at most "
            f"{MOST_SIDE}×{MOST_SIDE}."
        )
    return rows_of(GridWorldEnv(layout))
