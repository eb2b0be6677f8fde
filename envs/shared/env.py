"""The Gymnasium env around any task."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Self

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from bellgym.core import checks
from bellgym.core.arrays import Array, Bools, Ints, all_finite
from bellgym.core.frozen import FixedSettings, writable
from bellgym.core.jit import entry_point, hot_loop
from bellgym.core.spaces import discrete_action
from bellgym.core.world import CONTINUES, SUCCEEDS, World
from bellgym.envs.shared.task import NO_LIMIT, EpisodeArrays, Task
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


class CompiledEnv(FixedSettings, gym.Env[Any, Any]):
    """Steps a task's compiled world. An environment class only has to build its task.

    Its settings cannot be assigned to: another slip or reward takes another env.

    Attributes:
        default_task: The task that a plain `reset()` begins.
        task: The current episode's task, which `reset(options=...)` may have varied.
        copies: The episode's state. A fused agent works on these very arrays.
    """

    metadata = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 8}  # noqa: RUF012
    also_fixed = (
        *("task", "default_task", "copies", "observation_space", "action_space", "max_steps"),
        *("P", "initial_state_distrib"),
    )
    changeable = ("render_mode",)

    def __init__(self, task: Task, render_mode: str | None = None) -> None:
        modes = [None, *self.metadata["render_modes"]]
        self.render_mode = checks.one_of("render_mode", render_mode, modes)
        self.observation_space = task.observation_space
        self.action_space = task.action_space
        task.seal()
        self.default_task = self.task = task
        self.copies = task.allocate(1)
        self._resets = [0]  # Counting in place avoids the check on assignments.
        self._n_actions = task.n_discrete_actions
        self._action_shape = task.action_space.shape or ()
        self._seeded_from: np.random.Generator | None = None
        self._window = Window()
        self._advance: Callable[[Any], tuple[float, bool, bool, bool]] | None = None
        self._restart: Callable[[], None] = _needs_reset
        self._observe: Callable[[], Any] = _needs_reset
        self._info_entries: Callable[[], dict[str, Any]] = _needs_reset

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "spec" and value and value.max_episode_steps is None:
            # Wrappers such as `TimeAwareObservation` look for the episode limit there.
            value = replace(value, max_episode_steps=self.default_task.max_steps)
        super().__setattr__(name, value)

    @property
    def n_resets(self) -> int:
        """How often `reset` was called, by which an agent notices other users of its env."""
        return self._resets[0]

    def _bind(self) -> None:
        task, (states, _, elapsed) = self.task, self.copies
        world = task.safe_world(self.copies)
        self._restart = partial(entry_point(_reset, world, elapsed), world, elapsed)
        self._observe = task.observer(states)
        self._info_entries = task.info_reader(states) if task.has_info_entries else dict
        self._advance = None

    def _stepper(self) -> Callable[[Any], Any]:
        if self._restart is _needs_reset:
            _needs_reset()
        self.task.verify(self.copies.states)
        world, limit = self.task.safe_world(self.copies), self.task.max_steps or NO_LIMIT
        action = 0 if self._n_actions else np.zeros(self._action_shape, np.float32)
        arguments = world, self.copies.elapsed, limit
        self._advance = partial(entry_point(_step, *arguments, action), *arguments)
        return self._advance

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin an episode. `options` hold until the next reset."""
        task = self.default_task.variant(options) if options else self.default_task
        super().reset(seed=seed)
        if self.np_random is not self._seeded_from:
            self._seeded_from = self.np_random
            self.copies.rngs[0] = self.np_random.bit_generator.random_raw()
        if task is not self.task or self._restart is _needs_reset:
            task.seal()
            object.__setattr__(self, "task", task)
            self._bind()
        self._restart()
        self._resets[0] += 1
        if self.render_mode == "human":
            self.render()
        return self._observe(), self._info_entries()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Take one action."""
        if not self._n_actions:
            action = checked_commands(action, self._action_shape)
        elif type(action) is not int or not 0 <= action < self._n_actions:
            action = discrete_action(action, self._n_actions)
        reward, terminated, truncated, success = (self._advance or self._stepper())(action)
        info = {"is_success": success}
        if self.task.has_info_entries:
            info |= self._info_entries()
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
        if checks.one_of("render_mode", self.render_mode, [None, "human"]):
            self._window.show(self.task.draw(state), self.metadata["render_fps"])
        return None

    def close(self) -> None:
        """Close the window, if there is one."""
        self._window.close()

    def view_of(self, task: Task, copies: EpisodeArrays) -> Self:
        """An env like this one, that shows an episode which a vector env is running."""
        view = object.__new__(type(self))
        vars(view).update(self.__getstate__(), task=task, copies=copies, _resets=[0])
        return view

    def __repr__(self) -> str:
        return str(self)

    def __getstate__(self) -> dict[str, Any]:
        unbound = dict.fromkeys(["_restart", "_observe", "_info_entries"], _needs_reset)
        return vars(self) | unbound | {"_advance": None, "_window": Window()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, copies=writable(state["copies"]))
        self.default_task.seal()
        self.task.seal()
        if self._seeded_from is not None:
            self._bind()
