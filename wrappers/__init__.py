"""Reward shaping, an exact audit of what it does to the optimum, and discretisation."""

from bellgym.wrappers import vector
from bellgym.wrappers.discretization import VariableDiscretization
from bellgym.wrappers.estimate import EstimatePosition
from bellgym.wrappers.shaping.audit import Audit, audit_shaping
from bellgym.wrappers.shaping.single import (
    BackstepPunishment,
    PotentialShaping,
    RewardDistanceReduction,
)

__all__ = [
    "Audit",
    "BackstepPunishment",
    "EstimatePosition",
    "PotentialShaping",
    "RewardDistanceReduction",
    "VariableDiscretization",
    "audit_shaping",
    "vector",
]
