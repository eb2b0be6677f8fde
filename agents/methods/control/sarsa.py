"""Sarsa (Rummery and Niranjan, 1994)."""

import math
from typing import NamedTuple

from bellgym.agents.bases.linear import LinearAgent
from bellgym.agents.bases.n_step import NStepAgent
from bellgym.agents.bases.tabular import TabularAgent
from bellgym.agents.methods.control.n_step_sarsa import NStepSarsaRule
from bellgym.agents.methods.control.off_policy_sarsa import off_policy_sarsa
from bellgym.agents.methods.control.true_online_sarsa import true_online_sarsa
from bellgym.agents.parts.exploration import Exploration
from bellgym.agents.parts.replay import Replay
from bellgym.agents.parts.step_sizes import LearningRate
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values
from bellgym.agents.values.default_features import GivenFeatures
from bellgym.core import checks
from bellgym.core.errors import Diverged
from bellgym.core.jit import kernel
from bellgym.core.world import Env


@kernel
class SarsaRule(NamedTuple):
    gamma: float

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        future, next_action = 0.0, UNDECIDED
        if not step.terminated:
            q = values.row(step.next_state)
            next_action = policy.choose(q, step.next_state, step.time)
            future = q[next_action]
        return Update(values.move_toward(step, step.reward + self.gamma * future), next_action)


class SarsaVariants(NStepAgent):
    """The choice between one step, n steps, the two kinds of traces, and learning off policy."""

    traces = "always"

    def choose_variant(self, n_steps: int, true_online: bool, off_policy: bool) -> None:
        self.true_online = checks.flag("true_online", true_online)
        self.look_ahead(n_steps, has_traces=self.true_online)
        self.off_policy = checks.flag("off_policy", off_policy)
        if self.off_policy:
            self.replayable = False
            if self.trace_decay or self.true_online:
                raise ValueError("off_policy works with n_steps. For traces, use Q-learning's.")

    def update_rule(self) -> Rule:
        if self.true_online:
            return true_online_sarsa(self)
        if self.off_policy:
            return off_policy_sarsa(self)
        if self.n_steps > 1:
            return NStepSarsaRule(self.gamma, self.latest_steps())
        return SarsaRule(self.gamma)

    def with_traces(self, rule: Rule) -> Rule:
        return rule if self.true_online else super().with_traces(rule)

    def check_health(self) -> None:
        super().check_health()
        if self.off_policy and self.features is None and not (self.q < math.inf).all():
            raise Diverged(
                "The values have overflowed, since learning_rate times the importance ratio is "
                "too large. Lower learning_rate or n_steps, or use the default learning_rate."
            )


class Sarsa(SarsaVariants, TabularAgent):
    """Q(s, a) ← Q(s, a) + α·(r + γ·Q(s′, a′) − Q(s, a)), where a′ is the action then taken.

    It learns the values of the policy that it follows, exploration included, so it nears Q* only
    as exploration fades. `trace_decay` gives Sarsa(λ). The other arguments are `TabularAgent`'s.

    Args:
        n_steps: How many rewards the target sums before it uses Q.
        true_online: Use dutch traces, which give exactly the online λ-return algorithm.
        off_policy: Learn the greedy policy's values, by importance sampling over the `n_steps`.
            The default step size is scaled down so that no ratio carries a value past its target.

    Example:
        >>> from bellgym.agents import Sarsa
        >>> Sarsa("GridWorld-v0", n_steps=4, seed=0).learn(1000)
        Sarsa(seed=0, n_steps=4)
    """

    def __init__(
        self,
        env: Env | str,
        gamma: float = 0.99,
        learning_rate: LearningRate | None = None,
        exploration: Exploration | None = None,
        replay: Replay | bool | None = None,
        seed: int | None = None,
        *,
        trace_decay: float = 0.0,
        initial_q: float = 0.0,
        n_steps: int = 1,
        true_online: bool = False,
        off_policy: bool = False,
    ) -> None:
        shared = env, gamma, learning_rate, exploration, replay, seed
        TabularAgent.__init__(self, *shared, trace_decay=trace_decay, initial_q=initial_q)
        self.choose_variant(n_steps, true_online, off_policy)


class LinearSarsa(SarsaVariants, LinearAgent):
    """Sarsa on features. The arguments are `LinearAgent`'s, and `Sarsa`'s last three."""

    def __init__(
        self,
        env: Env | str,
        gamma: float = 0.99,
        learning_rate: LearningRate | None = None,
        exploration: Exploration | None = None,
        replay: Replay | bool | None = None,
        seed: int | None = None,
        *,
        features: GivenFeatures | None = None,
        trace_decay: float = 0.0,
        n_steps: int = 1,
        true_online: bool = False,
        off_policy: bool = False,
    ) -> None:
        shared = env, gamma, learning_rate, exploration, replay, seed
        LinearAgent.__init__(self, *shared, features=features, trace_decay=trace_decay)
        self.choose_variant(n_steps, true_online, off_policy)
