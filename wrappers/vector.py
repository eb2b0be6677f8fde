"""The shaping wrappers for our native vector envs. One compiled call shapes every copy."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
from gymnasium.vector import (
    AutoresetMode,
    VectorActionWrapper,
    VectorEnv,
    VectorObservationWrapper,
    VectorWrapper,
)

from bellgym.core.arrays import Array, Bools, Floats
from bellgym.core.frozen import FixedSettings, writable
from bellgym.core.jit import entry_point, hot_loop
from bellgym.core.support import single_envs, support
from bellgym.core.world import Env, known_layer
from bellgym.envs.shared.task import Task
from bellgym.envs.shared.vector import Info, NativeVectorEnv, masked
from bellgym.wrappers.shaping import single as shaping
from bellgym.wrappers.shaping.bonuses import Bonus
from bellgym.wrappers.shaping.recipes import BackstepRecipe
from bellgym.wrappers.shaping.reward_scale import unknown_scale

_PLAIN_STEPS = (VectorWrapper.step, VectorActionWrapper.step, VectorObservationWrapper.step)
AnyVectorEnv = VectorEnv[Any, Any, Any]
_USE_SINGLE = "pass the single wrapper in make_vec(..., vectorization_mode='sync', wrappers=[...])."


class NeedsPython(ValueError):
    """A wrapper's arguments include a function that has to be called at every step."""


@hot_loop
def _shape(
    rule: Bonus,
    chosen: Bools,
    stepped: Bools,
    arrived: Array,
    terminated: Bools,
    states: Array,
    elapsed: Array,
    bonuses: Floats,
) -> None:
    """Pay the chosen copies that were stepped, and set out anew with those that were reset."""
    for i in range(len(chosen)):
        if chosen[i] and stepped[i]:
            bonuses[i] = rule.arrive(i, arrived[i], terminated[i])
        if chosen[i] and elapsed[i] == 0:
            rule.begin_episode(i, states[i])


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
        self._shapers: dict[Task, Callable[..., None]] = {}
        self._all = np.ones(self.num_envs, bool)

    def around(self, env: Env) -> shaping.ShapingWrapper:
        """The single wrapper with the same arguments, around a single env."""
        return self.single(env, **self._arguments)

    def _pay(
        self, task: Task, chosen: Bools, stepped: Bools, terminated: Bools, bonuses: Floats
    ) -> None:
        states, _, elapsed = self._base.copies
        arrived: Any = self._base.arrived
        if self.recipe.locate:
            arrived, states = task.numbers(arrived), cast(Array, task.numbers(states))
        arguments = chosen, stepped, arrived, terminated, states, elapsed, bonuses
        if task not in self._shapers:
            if task not in self._rules:
                self._rules[task] = self.recipe.rule(task, states[0], self.num_envs)
            rule = self._rules[task]
            self._shapers[task] = partial(entry_point(_shape, rule, *arguments), rule)
        self._shapers[task](*arguments)

    def bonuses(self, before: dict[int, Task], stepped: Bools, terminated: Bools) -> Floats:
        """The bonuses of the base's last step. `before` is its `varied` from before that step."""
        bonuses, base = np.zeros(len(self._all)), self._base
        terminated = np.ascontiguousarray(terminated, bool)
        stepped = np.ascontiguousarray(stepped, bool)
        if not stepped.shape == terminated.shape == bonuses.shape:
            raise ValueError(f"stepped and terminated must each hold {len(bonuses)} flags.")
        self._pay(base.task, self._all, stepped, terminated, bonuses)
        for task in set(before.values()):  # Copies with a goal of their own overwrite the above.
            chosen = np.array([before.get(i) is task for i in range(self.num_envs)])
            self._pay(task, chosen, stepped, terminated, bonuses)
        return bonuses

    def reset(
        self, *, seed: int | list[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        observations, info = self.env.reset(seed=seed, options=options)  # type: ignore[arg-type]
        in_use = {self._base.task, *self._base.varied.values()}
        self._rules = {task: rule for task, rule in self._rules.items() if task in in_use}
        self._shapers = {}
        self.bonuses(self._base.varied, ~self._all, ~self._all)
        return observations, info

    def step(self, actions: Any) -> tuple[Any, Floats, Bools, Bools, Info]:
        base, before = self._base, dict(self._base.varied)
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        same_step = base.autoreset_mode is AutoresetMode.SAME_STEP
        stepped = self._all if same_step else base.copies.elapsed > 0
        bonuses = self.bonuses(before, stepped, terminated)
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
        return vars(self) | {"_shapers": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        rules = {task: writable(rule) for task, rule in state["_rules"].items()}
        vars(self).update(state, _rules=rules, _all=writable(state["_all"]))
        self.recipe.seal()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}({self.recipe}), {self.env}>"


def _keeps_rewards(env: Any) -> bool:
    """Whether no vector wrapper in a stack might have scaled the rewards."""
    while isinstance(env, VectorWrapper):
        if support(env) is None and type(env).step not in _PLAIN_STEPS:
            return False
        env = env.env
    return True


def _report(info: Info, rewards: Floats, bonuses: Floats, present: Bools) -> None:
    if np.count_nonzero(present):
        raw, total = info.get("raw_reward", rewards), info.get("shaping_bonus", 0.0) + bonuses
        info |= masked({"raw_reward": raw.copy(), "shaping_bonus": total}, present)


@known_layer
class BackstepPunishment(VectorShaping):
    """See `bellgym.wrappers.BackstepPunishment`."""

    single = shaping.BackstepPunishment

    def __init__(
        self, env: AnyVectorEnv, penalty: float | None = None, punish_bumps: bool = True
    ) -> None:
        if penalty is None and not _keeps_rewards(env):
            raise unknown_scale()
        super().__init__(env, {"penalty": penalty, "punish_bumps": punish_bumps})
        if self.recipe.locate:  # The view of one copy cannot tell what Gymnasium's env pays.
            self._arguments["penalty"] = cast(BackstepRecipe, self.recipe).penalty


@known_layer
class RewardDistanceReduction(VectorShaping):
    """See `bellgym.wrappers.RewardDistanceReduction`."""

    single = shaping.RewardDistanceReduction

    def __init__(
        self,
        env: AnyVectorEnv,
        gamma: float = 0.99,
        bonus: float | None = None,
        *,
        goal_reward: float | None = None,
        step_reward: float | None = None,
    ) -> None:
        rewards = {"goal_reward": goal_reward, "step_reward": step_reward}
        super().__init__(env, {"gamma": gamma, "bonus": bonus} | rewards)


@known_layer
class PotentialShaping(VectorShaping):
    """See `bellgym.wrappers.PotentialShaping`."""

    single = shaping.PotentialShaping

    def __init__(self, env: AnyVectorEnv, potential: Any, gamma: float = 0.99) -> None:
        potential = potential if callable(potential) else np.array(potential)
        super().__init__(env, {"potential": potential, "gamma": gamma})


#: The vector form of each single wrapper.
VECTOR_FORMS: dict[Any, type[VectorShaping]] = {
    form.single: form for form in (BackstepPunishment, RewardDistanceReduction, PotentialShaping)
}
