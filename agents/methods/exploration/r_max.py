"""R-max (Brafman and Tennenholtz, 2002), with real-time backups between its plans."""

import math
from typing import NamedTuple

import numpy as np

from bellgym.agents.bases.optimistic import OptimisticAgent
from bellgym.agents.parts.learned_models import (
    COUNT,
    LINK,
    NEXT_STATE,
    REWARD,
    TERMINATED,
    TOTAL,
    CountedOutcomes,
)
from bellgym.agents.parts.lists import Pause
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values
from bellgym.agents.values.default_features import GivenFeatures
from bellgym.agents.values.representations import Batch
from bellgym.core import checks
from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.jit import kernel
from bellgym.core.world import Env

_BEYOND_REACH = 1e6  # times the largest reward so far, for when no bound is given
_PATIENCE = 8  # A plan waits until the steps have grown by an eighth.
_MOST_OUTCOMES = 16  # A pair with more is too dear to back up at every step, and waits for a plan.
_DUE, _HAS_NEWS = range(2)


@kernel
class RMaxRule(NamedTuple):
    gamma: float
    known_after: int
    counts: CountedOutcomes
    most: Floats  # what an unknown pair is worth
    q: Floats
    v: Floats
    illegal: Bools
    next_plan: Ints
    pause: Pause

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        cell, next_cell = values.feature(step.state, 0)[0], values.feature(step.next_state, 0)[0]
        seen = Experience(cell, step.action, step.reward, next_cell, step.terminated, False, 0, 0)
        tries = self.counts.record(seen)
        if step.age == 0 or tries == self.known_after:
            self.back_up(cell, values.row(step.state))
        if not step.terminated:
            self.back_up(next_cell, values.row(step.next_state))
        rounds, rest = divmod(tries, self.known_after)
        self.next_plan[_HAS_NEWS] |= rest == 0 and rounds & (rounds - 1) == 0  # at m, 2m, 4m, …
        if self.next_plan[_HAS_NEWS] and step.time >= self.next_plan[_DUE]:
            self.next_plan[_DUE], self.next_plan[_HAS_NEWS] = step.time + step.time // _PATIENCE, 0
            self.pause.request()
        return Update(0.0, UNDECIDED)

    def back_up(self, cell: int, masked: Floats) -> None:
        best = -math.inf
        for action in range(len(masked)):
            self.illegal[cell, action] = masked[action] == -math.inf
            if not self.illegal[cell, action]:
                self.q[cell, action] = self.worth(cell, action)
                best = max(best, self.q[cell, action])
        self.v[cell] = best

    def worth(self, cell: int, action: int) -> float:
        """The value of taking an action until it leads elsewhere, which spares many backups."""
        if self.counts.tries(cell, action) < self.known_after:
            return float(self.most[0])
        row = self.counts.first(cell, action)
        total, weight = 0.0, row[TOTAL]
        for _ in range(_MOST_OUTCOMES):
            total += row[COUNT] * row[REWARD]
            if not row[TERMINATED]:
                if row[NEXT_STATE] == cell:
                    weight -= row[COUNT] * self.gamma
                else:
                    total += row[COUNT] * self.gamma * self.v[int(row[NEXT_STATE])]
            if not row[LINK]:
                return float(total / weight)
            row = self.counts.others.rows[int(row[LINK]) - 1]
        return float(self.q[cell, action])


class RMax(OptimisticAgent):
    """Acts optimally in a learned model, in which whatever is not yet known pays the most.

    So it seeks out every state and action, however far. At each step it backs up the state that
    it is in. It solves the whole model when that has news and its steps have grown by an eighth.

    Args:
        env: Any env with `Discrete` actions, or its id.
        gamma: The discount. In place of 1 it plans with 1 − 10⁻⁶.
        known_after: How many tries make a state and action known. Without chance, 1 will do.
        max_reward: A bound on a step's reward, with which it gives up on what cannot pay. By
            default it assumes none, and explores all that it can reach.
        seed: Seeds the agent and, at its first reset, the env.
        features: Groups of observations that count as one state: features of which exactly one
            is 1, such as `Tiles(tilings=1)`.

    Example:
        >>> import bellgym
        >>> from bellgym.agents import RMax
        >>> agent = RMax("GridWorld-v0", known_after=1, seed=0).learn(5000)
        >>> bellgym.evaluate(agent, agent.env).is_optimal
        True
    """

    def __init__(
        self,
        env: Env | str,
        gamma: float = 0.99,
        known_after: int = 30,
        max_reward: float | None = None,
        seed: int | None = None,
        *,
        features: GivenFeatures | None = None,
    ) -> None:
        super().__init__(env, gamma, seed, features)
        self.known_after = checks.integer("known_after", known_after, 1)
        self.max_reward = None if max_reward is None else checks.number("max_reward", max_reward)
        if not self.representation.groups_states:
            raise ValueError(
                "RMax counts visits, so exactly one of its features must be 1 at a time. "
                "Pass features=Tiles(tilings=1), or such a matrix."
            )
        planned_with = self.memory.array("planned_with", 4)
        wanted = [self.gamma, self.known_after, max_reward is None, self.max_reward or 0]
        if planned_with.tolist() != wanted:
            self.on_pause()
            planned_with[:] = wanted

    def update_rule(self) -> Rule:
        memory, plan = self.memory, self.representation.weights["plan"]
        if self.features is not None:  # Read like any values, this tells an observation's group.
            self.new_values("cells", 1.0, per_action=False)
            self.representation.weights["cells"][:, 0] = range(len(plan))
        self._rule = RMaxRule(
            self.planning_gamma,
            self.known_after,
            self.counts,
            memory.array("most", 1, valid=np.isfinite),
            plan,
            memory.array("planned_v", len(plan), valid=np.isfinite),
            memory.array("illegal", plan.shape, bool),
            memory.array("next_plan", 2, np.int64),
            memory.pause,
        )
        return self._rule

    def cells(self, batch: Batch) -> Ints:
        if self.features is None:
            return batch.states
        return self.representation.read("cells", batch)[:, 0].astype(np.int64)

    def on_pause(self) -> None:
        """Solve the optimistic model."""
        assert self.learner
        rule = self._rule
        rule.most[0] = self._most_possible(self.counts.outcomes()[:, REWARD])
        planned = self.solve_counts(~rule.illegal, self.known_after, rule.most[0])
        np.copyto(rule.q, planned, where=rule.q > -np.inf)
        rule.v[:] = planned.max(axis=1, where=~rule.illegal, initial=-np.inf)

    def _most_possible(self, rewards: Floats) -> float:
        """The highest return that an unknown pair might lead to."""
        horizon = 1 / (1 - self.planning_gamma)
        if self.max_reward is None:
            return _BEYOND_REACH * (float(abs(rewards).max(initial=0)) or 1.0) * horizon
        if (highest := rewards.max(initial=-np.inf)) > self.max_reward:
            raise ValueError(f"max_reward is {self.max_reward}, but the env has paid {highest}.")
        return max(self.max_reward, self.max_reward * horizon)
