"""Compiling a stack of wrappers into one world. A layer is fused or stepped, never skipped."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium import wrappers

from bellgym.agents.runtime.fused_discretizers import fuse_action_bins, fuse_observation_bins
from bellgym.core.arrays import Floats
from bellgym.core.jit import kernel
from bellgym.core.world import Env, Outcome, World, is_known, is_patched, layers
from bellgym.envs.shared.env import CompiledEnv
from bellgym.envs.shared.task import NO_LIMIT


class Fusion:
    """A stack of wrappers as one compiled world, which works on the layers' own arrays.

    Attributes:
        world: The compiled stack.
        limit: The shortest episode limit in it.
        afterwards: Callbacks that bring the layers' Python state up to date after a run.
    """

    def __init__(self, base: CompiledEnv) -> None:
        self.base = base
        self.world: World = base.default_task.world(base.copies)
        self.limit = base.default_task.max_steps or NO_LIMIT
        self.afterwards: list[Callable[[], None]] = []

    def hand_back(self, age: int) -> None:
        """Leave every layer as if it had been stepped from Python."""
        self.base.copies.elapsed[0] = age
        for update in self.afterwards:
            update()


@kernel
class Recorded(NamedTuple):
    """`RecordEpisodeStatistics`, compiled."""

    inner: World
    current: Floats  # the episode's return and length, and how many episodes have ended
    latest: Floats  # a ring of (return, length)

    def reset(self, i: int) -> None:
        slot = int(self.current[2]) % len(self.latest)
        self.latest[slot, 0], self.latest[slot, 1] = self.current[0], self.current[1]
        self.current[0], self.current[1], self.current[2] = 0.0, 0.0, self.current[2] + 1
        self.inner.reset(i)

    def step(self, i: int, action: Any) -> Outcome:
        outcome = self.inner.step(i, action)
        self.current[0] += outcome.reward
        self.current[1] += 1
        return outcome

    def state(self, i: int) -> Any:
        return self.inner.state(i)

    def observe(self, i: int) -> Any:
        return self.inner.observe(i)


def _fuse_statistics(fusion: Fusion, layer: Any) -> bool:
    if not layer.return_queue.maxlen:
        return False
    current = np.array([layer.episode_returns, layer.episode_lengths, 0], float)
    latest = np.zeros((layer.return_queue.maxlen, 2))
    fusion.world = Recorded(fusion.world, current, latest)

    def hand_over_records() -> None:
        n_ended, now = int(current[2]), time.perf_counter()
        for episode in range(max(0, n_ended - len(latest)), n_ended):
            episode_return, length = latest[episode % len(latest)].tolist()
            layer.return_queue.append(episode_return)
            layer.length_queue.append(int(length))
            layer.time_queue.append((now - layer.episode_start_time) / n_ended)
        layer.episode_count += n_ended
        layer.episode_returns, layer.episode_lengths = float(current[0]), int(current[1])
        layer.episode_start_time = now if n_ended else layer.episode_start_time
        current[2] = 0

    fusion.afterwards.append(hand_over_records)
    return True


def _fuse_time_limit(fusion: Fusion, layer: Any) -> bool:
    if layer._max_episode_steps < fusion.limit and _records(layer.env):
        return False  # The recorder inside would not see this layer end the episode.
    fusion.limit = min(fusion.limit, layer._max_episode_steps)
    elapsed = fusion.base.copies.elapsed
    fusion.afterwards.append(lambda: setattr(layer, "_elapsed_steps", elapsed.item(0)))
    return True


def _records(env: Env) -> bool:
    return any(type(layer) is wrappers.RecordEpisodeStatistics for layer in layers(env))


#: For Gymnasium's wrappers, by exact type: adds the layer to a fusion, or returns False.
FUSERS: dict[type, Callable[[Fusion, Any], bool]] = {
    wrappers.DiscretizeAction: fuse_action_bins,
    wrappers.DiscretizeObservation: fuse_observation_bins,
    wrappers.OrderEnforcing: lambda fusion, layer: True,
    wrappers.PassiveEnvChecker: lambda fusion, layer: True,
    wrappers.RecordEpisodeStatistics: _fuse_statistics,
    wrappers.TimeLimit: _fuse_time_limit,
}


def _add(fusion: Fusion, layer: Any) -> bool:
    if type(layer) in FUSERS and not is_patched(layer):
        return FUSERS[type(layer)](fusion, layer)
    if is_known(layer) and (world := layer.wrap_world(fusion.world)) is not None:
        fusion.world = world
        return True
    return False


def fuse(env: Env) -> Fusion | Env:
    """The compiled stack, or else the innermost layer that cannot be compiled."""
    base, *outer = layers(env)
    if not (
        isinstance(base, CompiledEnv)
        and is_known(base)
        and base.default_task.observable_when_fused
        and base.render_mode != "human"
    ):
        return base
    fusion = Fusion(base)
    return next((layer for layer in outer if not _add(fusion, layer)), fusion)
