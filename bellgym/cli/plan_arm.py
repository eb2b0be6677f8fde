"""`bellgym plan` for an arm's scene."""

from pathlib import Path
from typing import Any

from bellgym.cli import common
from bellgym.core.files import new_files


def plan_arm(
    options: dict[str, Any], metric: str, shorten: bool, out: Path | None, as_json: bool
) -> None:
    """Write the plan as a table, a picture and an animation; without a path, only the picture."""
    from bellgym import NoPath, planning
    from bellgym.envs.arm.ends import InCollision
    from bellgym.envs.arm.sampling import SAMPLING_KEYS
    from bellgym.experiments.run import make_env
    from bellgym.plots.arm import overview, save_animation, workspace

    name = f"plan-{Path(str(options.get('scene', 'arm'))).stem}"
    planning_options = {key: options[key] for key in SAMPLING_KEYS if key in options}
    options = {key: value for key, value in options.items() if key not in SAMPLING_KEYS}
    if shorten:  # Otherwise each planner has its own default.
        planning_options["shorten"] = True
    try:
        env = make_env("RobotArm-v0", options)
        found: Any = planning.plan(env, metric, **planning_options)
    except (InCollision, NoPath) as error:
        scene = error.scene if isinstance(error, InCollision) else None
        figure: Any = workspace(scene).figure if scene else overview(env)
        with new_files(common.output_folder(out, name), ["scene.png"]) as (picture,):
            figure.savefig(picture)
        raise type(error)(f"{error} {picture} shows the scene.") from None
    folder = common.output_folder(out, name)
    with new_files(folder, ["path.csv", "path.png", "path.gif"]) as (table, picture, animation):
        data, lines = export_motion(env, found, table)
        with common.keeping("path", table):
            overview(env, found).savefig(picture)
            save_animation(env, found, animation)
    data |= {"length": found.length, "actions": found.actions.tolist(), "out": folder}
    data |= {"table": table, "picture": picture, "animation": animation}
    lines["Length"] = f"{found.length:.6g} {'steps' if metric == 'steps' else 'degrees'}"
    common.show(as_json, data, lines | {"Wrote": f"{table}, {picture}, {animation}"})


def export_motion(env: Any, motion: Any, table: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """Write the waypoints as a table. Returns what to show."""
    from bellgym.experiments.tables import write_csv

    arm, angles = motion.scene.arm, motion.angles_deg.tolist()
    write_csv(
        table,
        [f"joint_{j}_{'m' if x else 'deg'}" for j, x in zip(arm.joints, arm.slides, strict=True)],
        angles,
    )
    tool = arm.tool_position(angles[-1]).tolist()
    data = {"joints": arm.joints, "angles_deg": angles, "tool": tool, "planner": motion.method}
    is_asked = env.spec.kwargs.get("method") == "sampling"
    cause = "as asked" if is_asked else "since the lattice does not fit in memory"
    lines = {"Planner": f"sampling (RRT-Connect), {cause}"}
    if motion.method == "lattice":
        space = env.get_wrapper_attr("configuration_space")
        steps = ", ".join(dict.fromkeys(map("{:g}{}".format, space.steps, arm.units)))
        lines = {"Lattice": f"{' × '.join(map(str, space.axes.shape))} poses, in steps of {steps}"}
    return data, lines | {
        "Waypoints": len(angles),
        "Tool ends at": ", ".join(f"{round(x, 9):z.4g}" for x in tool),
    }
