"""R-max (Brafman and Tennenholtz, 2002)."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bellgym.agents.bases.action_values import ActionValueAgent
from bellgym.agents.parts.exploration import Greedy
from bellgym.agents.parts.learned_models import (
    ACTION,
    COUNT,
    NEXT_STATE,
    REWARD,
    STATE,
    TERMINATED,
    CountedOutcomes,
    counted_outcomes,
)
from bellgym.agents.parts.lists import Pause
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values
from bellgym.agents.values.default_features import GivenFeatures
from bellgym.core import checks
from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.jit import kernel
from bellgym.core.world import Env
from bellgym.planning import Model, solve

_BEYOND_REACH = 1e6  # times the largest reward so far, for when no bound is given
_HIGHEST_GAMMA = 1 - 1e-6


@kernel
class RMaxRule(NamedTuple):
    """Counts outcomes, and asks for a new plan when the counts have news."""

    model: CountedOutcomes
    known_after: int
    illegal: Bools
    unplanned: Ints  # steps since the first piece of news that the plan lacks
    pause: Pause

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        cell, next_cell = values.feature(step.state, 0)[0], values.feature(step.next_state, 0)[0]
        q, has_news = values.row(step.state), False
        for action in range(len(q)):
            has_news |= self.illegal[cell, action] != (q[action] == -math.inf)
            self.illegal[cell, action] = q[action] == -math.inf
        seen = Experience(cell, step.action, step.reward, next_cell, step.terminated, False, 0, 0)
        rounds, rest = divmod(self.model.record(seen), self.known_after)
        has_news |= rest == 0 and rounds & (rounds - 1) == 0  # at m, 2m, 4m, … tries
        if has_news or self.unplanned[0]:
            self.unplanned[0] += 1
            if step.terminated or step.truncated or self.unplanned[0] > self.illegal.size:
                self.unplanned[0] = 0
                self.pause.request()
        return Update(0.0, UNDECIDED)


class RMax(ActionValueAgent):
    """Acts optimally in a learned model, in which whatever is not yet known pays the most.

    So it seeks out every state and action, however far. It solves the model between episodes, and
    within one that lasts longer than its table has entries.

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

    def value_store(self) -> Values:
        return self.new_values("q", 1.0)

    def behavior(self) -> Policy:
        return Greedy().policy(self.memory, self.n_states, self.n_actions)

    def update_rule(self) -> Rule:
        memory, shape = self.memory, (self.representation.n_features, self.n_actions)
        self._rule = RMaxRule(
            counted_outcomes(memory, *shape),
            self.known_after,
            memory.array("illegal", shape, bool),
            memory.array("unplanned", 1, np.int64),
            memory.pause,
        )
        return self._rule

    def on_pause(self) -> None:
        """Solve the optimistic model. Its last state stands for every ending."""
        q, gamma = self.weights.T, min(self.gamma, _HIGHEST_GAMMA)
        (n_cells, n_actions), seen = q.shape, self._rule.model.outcomes()
        pairs, n_pairs = (
            (seen[:, STATE] * n_actions + seen[:, ACTION]).astype(int),
            q.size + n_actions,
        )
        tries = np.bincount(pairs, seen[:, COUNT], n_pairs)
        unknown = np.flatnonzero(tries < self.known_after)
        chances = seen[:, COUNT] / tries[pairs] * (tries[pairs] >= self.known_after)

        rewards = np.bincount(pairs, chances * seen[:, REWARD], n_pairs).astype(float)
        rewards[unknown], rewards[q.size :] = self._most_possible(seen[:, REWARD], gamma), 0.0
        successors = np.where(seen[:, TERMINATED], n_cells, seen[:, NEXT_STATE]).astype(int)
        places = np.r_[pairs, unknown], np.r_[successors, np.full(len(unknown), n_cells)]
        moves = sparse.csr_array(
            (np.r_[chances, np.ones(len(unknown))], places), (n_pairs, n_cells + 1)
        )
        moves.eliminate_zeros()
        legal = np.vstack([~self._rule.illegal, np.ones(n_actions, bool)])
        model = Model.from_arrays(
            moves, rewards.reshape(legal.shape), terminal=[n_cells], action_mask=legal
        )
        planned = rewards + gamma * (moves @ solve(model, gamma).values)
        np.copyto(q, planned[: q.size].reshape(q.shape), where=q > -np.inf)

    def _most_possible(self, rewards: Floats, gamma: float) -> float:
        """The highest return that an unknown pair might lead to."""
        if self.max_reward is None:
            return _BEYOND_REACH * (float(abs(rewards).max(initial=0)) or 1.0) / (1 - gamma)
        if (highest := rewards.max(initial=-np.inf)) > self.max_reward:
            raise ValueError(f"max_reward is {self.max_reward}, but the env has paid {highest}.")
        return max(self.max_reward, self.max_reward / (1 - gamma))
