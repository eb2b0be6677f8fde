"""`bellgym solve`."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bellgym import NoPath
from bellgym.cli import common
from bellgym.cli.common import EnvName, Json, Layout, Out
from bellgym.cli.console import as_printed
from bellgym.cli.options import env_and_options, for_the_env
from bellgym.cli.plan_arm import export_motion
from bellgym.core.files import new_files

if TYPE_CHECKING:
    from bellgym.core.world import Env
    from bellgym.planning import Solution

_ARROWS = ("↖↑↗", "←·→", "↙↓↘")
_MOST_PRINTED = 40  # rows or columns


def solve(
    context: typer.Context,
    env_name: EnvName = common.DEFAULT_ENV,
    layout: Layout = None,
    gamma: Annotated[float, typer.Option(help="The discount.")] = 0.99,
    method: Annotated[
        str, typer.Option(help="auto, value_iteration, q_iteration or policy_iteration.")
    ] = "auto",
    tolerance: Annotated[float, typer.Option(help="The largest error in any value.")] = 1e-6,
    theta: Annotated[float | None, typer.Option(help="Policy evaluation's threshold.")] = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Print and draw the optimal values and policy. The env's arguments are options too."""
    common.collect_less_garbage()
    from bellgym import planning, plots
    from bellgym.experiments.run import make_env

    with common.announcing_compilation():
        env_id, options = env_and_options(env_name, context.args, layout)
        env: Any = make_env(env_id, for_the_env(options))
        solution = planning.solve(env, gamma, method, tolerance, theta=theta)
    data = {name: getattr(solution, name) for name in ("value", "error_bound", "gamma", "method")}
    lines = {
        "Optimal value": f"{solution.value:.6g} from the start, at gamma={gamma}",
        "Error bound": f"{solution.error_bound:.1e}, by {solution.method}",
    }
    if solution.notes:
        data["notes"], lines["Note"] = solution.notes, " ".join(solution.notes)
    motion = None
    if is_arm := env_id.endswith("RobotArm-v0"):
        with suppress(NoPath):  # The rewards may make it best never to arrive.
            motion = env.unwrapped.task.motion_through(solution.path())
    names = {"picture": "solution.png"} | ({"table": "path.csv"} if motion else {})
    with new_files(common.output_folder(out, f"solve-{env_id}"), list(names.values())) as paths:
        files = dict(zip(names, paths, strict=True))
        if motion:
            more_data, more_lines = export_motion(env, motion, files["table"])
            data, lines = data | more_data, lines | more_lines
        plots.policy_figure(env, solution).savefig(files["picture"])
    if as_json:
        data |= {"values": solution.values.tolist(), "policy": solution.policy.tolist()}
    elif text := _as_text(env, solution, list_states=not is_arm):
        print(text, end="\n\n")
    common.show(as_json, data | files, lines | {"Wrote": ", ".join(map(str, files.values()))})


def _as_text(env: "Env", solution: "Solution", list_states: bool) -> str:
    import numpy as np

    from bellgym.envs.grid.layout import LETTERS
    from bellgym.plots.maps import map_of

    values, policy, found = solution.values, solution.policy, map_of(env)
    if not found or max(found.tiles.shape) > _MOST_PRINTED:
        states = (~solution.model.terminal).nonzero()[0]
        rows = [f"{s:>7} {values[s]:>10.4g} {policy[s].round(4)!s:>7}" for s in states[:20]]
        more = [f"... and {len(states) - 20:,} more; --json has them all."] * (len(states) > 20)
        return "\n".join(["  state      value  action", *rows, *more]) * list_states
    columns, numbers, arrows = found.tiles.shape[1], [], []
    states = found.arrange(np.arange(found.tiles.size)).ravel()
    for state, tile in zip(states, found.tiles.flat, strict=True):
        down, right = found.moves[policy[state]]
        numbers.append(LETTERS[tile] if tile else f"{values[state]:.3g}")
        arrows.append(LETTERS[tile] if tile else as_printed(_ARROWS[down + 1][right + 1]))
    return "\n\n".join(
        "\n".join(
            " ".join(cell.rjust(max(map(len, cells))) for cell in cells[first : first + columns])
            for first in range(0, len(cells), columns)
        )
        for cells in (numbers, arrows)
    )
