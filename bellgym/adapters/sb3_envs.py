"""Stable-Baselines3's monitors and vector envs, and the statistics of `VecNormalize`."""

import copy
from dataclasses import dataclass, replace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.preprocessing import is_image_space, maybe_transpose
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    VecCheckNan,
    VecMonitor,
    VecNormalize,
    VecTransposeImage,
    VecVideoRecorder,
)

from bellgym.core.arrays import Ints
from bellgym.core.support import Adapter, KeepsMoves, Onlooker, adapts, single_envs
from bellgym.core.world import Env, known_layer
from bellgym.planning.model import Model
from bellgym.planning.sources.envs import NormalizedRewards

adapts(Monitor)(Onlooker)


def can_show(ours: spaces.Space[Any], theirs: spaces.Space[Any]) -> bool:
    """Whether two spaces are the same, but that SB3 may have moved an image's channels first."""
    if ours == theirs:
        return True
    if not (is_image_space(ours) and is_image_space(theirs)):
        return False
    height, width, channels = ours.shape or ()
    return theirs.shape == (channels, height, width)


@dataclass(frozen=True)
class Normalized:
    """Presents the states of a model through the statistics of a `VecNormalize`."""

    raw: Model
    normalizer: VecNormalize
    input_space: spaces.Space[Any]

    def __call__(self, states: Ints) -> Any:
        observations = self.raw.present(states)
        if is_image_space(self.input_space):
            observations = maybe_transpose(observations, self.input_space)
        return self.normalizer.normalize_obs(observations)


def with_normalized_observations(model: Model, normalizer: VecNormalize) -> Model:
    """The model as it looks through these statistics, as they are now, in place of any others."""
    if isinstance(model.present, Normalized):
        raw = model.present.raw
        model = replace(model, observation_space=raw.observation_space, present=raw.present)
    if not normalizer.norm_obs:
        return model
    space = normalizer.venv.observation_space
    if not can_show(model.observation_space or spaces.Discrete(model.n_states), space):
        raise ValueError(
            f"The policy's VecNormalize takes {space}, but the problem has the observations "
            f"{model.observation_space}. Pass the env with the wrappers that it trained on."
        )
    present = Normalized(model, copy.deepcopy(normalizer), space)  # The copy has no envs.
    return replace(model, observation_space=normalizer.observation_space, present=present)


def with_normalized_rewards(model: Model, normalizer: VecNormalize) -> Model:
    """The model with its rewards scaled and clipped, as a learner now gets them."""
    if not normalizer.norm_reward:
        return model
    rewards = normalizer.normalize_reward(model.table.rewards).astype(np.float64)
    return replace(model, table=model.table._replace(rewards=rewards), shaping=None)


@known_layer
class _NormalizedObservations(gym.Wrapper[Any, Any, Any, Any], KeepsMoves):
    """Stands for a `VecNormalize` in exact answers. It is never stepped."""

    def __init__(self, env: Env, normalizer: VecNormalize) -> None:
        super().__init__(env)
        self._normalizer = normalizer

    def wrap_model(self, model: Model) -> Model:
        if isinstance(model.present, Normalized):
            raise ValueError("The observations are normalised twice. Keep one VecNormalize.")
        return with_normalized_observations(model, self._normalizer)


@adapts(VecNormalize)
class _VecNormalize(Adapter):
    def single_envs(self) -> list[Env]:
        envs = single_envs(self.layer.venv)
        if self.layer.norm_obs:
            envs = [_NormalizedObservations(env, self.layer) for env in envs]
        if self.layer.norm_reward:
            envs = [NormalizedRewards(env, "VecNormalize") for env in envs]
        return envs


@adapts(VecCheckNan, VecMonitor, VecTransposeImage, VecVideoRecorder)
class _VecOnlooker(Adapter):
    def single_envs(self) -> list[Env]:
        return single_envs(self.layer.venv)


@adapts(DummyVecEnv)
class _DummyVecEnv(Adapter):
    def single_envs(self) -> list[Env]:
        return list(self.layer.envs)
