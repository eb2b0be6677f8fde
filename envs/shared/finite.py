"""Tasks with numbered states and actions, which therefore have an exact model."""

import copy
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import spaces

from bellgym.core.arrays import Array, Bools, Floats, Ints
from bellgym.core.jit import kernel
from bellgym.core.random import Random, uniform
from bellgym.core.world import Outcome, World
from bellgym.envs.shared.env import CompiledEnv
from bellgym.envs.shared.table_view import TableP
from bellgym.envs.shared.tabulated import Tabulated
from bellgym.envs.shared.task import Copies, Task
from bellgym.planning.model import Model
from bellgym.planning.transitions import Dynamics, tabulate


@kernel
class FiniteWorld(NamedTuple):
    dynamics: Dynamics
    starts: Ints
    cumulative: Floats  # of the starts' probabilities
    states: Ints
    rngs: Random

    def reset(self, i: int) -> None:
        low, high = 0, len(self.starts) - 1
        draw = uniform(self.rngs[i]) if high else 0.0
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if self.cumulative[middle] <= draw else (low, middle)
        self.states[i] = self.starts[low]

    def step(self, i: int, action: int) -> Outcome:
        self.states[i], reward, ending = self.dynamics.sample(self.state(i), action, self.rngs[i])
        return Outcome(reward, ending)

    def state(self, i: int) -> int:
        state: int = self.states[i]
        return state

    def observe(self, i: int) -> int:
        return self.state(i)


class FiniteTask(Task):
    """A task given by its dynamics. The observation is the state's number, unless overridden.

    Args:
        dynamics: A kernel that samples and lists the outcomes of each state and action.
        n_actions: How many actions there are.
        terminal: (S,) True for states in which no action is ever taken.
        starts: The possible first states.
        max_steps: The episode limit.
        start_weights: Their probabilities; equal by default.
    """

    knows_goals = True
    _views: Tabulated | None = None
    _masks: Tabulated | None = None

    def __init__(
        self,
        dynamics: Dynamics,
        n_actions: int,
        terminal: Bools,
        starts: Ints,
        max_steps: int | None,
        start_weights: Floats | None = None,
    ) -> None:
        self.dynamics, self.terminal, self.max_steps = dynamics, terminal, max_steps
        self.n_states, self.n_actions = len(terminal), n_actions
        self.observation_space = spaces.Discrete(self.n_states)
        self.action_space = spaces.Discrete(n_actions)
        self.set_starts(starts, start_weights)

    def set_starts(self, starts: Ints, weights: Floats | None = None) -> None:
        self.starts = np.array(starts, np.int64)
        self.start_weights = np.full(len(starts), 1 / len(starts)) if weights is None else weights
        self._cumulative = self.start_weights.cumsum()

    def observe_as(self, space: spaces.Space[Any], view: Callable[[Ints], Array]) -> None:
        """Show `view(states)` in place of the states' numbers, in every variant of the task."""
        self.observation_space, self._views = space, Tabulated(view, self.n_states)

    def restrict_actions(self, legal: Callable[[Ints], Bools]) -> None:
        """Declare which actions are legal: `legal(states)` has a row for each state."""
        self.has_details, self._masks = True, Tabulated(legal, self.n_states)

    def blank_states(self, n: int) -> Array:
        return np.full(n, self.starts[0])

    def world(self, copies: Copies) -> World:
        return FiniteWorld(self.dynamics, self.starts, self._cumulative, copies.states, copies.rngs)

    def observations(self, states: Array) -> Any:
        return self._views(states) if self._views else states.copy()

    def observer(self, states: Array) -> Callable[[], Any]:
        if isinstance(self.observation_space, spaces.Discrete):
            return partial(states.item, 0)
        return self._views.reader(states) if self._views else super().observer(states)

    def legal_actions(self, states: Array) -> Bools | None:
        return self._masks(states) if self._masks else None

    def details(self, states: Array) -> dict[str, Array]:
        return {"action_mask": self._masks(states).view(np.int8)} if self._masks else {}

    def informer(self, states: Array) -> Callable[[], dict[str, Any]]:
        if not self._masks:
            return super().informer(states)
        mask, int8 = self._masks.reader(states), np.dtype(np.int8)
        return lambda: {"action_mask": mask().view(int8)}

    def draw(self, state: Any) -> Array:
        """A square per state, with the current one lit."""
        side = int(np.ceil(np.sqrt(self.n_states)))
        colors = np.full((side * side, 3), 255, np.uint8)
        colors[: self.n_states] = np.where(self.terminal[:, None], 90, 225)
        colors[state] = (31, 119, 180)
        scale = max(1, 256 // side)
        return colors.reshape(side, side, 3).repeat(scale, axis=0).repeat(scale, axis=1)

    @cached_property
    def model(self) -> Model:
        start = np.zeros(self.n_states)
        start[self.starts] = self.start_weights
        legal = self.legal_actions(np.arange(self.n_states))
        if legal is None:
            legal = np.ones((self.n_states, self.n_actions), bool)
        return Model(
            tabulate(self.dynamics, self.terminal, self.n_actions),
            self.terminal,
            start,
            legal & ~self.terminal[:, None],
            self.knows_goals,
            self.max_steps,
            self.observation_space,
            self.observations,
        )

    def copied(self, same_goals: bool = False) -> Self:
        """A shallow copy without cached results, to build a variant from."""
        task = copy.copy(self)
        task._origin = self.origin if same_goals else None
        return task

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }


class FiniteEnv(CompiledEnv):
    """An env with an exact model, which it also offers in the form of Gymnasium's toy_text."""

    task: FiniteTask
    default_task: FiniteTask

    def exact_model(self) -> Model:
        """The model of the current episode's task."""
        return self.task.model

    @property
    def P(self) -> TableP:
        """`P[s][a]` lists (probability, next state, reward, terminated)."""
        return TableP(self.task.model)

    @property
    def initial_state_distrib(self) -> Floats:
        """The probability of starting in each state."""
        return self.task.model.start
