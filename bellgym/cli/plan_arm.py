"""`bellgym plan` for an arm's scene."""

from pathlib import Path
from typing import Any

from bellgym.cli import common


def plan_arm(options: dict[str, Any], metric: str, out: Path | None, as_json: bool) -> None:
    """Write the plan as a table, a picture and an animation; without a path, only the picture."""
    from bellgym import NoPath, planning
    from bellgym.experiments.run import make_env
    from bellgym.experiments.tables import write_csv
    from bellgym.plots.arm import overview, save_animation

    shorten = options.pop("shorten", False)
    env = make_env("RobotArm-v0", options)
    name = f"plan-{Path(str(options.get('scene', 'arm'))).stem}"
    try:
        found: Any = planning.plan(env, metric, shorten=shorten)
    except NoPath as error:
        picture = common.output_folder(out, name) / "scene.png"
        overview(env).savefig(picture)
        raise NoPath(f"{error} {picture} shows the scene.") from None

    folder = common.output_folder(out, name)
    table, picture, animation = (folder / f"path.{suffix}" for suffix in ("csv", "png", "gif"))
    joints, rows = env.get_wrapper_attr("scene").arm.joints, found.angles_deg.tolist()
    write_csv(table, [f"joint_{joint}_deg" for joint in joints], rows)
    overview(env, found).savefig(picture)
    save_animation(env, found, animation)
    data = {"length": found.length, "joints": joints, "angles_deg": rows}
    data |= {"actions": found.actions.tolist(), "out": folder}
    lines = {
        "Length": f"{found.length:.6g} {'steps' if metric == 'steps' else 'degrees'}",
        "Waypoints": len(rows),
        "Wrote": f"{table}, {picture}, {animation}",
    }
    common.show(as_json, data, lines)
