"""Plain PyTorch modules, whose outputs are a score for each action, or a state's value."""

from functools import partial
from typing import Any

import numpy as np
import torch

from bellgym.core.arrays import Array, Ints
from bellgym.core.errors import Diverged
from bellgym.planning.evaluation.asking import as_array, by_state
from bellgym.planning.evaluation.readers import (
    PolicyReader,
    Predicts,
    TabulatesPolicy,
    register_policy,
)
from bellgym.planning.model import Model


@as_array.register
def _tensor_as_array(reply: torch.Tensor) -> Array:
    return np.asarray(reply.detach().cpu())


def require_finite(network: torch.nn.Module) -> None:
    """Refuse a network whose answers would be meaningless."""
    if not all(weights.isfinite().all() for weights in network.parameters()):
        raise Diverged("The network has diverged: some of its weights are not finite.")


def _outputs(module: Any, model: Model, states: Ints) -> Array:
    """A module's outputs. It gets state numbers as int64, and all else as float32."""
    require_finite(module)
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
    return scores


def _scores(module: Any, model: Model, states: Ints) -> Array:
    scores = _outputs(module, model, states)
    if scores.shape != (len(states), model.n_actions):
        raise ValueError(
            f"The module must give {model.n_actions} numbers for each observation, one for each "
            f"action; got shape {scores.shape} for {len(states)} observations."
        )
    return scores


@register_policy(torch.nn.Module)
class ModuleReader(PolicyReader):
    """The highest output is the action, unless the module has a way of its own to choose.

    To give action probabilities, the outputs are taken as logits, unless they are such already.
    """

    def policy_table(self, model: Model, deterministic: bool) -> Any:
        if isinstance(self.policy, TabulatesPolicy | Predicts):
            return super().policy_table(model, deterministic)
        scores = self.q_table(model).astype(float)
        if deterministic:
            return model.best_legal_actions(scores)
        live = scores[~model.terminal]
        if not ((live >= 0).all() and np.allclose(live.sum(axis=1), 1)):
            logits = np.where(model.action_mask | model.terminal[:, None], scores, -np.inf)
            scores = np.exp(logits - logits.max(axis=1, keepdims=True))
        weights = np.where(model.terminal[:, None], 1, scores * model.action_mask)
        return weights / weights.sum(axis=1, keepdims=True)

    def q_table(self, model: Model) -> Array:
        return by_state(model, partial(_scores, self.policy, model))

    def v_table(self, model: Model) -> Any:
        if self.has_critic:
            return super().v_table(model)
        return by_state(model, partial(_outputs, self.policy, model))
