"""`bellgym plan`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from bellgym.cli import common
from bellgym.cli.common import Json, Layout, Out
from bellgym.cli.options import env_and_options, for_the_env
from bellgym.cli.plan_arm import plan_arm
from bellgym.core.files import new_files

_MOST_LISTED = 20


def plan(
    context: typer.Context,
    source: Annotated[
        str,
        typer.Argument(
            help="A map or an arm's scene, as a file or by name; or a MovingAI .scen file."
        ),
    ],
    layout: Layout = None,
    metric: Annotated[str, typer.Option(help="euclidean or steps.")] = "euclidean",
    shorten: Annotated[
        bool, typer.Option("--shorten", help="Pull the path taut, at any angle.")
    ] = False,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Find shortest paths.

    Other options go to the env: --moves 8, --goal 3 4, --goal-position 1 0.5 --goal-tolerance 0.1.
    On a ROS map, --start-xy 2.0 2.0 and --goal-xy 25.0 10.0 are in metres.
    """
    common.collect_less_garbage()
    with common.announcing_compilation():
        if Path(source).suffix.lower() == ".scen":
            if context.args or shorten or metric != "euclidean":
                raise ValueError("A scenario file takes only --layout, --out and --json.")
            _run_scenarios(Path(source), layout, out, as_json)
            return
        env_id, options = env_and_options(source, context.args, layout)
        options = for_the_env(options)
        if env_id == "RobotArm-v0":
            plan_arm(options, metric, shorten, out, as_json)
        elif env_id != "GridWorld-v0":
            raise ValueError("plan takes a map or an arm.")
        else:
            _plan_on_map({"layout": "empty"} | options, metric, shorten, out, as_json)


def _plan_on_map(
    options: dict[str, Any], metric: str, shorten: bool, out: Path | None, as_json: bool
) -> None:
    from bellgym import planning
    from bellgym.experiments.run import make_env
    from bellgym.experiments.tables import write_csv
    from bellgym.plots.paths import path_figure

    env: Any = make_env("GridWorld-v0", options)
    found: Any = planning.plan(env, metric, shorten=shorten)
    header, rows = ["row", "col"], (found.waypoints if shorten else found.path).tolist()
    if found.world_xy is not None:
        header += ["x", "y"]
        rows = [cell + point for cell, point in zip(rows, found.world_xy.tolist(), strict=True)]
    folder = common.output_folder(out, f"plan-{Path(options['layout']).stem}")
    length = f"{found.length:.6g} {'steps' if metric == 'steps' else 'cells'}"
    if found.length_m is not None:
        length = f"{found.length_m:.6g} m ({length})"
    title = f"{'Shortened' if shorten else 'Shortest'} path: {length}"
    with new_files(folder, ["path.csv", "path.png"]) as (table, picture):
        write_csv(table, header, rows)
        with common.keeping("path", table):
            path_figure(env, found, title).savefig(picture)
    defaults = sorted(env.unwrapped.task.unmarked)
    data = {"length": found.length, "length_m": found.length_m}
    data |= {"path": rows, "actions": found.actions.tolist()}
    data |= {"default_ends": defaults, "out": folder, "table": table, "picture": picture}
    ends = {"start": rows[0], "goal": rows[-1]}
    lines = {end.title(): _place(end, row, end in defaults) for end, row in ends.items()}
    common.show(as_json, data, lines | {"Length": length, "Wrote": f"{table}, {picture}"})


def _place(end: str, row: list[float], is_default: bool) -> str:
    text, option = f"row {row[0]:g}, column {row[1]:g}", f"--{end}"
    if row[2:]:
        text, option = f"{text}, at x = {row[2]:.6g} m, y = {row[3]:.6g} m", f"--{end}-xy"
    return text + f" (a default, since the map marks none; choose with {option})" * is_default


def _run_scenarios(path: Path, layout: str | None, out: Path | None, as_json: bool) -> None:
    from bellgym.core.progress import progress
    from bellgym.envs.grid.scenarios import find_map, read_scenarios, run_scenarios
    from bellgym.experiments.tables import write_csv

    scenarios, rows = read_scenarios(path), []
    verdicts = run_scenarios(scenarios, layout or find_map(path, scenarios))
    with progress("Planning", len(scenarios), len(scenarios) > 500) as advance:
        for scenario, status, length, detail in verdicts:
            rows.append((scenario.row, status, length, scenario.optimal_length, detail))
            advance(1)
    header = ("row", "status", "length", "expected", "detail")
    with new_files(common.output_folder(out, f"plan-{path.stem}"), ["scenarios.csv"]) as (table,):
        write_csv(table, header, rows)

    counts = Counter(row[1] for row in rows)
    problems = [row for row in rows if row[1] != "ok"]
    lines = {
        f"Row {row}": f"{status}: {detail}" for row, status, *_, detail in problems[:_MOST_LISTED]
    }
    if len(problems) > _MOST_LISTED:
        lines["..."] = f"and {len(problems) - _MOST_LISTED:,} more"
    lines["Rows"] = ", ".join(f"{count:,} {status}" for status, count in counts.most_common())
    if mismatched := counts["mismatch"] + counts["no path"]:
        lines["Mismatch"] = "the scenario seems made for another map, or another version of it"
    listed = [dict(zip(header, row, strict=True)) for row in rows]
    data = {"counts": counts, "rows": listed, "table": table}
    common.show(as_json, data, lines | {"Wrote": table})
    if mismatched:
        raise typer.Exit(1)
