"""The shaping wrappers."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import RecordConstructorArgs

from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.errors import UnknownLayer
from bellgym.core.frozen import read_only
from bellgym.core.jit import entry_point, hot_loop
from bellgym.core.support import KeepsMoves
from bellgym.core.world import CONTINUES, Env, World, known_layer, layers
from bellgym.envs.shared.env import CompiledEnv
from bellgym.envs.shared.task import Task
from bellgym.planning.model import Model, Shaping
from bellgym.planning.observations import each
from bellgym.planning.transitions import Transitions
from bellgym.wrappers.shaping.bonuses import Bonus, Shaped
from bellgym.wrappers.shaping.recipes import BackstepRecipe, DistanceRecipe, PotentialRecipe, Recipe


@hot_loop
def _set_out(rule: Bonus, state: Any) -> None:
    rule.set_out(0, state)


@hot_loop
def _arrive(rule: Bonus, state: Any, terminated: bool) -> float:
    return rule.arrive(0, state, terminated)


@hot_loop
def _tabulate(
    rule: Bonus, table: Transitions, previous: Array, current: Array, bonuses: Floats
) -> None:
    """Play each transition to the rule, as the end of a history of two steps."""
    for state in range(len(current)):
        for k in range(table.entries(state, 0)[0], table.entries(state, table.n_actions - 1)[1]):
            rule.set_out(0, previous[state])
            rule.arrive(0, current[state], False)
            bonuses[k] = rule.arrive(0, current[table.successors[k]], table.endings[k] != CONTINUES)


def _task_of(env: Env) -> Task | None:
    if not isinstance(env, gym.Env):
        raise ValueError(f"env must be one env; got {env!r}. See bellgym.wrappers.vector.")
    return env.unwrapped.task if isinstance(env.unwrapped, CompiledEnv) else None


class ShapingWrapper(gym.Wrapper[Any, Any, Any, Any], KeepsMoves):
    """Adds a bonus to each reward, and puts `raw_reward` and `shaping_bonus` in `info`.

    With several such wrappers, the first is the reward before all, and the second their sum.

    Attributes:
        shaping_gamma: The discount for which it keeps the optimum, if it promises that.
    """

    def __init__(self, env: Env, recipe: Recipe) -> None:
        gym.Wrapper.__init__(self, env)
        self.recipe, self.shaping_gamma = recipe, recipe.gamma
        self._base: Any = env.unwrapped
        self._rule: Bonus | None = None
        self._task: Task | None = None
        self._arrive: Callable[[Any, bool], float] | None = None

    def _state(self, observation: Any) -> Any:
        locate = self.recipe.locate
        return locate(observation) if locate else self._base.copies.states[0]

    def _rule_for(self, task: Task | None, example: Any) -> Bonus:
        if self._rule is None or task is not self._task:
            self._rule, self._task, self._arrive = self.recipe.rule(task, example, 1), task, None
        return self._rule

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        state = self._state(observation)
        rule = self._rule_for(None if self.recipe.locate else self._base.task.origin, state)
        entry_point(_set_out, rule, state)(rule, state)
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        state, reward = self._state(observation), float(reward)
        if self._arrive is None:
            if self._rule is None:
                raise ResetNeeded("Call reset() on the wrapper first.")
            self._arrive = partial(entry_point(_arrive, self._rule, state, False), self._rule)
        bonus = float(self._arrive(state, bool(terminated)))
        info = {
            "raw_reward": reward,
            **info,
            "shaping_bonus": info.get("shaping_bonus", 0.0) + bonus,
        }
        return observation, reward + bonus, terminated, truncated, info

    def wrap_world(self, world: World) -> World | None:
        """This layer around a compiled world; None if it has to call Python."""
        if self.recipe.locate:
            return None
        task, state = self._base.default_task, self._base.copies.states[0]
        in_use = self._rule is None or self._task is task
        return Shaped(
            world, self._rule_for(task, state) if in_use else self.recipe.rule(task, state, 1)
        )

    def _tabulated(self, model: Model) -> tuple[Bonus, Array]:
        """A rule of its own, and what it reads in each of the model's states."""
        states, locate = np.arange(model.n_states), self.recipe.locate
        if not locate:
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
        rule: Any
        rule, places = self._tabulated(model)
        if hasattr(rule.potential, "readings"):
            return np.asarray(rule.potential.readings[places])
        return np.array([rule.potential.read(place) for place in places])

    def wrap_model(self, model: Model) -> Model:
        """The model with this layer's bonus."""
        if self.recipe.remembers:
            raise UnknownLayer(
                f"{type(self).__name__}'s reward depends on the previous state, so it has no exact "
                "model. Pass the unshaped env instead, or use bellgym.audit_shaping."
            )
        states, gamma = np.arange(model.n_states), self.shaping_gamma
        rewards = read_only(model.table.rewards + self.bonuses(model, model.table, states, states))
        shaping = None if gamma is None else Shaping(model, self.potentials(model), gamma)
        return replace(model, table=model.table._replace(rewards=rewards), shaping=shaping)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_arrive": None}


