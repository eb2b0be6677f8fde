"""Recording what the task itself pays, beneath any wrapper that changes the rewards."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from bellgym.agents import Agent
from bellgym.core.arrays import Floats, Ints
from bellgym.core.episodes import training_episodes
from bellgym.core.jit import kernel
from bellgym.core.support import Onlooker
from bellgym.core.world import Env, Outcome, World, known_layer, layers
from bellgym.planning import Model

_CAPACITY = 2**18  # episodes that compiled code can record before they have to be collected
_MOST_STEPS_UNENDED = 5 * 10**7  # Without a time limit, an agent may never end its episode.
_RETURN, _LENGTH, _ENDED = range(3)


@kernel
class Tallied(NamedTuple):
    """`TaskReturns`, compiled."""

    inner: World
    current: Floats  # the episode's return and length, and how many have ended
    ended: Floats  # (capacity, 2) their returns and lengths

    def reset(self, i: int) -> None:
        if self.current[_LENGTH]:
            row = self.ended[int(self.current[_ENDED]) % _CAPACITY]
            row[_RETURN], row[_LENGTH] = self.current[_RETURN], self.current[_LENGTH]
            self.current[_RETURN] = self.current[_LENGTH] = 0.0
            self.current[_ENDED] += 1
        self.inner.reset(i)

    def step(self, i: int, action: Any) -> Outcome:
        outcome = self.inner.step(i, action)
        self.current[_RETURN] += outcome.reward
        self.current[_LENGTH] += 1
        return outcome

    def state(self, i: int) -> Any:
        return self.inner.state(i)

    def observe(self, i: int) -> Any:
        return self.inner.observe(i)


@known_layer
class TaskReturns(gym.Wrapper[Any, Any, Any, Any], RecordConstructorArgs, Onlooker):
    """Records the return and length of each episode, and changes nothing.

    An episode counts as finished at the next reset, since a layer further out may end it.
    """

    def __init__(self, env: Env) -> None:
        RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        self._current, self._ended = np.zeros(3), np.empty((_CAPACITY, 2))
        self._collected: list[Floats] = [np.zeros((0, 2))]

    @property
    def return_so_far(self) -> float:
        """What the task has paid since the last reset."""
        return float(self._current[_RETURN])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self.collect()
        if self._current[_LENGTH]:
            self._collected.append(self._current[None, :2].copy())
            self._current[:] = 0
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        outcome = self.env.step(action)
        self._current[_RETURN] += float(outcome[1])
        self._current[_LENGTH] += 1
        return outcome

    def wrap_world(self, world: World) -> World:
        return Tallied(world, self._current, self._ended)

    def wrap_model(self, model: Model) -> Model:
        return model

    def collect(self) -> None:
        """Make room for more episodes of compiled code."""
        if n_ended := int(self._current[_ENDED]):
            self._collected.append(self._ended[:n_ended].copy())
            self._current[_ENDED] = 0

    def episodes(self) -> Floats:
        """(n, 2) The return and the length of each finished episode."""
        self.collect()
        self._collected = [np.concatenate(self._collected)]
        return self._collected[0]

    def forget(self, keep: int = 0) -> None:
        """Drop the current episode, and all finished ones but the first `keep`."""
        self._collected = [self.episodes()[:keep]]
        self._current[:] = 0


def recorder_of(env: Env) -> TaskReturns | None:
    """The recording layer, which a run's env has whenever the run has wrappers."""
    return next((layer for layer in layers(env) if isinstance(layer, TaskReturns)), None)


class TrainingRecord:
    """The episodes that a fresh agent trains for on `env`, in the task's own rewards."""

    def __init__(self, agent: Any, env: Env) -> None:
        self.agent, self._recorder = agent, recorder_of(env)
        if self._recorder:
            self._recorder.forget()

    def learn(self, steps: int, progress_bar: bool = False) -> None:
        """Let one of our agents learn. It pauses before the recorder can run out of room."""
        agent: Agent = self.agent
        recorder = self._recorder
        collect = (lambda _: recorder.collect()) if recorder else None
        agent.learn(steps, collect, callback_every=_CAPACITY, progress_bar=progress_bar)

    def learn_episodes(self, n_episodes: int) -> None:
        """Let one of our agents learn until so many more episodes have ended."""
        agent: Agent = self.agent
        end = (done := len(agent.episode_lengths)) + n_episodes
        while done < end:
            agent.learn_episodes(min(end - done, _CAPACITY), max_steps=_MOST_STEPS_UNENDED)
            if done == (done := len(agent.episode_lengths)):
                raise ValueError(
                    f"No episode has ended in {_MOST_STEPS_UNENDED:,} steps. Give the env a time "
                    "limit with max_episode_steps, or give the budget in steps."
                )
            if self._recorder:
                self._recorder.collect()

    @property
    def return_so_far(self) -> float:
        """What the task has paid in the current episode. Only a recorder knows it."""
        return self._recorder.return_so_far if self._recorder else np.nan

    def episodes(self, first: int = 0) -> tuple[Floats, Ints]:
        """The return and the length of each finished episode, from the one numbered `first`."""
        recorder = self._recorder
        returns, lengths = recorder.episodes().T if recorder else training_episodes(self.agent)
        return np.asarray(returns[first:], float), np.asarray(lengths[first:], np.int64)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Episodes that someone else plays on the env meanwhile do not count."""
        if (recorder := self._recorder) is None:
            yield
            return
        n_episodes, so_far = len(recorder.episodes()), recorder.return_so_far
        yield
        if (len(recorder.episodes()), recorder.return_so_far) != (n_episodes, so_far):
            recorder.forget(keep=n_episodes)
