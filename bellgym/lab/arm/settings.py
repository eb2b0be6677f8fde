"""The side panel of the Arm view, and the scene that it describes."""

from typing import Any

from bellgym.lab.arm.obstacles import Obstacle, as_tables
from bellgym.lab.form import Form

_MOVES = {"all": "Both joints", "single": "One joint"}


def _ask_arm(form: Form) -> dict[str, Any]:
    links = [
        form.number(f"length_{k}", f"Link {k} length", usual, low=0.1, high=10)
        for k, usual in enumerate((1.0, 0.8))
    ]
    radius = form.number("radius", "Link radius", 0.04, low=0, high=1)
    ranges: list[Any] = []
    for k in range(2):
        meaning = "The joint stays within so many degrees of 0. Without a limit, it turns freely."
        limit = form.number(f"limit_{k}", f"Joint {k} limit", low=5, high=180, help=meaning)
        form.explain_blank(f"limit_{k}", "none, or degrees")
        ranges.append("free" if limit is None else [-limit, limit])
    return {"links": links, "radius": radius, "limits_deg": ranges}


def _ask_pose(form: Form, end: str) -> list[float]:
    return [
        form.number(f"{end}_{k}", f"{end.capitalize()}, joint {k}", 0, low=-180, high=180)
        for k in range(2)
    ]


def ask_scene(form: Form, obstacles: list[Obstacle]) -> tuple[dict[str, Any], str, bool]:
    """A scene as `RobotArm-v0` takes it, the env's `moves`, and whether to shorten the path."""
    form.section = "Arm"
    arm = _ask_arm(form)
    form.section = "Poses, in degrees"
    scene: dict[str, Any] = {f"{end}_deg": _ask_pose(form, end) for end in ("start", "goal")}
    form.section = "Planning"
    meaning = "The lattice has so many poses in a full turn of each joint."
    resolution = form.number("resolution", "Resolution", 72, low=3, high=240, help=meaning)
    meaning = "How far the links must stay from every obstacle."
    clearance = form.number("clearance", "Clearance", 0, low=0, high=1, help=meaning)
    moves = form.choice("moves", "A move turns", _MOVES, "all")
    meaning = "Pull the path taut, with certified shortcuts that leave the lattice."
    shorten = form.flag("shorten", "Shorten the path", True, help=meaning)
    scene |= {"resolution": resolution, "clearance": clearance, "arm": arm}
    return scene | {"obstacles": as_tables(obstacles)}, moves, shorten
