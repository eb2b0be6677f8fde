"""A temporal-difference agent: a value store, a way to explore and an update rule."""

from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium import spaces

from bellgym.agents.agent import Agent
from bellgym.agents.parts.exploration import Exploration
from bellgym.agents.parts.replay import Replay, replay_of
from bellgym.agents.parts.traces import with_traces
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Rule, Update, Values
from bellgym.agents.runtime.loop import Decision, Feedback
from bellgym.core import checks
from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import hot_loop, kernel
from bellgym.core.users_code import is_ours
from bellgym.core.world import Env


@kernel
class TDLearner(NamedTuple):
    values: Values
    policy: Policy
    rule: Rule

    def begin(self, observation: Any, time: int) -> Decision:
        state = self.values.encode(observation)
        return state, self.policy.choose(self.values.row(state), state, time)

    def command(self, decision: Decision) -> int:
        return decision[1]

    def advance(self, decision: Decision, observation: Any, feedback: Feedback) -> Decision:
        (state, action), (reward, terminated, truncated, age, time) = decision, feedback
        next_state = self.values.encode(observation)
        step = Experience(state, action, reward, next_state, terminated, truncated, age, time)
        self.policy.note(step)
        next_action = self.rule.update(self.values, self.policy, step).next_action
        if next_action == UNDECIDED and not (terminated or truncated):
            next_action = self.policy.choose(self.values.row(next_state), next_state, time)
        return next_state, next_action


@kernel
class CheckedRule(NamedTuple):
    """Around a user's rule, since a compiled env trusts its actions."""

    inner: Rule
    n_actions: int

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        update = self.inner.update(values, policy, step)
        if not UNDECIDED <= update.next_action < self.n_actions:
            raise IndexError("The rule returned a next action that does not exist.")
        return update


@hot_loop
def _fill_probabilities(policy: Policy, q: Floats, states: Ints, time: int, out: Floats) -> None:
    for i in range(len(q)):
        probabilities = policy.probabilities(q[i], states[i], time)
        for action in range(q.shape[1]):
            out[i, action] = probabilities[action]


class TDAgent(Agent):
    """What the tabular and the linear agents share. A subclass gives the rule and the values."""

    learner: TDLearner
    #: Whether the rule can have eligibility traces, and if so whether exploring cuts them.
    traces: ClassVar[str | None] = None

    def __init__(self, env: Env | str, gamma: float, seed: int | None) -> None:
        super().__init__(env, gamma, seed)
        space = self.choices()
        if not isinstance(space, spaces.Discrete):
            raise ValueError(f"{type(self).__name__} needs Discrete actions; got {space}.")
        self.n_actions, self._first_action = int(space.n), int(space.start)
        self._predict_rng = np.random.default_rng([self.seed, 2])

    def choices(self) -> spaces.Space[Any]:
        """The actions that the agent keeps values for."""
        return self.env.action_space

    @abstractmethod
    def update_rule(self) -> Rule:
        """The method's update."""

    def with_planning(self, rule: Rule, plain: Rule) -> Rule:
        """`rule`, followed by any planning, which makes updates with the `plain` rule."""
        return rule

    def assemble(
        self,
        values: Values,
        n_states: int | None,
        exploration: Exploration,
        replay: Replay | bool | None,
        trace_decay: float,
    ) -> None:
        """Build the learner. `n_states` is None if `values` accepts any number as a state."""
        if not isinstance(exploration, Exploration):
            raise ValueError(
                f"exploration must be a part such as EpsilonGreedy(0.1); got {exploration!r}."
            )
        replay = replay_of(replay)
        trace_decay = checks.number("trace_decay", trace_decay, 0, 1)
        self.settings |= {"exploration": exploration, "replay": replay, "trace_decay": trace_decay}
        policy = exploration.policy(self.memory, n_states, self.n_actions)
        own = self.update_rule()
        rule: Rule = own if is_ours(type(own)) else CheckedRule(own, self.n_actions)
        plain = rule
        if trace_decay:
            if not self.traces:
                raise ValueError(f"{type(self).__name__} has no traces. Leave trace_decay at 0.")
            rule = with_traces(rule, self.gamma * trace_decay, self.traces == "until exploring")
        rule = self.with_planning(rule, plain)
        if replay:
            rule = replay.around(rule, plain, self.memory, n_states, self.n_actions)
        self.learner = TDLearner(values, policy, rule)

    def exploring_probabilities(self, q: Floats, states: Ints) -> Floats:
        """The exploration's π(· | s) now, for rows of action values."""
        out = np.empty(q.shape)
        _fill_probabilities(self.learner.policy, q, states, self.num_timesteps, out)
        return out

    def pick(self, q: Floats, states: Ints, deterministic: bool) -> Ints:
        """The env's action for each row of action values."""
        if not deterministic:  # The highest p / Exp(1) wins with chance p.
            waits = self._predict_rng.exponential(size=q.shape)
            q = self.exploring_probabilities(q, states) / waits
        return np.asarray(q.argmax(axis=1) + self._first_action)
