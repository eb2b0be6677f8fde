"""Stepping Gymnasium's env beside our kernel, since another release may have other rules.

The kernel runs as plain Python, so that nothing has to be compiled.
"""

import warnings
from typing import Any

import numpy as np

from bellgym.core.world import CONTINUES
from bellgym.envs.standard.generator import words_of
from bellgym.envs.standard.task import StandardTask

_SHORT_EPISODES, _SHORT = 150, 2  # from all over the states
_LONG_EPISODES, _LONG = 3, 100  # from where the env starts


def _flat(observation: Any, entries: dict[str, Any]) -> list[float]:
    parts = observation, *(entries[key] for key in sorted(entries))
    return [number for part in parts for number in np.ravel(part).tolist()]


class _Trial:
    def __init__(self, task: StandardTask) -> None:
        self.task, self.copies = task.on_spare_env(), task.allocate(1)
        self.env, self.world = self.task.env, self.task.world(self.copies)
        self.observe = self.task.observer(self.copies.states)
        self.rng = np.random.default_rng(1)
        self.theirs: list[float] = []
        self.ours: list[float] = []
        self.env.reset()

    def note(self, observation: Any, info: dict[str, Any], theirs: Any, ours: Any) -> None:
        """Keep what each side shows, and whether they have drawn alike."""
        drew_alike = words_of(self.env.np_random.bit_generator) == (*self.copies.rngs[0].tolist(),)
        self.theirs += [*_flat(observation, info), *theirs, True]
        entries = self.task.info_entries(self.copies.states)
        self.ours += [*_flat(self.observe(), entries), *ours, drew_alike]

    def play(self, length: int, anywhere: bool) -> None:
        self.task.read(self.copies)
        self.world.reset(0)
        observation, info = self.env.reset()
        self.note(observation, info, (), ())
        if anywhere:
            self.task.scatter(self.rng)
        for action in self.rng.integers(self.task.n_discrete_actions, size=length).tolist():
            self.task.read(self.copies)  # Or rounding errors would grow from step to step.
            paid, ending = self.world.step(0, action)
            observation, *flags, info = self.env.step(action)
            self.note(observation, info, flags, (paid, ending != CONTINUES, False))
            if ending != CONTINUES:
                break


def agrees_with_gymnasium(task: StandardTask) -> bool:
    """Whether the task's kernel does what a copy of its env does, to rounding and draw for draw."""
    try:
        with warnings.catch_warnings(action="ignore"):
            trial = _Trial(task)
            for _ in range(_SHORT_EPISODES):
                trial.play(_SHORT, anywhere=True)
            for _ in range(_LONG_EPISODES):
                trial.play(_LONG, anywhere=False)
    except Exception:  # Stepped from Python, the env will raise it at the proper time.
        return False
    ours, theirs = trial.ours, trial.theirs
    return len(ours) == len(theirs) and np.allclose(ours, theirs, rtol=5e-7, atol=1e-9)
