"""Gymnasium's own wrappers: how each is fused, and what it does to an exact model."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces, wrappers
from gymnasium.vector import SyncVectorEnv

from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.jit import kernel
from bellgym.core.support import Adapter, KeepsMoves, Onlooker, adapts, single_envs
from bellgym.core.world import Env, Outcome, World, layers
from bellgym.envs.positioning.world import CommandMenu
from bellgym.envs.shared.fusion import Fusion
from bellgym.planning.model import Model
from bellgym.planning.observations import each
from bellgym.wrappers.discretization import binned, bins_between

_MOST_COMMANDS = 10**5

adapts(wrappers.HumanRendering, wrappers.RecordVideo, wrappers.RenderCollection)(Onlooker)


@adapts(wrappers.OrderEnforcing, wrappers.PassiveEnvChecker)
class _Checker(Onlooker):
    def wrap_world(self, world: World) -> World:
        return world


@adapts(wrappers.TimeLimit)
class _TimeLimit(Adapter, KeepsMoves):
    def wrap_model(self, model: Model) -> Model:
        limit = self.layer._max_episode_steps
        return replace(model, max_steps=min(model.max_steps or limit, limit))

    def join(self, fusion: Fusion) -> bool:
        layer, elapsed = self.layer, fusion.copies.elapsed
        records = any(type(x) is wrappers.RecordEpisodeStatistics for x in layers(layer.env))
        if layer._max_episode_steps < fusion.limit and records:
            return False  # The recorder inside would not see this layer end the episode.
        limit = layer._max_episode_steps
        fusion.limit = min(fusion.limit, limit)
        fusion.conditions.append(lambda: layer._max_episode_steps == limit)
        fusion.afterwards.append(lambda: setattr(layer, "_elapsed_steps", elapsed.item(0)))
        return True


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


@adapts(wrappers.RecordEpisodeStatistics)
class _Statistics(Onlooker):
    def join(self, fusion: Fusion) -> bool:
        layer = self.layer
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


def _flattened(space: spaces.Space[Any], present: Callable[[Ints], Any], states: Ints) -> Array:
    return np.array([spaces.flatten(space, one) for one in each(space, present(states))])


@adapts(wrappers.FlattenObservation)
class _Flatten(Adapter, KeepsMoves):
    def wrap_model(self, model: Model) -> Model:
        present = partial(_flattened, self.layer.env.observation_space, model.present)
        return replace(model, observation_space=self.layer.observation_space, present=present)


@adapts(wrappers.DiscretizeObservation)
class _ObservationBins(Adapter):
    def wrap_world(self, world: World) -> World | None:
        # The wrapper first clips to just below the upper bound, so it never passes an edge above.
        tops = zip(self.layer.bin_edges, self.layer.high - 1e-8, strict=True)
        bins = bins_between([np.where(edges > top, np.inf, edges) for edges, top in tops])
        return binned(world, self.layer, bins)


@adapts(wrappers.DiscretizeAction)
class _ActionBins(Adapter):
    def wrap_world(self, world: World) -> World | None:
        layer = self.layer
        if layer.multidiscrete or layer.action_space.n > _MOST_COMMANDS:
            return None
        commands = [layer.action(action) for action in range(layer.action_space.n)]
        return CommandMenu(world, np.array(commands, np.float32))


@adapts(SyncVectorEnv)
class _SyncVectorEnv(Adapter):
    def single_envs(self) -> list[Env]:
        return list(self.layer.envs)


@adapts(wrappers.vector.RecordEpisodeStatistics)
class _VectorStatistics(Adapter):
    def single_envs(self) -> list[Env]:
        return single_envs(self.layer.env)


@adapts(wrappers.vector.FlattenObservation)
class _VectorFlatten(Adapter):
    def single_envs(self) -> list[Env]:
        return [wrappers.FlattenObservation(env) for env in single_envs(self.layer.env)]
