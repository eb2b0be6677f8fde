"""The Gymnasium env around any task."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from bellgym.core import checks
from bellgym.core.arrays import Array, Bools, Ints, all_finite
from bellgym.core.jit import entry_point, hot_loop
from bellgym.core.spaces import discrete_action
from bellgym.core.world import CONTINUES, SUCCEEDS, World
from bellgym.envs.shared.task import NO_LIMIT, Task
from bellgym.envs.shared.window import Window


@hot_loop
def _step(world: World, elapsed: Ints, limit: int, action: Any) -> tuple[float, bool, bool, bool]:
    reward, ending = world.step(0, action)
    elapsed[0] += 1
    return reward, ending != CONTINUES, elapsed[0] >= limit, ending == SUCCEEDS


@hot_loop
def _reset(world: World, elapsed: Ints) -> None:
    world.reset(0)
    elapsed[0] = 0


def checked_commands(actions: Any, shape: tuple[int, ...]) -> Array:
    """Continuous actions as a fresh, finite float32 array. Tasks clip them to their bounds."""
    commands = np.array(actions, np.float32, order="C")
    if commands.shape != shape or not all_finite(commands):
        raise ValueError(f"action must be finite numbers of shape {shape}; got {actions!r}.")
    return commands


def _needs_reset(*_: Any) -> Any:
    raise ResetNeeded("Call reset() first.")


class CompiledEnv(gym.Env[Any, Any]):
    """Steps a task's compiled world. An environment class only has to build its task.

    Attributes:
        default_task: The task that a plain `reset()` begins.
        task: The current episode's task, which `reset(options=...)` may have varied.
        copies: The episode's state. A fused agent works on these very arrays.
        n_resets: How often `reset` was called, by which an agent notices other users of its env.
    """

    metadata = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 8}  # noqa: RUF012

    def __init__(self, task: Task, render_mode: str | None = None) -> None:
        modes = [None, *self.metadata["render_modes"]]
        self.render_mode = checks.one_of("render_mode", render_mode, modes)
        self.observation_space = task.observation_space
        self.action_space = task.action_space
        self.default_task = self.task = task
        self.copies = task.allocate(1)
        self.n_resets = 0
        self._n_actions = int(getattr(task.action_space, "n", 0))
        self._action_shape = task.action_space.shape or ()
        self._seeded_from: np.random.Generator | None = None
        self._window = Window()
        self._advance: Callable[[Any], tuple[float, bool, bool, bool]] = _needs_reset
        self._restart: Callable[[], None] = _needs_reset
        self._observe: Callable[[], Any] = _needs_reset
        self._details: Callable[[], dict[str, Any]] = _needs_reset

    def _bind(self) -> None:
        world, elapsed = self.task.world(self.copies), self.copies.elapsed
        arguments = world, elapsed, self.task.max_steps or NO_LIMIT
        action = 0 if self._n_actions else np.zeros(self._action_shape, np.float32)
        self._advance = partial(entry_point(_step, *arguments, action), *arguments)
        self._restart = partial(entry_point(_reset, world, elapsed), world, elapsed)
        self._observe = self.task.observer(self.copies.states)
        self._details = self.task.informer(self.copies.states) if self.task.has_details else dict

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin an episode. `options` hold until the next reset."""
        task = self.default_task.variant(options) if options else self.default_task
        super().reset(seed=seed)
        if self.np_random is not self._seeded_from:
            self._seeded_from = self.np_random
            self.copies.rngs[0] = self.np_random.bit_generator.random_raw()
        if task is not self.task or self._advance is _needs_reset:
            self.task = task
            self._bind()
        self._restart()
        self.n_resets += 1
        if self.render_mode == "human":
            self.render()
        return self._observe(), self._details()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Take one action."""
        if not self._n_actions:
            action = checked_commands(action, self._action_shape)
        elif type(action) is not int or not 0 <= action < self._n_actions:
            action = discrete_action(action, self._n_actions)
        reward, terminated, truncated, success = self._advance(action)
        info = {"is_success": success}
        if self.task.has_details:
            info |= self._details()
        if self.render_mode == "human":
            self.render()
        return self._observe(), reward, terminated, truncated, info

    def action_masks(self) -> Bools:
        """Which actions are legal now, as MaskablePPO asks for them."""
        if not isinstance(self.action_space, spaces.Discrete):
            raise ValueError("Only discrete actions have a mask.")
        legal = self.task.legal_actions(self.copies.states)
        return np.ones(self._n_actions, bool) if legal is None else legal[0]

    def render(self) -> Any:
        """Text for `ansi`, a picture for `rgb_array`; `human` shows the picture in a window."""
        state = self.copies.states[0]
        if self.render_mode == "ansi":
            return self.task.describe(state)
        if self.render_mode == "rgb_array":
            return self.task.draw(state)
        if self.render_mode == "human":
            self._window.show(self.task.draw(state), self.metadata["render_fps"])
        return None

    def close(self) -> None:
        """Close the window, if there is one."""
        self._window.close()

    def __getstate__(self) -> dict[str, Any]:
        unbound = dict.fromkeys(["_advance", "_restart", "_observe", "_details"], _needs_reset)
        return vars(self) | unbound | {"_window": Window()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._seeded_from is not None:
            self._bind()
