"""MovingAI scenario files: pairs of start and goal, each with its optimal length."""

import math
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from bellgym.core.errors import NoPath
from bellgym.core.files import PathLike, read_text
from bellgym.envs.grid.env import GridWorldEnv
from bellgym.envs.grid.layout import WALL, Cell
from bellgym.envs.grid.task import GridTask

_ONLY_WATER = {"W": ".", ".": "#", "G": "#", "S": "#"}


class Scenario(NamedTuple):
    """One row. Rows count from 1, after the version line; cells are (row, col)."""

    row: int
    map_name: str
    shape: tuple[int, int]
    start: Cell
    goal: Cell
    optimal_length: float


class Verdict(NamedTuple):
    """How a row came out: "ok", "blocked", "no path" or "mismatch"."""

    scenario: Scenario
    status: str
    length: float | None = None
    detail: str = ""


def read_scenarios(path: PathLike) -> list[Scenario]:
    """The rows of a `.scen` file."""
    lines = enumerate(read_text(path, max_megabytes=50).split("\n"), 1)
    rows = [(number, line.split()) for number, line in lines if line.strip()]
    if len(rows) < 2 or " ".join(rows[0][1]).lower() not in ("version 1", "version 1.0"):
        raise ValueError(f'{path} must have the line "version 1", and then at least one row.')
    scenarios = []
    for row, (number, words) in enumerate(rows[1:], 1):
        try:
            width, height, start_x, start_y, goal_x, goal_y = map(int, words[-7:-1])
            if len(words) < 9 or not 0 <= (length := float(words[-1])) < math.inf:
                raise ValueError
        except ValueError:
            raise ValueError(
                f"{path}, line {number}: expected bucket, map, width, height, start x, start y, "
                "goal x, goal y and length."
            ) from None
        name = PureWindowsPath(" ".join(words[1:-7])).name
        ends = (start_y, start_x), (goal_y, goal_x)
        scenarios.append(Scenario(row, name, (height, width), *ends, length))
    return scenarios


def find_map(scenario_path: Path, scenarios: list[Scenario]) -> Path:
    """The map that the rows name, beside the scenario file. The folder that they name is stale."""
    if len(names := {scenario.map_name for scenario in scenarios}) > 1:
        raise ValueError(f"{scenario_path} names several maps: {', '.join(sorted(names))}.")
    path = scenario_path.parent / names.pop()
    if not path.is_file():
        raise ValueError(f"There is no map {path}. Name the map with --layout.")
    return path


def _is_open(task: GridTask, cell: Cell) -> bool:
    rows, columns = task.tiles.shape
    return 0 <= cell[0] < rows and 0 <= cell[1] < columns and bool(task.tiles[cell] != WALL)


def run_scenarios(scenarios: list[Scenario], layout: PathLike) -> Iterator[Verdict]:
    """Plan each row with eight moves, and compare the length with the file's."""
    on_land = GridWorldEnv(layout, moves=8, goal=[]).maze

    @cache
    def in_water() -> GridTask | None:
        """Water can be crossed, but not entered from land."""
        try:
            return GridWorldEnv(layout, legend=_ONLY_WATER, moves=8, goal=[]).maze
        except ValueError:  # The map has no water.
            return None

    for scenario in scenarios:
        _, _, (height, width), start, goal, expected = scenario
        ends, task = {"start": start, "goal": goal}, on_land
        if not _is_open(on_land, start) and (water := in_water()) and _is_open(water, start):
            task = water
        if (height, width) != task.tiles.shape:
            sizes = "the row is for a {}×{} map, not {}×{}".format(height, width, *task.tiles.shape)
            yield Verdict(scenario, "mismatch", detail=sizes)
        elif blocked := [
            f"the {name} (x={x}, y={y}) is blocked"
            for name, (y, x) in ends.items()
            if not _is_open(task, (y, x))
        ]:
            yield Verdict(scenario, "blocked", detail=" and ".join(blocked))
        else:
            try:
                length = task.shortest_path("euclidean", start=start, goal=goal).length
            except NoPath:
                yield Verdict(scenario, "no path", detail=f"the file says {expected:g}")
                continue
            allowance = max(1e-5 * expected, 0.00501)  # Files round their lengths.
            if abs(length - expected) <= allowance:
                yield Verdict(scenario, "ok", length)
            else:
                detail = f"{length:g}, but the file says {expected:g}"
                yield Verdict(scenario, "mismatch", length, detail)
