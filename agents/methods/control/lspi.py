"""Least-squares policy iteration (Lagoudakis and Parr, 2003)."""

from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from bellgym.agents.bases.action_values import ActionValueAgent
from bellgym.agents.parts.exploration import EpsilonGreedy, Exploration, exploring_policy
from bellgym.agents.parts.given_policies import evenly
from bellgym.agents.parts.least_squares import checked_regularization
from bellgym.agents.parts.lists import Pause
from bellgym.agents.parts.lstdq import LSTDQ, TableLSTDQ, keep_step
from bellgym.agents.parts.schedules import LinearSchedule
from bellgym.agents.parts.sums import SparseSums, sparse_sums
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values
from bellgym.agents.values.default_features import GivenFeatures
from bellgym.core import checks
from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import kernel
from bellgym.core.world import Env

_FIRST_FIT, _GROWTH, _TIE = 100, 1.25, 1e-9


@kernel
class LSPIRule(NamedTuple):
    """Keeps every step, and asks for a new fit whenever their number has grown by a quarter."""

    n_actions: int
    samples: SparseSums
    next_fit: Ints
    pause: Pause

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        keep_step(self.samples, step, self.n_actions)
        if step.time + 1 >= self.next_fit[0]:
            self.next_fit[0] = int(_GROWTH * (step.time + 1))
            self.pause.request()
        return Update(0.0, UNDECIDED)


class LSPI(ActionValueAgent):
    """Policy iteration on all steps so far, in which LSTD finds the Q of each greedy policy.

    It fits after 100 steps, and then whenever their number has grown by a quarter. On a table it
    finds the optimum of the model that the steps suggest. On features the policies may cycle.

    Args:
        env: Any env with `Discrete` actions, or its id.
        gamma: The discount.
        regularization: ε. The default is next to nothing on a table. Where features overlap, it
            is as much as one more step would add for each, which keeps rare ones from going wild.
        exploration: How it collects steps. By default ε-greedy: with ε falling from 1 to 0.1 over
            200 steps for each pair if the states are numbered, and otherwise with ε = 0.1.
        seed: Seeds the agent and, at its first reset, the env.
        features: φ. By default a table if the states can be numbered, or else tiles.
        max_iterations: The most policies that one fit evaluates. The next goes on from the last.

    Example:
        >>> import bellgym
        >>> from bellgym.agents import LSPI
        >>> agent = LSPI("GridWorld-v0", seed=0).learn(20_000)
        >>> bellgym.evaluate(agent, agent.env).is_optimal
        True
    """

    refused_settings: ClassVar[dict[str, str]] = {
        "learning_rate": "it solves for its weights, and takes no steps toward them",
        "replay": "each of its fits already uses every step so far",
    }

    def __init__(
        self,
        env: Env | str,
        gamma: float = 0.99,
        regularization: float | None = None,
        exploration: Exploration | None = None,
        seed: int | None = None,
        *,
        features: GivenFeatures | None = None,
        max_iterations: int = 20,
    ) -> None:
        super().__init__(env, gamma, seed, features)
        self.regularization = checked_regularization(regularization)
        self.max_iterations = checks.integer("max_iterations", max_iterations, 1)
        span = 50_000 if self.grows else self.n_states and 200 * self.n_states * self.n_actions
        default = EpsilonGreedy(LinearSchedule(1.0, 0.1, span) if span else 0.1)
        self.exploration = default if exploration is None else exploration

    @cached_property
    def _samples(self) -> SparseSums:
        limit = (self.n_states or 2**50) * self.n_actions + 1
        # On features each row keeps an observation alive, but on a table room costs little.
        room = 256 if self.features is not None else min(max(8 * limit, 256), 2**14)
        return sparse_sums(self.memory, "samples", limit, 1, room)

    @property
    def looks_back(self) -> int:
        return len(self._samples.entries.rows)

    def value_store(self) -> Values:
        return self.new_values("q", 1.0)

    def behavior(self) -> Policy:
        return exploring_policy(self.exploration, self.memory, self.n_states, self.n_actions)

    def update_rule(self) -> Rule:
        next_fit = self.memory.array("next_fit", 1, np.int64, fill=_FIRST_FIT)
        return LSPIRule(self.n_actions, self._samples, next_fit, self.memory.pause)

    def on_pause(self) -> None:
        self.fit()

    def fit(self) -> Self:
        """Evaluate and improve the greedy policy until it is stable. Returns the agent."""
        values, w, policy = self.learner.values, self.weights.T, np.empty(0)
        ridge: float | Floats | None = self.regularization
        steps: LSTDQ | TableLSTDQ
        if self.features is None:
            steps = TableLSTDQ(self._samples, values, self.n_actions)
        else:
            steps = LSTDQ(self._samples, values, self.n_actions, self.representation.most_active)
            if ridge is None and not self.representation.groups_states:
                ridge = steps.typical_squares()
        for _ in range(self.max_iterations):
            q = steps.action_values()
            best = q.max(axis=1, keepdims=True)
            policy, earlier = evenly(q >= best - _TIE * abs(best)), policy
            if np.array_equal(policy, earlier):
                break
            fitted = steps.weights_for(policy, self.gamma, ridge)
            w[steps.features] = np.where(w[steps.features] > -np.inf, fitted, -np.inf)
        return self
