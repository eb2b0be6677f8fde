"""Exact answers: models, dynamic programming, the gap of a policy, and shortest paths."""

from bellgym.planning.evaluation.average import AverageEvaluation
from bellgym.planning.evaluation.discounted import Evaluation
from bellgym.planning.evaluation.gap import evaluate
from bellgym.planning.evaluation.horizon import HorizonEvaluation
from bellgym.planning.evaluation.q_errors import QErrors, evaluate_q
from bellgym.planning.evaluation.readers import PolicyReader, register_policy
from bellgym.planning.evaluation.v_errors import VErrors, evaluate_v
from bellgym.planning.model import Model
from bellgym.planning.paths import Plan, plan
from bellgym.planning.solvers.convergence import sweeps
from bellgym.planning.solvers.horizon import FiniteHorizon
from bellgym.planning.solvers.solution import AverageSolution, Solution
from bellgym.planning.solvers.textbook import Iterate
from bellgym.planning.solving import (
    PolicyValues,
    finite_horizon,
    policy_evaluation,
    policy_improvement,
    policy_iteration,
    q_iteration,
    solve,
    value_iteration,
)
from bellgym.planning.sources import register_source

__all__ = [
    "AverageEvaluation",
    "AverageSolution",
    "Evaluation",
    "FiniteHorizon",
    "HorizonEvaluation",
    "Iterate",
    "Model",
    "Plan",
    "PolicyReader",
    "PolicyValues",
    "QErrors",
    "Solution",
    "VErrors",
    "evaluate",
    "evaluate_q",
    "evaluate_v",
    "finite_horizon",
    "plan",
    "policy_evaluation",
    "policy_improvement",
    "policy_iteration",
    "q_iteration",
    "register_policy",
    "register_source",
    "solve",
    "sweeps",
    "value_iteration",
]
