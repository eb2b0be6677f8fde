"""The base of methods that plan a fixed number of steps ahead, between episodes."""

import math
from abc import abstractmethod
from typing import ClassVar

import numpy as np

from bellgym.agents.bases.optimistic import OptimisticAgent
from bellgym.agents.parts.look_ahead import LookAheadRule, Outlook, RewardMoments, Sketch
from bellgym.agents.protocols import Rule
from bellgym.core import checks
from bellgym.core.world import Env

_LONGEST_DEFAULT = 1000
_NEGLIGIBLE_AFTER = 3  # times 1 / (1 − γ) steps, where the discount has fallen to 5%


class LookAheadAgent(OptimisticAgent):
    """Plans `horizon` steps ahead, and follows the values of the first step until the next plan.

    Attributes:
        imagined_outcomes: The most outcomes that the method adds to those that a pair has had.
    """

    imagined_outcomes: ClassVar[int] = 0

    def __init__(self, env: Env | str, gamma: float, horizon: int | None, seed: int | None) -> None:
        super().__init__(env, gamma, seed)
        self.horizon = None if horizon is None else checks.integer("horizon", horizon, 1, 10**5)

    def features_for(self, features: object) -> None:
        return None

    @abstractmethod
    def outlook(self, moments: RewardMoments) -> Outlook:
        """What the method makes of the counts."""

    def update_rule(self) -> Rule:
        memory, plan = self.memory, self.representation.weights["plan"]
        moments = RewardMoments(
            memory.array("reward_moments", (*plan.shape, 3), valid=np.isfinite),
            memory.array("largest_reward", 1, valid=np.isfinite),
        )
        most = min(_LONGEST_DEFAULT, math.ceil(_NEGLIGIBLE_AFTER / (1 - self.planning_gamma)))
        return LookAheadRule(
            self.outlook(moments),
            self.planning_gamma,
            (self.horizon or 1, self.horizon or most),
            self.counts,
            moments,
            memory.array("is_seen", len(plan), bool),
            memory.array("planning_clock", 4, np.int64),
            self._blank_sketch(*plan.shape),
            plan,
        )

    def _blank_sketch(self, n_states: int, n_actions: int) -> Sketch:
        n_pairs = n_states * n_actions
        room = n_pairs * (1 + self.imagined_outcomes) + len(self.counts.others.rows)
        return Sketch(
            states=np.zeros(n_states + 1, np.uint64),
            sizes=np.zeros(2, np.int64),
            pairs=np.zeros((n_pairs, 4), np.uint64),
            rewards=np.zeros(n_pairs),
            successors=np.zeros(room, np.uint64),
            chances=np.zeros(room),
            v=np.zeros(n_states + 1),
        )
