"""Learned action values beside the true ones."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Array, Floats, Ints
from bellgym.planning.evaluation.readers import as_array, for_states, reader_of
from bellgym.planning.model import Model
from bellgym.planning.solvers.auto import best_optimum
from bellgym.planning.solvers.solution import q_values


@dataclass(frozen=True, eq=False)
class QErrors:
    """How far learned action values are from Q*, in all states, reached or not.

    Attributes:
        bias: The mean of max Q(s, ·) − V*(s). Above 0, the learner overestimates.
        rmse: The root mean square of `errors`.
        gamma: The discount that was used.
        q: (S, A) The learned values.
        optimal_q: (S, A) The true ones.
        errors: (S, A) Their difference. It is NaN in terminal states, for illegal actions, and
            where Q* is −∞.
        value_errors: (S,) max Q(s, ·) − V*(s), likewise.
        policy: (S,) The legal action with the highest learned value.
        mistakes: The states in which that action is not optimal.
    """

    bias: float
    rmse: float
    gamma: float
    q: Floats = field(repr=False)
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


def evaluate_q(learner: Any, problem: Any = None, gamma: float | None = None) -> QErrors:
    """Compare learned action values with Q*.

    Args:
        learner: One of our agents, an SB3 DQN or QR-DQN, a PyTorch module from observations to
            action values, a function from one observation to them, or an array (S, A).
        problem: The env that it trained on, with any shaping, since that changes the values to be
            learned. By default the learner's own.
        gamma: The discount. By default the learner's own `gamma`, or else 0.99.

    Returns:
        The errors. For a DQN that trained on normalised rewards, Q* is that of those rewards.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> env = gym.make("GridWorld-v0")
        >>> round(bellgym.evaluate_q(bellgym.solve(env).q + 2, env).bias, 3)
        2.0
    """
    gamma = checks.discount(getattr(learner, "gamma", 0.99) if gamma is None else gamma)
    reader = reader_of(learner)
    model = reader.learned_model(getattr(learner, "env", None) if problem is None else problem)
    q = _checked(for_states(as_array(reader.q_table(model)), model), model)
    optimum = best_optimum(model, gamma)
    optimal_q, states = q_values(model, gamma, optimum.values), np.arange(model.n_states)
    policy = model.best_legal_actions(q)
    compared = model.action_mask & np.isfinite(optimal_q)
    errors = q - np.where(compared, optimal_q, np.nan)
    value_errors = q[states, policy] - np.where(compared.any(axis=1), optimum.values, np.nan)
    mistakes = np.flatnonzero(~optimum.optimal_actions[states, policy] & ~model.terminal)
    bias, rmse = float(np.nanmean(value_errors)), float(np.sqrt(np.nanmean(errors**2)))
    return QErrors(bias, rmse, gamma, q, optimal_q, errors, value_errors, policy, mistakes, model)
