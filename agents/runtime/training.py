"""Running a learner on an env in short chunks, and keeping the record of its episodes."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bellgym.agents.runtime.fusion import Fusion
from bellgym.agents.runtime.loop import Learner, Position, interact, interact_fused
from bellgym.agents.runtime.record import Record
from bellgym.agents.runtime.stepping import CalledLearner, SteppedWorld, explaining_mistakes
from bellgym.agents.runtime.watching import env_fingerprint
from bellgym.core.arrays import Ints
from bellgym.core.jit import entry_point
from bellgym.core.users_code import require_unchanged, users_functions
from bellgym.core.world import Env, World
from bellgym.envs.shared.task import NO_LIMIT

_CHUNK_SECONDS = 0.05  # how long Ctrl-C and the progress bar may have to wait
EPISODES_PER_CHUNK = 2**14


class Training:
    """An unbroken run of episodes on one env. It begins by resetting the env.

    Attributes:
        is_running: Whether a chunk is under way.
    """

    def __init__(
        self, env: Env, sense: Callable[..., Any], seed: int | None, record: Record
    ) -> None:
        self._learner: Learner | None = None
        self._fusion: Fusion | None = None
        self.is_running = False
        self._env, self._record, self._chunk = env, record, 1
        self._stepped = SteppedWorld(env, sense)
        self._log = np.empty(EPISODES_PER_CHUNK), np.empty(EPISODES_PER_CHUNK, np.int64)
        self._begin_episode(seed)

    def _begin_episode(self, seed: int | None) -> None:
        self._stepped.reset(0, seed)
        self._position = Position(None, False, self._record.steps, 0, 0.0)
        self._left_env_at: Any = env_fingerprint(self._env)

    def can_go_on(self) -> bool:
        """False if a chunk has failed, or if something else has used or changed the env."""
        return bool(self._left_env_at == env_fingerprint(self._env))

    def is_attached(self, learner: Learner) -> bool:
        """Whether the compiled loop is still that of this learner, and of the env's wrappers."""
        return self._learner is learner and (not self._fusion or self._fusion.is_current())

    def attach(self, learner: Learner, flags: Ints | None, fusion: Fusion | None) -> None:
        """Compile the loop for this learner, which takes over in the middle of the episode."""
        stop = (False,) if flags is None else flags  # A constant costs the loop nothing.
        example = self._stepped.observe(0)
        was_fused, self._learner = self._fusion is not None, None
        self._fusion = fusion
        if was_fused and not self._fusion:  # Python has not seen the latest observation.
            self._begin_episode(None)
        if not self._position.is_decided:
            self._position = self._position._replace(decision=learner.blank_decision())
        self._loop: Callable[..., Any]
        with explaining_mistakes(learner, example):
            if self._fusion:
                actors = self._fusion.world, learner, stop
                compiled = entry_point(interact_fused, *actors, self._position, 0, 0, *self._log)
                self._loop, self._limit = partial(compiled, *actors), self._fusion.limit
                self._chunk = max(self._chunk, 2**14)
            else:
                flag: Any = stop if flags is None else flags.data  # It is quicker to read.
                self._loop = partial(interact, self._stepped, CalledLearner(learner, example), flag)
                self._limit = NO_LIMIT
        self._compiled_in = list(users_functions(learner))
        self._learner = learner

    def run_chunk(self, until: int, most_episodes: int) -> int:
        """Learn for a moment, but not beyond either limit. Returns how many episodes ended."""
        for function in self._compiled_in:
            require_unchanged(function)
        returns, lengths = self._log[0][:most_episodes], self._log[1][:most_episodes]
        before, began = self._position.time, time.perf_counter()
        self._left_env_at, self.is_running = None, True
        try:
            until = min(until, before + self._chunk)
            *fields, n_episodes = self._loop(self._position, until, self._limit, returns, lengths)
        finally:
            self.is_running = False
        self._position = Position(*fields)
        self._record.steps = self._position.time
        self._record.add(returns[:n_episodes], lengths[:n_episodes])
        if self._fusion:
            self._fusion.hand_back(self._position.age)
        self._left_env_at = env_fingerprint(self._env)
        speed = (self._position.time - before) / (time.perf_counter() - began + 1e-9)
        self._chunk = int(max(1, min(speed * _CHUNK_SECONDS, 16 * self._chunk)))
        return int(n_episodes)

    def standing(self) -> tuple[World, Position, int]:
        """The world that the loop steps, its position there, and the episode limit."""
        return self._fusion.world if self._fusion else self._stepped, self._position, self._limit

    def reconsider(self) -> None:
        """Choose the next action afresh, since the values have changed."""
        self._position = self._position._replace(is_decided=False)
