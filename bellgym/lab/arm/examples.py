"""The set-ups that the Arm view offers."""

from bellgym.envs.arm.presets import SCENES
from bellgym.lab.form import Setup

EXAMPLES: dict[str, Setup] = {
    "Two posts and a crate": {
        "obstacles": [
            {"type": "circle", "center": [0.95, 1.0], "radius": 0.26},
            {"type": "circle", "center": [0.35, -0.8], "radius": 0.16},
            {
                "type": "polygon",
                "vertices": [[-1.6, -0.9], [-1.1, -0.9], [-1.1, -0.4], [-1.6, -0.4]],
            },
        ],
        "start_0": -10,
        "start_1": 30,
        "goal_0": 115,
        "goal_1": 35,
    },
    "The only way is off the edge": {
        "obstacles": [{"type": "circle", "center": [0.7, 0.0], "radius": 0.2}],
        "start_0": 60,
        "start_1": 40,
        "goal_0": -60,
        "goal_1": -40,
    },
    "Clutter": {"obstacles": SCENES["clutter"]["obstacles"], "radius": 0.02, "goal_0": 180},
    "Joint limits and a coarse lattice": {
        "obstacles": SCENES["two-link"]["obstacles"],
        "limit_0": 135,
        "limit_1": 120,
        "resolution": 24,
        "shorten": False,
        "goal_0": 90,
        "goal_1": -30,
    },
    "An empty room": {"goal_0": 120, "goal_1": 60},
}
