"""The copies inside a native vector env: what each shows, and how to ask it something."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby, repeat
from typing import Any, ClassVar

import numpy as np
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space
from gymnasium.wrappers import TimeLimit

from bellgym.core import checks
from bellgym.core.arrays import Bools
from bellgym.core.frozen import FixedSettings, Unchangeable, writable
from bellgym.core.world import Env
from bellgym.envs.shared.env import CompiledEnv
from bellgym.envs.shared.task import NO_LIMIT, EpisodeArrays, Task


class VectorCopies(FixedSettings, VectorEnv[Any, Any, Any]):
    """All of a `NativeVectorEnv` but its resetting and stepping.

    Attributes:
        prototype: The single env whose task the copies run. It is never stepped.
        copies: The state of their episodes.
        varied: The task of each copy whose episode was reset with options.
        limit: The shorter of the two episode limits.
    """

    env_class: ClassVar[Callable[..., CompiledEnv]]
    also_fixed = (
        *CompiledEnv.also_fixed,
        *("single_observation_space", "single_action_space", "prototype", "limit", "varied"),
    )
    changeable: ClassVar[tuple[str, ...]] = ("render_mode",)

    def __init__(
        self, num_envs: int, max_episode_steps: int | None, env_kwargs: dict[str, Any]
    ) -> None:
        self.num_envs = checks.integer("num_envs", num_envs, 1, 2**24)
        self.prototype, self.task = self._env_and_task(env_kwargs)
        self._env_kwargs = env_kwargs
        self.render_mode = self.prototype.render_mode
        if self.render_mode == "human":
            raise ValueError('A vector env has no window. Use render_mode="rgb_array".')
        self.single_observation_space = self.task.observation_space
        self.single_action_space = self.task.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.max_episode_steps: int | None = None
        if max_episode_steps not in (None, -1):
            self.max_episode_steps = checks.integer("max_episode_steps", max_episode_steps, 1)
        self.limit = min(self.task.max_steps or NO_LIMIT, self.max_episode_steps or NO_LIMIT)
        self.copies = self.task.allocate(self.num_envs)
        self._views: dict[int, Env] = {}
        self.varied: dict[int, Task] = {}
        self._n_actions = self.task.n_discrete_actions

    def _env_and_task(self, env_kwargs: dict[str, Any]) -> tuple[Any, Task]:
        env = type(self).env_class(**env_kwargs)
        if type(env).step is not CompiledEnv.step or type(env).reset is not CompiledEnv.reset:
            raise ValueError(
                f"{type(env).__name__} overrides step() or reset(), which a native vector env "
                'would not call. Pass vectorization_mode="sync".'
            )
        return env, env.default_task

    def _settings_of_env(self) -> frozenset[str]:
        return frozenset(self.prototype._fixed)

    def _fixed_names(self) -> frozenset[str]:
        return super()._fixed_names() | self._settings_of_env()

    def observations(self) -> Any:
        """A fresh batch of observations."""
        observations = self.task.observations(self.copies.states)
        if self.varied and isinstance(observations, np.ndarray):  # An image shows its own goal.
            for task, copies in self.runs_of_tasks(self.varied):
                if task is not self.task:
                    observations[copies] = task.observations(self.copies.states[copies])
        return observations

    def runs_of_tasks(self, varied: dict[int, Task]) -> Iterator[tuple[Task, slice]]:
        """Each run of neighbouring copies that share a task, given the `varied` ones."""
        stop = 0
        for task, run in groupby(map(varied.get, range(self.num_envs), repeat(self.task))):
            first, stop = stop, stop + len(list(run))
            yield task, slice(first, stop)

    def observation_of(self, i: int) -> Any:
        """A fresh observation of one copy."""
        return self.varied.get(i, self.task).observer(self.copies.states[i : i + 1])()

    def single_envs(self) -> list[Env]:
        """One env with the task that every copy runs, for exact answers."""
        if self.varied:
            raise ValueError("Some copies were reset with options, so their tasks differ.")
        return [self.prototype if self.limit == NO_LIMIT else TimeLimit(self.prototype, self.limit)]

    def action_masks(self) -> Bools:
        """Which actions are legal now, with a row per copy."""
        legal = self.task.legal_actions(self.copies.states)
        return np.ones((self.num_envs, self._n_actions), bool) if legal is None else legal

    def render(self) -> Any:
        """A picture or a text for each copy."""
        if self.render_mode is None:
            return None
        tasks = [self.varied.get(i, self.task) for i in range(self.num_envs)]
        return tuple(
            task.describe(state) if self.render_mode == "ansi" else task.draw(state)
            for task, state in zip(tasks, self.copies.states, strict=True)
        )

    def _rows(self, i: int) -> EpisodeArrays:
        return EpisodeArrays._make(array[i : i + 1] for array in self.copies)

    def _new_view(self, i: int) -> Env:
        view: Env = self.prototype.view_of(self.task, self._rows(i))
        bare = {"max_episode_steps": None, "order_enforce": False, "disable_env_checker": True}
        view.spec = self.spec and replace(self.spec, kwargs=self._env_kwargs, **bare)  # type: ignore[arg-type]
        return view

    def view(self, i: int) -> Env:
        """A single env that shows copy i as it is now, and keeps that copy's own attributes."""
        i = range(self.num_envs)[i]
        task = self.varied.get(i, self.task)
        if i not in self._views:
            self._views[i] = self._new_view(i)
        vars(self._views[i]).update(task=task, render_mode=self.render_mode)
        return self._views[i]

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """An attribute of each copy. As in `SyncVectorEnv`, a method is called."""
        return self.call(name)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """The answer of each copy's method, or else its attribute."""
        if name in ("step", "reset"):
            raise ValueError(f"Call {name}() on the vector env itself.")
        found = [getattr(self.view(i), name) for i in range(self.num_envs)]
        return tuple(one(*args, **kwargs) if callable(one) else one for one in found)

    def set_attr(self, name: str, values: Any) -> None:
        """Tag each copy with one value, or with its own from a list. Settings are refused."""
        values = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(values) != self.num_envs:
            raise ValueError(f"values must be one value or {self.num_envs}; got {len(values)}.")
        self.require_tag(name)
        for i, value in enumerate(values):
            setattr(self.view(i), name, value)

    def require_tag(self, name: str) -> None:
        """Refuse a name that means something to the env, since one kernel steps every copy."""
        self.refuse_if_fixed(name)
        if name in dir(self.prototype):
            raise Unchangeable(
                f"{name} cannot be set for the copies of a native vector env, which are not "
                "stepped one by one. Use single envs in a SyncVectorEnv or a DummyVecEnv."
            )

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, copies=writable(state["copies"]))
        for task in self.varied.values():
            task.seal()
        for i, view in self._views.items():
            vars(view)["copies"] = self._rows(i)
