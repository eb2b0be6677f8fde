"""Tasks with numbered states and actions, which therefore have an exact model."""

import copy
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from bellgym.core import checks
from bellgym.core.arrays import Array, Bools, Floats, Ints
from bellgym.core.frozen import read_only, snapshot
from bellgym.core.spaces import Numbering
from bellgym.core.trials import once, stamp
from bellgym.core.users_code import is_ours
from bellgym.core.world import CONTINUES, SUCCEEDS, World
from bellgym.envs.shared.env import CompiledEnv
from bellgym.envs.shared.finite_world import FiniteWorld
from bellgym.envs.shared.guards import REPORT, GuardedDynamics, guarded, has_users_code
from bellgym.envs.shared.sampling_trial import require_fair_samples
from bellgym.envs.shared.table_view import TableP
from bellgym.envs.shared.tabulated import Tabulated
from bellgym.envs.shared.task import EpisodeArrays, Task
from bellgym.planning.model import Model
from bellgym.planning.sources.validity import checked_model, is_distribution
from bellgym.planning.transitions import Dynamics, tabulate

_MOST_VERIFIED = 10**7  # More states × actions than this are only checked as they are sampled.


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
    _modelled: Any = None

    def __init__(
        self,
        dynamics: Dynamics,
        n_actions: int,
        terminal: Bools,
        starts: Ints,
        max_steps: int | None,
        start_weights: Floats | None = None,
    ) -> None:
        self.dynamics, self.terminal = dynamics, snapshot(np.asarray(terminal))
        if self.terminal.dtype != bool or self.terminal.ndim != 1:
            raise ValueError(f"terminal must hold True or False for each state; got {terminal!r}.")
        self.max_steps = None if max_steps is None else checks.integer("max_steps", max_steps, 1)
        self.n_states, self.n_actions = len(terminal), checks.integer("n_actions", n_actions, 1)
        self.observation_space = spaces.Discrete(self.n_states)
        self.action_space = spaces.Discrete(n_actions)
        self.set_starts(starts, start_weights)

    def set_starts(self, starts: Ints, weights: Floats | None = None) -> None:
        """Begin episodes in these states, with these probabilities or else with equal ones."""
        given = np.asarray(starts)
        if given.ndim != 1 or given.dtype.kind not in "iu" or not len(given):
            raise ValueError(f"starts must be a list of states' numbers; got {starts!r}.")
        numbers = given.astype(np.int64)
        if np.count_nonzero(numbers.view(np.uint64) >= len(self.terminal)):  # negative ones too
            raise ValueError(f"starts must be from 0 to {len(self.terminal) - 1}; got {starts!r}.")
        if has_users_code(self.dynamics) and self.terminal[given].any():
            raise ValueError(f"The start state {given[self.terminal[given]][0]} is terminal.")
        chances = (
            np.full(len(given), 1 / len(given)) if weights is None else np.array(weights, float)
        )
        if weights is not None and not is_distribution(chances, len(given)):
            raise ValueError(f"start_weights must be {len(given)} probabilities that sum to 1.")
        self.starts, self.start_weights, self._cumulative = read_only(
            (numbers, chances, chances.cumsum())
        )

    def observe_as(self, space: spaces.Space[Any], view: Callable[[Ints], Array]) -> None:
        """Show `view(states)` in place of the states' numbers, in every variant of the task."""
        self.observation_space, self._views = space, Tabulated(view, self.n_states)

    def restrict_actions(self, legal: Callable[[Ints], Bools]) -> None:
        """Declare which actions are legal: `legal(states)` has a row for each state."""
        self.has_info_entries, self._masks = True, Tabulated(legal, self.n_states)

    def can_be_fused(self) -> bool:
        space = self.observation_space
        n_observations = Numbering(space).size if Numbering.suits(space) else None
        return self.observable_when_fused and n_observations == self.n_states

    def blank_states(self, n: int) -> Array:
        return np.full(n, self.starts[0])

    def world(self, copies: EpisodeArrays) -> World:
        dynamics = self._safe_dynamics()
        return FiniteWorld(dynamics, self.starts, self._cumulative, copies.states, copies.rngs)

    def _safe_dynamics(self) -> Dynamics:
        if has_users_code(self.dynamics):
            return GuardedDynamics(self.dynamics, self.terminal, REPORT)
        return self.dynamics

    def guard(self, world: World, owner: Any, copies: EpisodeArrays) -> World:
        return guarded(world, owner, copies.states, self.n_states)

    def safe_world(self, copies: EpisodeArrays) -> World:
        """The dynamics have a guard already, so only a user's own world needs another."""
        world = self.world(copies)
        return world if isinstance(world, FiniteWorld) else super().safe_world(copies)

    def verify(self, states: Array) -> None:
        super().verify(states)
        if has_users_code(self.dynamics) and self.n_states * self.n_actions <= _MOST_VERIFIED:
            once(self._rules_stamp(), lambda: bool(self.current_model()))

    def _rules_stamp(self) -> Any:
        return type(self.dynamics), stamp((self.dynamics, self.terminal, self.n_actions))

    def current_model(self) -> Model:
        """`model`, made anew if a user has edited an array in dynamics of their own."""
        if has_users_code(self.dynamics) and self._modelled != (now := self._rules_stamp()):
            vars(self).pop("model", None)
            self._modelled = now
        return self.model

    def samples_its_model(self) -> bool:
        """Whether a step pays just the rewards that the model lists, and not only their mean."""
        try:
            require_fair_samples(self._safe_dynamics(), self.current_model().table)
        except ValueError:
            return False
        return not np.any(getattr(self, "spreads", 0))

    def observations(self, states: Array) -> Any:
        return self._views(states) if self._views else states.copy()

    def observer(self, states: Array) -> Callable[[], Any]:
        if isinstance(self.observation_space, spaces.Discrete) and not self._views:
            return partial(states.item, 0)
        return self._views.reader(states) if self._views else super().observer(states)

    def batch_observer(self, states: Array) -> Callable[[], Any]:
        is_numbered = self.observation_space == spaces.Discrete(self.n_states) and states.ndim == 1
        if is_numbered and self.observable_when_fused and is_ours(type(self)) and not self._views:
            return states.copy
        return super().batch_observer(states)

    def legal_actions(self, states: Array) -> Bools | None:
        return self._masks(states) if self._masks else None

    def info_entries(self, states: Array) -> dict[str, Array]:
        return {"action_mask": self._masks(states).view(np.int8)} if self._masks else {}

    def info_reader(self, states: Array) -> Callable[[], dict[str, Any]]:
        if not self._masks:
            return super().info_reader(states)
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
        start = np.bincount(self.starts, self.start_weights, self.n_states)
        legal = self.legal_actions(np.arange(self.n_states))
        if legal is None:
            legal = np.ones((self.n_states, self.n_actions), bool)
        dynamics = self._safe_dynamics()
        model = Model(
            tabulate(dynamics, self.terminal, self.n_actions),
            self.terminal,
            read_only(np.asarray(start, float)),
            read_only(legal & ~self.terminal[:, None]),
            self.knows_goals,
            self.max_steps,
            self.observation_space,
            self.observations,
        )
        if dynamics is not self.dynamics:
            model = checked_model(model, f"{type(self.dynamics).__name__}'s outcomes")
            require_fair_samples(dynamics, model.table)
        return model

    def copied(self, same_goals: bool = False) -> Self:
        """A shallow copy without cached results, to build a variant from."""
        task = copy.copy(self)
        task._origin = self.origin if same_goals else None
        return task

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in super().__getstate__().items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }


