"""The environments. Make them with `gym.make`; build your own on the base classes here."""

from bellgym.envs.shared.env import CompiledEnv
from bellgym.envs.shared.finite import FiniteEnv, FiniteTask
from bellgym.envs.shared.task import Task
from bellgym.envs.shared.vector import NativeVectorEnv

__all__ = ["CompiledEnv", "FiniteEnv", "FiniteTask", "NativeVectorEnv", "Task"]
