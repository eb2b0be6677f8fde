"""Learned action values beside the true ones."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.display import Displayed
from bellgym.core.errors import UnboundedValues
from bellgym.planning.evaluation.asking import as_table, for_states
from bellgym.planning.evaluation.gap import evaluate
from bellgym.planning.evaluation.readers import problem_of, reader_of
from bellgym.planning.model import Model
from bellgym.planning.solvers.auto import best_optimum
from bellgym.planning.solvers.solution import q_values


@dataclass(frozen=True, eq=False)
class QErrors(Displayed):
    """How far learned action values are from Q*, or from Q^π, in all states, reached or not.

    Attributes:
        bias: The mean of `value_errors`. Above 0, the learner overestimates.
        rmse: The root mean square of `errors`.
        gamma: The discount that was used.
        is_against_optimum: Whether `true_q` is Q*.
        q: (S, A) The learned values.
        true_q: (S, A) What they are compared with: Q*, or the given policy's Q^π.
        optimal_q: (S, A) Q*, in either case.
        errors: (S, A) `q` − `true_q`. It is NaN in terminal states, for illegal actions, and
            where the true value is −∞.
        value_errors: (S,) max Q(s, ·) − V*(s), or Σ π(a | s)·Q(s, a) − V^π(s), likewise.
        policy: (S,) The legal action with the highest learned value.
        mistakes: The states in which that action is not optimal.
    """

    bias: float
    rmse: float
    gamma: float
    is_against_optimum: bool = field(repr=False)
    q: Floats = field(repr=False)
    true_q: Floats = field(repr=False)
    optimal_q: Floats = field(repr=False)
    errors: Floats = field(repr=False)
    value_errors: Floats = field(repr=False)
    policy: Ints = field(repr=False)
    mistakes: Ints = field(repr=False)
    model: Model = field(repr=False)


def _checked(q: Array, model: Model) -> Floats:
    shape = model.action_mask.shape
    if q.shape != shape or q.dtype.kind not in "iuf" or not (q < np.inf)[model.action_mask].all():
        raise ValueError(
            f"The action values must be numbers of shape {shape}, none of them NaN or +inf; got "
            f"shape {q.shape} and dtype {q.dtype}."
        )
    return q.astype(float)


def evaluate_q(
    learner: Any,
    problem: Any = None,
    gamma: float | None = None,
    *,
    policy: Any = None,
    deterministic: bool = True,
) -> QErrors:
    """Compare learned action values with Q*, or with a policy's Q^π.

    Args:
        learner: One of our agents, an SB3 DQN or QR-DQN, a PyTorch module from observations to
            action values, a function from one observation to them, or an array (S, A).
        problem: The env that it trained on, with any shaping, since that changes the values to be
            learned. By default the learner's own.
        gamma: The discount. By default the learner's own `gamma`, or else 0.99.
        policy: π, in any form that `evaluate` takes, such as the learner itself.
        deterministic: False takes π with its exploration, whose values Sarsa learns.

    Returns:
        The errors. For a DQN that trained on normalised rewards, the truth is in those.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> env = gym.make("GridWorld-v0")
        >>> round(bellgym.evaluate_q(bellgym.solve(env).q + 2, env).bias, 3)
        2.0
    """
    if policy is None and not deterministic:
        raise ValueError(
            "deterministic=False is about a policy. Pass policy=, such as the learner."
        )
    gamma = checks.discount(getattr(learner, "gamma", 0.99) if gamma is None else gamma)
    reader = reader_of(learner)
    model = reader.learned_model(problem_of(learner, problem))
    q = _checked(for_states(as_table(reader.q_table(model)), model), model)
    optimum, states = best_optimum(model, gamma), np.arange(model.n_states)
    greedy, optimal_q = model.best_legal_actions(q), q_values(model, gamma, optimum.values)
    if policy is None:
        true_q, true_v, learned_v = optimal_q, optimum.values, q[states, greedy]
    else:
        judged = evaluate(policy, model, gamma, deterministic=deterministic, criterion="discounted")
        true_q, true_v = judged.q, judged.values
        learned_v = (judged.policy * np.where(judged.policy > 0, q, 0)).sum(axis=1)
    errors = q - np.where(model.action_mask & np.isfinite(true_q), true_q, np.nan)
    value_errors = learned_v - np.where(~model.terminal & np.isfinite(true_v), true_v, np.nan)
    if np.isnan(value_errors).all():
        raise UnboundedValues("With gamma=1 the true values are all −∞. Use gamma < 1.")
    mistakes = np.flatnonzero(~optimum.optimal_actions[states, greedy] & ~model.terminal)
    bias, rmse = float(np.nanmean(value_errors)), float(np.sqrt(np.nanmean(errors**2)))
    tables = q, true_q, optimal_q, errors, value_errors, greedy, mistakes
    return QErrors(bias, rmse, gamma, policy is None, *tables, model)
