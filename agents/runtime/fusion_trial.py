"""Running a user's layer both ways, to see that its kernel does what its `step` does.

Both run on copies, and the kernels run as plain Python, so that nothing has to be compiled.
"""

import copy
import random
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from bellgym.core.spaces import Numbering
from bellgym.core.trials import stamp, twin_of, unnoticed
from bellgym.core.world import CONTINUES, Env, layers
from bellgym.envs.shared.env import CompiledEnv
from bellgym.envs.shared.finite import FiniteTask
from bellgym.envs.shared.fusion import Fusion

#: Many short episodes from all over a finite task, then a few long ones.
_EPISODE_LENGTHS = [8] * 150 + [1000]
_STEPS = 2500
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


class _Difference(ValueError):
    pass


def _twin(env: Env) -> Any:
    if not isinstance(base := env.unwrapped, CompiledEnv):
        return twin_of(env, shared=[vars(base).get("P")])
    task = base.default_task
    if (twin := twin_of(env, shared=[task, task.origin])) and isinstance(task, FiniteTask):
        anywhere = task.copied(same_goals=True)
        anywhere.set_starts(np.flatnonzero(~task.terminal))
        vars(twin.unwrapped)["default_task"] = anywhere
    return twin


def _draws(env: Any) -> Any:
    """Changes when Python code draws a number. Our envs have streams of their own."""
    numpys = np.random.get_state(legacy=False)  # noqa: NPY002
    own = [source.np_random.bit_generator.state for source in (env, env.action_space)]
    return stamp((own, numpys, random.getstate()))


def _has_generator(env: Env) -> bool:
    wrappers = list(layers(env))[1:]
    return any(isinstance(x, _GENERATORS) for layer in wrappers for x in vars(layer).values())


def _compare(what: str, stepped: Any, fused: Any) -> None:
    if np.ndim(stepped) == np.ndim(fused) == 0:
        alike = abs(float(stepped) - float(fused)) <= 1e-6 * abs(float(stepped)) + 1e-9
    else:
        alike = np.shape(stepped) == np.shape(fused) and np.allclose(stepped, fused, 1e-5, 1e-6)
    if not alike:
        raise _Difference(f"the {what} is {stepped} from Python, but {fused} from the kernel")


def _run_side_by_side(stepped: Any, fusion: Fusion) -> None:
    space, actions, world = stepped.observation_space, stepped.action_space, fusion.world
    as_fused = Numbering(space).number if Numbering.suits(space) else np.ravel
    first_action = int(actions.start) if isinstance(actions, spaces.Discrete) else None
    (actions := copy.deepcopy(actions)).seed(0)
    lengths = iter(_EPISODE_LENGTHS)
    age, length = 0, next(lengths)
    for _ in range(_STEPS):
        action = actions.sample()
        action = action if first_action is None else int(action)
        observation, reward, terminated, truncated, _ = stepped.step(action)
        paid, ending = world.step(0, action - (first_action or 0))
        age += 1
        _compare(f"reward for action {action}", reward, paid)
        _compare(f"flag terminated after action {action}", terminated, ending != CONTINUES)
        _compare("flag truncated", truncated, age >= fusion.limit)
        _compare(f"observation after action {action}", as_fused(observation), world.observe(0))
        if terminated or truncated or age >= length:
            age, length = 0, next(lengths, length)
            world.reset(0)
            _compare("first observation", as_fused(stepped.reset()[0]), world.observe(0))


def agrees_with_steps(layer: Env, compile_stack: Callable[[Env], Any]) -> bool:
    """Whether a layer may be fused. It may not if it draws numbers in Python, or cannot be copied.

    Raises:
        ValueError: If the two forms differ, or if the kernel breaks its contract.
    """
    stepped, fused = _twin(layer), _twin(layer)
    if stepped is None or fused is None:
        return False
    with unnoticed():
        stepped.reset(seed=0)
        fused.reset(seed=0)
        before = _draws(stepped)
        try:
            _run_side_by_side(stepped, compile_stack(fused))
        except _Difference as difference:
            if _has_generator(stepped) or _draws(stepped) != before:
                return False
            raise ValueError(
                f"{type(layer).__name__}'s compiled world does not do what its step() and reset() "
                f"do: {difference}. Correct one of them, or remove @known_layer."
            ) from None
        except Exception as error:
            error.add_note(f"This came up in a trial of {type(layer).__name__}'s compiled world.")
            raise
    return True
