"""What all shaping wrappers share: stepping, fusing, and the shaped model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, cast

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from numpy import ndarray

from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.errors import RemembersState, UnknownLayer
from bellgym.core.frozen import FixedSettings, read_only, writable
from bellgym.core.jit import entry_point, hot_loop
from bellgym.core.support import KeepsMoves
from bellgym.core.users_code import is_ours
from bellgym.core.world import CONTINUES, Env, World
from bellgym.envs.shared.env import CompiledEnv
from bellgym.envs.shared.gauges import readings_at
from bellgym.envs.shared.task import Task
from bellgym.planning.model import Model, Shaping
from bellgym.planning.observations import Shown, each
from bellgym.planning.transitions import Transitions
from bellgym.wrappers.shaping.bonuses import Bonus, PotentialDifference, Shaped, ShapedBySight
from bellgym.wrappers.shaping.recipes import Locate, Recipe

_CHECKERS = gym.wrappers.OrderEnforcing, gym.wrappers.PassiveEnvChecker


@hot_loop
def _begin_episode(rule: Bonus, states: Array) -> None:
    rule.begin_episode(0, states[0])


@hot_loop
def _arrive(rule: Bonus, states: Array, terminated: bool) -> float:
    return rule.arrive(0, states[0], terminated)


@hot_loop
def _tabulate(
    rule: Bonus, table: Transitions, previous: Array, current: Array, bonuses: Floats
) -> None:
    """Play each transition to the rule, as the end of a history of two steps."""
    for state in range(len(current)):
        for k in range(table.entries(state, 0)[0], table.entries(state, table.n_actions - 1)[1]):
            rule.begin_episode(0, previous[state])
            rule.arrive(0, current[state], False)
            bonuses[k] = rule.arrive(0, current[table.successors[k]], table.endings[k] != CONTINUES)


def _past_checkers(env: Env) -> Env:
    """What to step. Our envs check themselves, and `gym.make`'s checkers take a third of a step."""
    inner: Any = env
    while type(inner) in _CHECKERS and "step" not in vars(inner):
        inner = inner.env
    return inner if isinstance(inner, CompiledEnv) and is_ours(type(inner)) else env


class ShapingWrapper(FixedSettings, gym.Wrapper[Any, Any, Any, Any], KeepsMoves):
    """Adds a bonus to each reward, and puts `raw_reward` and `shaping_bonus` in `info`.

    With several such wrappers, the first is the reward before all, and the second their sum.

    Attributes:
        shaping_gamma: The discount for which it keeps the optimum, if it promises that.
    """

    also_fixed = ("recipe", "shaping_gamma")
    not_state = ("_inner", "_begin", "_arrive", "_located")  # for `Model.explore`

    def __init__(self, env: Env, recipe: Recipe) -> None:
        gym.Wrapper.__init__(self, env)
        recipe.seal()
        self.recipe, self.shaping_gamma = recipe, recipe.gamma
        self._base: Any = env.unwrapped
        self._inner = env
        self._rule: Bonus | None = None
        self._task: Task | None = None
        self._located: Any = None  # what the rule reads in place of the env's true states
        self._begin: Callable[[], None] | None = None
        self._arrive: Callable[[bool], float] | None = None

    def _locate(self, observation: Any) -> None:
        state = cast(Locate, self.recipe.locate)(observation)
        if self._located is None:
            self._located = np.array([state])
        elif type(state) is ndarray and len(state) != self._located.size:
            raise ValueError(f"position gave {self._located.size} numbers, and now {state}.")
        self._located[0] = state

    @property
    def _states(self) -> Any:
        return self._located if self.recipe.locate else self._base.copies.states

    def _rule_for(self, task: Task | None, example: Any) -> Bonus:
        if self._rule is None or task is not self._task:
            self._rule, self._task = self.recipe.rule(task, example, 1), task
            self._begin = self._arrive = None
        return self._rule

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        if (inner := _past_checkers(self.env)) is not self._inner:
            self._inner = inner
        if self.recipe.locate:
            self._locate(observation)
        task = None if self.recipe.locate else self._base.task.origin
        if self._begin is None or task is not self._task:
            arguments = self._rule_for(task, self._states[0]), self._states
            self._begin = partial(entry_point(_begin_episode, *arguments), *arguments)
        self._begin()
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self._inner.step(action)
        if self.recipe.locate:
            self._locate(observation)
        if self._arrive is None:
            if self._rule is None:
                raise ResetNeeded("Call reset() on the wrapper first.")
            arguments = self._rule, self._states
            self._arrive = partial(entry_point(_arrive, *arguments, False), *arguments)
        reward, bonus = float(reward), float(self._arrive(bool(terminated)))
        info = {**info}  # Some envs give the same dict at every step.
        if "raw_reward" not in info:
            info["raw_reward"] = reward
        info["shaping_bonus"] = info.get("shaping_bonus", 0.0) + bonus
        return observation, reward + bonus, terminated, truncated, info

    def wrap_world(self, world: World) -> World | None:
        """This layer around a compiled world; None if it has to call Python."""
        if self.recipe.reads_numbers:
            return ShapedBySight(world, self._rule_for(None, 0))
        if self.recipe.locate:
            return None
        task, state = self._base.default_task.origin, self._base.copies.states[0]
        in_use = self._rule is None or self._task is task
        return Shaped(
            world, self._rule_for(task, state) if in_use else self.recipe.rule(task, state, 1)
        )

    def _tabulated(self, model: Model) -> tuple[Bonus, Array]:
        """A rule of its own, and what it reads in each of the model's states."""
        states, locate = np.arange(model.n_states), self.recipe.locate
        if not locate:
            if model.n_states != self._base.task.n_states or isinstance(model.present, Shown):
                raise UnknownLayer(
                    f"{type(self).__name__} reads the {self._base.task.n_states} states of its "
                    "env, which a wrapper inside it hides. Put that wrapper outside it, or use "
                    "bellgym.Model.explore."
                )
            return self.recipe.rule(self._base.task, 0, 1), states
        observations = each(model.observation_space, model.present(states))
        places = np.array([locate(one) for one in observations])
        return self.recipe.rule(None, places[0], 1), places

    def bonuses(self, model: Model, table: Transitions, previous: Ints, current: Ints) -> Floats:
        """The bonus of each transition in `table`, whose states are pairs of the model's."""
        rule, places = self._tabulated(model)
        bonuses = np.empty(len(table.rewards))
        _tabulate(rule, table, places[previous], places[current], bonuses)
        return bonuses

    def potentials(self, model: Model) -> Floats:
        """Φ in each of the model's states, for a potential-based wrapper."""
        rule, places = self._tabulated(model)
        return readings_at(cast(PotentialDifference, rule).potential, places)

    def wrap_model(self, model: Model) -> Model:
        """The model with this layer's bonus."""
        if self.recipe.remembers:
            raise RemembersState(
                f"{type(self).__name__}'s reward depends on the previous state, so it has no exact "
                "model. Pass the unshaped env instead, or use bellgym.audit_shaping."
            )
        states, gamma = np.arange(model.n_states), self.shaping_gamma
        rewards = read_only(model.table.rewards + self.bonuses(model, model.table, states, states))
        shaping = None if gamma is None else Shaping(model, self.potentials(model), gamma)
        return replace(model, table=model.table._replace(rewards=rewards), shaping=shaping)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_begin": None, "_arrive": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, **{name: writable(state[name]) for name in ("_rule", "_located")})
        self.recipe.seal()

    def __str__(self) -> str:
        return f"<{type(self).__name__}({self.recipe}){self.env}>"
