"""Plan to a target on the arm as drawn. Then let the cascade finish on the arm as it was built."""

import gymnasium as gym
import numpy as np

from bellgym.agents import Cascade

TARGET, TOLERANCE = np.array([0.35, 0.45, 0.3]), 1e-4  # in metres


def scene(upper_arm, forearm, offset_deg):
    table = [
        {"d": 0.3, "alpha_deg": 90, "offset_deg": offset_deg},
        {"a": upper_arm, "offset_deg": -offset_deg},
        {"a": forearm},
    ]
    post = {"type": "box", "center": [0.55, 0, 0.3], "size": [0.1, 0.1, 0.6]}
    ends = {"start_deg": [-60, 20, -40], "goal_position": TARGET, "goal_tolerance": TOLERANCE}
    return {"arm": {"dh": table, "radius": 0.03}, "obstacles": [post], **ends}


# The planner keeps 2 cm clear, since it knows the arm only roughly.
drawn = scene(0.4, 0.35, 0) | {"clearance": 0.02}
planner = gym.make("ArmReach-v0", scene=drawn).unwrapped.planner
options = {"observation": "error", "tolerance": TOLERANCE, "max_steps": None}
built = gym.make("ArmReach-v0", scene=scene(0.404, 0.347, 0.5), **options)
built.reset(options={"start": drawn["start_deg"], "goal_position": TARGET})


def aim_at(position):
    """Move to where the drawing puts the tool at `position`. Returns the error that is measured."""
    for waypoint in planner.plan(built.unwrapped.joints, position=position).waypoints[1:]:
        way = (waypoint - built.unwrapped.joints + np.pi) % (2 * np.pi) - np.pi
        n_steps = int(abs(way).max() / 0.1) + 1
        for _ in range(n_steps):
            error, _, _, _, info = built.step(way / n_steps / 0.1)
            assert not info["blocked"]
    return error


error = aim_at(aim := TARGET)
print(f"The plan ends {1e3 * np.linalg.norm(error):.2f} mm from the target.")

practice = gym.make("Positioning-v0", dims=3, tolerance=TOLERANCE)
cascade = Cascade(practice, seed=0).learn(100_000)
for _ in range(100):
    error = aim_at(aim := aim + 0.1 * cascade.predict(error)[0])  # A full command moves 0.1.
    print(f"The cascade leaves {1e3 * np.linalg.norm(error):.2f} mm.")
    if np.linalg.norm(error) <= TOLERANCE:
        break
assert np.linalg.norm(error) <= TOLERANCE
