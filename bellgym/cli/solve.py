"""`bellgym solve`."""

from typing import TYPE_CHECKING, Annotated

import typer

from bellgym.cli import common
from bellgym.cli.common import Json, Layout, Out

if TYPE_CHECKING:
    from bellgym.core.world import Env
    from bellgym.planning import Solution

_ARROWS = ("↖↑↗", "←·→", "↙↓↘")
_MOST_PRINTED = 40  # rows or columns


def solve(
    context: typer.Context,
    env_id: Annotated[
        str, typer.Argument(help="One of our ids, or a toy_text id.")
    ] = common.DEFAULT_ENV,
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
    from bellgym import planning, plots
    from bellgym.experiments.run import make_env

    with common.announcing_compilation():
        env_id, options = common.env_and_options(env_id, context.args, layout)
        env = make_env(env_id, options)
        solution = planning.solve(env, gamma, method, tolerance, theta=theta)
    picture = common.output_folder(out, f"solve-{env_id}") / "solution.png"
    plots.policy_figure(env, solution).savefig(picture)
    data = {name: getattr(solution, name) for name in ("value", "error_bound", "gamma", "method")}
    if as_json:
        data |= {"values": solution.values.tolist(), "policy": solution.policy.tolist()}
    else:
        print(_as_text(env, solution), end="\n\n")
    lines = {
        "Optimal value": f"{solution.value:.6g} from the start, at gamma={gamma}",
        "Error bound": f"{solution.error_bound:.1e}, by {solution.method}",
        "Wrote": picture,
    }
    common.show(as_json, data | {"picture": picture}, lines)


def _as_text(env: "Env", solution: "Solution") -> str:
    import numpy as np

    from bellgym.envs.grid.layout import LETTERS
    from bellgym.plots.grid import map_of

    values, policy, found = solution.values, solution.policy, map_of(env)
    if not found or max(found.tiles.shape) > _MOST_PRINTED:
        states = (~solution.model.terminal).nonzero()[0]
        rows = [f"{s:>7} {values[s]:>10.4g} {policy[s]:>7}" for s in states[:20]]
        more = [f"... and {len(states) - 20:,} more; --json has them all."] * (len(states) > 20)
        return "\n".join(["  state      value  action", *rows, *more])
    columns, numbers, arrows = found.tiles.shape[1], [], []
    states = found.arrange(np.arange(found.tiles.size)).ravel()
    for state, tile in zip(states, found.tiles.flat, strict=True):
        down, right = found.moves[policy[state]]
        numbers.append(LETTERS[tile] if tile else f"{values[state]:.3g}")
        arrows.append(LETTERS[tile] if tile else _ARROWS[down + 1][right + 1])
    return "\n\n".join(
        "\n".join(
            " ".join(cell.rjust(max(map(len, cells))) for cell in cells[first : first + columns])
            for first in range(0, len(cells), columns)
        )
        for cells in (numbers, arrows)
    )
