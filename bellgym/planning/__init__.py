"""Exact answers: models, dynamic programming, the gap of a policy, and shortest paths."""

from bellgym.planning.evaluation.gap import Evaluation, evaluate
from bellgym.planning.evaluation.q_errors import QErrors, evaluate_q
from bellgym.planning.model import Model
from bellgym.planning.paths import Plan, plan
from bellgym.planning.solvers.horizon import FiniteHorizon, finite_horizon
from bellgym.planning.solvers.solution import Solution
from bellgym.planning.solvers.solve import (
    PolicyValues,
    policy_evaluation,
    policy_improvement,
    policy_iteration,
    q_iteration,
    solve,
    value_iteration,
)
from bellgym.planning.solvers.textbook import Iterate

__all__ = [
    "Evaluation",
    "FiniteHorizon",
    "Iterate",
    "Model",
    "Plan",
    "PolicyValues",
    "QErrors",
    "Solution",
    "evaluate",
    "evaluate_q",
    "finite_horizon",
    "plan",
    "policy_evaluation",
    "policy_improvement",
    "policy_iteration",
    "q_iteration",
    "solve",
    "value_iteration",
]
