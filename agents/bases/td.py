"""The base of temporal-difference control: action values, exploration, traces and replay."""

from typing import ClassVar

import numpy as np

from bellgym.agents.bases.action_values import ActionValueAgent
from bellgym.agents.parts.exploration import EpsilonGreedy, Exploration, exploring_policy
from bellgym.agents.parts.replay import Replay, replay_of
from bellgym.agents.parts.schedules import LinearSchedule
from bellgym.agents.parts.step_sizes import LearningRate
from bellgym.agents.parts.traces import Traces, traced_steps, with_traces
from bellgym.agents.protocols import Policy, Rule, Values
from bellgym.agents.runtime.guards import users_arrays
from bellgym.agents.values.default_features import GivenFeatures
from bellgym.agents.values.representations import Demands
from bellgym.core import checks
from bellgym.core.users_code import is_ours
from bellgym.core.world import Env

_SPAN_IF_GROWING = 500_000


class TDAgent(ActionValueAgent):
    """Action values, in a table or on features, and a way to explore with them.

    Attributes:
        traces: How `trace_decay` applies to the rule, if it does.
        replayable: Whether the rule can learn from steps in any order, as replay needs. Unless a
            method says so, that is taken to hold just if its rule keeps no state.
    """

    fixed_settings: ClassVar[tuple[str, ...]] = ("seed", "features", "initial_q")
    traces: ClassVar[Traces | None] = None
    replayable: bool | None = None

    def __init__(
        self,
        env: Env | str,
        gamma: float,
        learning_rate: LearningRate | None,
        exploration: Exploration | None,
        replay: Replay | bool | None,
        seed: int | None,
        features: GivenFeatures | None,
        trace_decay: float,
        initial_q: float = 0.0,
    ) -> None:
        super().__init__(env, gamma, seed, features)
        self.learning_rate = learning_rate
        self.exploration = self.default_exploration() if exploration is None else exploration
        self.replay = replay_of(replay)
        self.trace_decay = checks.number("trace_decay", trace_decay, 0, 1)
        self.initial_q = checks.number("initial_q", initial_q)
        if self.initial_q and self.features is not None:
            raise ValueError("initial_q is for tables. On features, assign to the agent's weights.")

    @property
    def exploration_span(self) -> int:
        """The steps over which a table's default exploration fades: more for a larger table."""
        return _SPAN_IF_GROWING if self.grows else int(2000 * self.n_states * self.n_actions)

    def default_exploration(self) -> Exploration:
        """What `exploration=None` comes to."""
        if self.features is not None:
            return EpsilonGreedy(0.1)
        return EpsilonGreedy(LinearSchedule(1.0, 0.1, self.exploration_span))

    def value_store(self) -> Values:
        name = "q" if self.features is None else "weights"
        return self.new_values(name, self.learning_rate, initial=self.initial_q)

    def behavior(self) -> Policy:
        return exploring_policy(self.exploration, self.memory, self.n_states, self.n_actions)

    def demands(self) -> Demands:
        looks_back = super().demands().looks_back + traced_steps(self.memory) * (
            self.trace_decay > 0
        )
        replayed = int(self.replay.capacity) if self.replay else 0
        return Demands(self.gamma, looks_back, replayed, self.trace_decay)

    def with_traces(self, rule: Rule) -> Rule:
        """`rule` with eligibility traces. Called only if `trace_decay` is above 0."""
        if not self.traces:
            raise ValueError(f"{type(self).__name__} has no traces. Leave trace_decay at 0.")
        decay, replacing = self.gamma * self.trace_decay, self.features is None
        return with_traces(rule, self.memory, decay, self.traces, replacing)

    def with_planning(self, rule: Rule, plain: Rule) -> Rule:
        """`rule`, followed by any planning, which makes updates with the `plain` rule."""
        return rule

    @property
    def _has_users_kernels(self) -> bool:
        builders = self.with_traces, self.with_planning
        return super()._has_users_kernels or not all(map(is_ours, builders))

    def with_extras(self, rule: Rule) -> Rule:
        keeps_lists = self.memory.may_pause
        real = self.with_traces(rule) if self.trace_decay else rule
        whole = self.with_planning(real, rule)
        if self.replay:
            whole = self.replay.around(whole, rule, self.memory, self.n_states, self.n_actions)
        if whole is not real:
            self._require_replayable(rule, keeps_lists)
        return whole

    def _require_replayable(self, rule: Rule, keeps_lists: bool) -> None:
        if self.replayable is False:
            raise ValueError(
                f"With these settings {type(self).__name__} learns from consecutive steps, so it "
                "cannot use replay, which gives it old steps in another order."
            )
        kept = [name for name, array in users_arrays(rule) if array.dtype != np.uint64]
        if (kept or keeps_lists) and not self.replayable:
            raise ValueError(
                "The rule keeps state of its own, and replay or planning would give it old steps "
                "in another order. If that is sound, set replayable = True in the agent's class."
            )
