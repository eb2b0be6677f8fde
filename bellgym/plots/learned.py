"""Where an agent has learned something, and where its values and actions are only its defaults."""

from functools import singledispatch
from typing import Any

import numpy as np

from bellgym.agents.bases.answering import AnsweringAgent
from bellgym.agents.bases.optimistic import OptimisticAgent
from bellgym.agents.parts.learned_models import STATE
from bellgym.core.arrays import Bools, Floats
from bellgym.planning import Evaluation, Model
from bellgym.planning.solvers.solution import q_values


def is_table(agent: Any) -> bool:
    """Whether it learns each state apart. Any other policy may be guessing from similar states."""
    return isinstance(agent, AnsweringAgent) and agent.features is None


def _all_equal(q: Floats, legal: Bools) -> Bools:
    lowest, highest = np.where(legal, q, np.inf), np.where(legal, q, -np.inf)
    return np.asarray(lowest.min(axis=1) == highest.max(axis=1))


def undecided(q: Floats, model: Model) -> Bools:
    """(S,) The states whose actions differ in effect, but are all given the same value by `q`."""
    arbitrary = q_values(model, 1.0, np.random.default_rng(0).random(model.n_states))
    return _all_equal(q, model.action_mask) & ~_all_equal(arbitrary, model.action_mask)


@singledispatch
def unlearned(agent: Any, evaluation: Evaluation) -> Bools:
    """(S,) The states of which the agent has learned nothing. A network cannot tell us of any."""
    return np.zeros(evaluation.model.n_states, bool)


@unlearned.register
def _from_values(agent: AnsweringAgent, evaluation: Evaluation) -> Bools:
    """Counting visits would slow every step, and the values tell whether they were ever moved.

    A state that was visited once is no better off: its best action is one that was never tried.
    """
    model, initial = evaluation.model, agent.settings.get("initial_q", 0.0)
    q = agent.for_each_state(model, agent.rows)
    best = np.where(model.action_mask, q, -np.inf).max(axis=1)
    is_right = np.isclose(best, evaluation.values)
    untouched = (best == initial) & _all_equal(q, model.action_mask)
    return np.asarray(untouched | (((best == initial) | undecided(q, model)) & ~is_right))


@unlearned.register
def _from_counts(agent: OptimisticAgent, evaluation: Evaluation) -> Bools:
    cells = agent.for_each_state(evaluation.model, agent.cells)
    return ~np.isin(cells, agent.counts.outcomes()[:, STATE])
