"""The Gymnasium vector env around any task: one compiled call steps every copy."""

import inspect
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode

from bellgym.core.arrays import Array, Bools, Floats
from bellgym.core.frozen import writable
from bellgym.core.jit import entry_point
from bellgym.envs.shared.task import Task
from bellgym.envs.shared.vector_copies import VectorCopies
from bellgym.envs.shared.vector_loops import Advance, advancer, reset_copies, step_copies

Info = dict[str, Any]


def masked(entries: dict[str, Array], mask: Bools) -> Info:
    """Entries in the form of a vector env's info: zero where absent, each beside its mask."""
    info, absent = {}, (~mask).nonzero()
    for key, rows in entries.items():
        rows[absent] = 0
        info[key], info[f"_{key}"] = rows, mask.copy()
    return info


def _as_keywords(function: Any, taken: list[inspect.Parameter]) -> list[inspect.Parameter]:
    names = {parameter.name for parameter in taken}
    return [
        p if p.kind is p.VAR_KEYWORD else p.replace(kind=p.KEYWORD_ONLY)
        for p in inspect.signature(function).parameters.values()
        if p.name not in names and p.kind is not p.VAR_POSITIONAL
    ]


class NativeVectorEnv(VectorCopies):
    """Copies of an env that behave as they would in `SyncVectorEnv`, step for step.

    Args:
        num_envs: How many copies to run.
        max_episode_steps: A second episode limit; the shorter applies.
        autoreset_mode: Any of Gymnasium's three.
        **env_kwargs: The single env's arguments.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> envs = gym.make_vec("GridWorld-v0", 2)
        >>> envs.reset(seed=0)[0], envs.step([1, 3])[0]
        (array([0, 0]), array([5, 1]))
    """

    def __init_subclass__(cls) -> None:
        """Show the single env's arguments in the signature, in place of `**env_kwargs`."""
        super().__init_subclass__()
        if "env_class" in vars(cls) and "__init__" not in vars(cls):
            _, *own, _ = inspect.signature(NativeVectorEnv.__init__).parameters.values()
            cls.__signature__ = inspect.Signature(own + _as_keywords(cls.env_class, own))  # type: ignore[attr-defined]

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **env_kwargs: Any,
    ) -> None:
        super().__init__(num_envs, max_episode_steps, env_kwargs)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = self.prototype.metadata | {"autoreset_mode": self.autoreset_mode}
        self._arrived: Array | None = None
        self._ended = np.zeros(self.num_envs, bool)
        self._seeded = np.zeros(self.num_envs, bool)
        self._action_shape = self.action_space.shape or ()
        self._next_step = self.autoreset_mode is AutoresetMode.NEXT_STEP

    @property
    def arrived(self) -> Array:
        """The states that the last step led to, before any reset in the same step."""
        return self.copies.states if self._arrived is None else self._arrived

    def _stepper(self, task: Task) -> Callable[..., int]:
        task.verify(self.copies.states[:1])
        fixed = (task.safe_world(self.copies), self.copies.elapsed, self._ended, self.limit)
        arguments = (*fixed, self._n_actions)
        actions = np.zeros(self._action_shape, np.int64 if self._n_actions else np.float32)
        outputs = np.empty(0), np.empty((4, 0), bool)
        return partial(entry_point(step_copies, *arguments, 0, 0, actions, *outputs), *arguments)

    def _resetter(self, task: Task) -> Callable[[Bools], None]:
        arguments = task.safe_world(self.copies), self.copies.elapsed, self._ended
        return partial(entry_point(reset_copies, *arguments, self._ended), *arguments)

    @cached_property
    def _reset_some(self) -> Callable[[Bools], None]:
        return self._resetter(self.task)

    def _restart(self, task: Task, chosen: Bools) -> None:
        (self._reset_some if task is self.task else self._resetter(task))(chosen)
        for i in [i for i in self.varied if chosen[i]]:
            del self.varied[i]
        if task is not self.task:
            self.varied.update(dict.fromkeys(np.flatnonzero(chosen).tolist(), task))

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, Info]:
        """Reset every copy, or those in `options["reset_mask"]`. Copy i gets `seed + i`."""
        n, options = self.num_envs, dict(options or {})
        chosen = np.array(options.pop("reset_mask", np.ones(n, bool)))
        if chosen.shape != (n,) or chosen.dtype != bool:
            raise ValueError(f"reset_mask must be a boolean array of shape ({n},).")
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(int(seed), int(seed) + n)
        seeds = [None] * n if seed is None else list(seed)
        if len(seeds) != n:
            raise ValueError(f"seed must be one number or a list of {n}; got {len(seeds)}.")
        task = self.task.variant(options) if options else self.task
        task.seal()
        for i in np.flatnonzero(chosen if seed is not None else chosen & ~self._seeded):
            if seeds[i] is not None or not self._seeded[i]:
                self.task.seed(self.copies.rngs[i], seeds[i])
        self._seeded |= chosen
        self._restart(task, chosen)
        return self.observations(), masked(self.task.info_entries(self.copies.states), chosen)

    def step(self, actions: Any) -> tuple[Any, Floats, Bools, Bools, Info]:
        """Step every copy."""
        if not self._next_step:
            return self._step_in_other_mode(actions)
        task, advance = self.task, self.advance if self.varied else self._advance_all
        rewards, flags, n_stepped = advance(actions)
        reports = n_stepped and task.reports_success
        info = {"is_success": flags[2], "_is_success": flags[3]} if reports else {}
        if task.has_info_entries:
            info |= self._info_entries()
        seen = self.observations() if self.varied else self._observe_all()
        return seen, rewards, flags[0], flags[1], info

    @cached_property
    def _observe_all(self) -> Callable[[], Any]:
        return self.task.batch_observer(self.copies.states)

    @cached_property
    def _advance_all(self) -> Advance:
        if not self._seeded.all():
            raise ResetNeeded("Call reset() on every copy first.")
        step_all = partial(self._stepper(self.task), 0, self.num_envs)
        return advancer(step_all, self._action_shape, self._n_actions)

    def advance(self, actions: Any) -> tuple[Floats, Bools, int]:
        """The compiled part of a step: its rewards, flags and the number of copies stepped."""
        advance = self._advance_all
        if self.varied:
            advance = advancer(self._step_by_task, self._action_shape, self._n_actions)
        return advance(actions)

    def _step_by_task(self, actions: Array, rewards: Floats, flags: Bools) -> int:
        """The slow way, for as long as an episode that was reset with options lasts."""
        for i in np.flatnonzero(self._ended).tolist():
            self.varied.pop(i, None)
        steppers = {task: self._stepper(task) for task in {self.task, *self.varied.values()}}
        return sum(
            steppers[task](copies.start, copies.stop, actions, rewards, flags)
            for task, copies in self.runs_of_tasks(self.varied)
        )

    def _step_in_other_mode(self, actions: Any) -> tuple[Any, Floats, Bools, Bools, Info]:
        if self.autoreset_mode is AutoresetMode.DISABLED and self._ended.any():
            raise ResetNeeded('Reset the copies that ended, with options={"reset_mask": ...}.')
        rewards, (terminated, truncated, success, present), _ = self.advance(actions)
        ended, info = terminated | truncated, {}
        restarts = self.autoreset_mode is AutoresetMode.SAME_STEP and np.count_nonzero(ended)
        if restarts:
            final = np.full(self.num_envs, None, object)
            for i in np.flatnonzero(ended).tolist():
                final[i] = self.observation_of(i)
            final_info = {"is_success": success.copy()} if self.task.reports_success else {}
            final_info |= self.task.info_entries(self.copies.states)
            info = {"final_obs": final, "_final_obs": ended.copy(), "_final_info": ended.copy()}
            info["final_info"] = masked(final_info, ended)
            present, success = ~ended, np.zeros_like(ended)
        self.restart_ended(bool(restarts))
        if self.task.reports_success and np.count_nonzero(present):
            info |= {"is_success": success, "_is_success": present}
        if self.task.has_info_entries:
            info |= self._info_entries()
        return self.observations(), rewards, terminated, truncated, info

    def restart_ended(self, any_ended: bool) -> None:
        """Reset copies within the step that ended them, and keep where they had `arrived`."""
        if any_ended:
            self._arrived = self.copies.states.copy()
            self._restart(self.task, self._ended.copy())
        elif self._arrived is not None:
            self._arrived = None

    def _info_entries(self) -> Info:
        info = {}
        for key, rows in self.task.info_entries(self.copies.states).items():
            info[key], info[f"_{key}"] = rows, self._seeded.copy()  # Every copy has been seeded.
        return info

    def __getstate__(self) -> dict[str, Any]:
        bound = "_reset_some", "_observe_all", "_advance_all"
        return {name: value for name, value in vars(self).items() if name not in bound}

    def __setstate__(self, state: dict[str, Any]) -> None:
        changing = ("_arrived", "_ended", "_seeded")
        super().__setstate__(state | {name: writable(state[name]) for name in changing})
