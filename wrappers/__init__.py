"""Reward shaping, and an exact audit of what it does to the optimum."""

from bellgym.wrappers import vector
from bellgym.wrappers.audit import Audit, audit_shaping
from bellgym.wrappers.shaping import BackstepPunishment, PotentialShaping, RewardDistanceReduction

__all__ = [
    "Audit",
    "BackstepPunishment",
    "PotentialShaping",
    "RewardDistanceReduction",
    "audit_shaping",
    "vector",
]
