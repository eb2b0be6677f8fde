"""Stable-Baselines3's models and policies, judged on observations as they saw them in training."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol, runtime_checkable

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.vec_env import VecEnv, VecNormalize, unwrap_vec_normalize
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork

from bellgym.adapters import sb3_envs
from bellgym.adapters.torch_modules import require_finite
from bellgym.core.arrays import Array, Ints
from bellgym.planning.evaluation.asking import accepted, as_array, by_state
from bellgym.planning.evaluation.readers import PolicyReader, only_action_values, register_policy
from bellgym.planning.model import Model
from bellgym.planning.solvers.chain import one_hot
from bellgym.planning.sources.envs import judged_model


@runtime_checkable
class _Recurrent(Protocol):
    lstm_actor: Any


@runtime_checkable
class _Stochastic(Protocol):
    def get_distribution(self, obs: Any) -> Any: ...


@runtime_checkable
class _Critic(Protocol):
    def predict_values(self, obs: Any) -> Any: ...


def _has_quantiles(network: torch.nn.Module) -> bool:
    """Whether this is the policy of sb3-contrib's QR-DQN."""
    return "quantile_net" in dict(network.named_children())


def _mean_of_quantiles(quantile_net: Any, inputs: Any) -> Any:
    return quantile_net(inputs).mean(dim=1)


def has_action_values(algorithm: BaseAlgorithm) -> bool:
    """Whether `evaluate_q` can judge this model."""
    return isinstance(algorithm.policy, DQNPolicy) or _has_quantiles(algorithm.policy)


def _ever_shows(model: Model, observation: Array) -> bool:
    def matches(states: Ints) -> Array:
        shown = np.asarray(model.present(states)).reshape(len(states), -1)
        return np.asarray((shown == observation.ravel()).all(axis=1))

    return bool(by_state(model, matches).any())


def _lost_its_statistics(algorithm: Any, model: Model) -> bool:
    """Whether a model without a `VecNormalize` has trained on normalised observations.

    A saved model keeps no statistics, but it does keep the last observation before and after them.
    """
    space, seen, raw = model.observation_space, algorithm._last_obs, algorithm._last_original_obs
    if raw is None or not isinstance(space, spaces.Box) or is_image_space(space):
        return False  # Normalising an image changes its space, which cannot go unnoticed.
    if space != algorithm.observation_space:
        return False
    if seen is None:  # It was given a new env. Off-policy models keep `raw` in any case.
        return isinstance(algorithm, OnPolicyAlgorithm)
    if (seen < space.low).any() or (seen > space.high).any():
        return True
    return _ever_shows(model, raw[0]) and not _ever_shows(model, seen[0])


def _statistics_are_missing() -> ValueError:
    return ValueError(
        "This model trained under VecNormalize, whose statistics are saved apart from it. "
        "Give them back: model.set_env(VecNormalize.load(path, vec_env))."
    )


@register_policy(BaseAlgorithm, BasePolicy)
class SB3Reader(PolicyReader):
    """Reads a model, or the network that it calls its policy."""

    def __init__(self, policy: Any) -> None:
        super().__init__(policy)
        self._is_algorithm = isinstance(policy, BaseAlgorithm)
        self._network: Any = policy.policy if self._is_algorithm else policy
        self._normalizer: VecNormalize | None = None
        if self._is_algorithm:
            self._normalizer = policy.get_vec_normalize_env()

    def _as_trained(self, model: Model) -> Model:
        """The model with the observations that the network expects."""
        if isinstance(self._network, _Recurrent):
            raise ValueError("A recurrent policy depends on its history, so it has no exact value.")
        if self._normalizer is not None:
            model = sb3_envs.with_normalized_observations(model, self._normalizer)
        elif (
            self._is_algorithm
            and not isinstance(model.present, sb3_envs.Normalized)
            and _lost_its_statistics(self.policy, model)
        ):
            raise _statistics_are_missing()
        ours = model.observation_space or spaces.Discrete(model.n_states)
        theirs, actions = self._network.observation_space, self._network.action_space
        if not sb3_envs.can_show(ours, theirs) or actions != spaces.Discrete(model.n_actions):
            raise ValueError(
                f"The policy maps {theirs} to {actions}, but the problem has the observations "
                f"{ours} and {model.n_actions} actions."
            )
        require_finite(self._network)
        return model

    def _choices(self, model: Model, deterministic: bool, states: Ints) -> Array:
        network, observations = self._network, model.present(states)
        masks = accepted(self.policy.predict, action_masks=model.action_mask[states])
        if not deterministic and isinstance(network, _Stochastic):
            self._network.set_training_mode(False)
            with torch.no_grad():
                inputs = self._network.obs_to_tensor(observations)[0]
                chances = network.get_distribution(inputs, **masks).distribution.probs
            return as_array(chances.double()) * masks.get("action_masks", 1)  # type: ignore[no-any-return]
        actions: Array = self.policy.predict(observations, deterministic=True, **masks)[0]
        if deterministic:
            return actions
        epsilon = getattr(self.policy, "exploration_rate", 0.0)
        greedy = one_hot(actions, model.n_actions)
        return np.asarray((1 - epsilon) * greedy + epsilon / model.n_actions)

    def policy_table(self, model: Model, deterministic: bool) -> Array:
        model = self._as_trained(model)
        return by_state(model, partial(self._choices, model, deterministic))

    def q_table(self, model: Model) -> Array:
        model, network = self._as_trained(model), self._network
        q_net: Any = network.q_net if isinstance(network, DQNPolicy) else network
        if _has_quantiles(network):
            q_net = partial(_mean_of_quantiles, network.quantile_net)
        elif not isinstance(q_net, QNetwork):
            name = type(self.policy).__name__
            raise ValueError(f"{name} has no action values. Use bellgym.evaluate.")
        return self._outputs(q_net, model)

    @property
    def has_critic(self) -> bool:
        return isinstance(self._network, _Critic)

    def v_table(self, model: Model) -> Array:
        if self.has_critic:
            return self._outputs(self._network.predict_values, self._as_trained(model))
        if isinstance(self._network, DQNPolicy) or _has_quantiles(self._network):
            raise only_action_values(self.policy)
        raise ValueError(f"{type(self.policy).__name__} has no critic. Use bellgym.evaluate.")

    def _outputs(self, head: Callable[[Any], Any], model: Model) -> Array:
        network = self._network
        network.set_training_mode(False)  # as `predict` does

        def values(states: Ints) -> Array:
            return as_array(head(network.obs_to_tensor(model.present(states))[0]))

        with torch.no_grad():
            return by_state(model, values)

    def learned_model(self, problem: Any) -> Model:
        model, normalizer = judged_model(problem), self._normalizer
        if normalizer is None and isinstance(problem, VecEnv):
            normalizer = unwrap_vec_normalize(problem)
        if normalizer is not None:
            return sb3_envs.with_normalized_rewards(model, normalizer)
        learner = self.policy
        if isinstance(learner, OnPolicyAlgorithm) and learner._last_original_obs is not None:
            raise _statistics_are_missing()  # Its rewards may have been scaled.
        return model
