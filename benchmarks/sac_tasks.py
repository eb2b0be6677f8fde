"""Positioning-v0 in the forms that suit SAC best."""

import gymnasium as gym
import numpy as np
from gymnasium import wrappers

TASK = {"id": "bellgym:Positioning-v0", "rotation_deg": 30, "max_steps": 100}


def make(reward):
    """`reward` is "sparse", "dense", "log", or "log, stretched" for errors on a log scale too."""
    if reward == "sparse":
        return gym.make(tolerance=0.03, **TASK)
    # With no tolerance to stop at, it is paid for every further digit.
    env = gym.make(tolerance=1e-12, reward="dense", **TASK | {"max_steps": 30})
    env = wrappers.TransformReward(env, lambda r: 100 * r if reward == "dense" else -np.log(abs(r)))
    if "stretched" in reward:
        return wrappers.TransformObservation(env, lambda x: np.arcsinh(x * 1e4) / 10, None)
    return env


gym.register("PositioningForSAC-v0", make)
