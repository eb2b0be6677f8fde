"""Measuring an agent on a model, again and again as it learns."""

from typing import Any, NamedTuple

import numpy as np

from bellgym.agents import Predictor
from bellgym.planning import Model, evaluate, evaluate_v
from bellgym.planning.evaluation.discounted import Evaluation
from bellgym.planning.evaluation.policies import action_probabilities
from bellgym.planning.evaluation.v_errors import VErrors
from bellgym.planning.solvers.look_alike import all_look_alike


class Measurement(NamedTuple):
    """The greedy policy's quality, in the task's own rewards. What cannot be known is NaN.

    Attributes:
        gap: The exact gap, where there is a model. For a predictor, the error of its values.
        is_optimal: 1 or 0, where there is a model and the agent is no predictor.
        success_rate: Exact where there is a model, or else over fresh episodes.
        value: The exact discounted value, or else the mean return of those episodes.
        training_return: The mean return of the training episodes that ended since the last
            measurement, exploration included.
        regret: What all the training episodes that have ended fell short of the optimum.
        steps: The training steps so far.
        episodes: The training episodes that have ended so far.
    """

    gap: float
    is_optimal: float
    success_rate: float
    value: float
    training_return: float = np.nan
    regret: float = np.nan
    steps: float = np.nan
    episodes: float = np.nan


class ExactJudge:
    """Measures the agents of one setting, and solves nothing twice in a row."""

    def __init__(self, model: Model, gamma: float) -> None:
        self.model, self._gamma = model, gamma
        # Where all states look alike, only a policy that draws its actions can be good.
        self._is_greedy = not all_look_alike(model)
        self._latest: Evaluation | None = None
        self._truth: VErrors | None = None

    def __call__(self, agent: Any) -> Measurement:
        exact = self._evaluation(agent)
        if isinstance(agent, Predictor):
            return Measurement(self._error_of(agent), np.nan, np.nan, exact.value)
        success = np.nan if exact.success_probability is None else exact.success_probability
        return Measurement(exact.gap, float(exact.is_optimal), success, exact.value)

    def _evaluation(self, agent: Any) -> Evaluation:
        """A policy is worth the same as long as it acts the same in the states that it reaches."""
        policy, latest = action_probabilities(agent, self.model, self._is_greedy), self._latest
        if latest is None or (policy != latest.policy)[latest.reached.states].any():
            latest = self._latest = evaluate(policy, self.model, self._gamma)
        return latest

    def _error_of(self, predictor: Predictor) -> float:
        """On its own env and γ, since shaping changes what there is to predict."""
        truth = self._truth = self._truth or evaluate_v(predictor)
        learned = predictor.for_each_state(truth.model, predictor.rows)[:, 0]
        return float(np.sqrt(np.mean((learned - truth.true_v)[truth.states] ** 2)))
