"""`bellgym plan` for an arm's scene."""

from pathlib import Path
from typing import Any

from bellgym.cli import common


def plan_arm(
    options: dict[str, Any], metric: str, shorten: bool, out: Path | None, as_json: bool
) -> None:
    """Write the plan as a table, a picture and an animation; without a path, only the picture."""
    from bellgym import NoPath, planning
    from bellgym.envs.arm.ends import InCollision
    from bellgym.experiments.run import make_env
    from bellgym.plots.arm import overview, save_animation, workspace

    name = f"plan-{Path(str(options.get('scene', 'arm'))).stem}"
    try:
        env = make_env("RobotArm-v0", options)
        found: Any = planning.plan(env, metric, shorten=shorten)
    except (InCollision, NoPath) as error:
        figure: Any = workspace(error.scene).figure if hasattr(error, "scene") else overview(env)
        figure.savefig(picture := common.output_folder(out, name) / "scene.png")
        raise type(error)(f"{error} {picture} shows the scene.") from None
    folder = common.output_folder(out, name)
    table, picture, animation = (folder / f"path.{suffix}" for suffix in ("csv", "png", "gif"))
    data, lines = export_motion(env, found, table)
    overview(env, found).savefig(picture)
    save_animation(env, found, animation)
    data |= {"length": found.length, "actions": found.actions.tolist(), "out": folder}
    lines["Length"] = f"{found.length:.6g} {'steps' if metric == 'steps' else 'degrees'}"
    common.show(as_json, data, lines | {"Wrote": f"{table}, {picture}, {animation}"})


def export_motion(env: Any, motion: Any, table: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """Write the waypoints in the form that is safe to interpolate. Returns what to show."""
    from bellgym.experiments.tables import write_csv

    arm, axes = motion.scene.arm, env.get_wrapper_attr("configuration_space").axes
    angles, unwrapped = motion.angles_deg.tolist(), motion.unwrapped_deg.tolist()
    write_csv(table, [f"joint_{joint}_deg" for joint in arm.joints], unwrapped)
    tool = arm.tool_position(angles[-1]).tolist()
    data = {"joints": arm.joints, "angles_deg": angles, "unwrapped_deg": unwrapped, "tool": tool}
    steps = ", ".join(dict.fromkeys(f"{step:g}°" for step in axes.spacing))
    return data, {
        "Lattice": f"{' × '.join(map(str, axes.shape))} poses, in steps of {steps}",
        "Waypoints": len(angles),
        "Tool ends at": ", ".join(f"{round(x, 9):z.4g}" for x in tool),
    }
