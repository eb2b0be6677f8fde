"""Adapters that let the training loop, run as Python, step any env and call compiled rules."""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from gymnasium import spaces

from bellgym.agents.runtime.loop import TIMES_OUT, Decision, Feedback, Learner
from bellgym.core.jit import CompileError, entry_point, hot_loop
from bellgym.core.world import CONTINUES, FAILS, Env

_TRIAL_STEPS = 12  # so that a rule which looks back has something to look at


class SteppedWorld:
    """A Gymnasium env as a world. `sense` is the agent's `perceive`."""

    def __init__(self, env: Env, sense: Callable[..., Any]) -> None:
        self._env, self._sense = env, sense
        self._observation: Any = None
        space = env.action_space
        self._first_action = int(space.start) if isinstance(space, spaces.Discrete) else None

    def reset(self, i: int, seed: int | None = None) -> None:
        self._observation = self._sense(*self._env.reset(seed=seed))

    def step(self, i: int, action: Any) -> Any:
        action = np.array(action) if self._first_action is None else action + self._first_action
        observation, reward, terminated, truncated, info = self._env.step(action)
        if not math.isfinite(reward):
            raise ValueError(f"The env gave the reward {reward}. Rewards must be finite.")
        self._observation = self._sense(observation, info, terminated)
        # A plain tuple is several times quicker to make than an `Outcome`.
        return float(reward), FAILS if terminated else TIMES_OUT if truncated else CONTINUES

    def observe(self, i: int) -> Any:
        return self._observation

    state = observe


@hot_loop
def _decide(learner: Learner, observation: Any, time: int) -> Decision:
    return learner.decide(observation, time)


@hot_loop
def _advance(
    learner: Learner, decision: Decision, observation: Any, feedback: Feedback
) -> Decision:
    return learner.advance(decision, observation, feedback)


class CalledLearner:
    """A compiled learner, for observations of the example's type."""

    def __init__(self, learner: Learner, example: Any) -> None:
        feedback = 0.0, False, False, 0, 0
        advance = entry_point(_advance, learner, learner.blank_decision(), example, feedback)
        self.advance = partial(advance, learner)
        self.decide = partial(entry_point(_decide, learner, example, 0), learner)
        self.command, self.blank_decision = learner.command, learner.blank_decision


@contextmanager
def explaining_mistakes(learner: Learner, observation: Any) -> Iterator[None]:
    """If a rule does not compile, run it as plain Python, whose errors are far easier to read."""
    try:
        yield
    except CompileError as error:
        spare = copy.deepcopy(learner)
        note = (
            "A kernel is marked with @kernel, and uses numbers and arrays. It makes no new arrays, "
            "so write a loop in place of arithmetic on whole arrays."
        )
        try:
            for age in range(_TRIAL_STEPS):
                feedback = 0.0, age == _TRIAL_STEPS - 1, False, age, age
                spare.advance(spare.decide(observation, 0), observation, feedback)
        except Exception as clearer:
            clearer.add_note(f"{note} A rule's `update` returns an `Update`.")
            raise clearer from None
        error.add_note(note)
        raise
