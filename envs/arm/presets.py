"""Built-in arms and scenes, in the same form as a scene file. Lengths are in metres."""

from typing import Any


def _dh(*rows: tuple[float, float, float]) -> list[dict[str, float]]:
    return [{"d": d, "a": a, "alpha_deg": alpha} for d, a, alpha in rows]


def _circle(x: float, y: float, radius: float) -> dict[str, Any]:
    return {"type": "circle", "center": [x, y], "radius": radius}


def _polygon(*vertices: tuple[float, float]) -> dict[str, Any]:
    return {"type": "polygon", "vertices": vertices}


def _box(name: str, center: list[float], size: list[float]) -> dict[str, Any]:
    return {"type": "box", "name": name, "center": center, "size": size}


_LOCKED_WRIST = {3: 0, 4: 0, 5: 0}

# The tables are those of the Robotics Toolbox for Python. The radii are our own round figures.
ARMS: dict[str, dict[str, Any]] = {
    "puma560": {
        "dh": _dh(
            (0.67183, 0, 90),
            (0, 0.4318, 0),
            (0.15005, 0.0203, -90),
            (0.4318, 0, 90),
            (0, 0, -90),
            (0, 0, 0),
        ),
        "limits_deg": [[-limit, limit] for limit in (160, 110, 135, 266, 100, 266)],
        "locked_deg": _LOCKED_WRIST,
        "radius": 0.05,
    },
    "ur5": {
        "dh": _dh(
            (0.089159, 0, 90),
            (0, -0.425, 0),
            (0, -0.39225, 0),
            (0.10915, 0, 90),
            (0.09465, 0, -90),
            (0.0823, 0, 0),
        ),
        "locked_deg": _LOCKED_WRIST,
        "radius": 0.04,
    },
}

#: Cylinders that enclose the real base and each real link: two ends and a radius, in the frame of
#: the joint that turns it. They were fitted to the collision meshes of ROS-Industrial's UR5.
HOUSINGS: dict[str, list[list[tuple[Any, ...]]]] = {
    "ur5": [
        [((0, 0, -0.004), (0, 0, 0.022), 0.075), ((0, 0, 0.009), (0, 0.111, 0.009), 0.013)],
        [((0, 0, 0.023), (0, 0, 0.159), 0.061), ((0, 0, 0.089), (0, -0.072, 0.089), 0.061)],
        [
            ((0, 0, 0.07), (0, 0, 0.206), 0.064),
            ((0, 0, 0.136), (-0.425, 0, 0.136), 0.06),
            ((-0.425, 0, 0.07), (-0.425, 0, 0.206), 0.064),
        ],
        [
            ((0, 0, -0.042), (0, 0, 0.072), 0.061),
            ((0, 0, 0.016), (-0.392, 0, 0.016), 0.047),
            ((-0.392, 0, -0.042), (-0.392, 0, 0.072), 0.041),
        ],
        [((0, 0, 0.062), (0, 0, 0.15), 0.04), ((0, -0.049, 0.109), (0, 0.058, 0.109), 0.04)],
        [((0, 0, 0.048), (0, 0, 0.135), 0.04), ((0, -0.058, 0.095), (0, 0.049, 0.095), 0.04)],
        [((0, 0, 0.046), (0, 0, 0.0825), 0.044)],
    ]
}

_CLUTTER = [
    _circle(1.2, 0.7, 0.22),
    _circle(-0.4, 1.45, 0.2),
    _circle(-1.35, -0.75, 0.2),
    _circle(0.45, -1.5, 0.18),
    _polygon((0.35, 1.25), (0.75, 1.3), (0.5, 1.65)),
    _polygon((-1.6, 0.3), (-1.25, 0.3), (-1.25, 0.7), (-1.6, 0.7)),
    _polygon((-0.5, -0.75), (-0.2, -0.85), (-0.3, -1.15), (-0.65, -1.05)),
    _polygon((1.1, -0.9), (1.6, -0.9), (1.6, -0.4), (1.45, -0.4), (1.45, -0.75), (1.1, -0.75)),
]

SCENES: dict[str, dict[str, Any]] = {
    "two-link": {
        "resolution": 12,
        "start_deg": [0, 0],
        "goal_deg": [90, -30],
        "arm": {"links": [1.0, 0.8], "radius": 0.02, "limits_deg": [[-30, 120], [-120, 60]]},
        "obstacles": [_circle(1.35, 0.85, 0.2)],
    },
    "clutter": {
        "resolution": 72,
        "start_deg": [0, 0],
        "goal_deg": [180, 0],
        "arm": {"links": [1.0, 0.8], "radius": 0.02},
        "obstacles": _CLUTTER,
    },
    "three-link": {
        "resolution": 72,
        "start_deg": [0, 0, 0],
        "goal_position": [-1.6, -0.1],
        "goal_tolerance": 0.05,
        "arm": {"links": [0.8, 0.6, 0.4], "radius": 0.02},
        "obstacles": _CLUTTER,
    },
    "puma560": {
        "resolution": 36,
        "start_deg": [-50, -10, -70],
        "goal_deg": [80, -10, -70],
        "arm": {"preset": "puma560"},
        "obstacles": [
            _box("pillar", [0.65, 0, 0.45], [0.25, 0.25, 0.9]),
            {"type": "sphere", "name": "lamp", "center": [0.45, 0.3, 1.25], "radius": 0.15},
        ],
    },
    "ur5": {
        "resolution": 36,
        "start_deg": [120, -30, 40],
        "goal_deg": [-130, -30, 40],
        "arm": {"preset": "ur5"},
        "obstacles": [
            _box("table", [0, 0, -0.08], [1.8, 1.8, 0.06]),
            _box("divider", [0.6, 0, 0.2], [0.5, 0.04, 0.5]),
            {"type": "sphere", "name": "lamp", "center": [-0.45, 0, 0.4], "radius": 0.2},
        ],
    },
}
