"""The environments. Make them with `gym.make`; build your own on the base classes here."""

from bellgym.envs.base import CompiledEnv
from bellgym.envs.finite import FiniteEnv, FiniteTask
from bellgym.envs.task import Task
from bellgym.envs.vector import NativeVectorEnv

__all__ = ["CompiledEnv", "FiniteEnv", "FiniteTask", "NativeVectorEnv", "Task"]
