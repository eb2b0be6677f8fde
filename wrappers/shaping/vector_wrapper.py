"""What all vector shaping wrappers share. One compiled call shapes every copy."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, cast

import numpy as np
from gymnasium.vector import (
    AutoresetMode,
    VectorEnv,
    VectorWrapper,
)
from numpy import ascontiguousarray, empty

from bellgym.core.arrays import Array, Bools, Floats, Ints
from bellgym.core.frozen import FixedSettings, writable
from bellgym.core.jit import entry_point, hot_loop
from bellgym.core.support import single_envs
from bellgym.core.world import Env
from bellgym.envs.shared.task import NO_LIMIT, Task
from bellgym.envs.shared.vector import Info, NativeVectorEnv, masked
from bellgym.wrappers.shaping import single as shaping
from bellgym.wrappers.shaping.bonuses import Bonus

_BOOL = np.dtype(bool)
AnyVectorEnv = VectorEnv[Any, Any, Any]
_USE_SINGLE = "pass the single wrapper in make_vec(..., vectorization_mode='sync', wrappers=[...])."


class NeedsPython(ValueError):
    """A wrapper's arguments include a function that has to be called at every step."""


@hot_loop
def _shape(
    rule: Bonus,
    elapsed: Ints,
    least_age: int,
    first: int,
    stop: int,
    arrived: Array,
    states: Array,
    terminated: Bools,
    bonuses: Floats,
    stepped: Bools,
) -> bool:
    """From copy `first` to `stop`, pay those that were stepped and start anew with those reset.

    A copy was stepped if its episode has `least_age` steps. Returns whether any was.
    """
    any_stepped = False
    for i in range(first, stop):
        stepped[i] = was_stepped = elapsed[i] >= least_age
        bonuses[i] = rule.arrive(i, arrived[i], terminated[i]) if was_stepped else 0.0
        any_stepped |= was_stepped
        if elapsed[i] == 0:
            rule.begin_episode(i, states[i])
    return any_stepped


class VectorShaping(FixedSettings, VectorWrapper):
    """Does for each copy what the single wrapper does, and takes the same arguments."""

    single: type[shaping.ShapingWrapper]

    also_fixed = ("recipe",)

    def __init__(self, env: AnyVectorEnv, arguments: dict[str, Any]) -> None:
        base = getattr(env, "unwrapped", None)
        if not isinstance(base, NativeVectorEnv):
            raise ValueError(
                "The vector wrappers need a native vector env from bellgym.make_vec. For others, "
                + _USE_SINGLE
            )
        super().__init__(env)
        self._base, self._arguments = base, arguments
        self.recipe = self.around(base.prototype).recipe
        has_numbers = (
            self.recipe.reads_numbers and base.task.numbers(base.copies.states) is not None
        )
        if self.recipe.locate and not has_numbers:
            raise NeedsPython(
                "This wrapper would have to call a Python function for each copy. Instead, "
                + _USE_SINGLE
            )
        self._rules: dict[Task, Bonus] = {}
        self._shapers: dict[Task, Callable[..., bool]] = {}
        self._n, self._same_step = self.num_envs, base.autoreset_mode is AutoresetMode.SAME_STEP
        self._is_unusual = self._same_step or self.recipe.locate is not None

    def around(self, env: Env) -> shaping.ShapingWrapper:
        """The single wrapper with the same arguments, around a single env."""
        return self.single(env, **self._arguments)

    def _shaper(self, task: Task, states: Array) -> Callable[..., bool]:
        if task not in self._rules:
            self._rules[task] = self.recipe.rule(task, states[0], self._n)
        if task not in self._shapers:
            fixed, flags = (self._rules[task], self._base.copies.elapsed), empty(0, _BOOL)
            shape = entry_point(_shape, *fixed, 0, 0, 0, states, states, flags, empty(0), flags)
            self._shapers[task] = partial(shape, *fixed)
        return self._shapers[task]

    def bonuses(
        self, before: dict[int, Task], terminated: Bools, least_age: int = 0
    ) -> tuple[Floats, Bools]:
        """The bonuses of the base's last step, and which copies it stepped.

        Args:
            before: The base's `varied` from before that step.
            terminated: The flags of that step.
            least_age: A copy whose episode has fewer steps was reset, and not stepped.
        """
        task, arrived, states = self._base.task, self._base.arrived, self._base.copies.states
        if self.recipe.locate:
            arrived, states = cast(Array, task.numbers(arrived)), cast(Array, task.numbers(states))
        results = empty(self._n), empty(self._n, _BOOL)
        arrays = arrived, states, ascontiguousarray(terminated, _BOOL).reshape(self._n), *results
        self._shaper(task, states)(least_age, 0, self._n, *arrays)
        for task, copies in self._base.runs_of_tasks(before) if before else ():
            if task is not self._base.task:  # Copies with a goal of their own are paid again.
                self._shaper(task, states)(least_age, copies.start, copies.stop, *arrays)
        return results

    def reset(
        self, *, seed: int | list[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        observations, info = self.env.reset(seed=seed, options=options)  # type: ignore[arg-type]
        in_use = {self._base.task, *self._base.varied.values()}
        self._rules = {task: rule for task, rule in self._rules.items() if task in in_use}
        self._shapers = {}
        self.bonuses(self._base.varied, np.zeros(self._n, bool), NO_LIMIT)
        return observations, info

    def step(self, actions: Any) -> tuple[Any, Floats, Bools, Bools, Info]:
        if self._is_unusual or self._base.varied:
            return self._step_in_general(actions)
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        bonuses, stepped = empty(self._n), empty(self._n, _BOOL)
        flags = ascontiguousarray(terminated, _BOOL).reshape(self._n)
        if self._shape_all(flags, bonuses, stepped):
            if "shaping_bonus" in info:
                info["shaping_bonus"] = info["shaping_bonus"] + bonuses
            else:  # The base's own rewards are fresh, and 0 for a copy that was reset.
                raw = rewards if self.env is self._base else np.where(stepped, rewards, 0.0)
                info["raw_reward"], info["_raw_reward"] = raw, stepped
                info["shaping_bonus"], info["_shaping_bonus"] = bonuses, stepped.copy()
        return observations, rewards + bonuses, terminated, truncated, info

    @cached_property
    def _shape_all(self) -> Callable[..., bool]:
        states = self._base.copies.states
        return partial(self._shaper(self._base.task, states), 1, 0, self._n, states, states)

    def _step_in_general(self, actions: Any) -> tuple[Any, Floats, Bools, Bools, Info]:
        before = self._base.varied.copy()
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        bonuses, stepped = self.bonuses(before, terminated, 0 if self._same_step else 1)
        if "final_info" in info:
            _report(info["final_info"], rewards, bonuses, info["_final_info"])
            stepped = ~info["_final_info"]
        _report(info, rewards, bonuses, stepped)
        return observations, rewards + bonuses, terminated, truncated, info

    def single_envs(self) -> list[Env]:
        """One env with the same layers, for exact answers."""
        (inner,) = single_envs(self.env)
        return [self.around(inner)]

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k != "_shape_all"} | {"_shapers": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        rules = {task: writable(rule) for task, rule in state["_rules"].items()}
        vars(self).update(state, _rules=rules)
        self.recipe.seal()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}({self.recipe}), {self.env}>"


def _report(info: Info, rewards: Floats, bonuses: Floats, present: Bools) -> None:
    if np.count_nonzero(present):
        raw, total = info.get("raw_reward", rewards), info.get("shaping_bonus", 0.0) + bonuses
        info |= masked({"raw_reward": raw.copy(), "shaping_bonus": total}, present)