class FiniteEnv(CompiledEnv):
    """An env with an exact model, which it also offers in the form of Gymnasium's toy_text."""

    task: FiniteTask
    default_task: FiniteTask
    _steps: int
    not_state = ("_restart", "_advance", "_observe", "_info_entries", "_resets", "_seeded_from")

    def python_form(self, choose: Callable[[Sequence[float]], int]) -> dict[str, Any] | None:
        """For `Model.explore`, the attributes with which it leaves each draw to `choose`."""
        task = self.default_task
        table, copies = task.current_model().table, task.allocate(1)
        if copies.rngs.size > 1 or not task.samples_its_model():  # Wider streams count steps.
            return None

        def restart() -> None:
            start = task.starts[choose(task.start_weights)]  # type: ignore[arg-type]
            copies.states[0], copies.rngs[0], self._steps = start, 0, 0

        def advance(action: int) -> tuple[float, bool, bool, bool]:
            first, stop = table.entries(copies.states.item(0), action)
            k = first + choose(table.probabilities[first:stop])  # type: ignore[arg-type]
            copies.states[0], self._steps = table.successors[k], self._steps + 1
            is_late = task.max_steps is not None and self._steps >= task.max_steps
            ending = table.endings.item(k)
            return table.rewards.item(k), ending != CONTINUES, is_late, ending == SUCCEEDS

        return {
            **{"task": task, "copies": copies, "_steps": 0, "_resets": [0]},
            **{"_restart": restart, "_advance": advance, "_seeded_from": self.np_random},
            "_observe": task.observer(copies.states),
            "_info_entries": task.info_reader(copies.states) if task.has_info_entries else dict,
        }

    def exact_model(self) -> Model:
        """The model of the current episode's task."""
        return self.task.current_model()

    @property
    def P(self) -> TableP:
        """`P[s][a]` lists (probability, next state, reward, terminated)."""
        return TableP(self.exact_model())

    @property
    def initial_state_distrib(self) -> Floats:
        """The probability of starting in each state."""
        return self.exact_model().start
