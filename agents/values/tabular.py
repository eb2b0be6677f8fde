"""Agents that keep a value for every state and action."""

from typing import Any, NamedTuple

import numpy as np

from bellgym.agents.parts.exploration import EpsilonGreedy, Exploration
from bellgym.agents.parts.replay import Replay
from bellgym.agents.parts.schedules import LinearSchedule
from bellgym.agents.parts.step_sizes import Kesten, LearningRate, StepSizes, step_sizes
from bellgym.agents.protocols import Experience, Values
from bellgym.agents.td import TDAgent
from bellgym.core import checks
from bellgym.core.arrays import Array, Bools, Floats
from bellgym.core.jit import hot_loop, kernel
from bellgym.core.spaces import Numbering
from bellgym.core.users_code import is_ours
from bellgym.core.world import Env
from bellgym.envs.shared.env import CompiledEnv
from bellgym.planning.model import Model


@kernel
class Table(NamedTuple):
    q: Floats
    steps: StepSizes

    def encode(self, observation: int) -> int:
        return observation

    def row(self, state: int) -> Floats:
        row: Floats = self.q[state]
        return row

    def move_toward(self, step: Experience, target: float) -> float:
        error: float = target - self.q[step.state, step.action]
        self.steps.record(step.state, step.action, error)
        self.credit(step.state, step.action, error, step.time)
        return error

    def credit(self, state: int, action: int, error: float, time: int) -> None:
        self.q[state, action] += self.steps.size(state, action, time) * error


class CheckedTable(Table):
    """For users' rules, which might ask for a state that does not exist."""

    checks_bounds = True


@hot_loop
def _rule_out(q: Floats, first_state: int, legal: Bools, initial_q: float) -> None:
    """Make illegal actions worth −∞. A state without any legal action keeps them all."""
    for i in range(len(legal)):
        row, any_legal = q[first_state + i], legal[i].any()
        for action in range(len(row)):
            if any_legal and not legal[i, action]:
                row[action] = -np.inf
            elif row[action] == -np.inf:
                row[action] = initial_q


class TabularAgent(TDAgent):
    """A table of action values. A new method only has to give its `update_rule`.

    Args:
        env: Any env with `Discrete` actions and `Discrete`, `MultiDiscrete` or tuple-of-`Discrete`
            observations, or its id. If it has `action_masks()`, only legal actions are used.
        gamma: The discount.
        learning_rate: β: a constant, a schedule, `VisitDecay()`, or by default `Kesten()`.
        exploration: By default ε-greedy, with ε falling over a span that suits the table's size.
        replay: `Replay()`, to go over stored paths again.
        trace_decay: λ, for eligibility traces.
        initial_q: The value that every action starts with. A high one makes the agent curious.
        seed: Seeds the agent and, at its first reset, the env.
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
    ) -> None:
        super().__init__(env, gamma, seed)
        self.numbering = Numbering(self.env.observation_space)
        self.n_states = self.numbering.size
        self.settings["learning_rate"] = Kesten() if learning_rate is None else learning_rate
        self.settings["initial_q"] = checks.number("initial_q", initial_q)
        self._tables: list[Floats] = []
        exploration = self.default_exploration() if exploration is None else exploration
        self.assemble(self.value_store(), self.n_states, exploration, replay, trace_decay)
        self._asks_for_masks = self._rule_out_illegal_actions()

    @property
    def exploration_span(self) -> int:
        """The steps over which the default exploration fades: more for a larger table."""
        return 2000 * self.n_states * self.n_actions

    def default_exploration(self) -> Exploration:
        return EpsilonGreedy(LinearSchedule(1.0, 0.1, self.exploration_span))

    def value_store(self) -> Values:
        return self.new_table("q")

    def new_table(self, name: str) -> Table:
        shape = self.n_states, self.n_actions
        q = self.memory.array(name, shape)
        if self.settings["initial_q"]:
            q[:] = self.settings["initial_q"]
        self._tables.append(q)
        kind = Table if is_ours(self.update_rule) else CheckedTable
        return kind(q, step_sizes(self.settings["learning_rate"], self.memory, shape, name))

    @property
    def q(self) -> Floats:
        """(states, actions) The action values; −∞ for illegal actions."""
        return self._tables[0] if len(self._tables) == 1 else np.mean(self._tables, axis=0)

    def _rule_out_illegal_actions(self) -> bool:
        """Apply all masks at once if they are known. Returns whether to ask at each step."""
        if not self.env.has_wrapper_attr("action_masks"):
            return False
        base, asked = self.env.unwrapped, self.env.get_wrapper_attr("action_masks")
        if not isinstance(base, CompiledEnv) or asked != base.action_masks:
            return True
        if base.task.legal_actions(base.copies.states) is None:
            return False
        if getattr(base.task, "n_states", None) == self.n_states:
            self._apply_masks(0, base.task.legal_actions(np.arange(self.n_states)))
        return not self.fused

    def _apply_masks(self, first_state: int, masks: Any) -> None:
        """Apply one state's mask, or a row for each state from that one on."""
        legal: Bools = np.array(masks, bool, ndmin=2, order="C")
        if legal.shape[1:] != (self.n_actions,) or first_state + len(legal) > self.n_states:
            raise ValueError(f"action_masks() must give {self.n_actions} flags; got {masks!r}.")
        for q in self._tables:
            _rule_out(q, first_state, legal, self.settings["initial_q"])

    def sense(self, observation: Any) -> int:
        state = self.numbering.number(observation)
        if self._asks_for_masks:
            self._apply_masks(state, self.env.get_wrapper_attr("action_masks")())
        return state

    def actions(self, observation: Any, deterministic: bool) -> Array:
        numbers = self.numbering.numbers(observation)
        states = numbers.ravel()
        q = sum(table[states] for table in self._tables) / len(self._tables)
        return self.pick(q, states, deterministic).reshape(numbers.shape)[()]  # type: ignore[arg-type]

    def policy_table(self, model: Model, deterministic: bool) -> Array:
        """The whole policy at once, for `evaluate`."""
        if model.action_mask.shape != (self.n_states, self.n_actions):
            raise ValueError(
                f"The agent knows {self.n_states} states and {self.n_actions} actions, but the "
                f"problem has {model.n_states} and {model.n_actions}."
            )
        if deterministic:
            return np.asarray(self.q.argmax(axis=1))
        return self.exploring_probabilities(self.q, np.arange(self.n_states))
