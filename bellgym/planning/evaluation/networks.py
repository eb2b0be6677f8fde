"""Asking neural networks about states: Stable-Baselines3's models, and plain PyTorch modules."""

import inspect
import sys
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from bellgym.core.arrays import Array, Ints
from bellgym.core.errors import Diverged
from bellgym.planning.model import Model
from bellgym.planning.solvers.chain import one_hot


def is_sb3(agent: Any) -> bool:
    """Whether this is an SB3 model, or its policy."""
    return hasattr(getattr(agent, "policy", agent), "obs_to_tensor")


def is_module(agent: Any) -> bool:
    """Whether this is a PyTorch module. Without importing torch, since then it cannot be."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(agent, torch.nn.Module)


def as_array(reply: Any) -> Array:
    """What a policy has answered, even if that is a tensor with a gradient."""
    return np.asarray(reply.detach().cpu() if hasattr(reply, "detach") else reply)


def accepted(function: Any, **options: Any) -> dict[str, Any]:
    """Those options that a function takes."""
    parameters = inspect.signature(function).parameters
    return {name: value for name, value in options.items() if name in parameters}


def _require_finite(network: Any) -> None:
    if not all(weights.isfinite().all() for weights in network.parameters()):
        raise Diverged("The network has diverged: some of its weights are not finite.")


def module_scores(module: Any, model: Model, states: Ints) -> Array:
    """(states, A) A module's outputs. It gets state numbers as int64, and all else as float32."""
    import torch

    _require_finite(module)
    observations = np.asarray(model.present(states))
    device = next(module.parameters(), torch.empty(0)).device
    dtype = torch.int64 if observations.ndim == 1 else torch.float32
    modes = {part: part.training for part in module.modules()}
    try:
        with torch.no_grad():  # In training mode, dropout would make the answer random.
            scores = as_array(module.eval()(torch.tensor(observations, dtype=dtype, device=device)))
    except RuntimeError as error:
        raise ValueError(
            f"The module cannot take observations of shape {observations.shape} as {dtype}: "
            f"{error}. Pass the env with the wrappers that it trained on, or a function."
        ) from error
    finally:
        for part, training in modes.items():
            part.training = training
    if scores.shape != (len(states), model.n_actions):
        raise ValueError(
            f"The module must give {model.n_actions} numbers for each observation, one for each "
            f"action; got shape {scores.shape} for {len(states)} observations."
        )
    return scores


def _sb3_network(agent: Any, model: Model) -> Any:
    network = getattr(agent, "policy", agent)
    if hasattr(network, "lstm_actor"):
        raise ValueError("A recurrent policy depends on its history, so it has no exact value.")
    ours, theirs = model.observation_space or Discrete(model.n_states), network.observation_space
    # SB3 moves an image's channels to the front.
    same_image = len(ours.shape or ()) == 3 and sorted(ours.shape or ()) == sorted(theirs.shape)
    if not (ours == theirs or same_image) or network.action_space != Discrete(model.n_actions):
        raise ValueError(
            f"The policy maps {theirs} to {network.action_space}, but the problem has the "
            f"observations {ours} and {model.n_actions} actions."
        )
    _require_finite(network)
    return network


def sb3_q(agent: Any, model: Model, states: Ints) -> Array:
    """(states, A) The action values of a DQN."""
    import torch

    network = _sb3_network(agent, model)
    if not hasattr(network, "q_net"):
        raise ValueError(f"{type(agent).__name__} has no action values. Use bellgym.evaluate.")
    with torch.no_grad():
        return as_array(network.q_net(network.obs_to_tensor(model.present(states))[0]))


def sb3_policy(agent: Any, model: Model, states: Ints, deterministic: bool) -> Array:
    """An action for each state, or else its action probabilities."""
    import torch

    network, observations = _sb3_network(agent, model), model.present(states)
    masks = accepted(agent.predict, action_masks=model.action_mask[states])
    if deterministic or not hasattr(network, "get_distribution"):
        actions: Array = agent.predict(observations, deterministic=True, **masks)[0]
        if deterministic:
            return actions
        epsilon = getattr(agent, "exploration_rate", 0.0)
        greedy = one_hot(actions, model.n_actions)
        return np.asarray((1 - epsilon) * greedy + epsilon / model.n_actions)
    with torch.no_grad():
        distribution = network.get_distribution(network.obs_to_tensor(observations)[0], **masks)
    probabilities = as_array(distribution.distribution.probs.double())
    return probabilities * model.action_mask[states] if masks else probabilities
