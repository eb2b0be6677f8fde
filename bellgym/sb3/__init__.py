"""Stable-Baselines3: a native `VecEnv`, and a callback that logs the exact gap."""

from bellgym.core.extras import require

require("stable_baselines3", "sb3")

from bellgym.sb3.callbacks import ExactGapCallback  # noqa: E402
from bellgym.sb3.making import make_vec_env  # noqa: E402
from bellgym.sb3.vec_env import NativeVecEnv  # noqa: E402

__all__ = ["ExactGapCallback", "NativeVecEnv", "make_vec_env"]