def shaping_layers(env: Env) -> list[ShapingWrapper]:
    """The shaping wrappers in a stack, from the inside out."""
    return [layer for layer in layers(env) if isinstance(layer, ShapingWrapper)]


def gamma_conflict(env: Env, gamma: float) -> str | None:
    """What to tell a learner with this discount, if the env is shaped for another."""
    for layer in shaping_layers(env):
        if layer.shaping_gamma not in (None, gamma):
            return (
                f"The agent has gamma={gamma}, but {type(layer).__name__} has gamma="
                f"{layer.shaping_gamma}, so the shaping could change the optimal policy. Pass "
                f"gamma={gamma} to the wrapper, or gamma={layer.shaping_gamma} to the agent."
            )
    return None


@known_layer
class BackstepPunishment(ShapingWrapper, RecordConstructorArgs):
    """Subtracts a penalty for stepping back to the state just left. This can change the optimum.

    Args:
        penalty: The amount subtracted.
        punish_bumps: Also punish staying in place. False is the classic rule, under which
            standing still beats every punished move.
        position: For another library's env with continuous observations: a function from an
            observation to coordinates.
    """

    def __init__(
        self, env: Env, penalty: float = 1.0, punish_bumps: bool = True, *, position: Any = None
    ) -> None:
        arguments: Any = {"penalty": penalty, "punish_bumps": punish_bumps, "position": position}
        RecordConstructorArgs.__init__(self, _disable_deepcopy=True, **arguments)
        task = _task_of(env)
        super().__init__(env, BackstepRecipe(env.observation_space, task, **arguments))


@known_layer
class RewardDistanceReduction(ShapingWrapper, RecordConstructorArgs):
    """Rewards getting nearer to the goal, in a form that keeps the optimal policy.

    The bonus is γ·Φ(s′) − Φ(s), where Φ is the return of walking straight to the goal.

    Args:
        gamma: The learner's discount.
        bonus: Instead, pay this much for each step that shrinks the distance. That is the classic
            rule, and an agent can farm it by stepping away and back.
        position: For another library's env: a function from an observation to coordinates.
        goal: With `position`: coordinates, or such a function.
        step_size: With `position`: the length of the largest step.
        goal_reward: What the env pays at the goal. Read from our envs, and from those with `P`.
        step_reward: What it pays for other steps.
    """

    def __init__(
        self,
        env: Env,
        gamma: float = 0.99,
        bonus: float | None = None,
        *,
        position: Any = None,
        goal: Any = None,
        step_size: float = 1.0,
        goal_reward: float | None = None,
        step_reward: float | None = None,
    ) -> None:
        arguments: Any = {"gamma": gamma, "bonus": bonus, "position": position, "goal": goal}
        arguments |= {"goal_reward": goal_reward, "step_reward": step_reward}
        arguments["step_size"] = step_size
        RecordConstructorArgs.__init__(self, _disable_deepcopy=True, **arguments)
        super().__init__(env, DistanceRecipe(env, _task_of(env), **arguments))


@known_layer
class PotentialShaping(ShapingWrapper, RecordConstructorArgs):
    """Adds γ·Φ(s′) − Φ(s), with Φ = 0 at termination. No Φ changes the optimal policy.

    Args:
        potential: Φ, as a number for each state or as a function of the observation.
        gamma: The learner's discount.
    """

    def __init__(self, env: Env, potential: Any, gamma: float = 0.99) -> None:
        if not callable(potential):
            potential = np.asarray(potential, float).tolist()  # so that the spec can be JSON
        RecordConstructorArgs.__init__(
            self, potential=potential, gamma=gamma, _disable_deepcopy=True
        )
        task = _task_of(env)
        super().__init__(env, PotentialRecipe(env.observation_space, task, potential, gamma))
