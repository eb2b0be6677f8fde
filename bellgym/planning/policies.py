"""Any kind of policy, as a table of action probabilities."""

import inspect
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from bellgym.core.arrays import Array, Floats, Ints
from bellgym.planning.chain import one_hot
from bellgym.planning.from_env import each
from bellgym.planning.model import Model

_BATCH_NUMBERS = 2**22  # how many numbers a batch of observations may hold, even when one-hot


def action_probabilities(policy: Any, model: Model, deterministic: bool = True) -> Floats:
    """(S, A) the probability of each action in each state."""
    if hasattr(policy, "policy_table"):
        table = policy.policy_table(model, deterministic)
    elif isinstance(getattr(policy, "model", None), Model):
        table = policy.policy
    elif hasattr(policy, "predict") or callable(policy):
        table = _ask(policy, model, deterministic)
    else:
        table = policy
    return _checked(np.asarray(table), model)


def _checked(table: Array, model: Model) -> Floats:
    n_states, n_actions = model.action_mask.shape
    if table.shape == (n_states,) and table.dtype.kind in "iuf":
        probabilities = one_hot(table, n_actions)
        if table.dtype.kind != "f" and table.min() >= 0 and table.max() < n_actions:
            return probabilities
    elif table.shape == (n_states, n_actions) and table.dtype.kind in "iufb":
        probabilities = np.array(table, float, order="C")
    else:
        raise ValueError(
            f"policy must have predict(), or be a function, {n_states} actions, or probabilities "
            f"of shape {(n_states, n_actions)}; got shape {table.shape} and dtype {table.dtype}."
        )
    probabilities[model.terminal] = 1 / n_actions
    sums = probabilities.sum(axis=1)
    for state in np.flatnonzero(~((abs(sums - 1) < 1e-5) & (probabilities >= 0).all(axis=1)))[:1]:
        raise ValueError(
            f"In state {state} the policy gives {table[state]}, which is neither an action from 0 "
            f"to {n_actions - 1} nor probabilities that sum to 1."
        )
    return np.asarray(probabilities / sums[:, None])


def _ask(policy: Any, model: Model, deterministic: bool) -> Array:
    """Show the policy the observation of every state in which it may have to act."""
    live = np.flatnonzero(~model.terminal)
    shape = getattr(model.observation_space, "shape", None)
    width = int(np.prod(shape)) if shape else model.n_states
    answers: list[Any] = []
    for states in np.array_split(live, min(len(live), len(live) * width // _BATCH_NUMBERS + 1)):
        if hasattr(getattr(policy, "policy", policy), "obs_to_tensor"):
            answers.extend(_ask_sb3(policy, model, states, deterministic))
            continue
        observations = each(model.observation_space, model.present(states))
        if not hasattr(policy, "predict"):
            answers.extend(map(_without_state, map(policy, observations)))
        elif not deterministic:
            raise ValueError(
                f"The action probabilities of a {type(policy).__name__} are unknown. "
                "Pass a function that returns them."
            )
        else:
            options = _accepted(policy.predict, deterministic=True)
            replies = (policy.predict(one, **options) for one in observations)
            answers.extend(map(_without_state, replies))
    given = np.array(answers)
    table = np.zeros((model.n_states, *given.shape[1:]), given.dtype)
    table[live] = given
    return table


def _without_state(reply: Any) -> Any:
    """`predict` gives (action, None), which must not be taken for two probabilities."""
    return reply[0] if isinstance(reply, tuple) and reply[-1] is None else reply


def _accepted(function: Any, **options: Any) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters
    return {name: value for name, value in options.items() if name in parameters}


def _ask_sb3(agent: Any, model: Model, states: Ints, deterministic: bool) -> Array:
    import torch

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
    observations = model.present(states)
    masks = _accepted(agent.predict, action_masks=model.action_mask[states])
    if deterministic or not hasattr(network, "get_distribution"):
        actions: Array = agent.predict(observations, deterministic=True, **masks)[0]
        if deterministic:
            return actions
        epsilon = getattr(agent, "exploration_rate", 0.0)
        return np.asarray(
            (1 - epsilon) * one_hot(actions, model.n_actions) + epsilon / model.n_actions
        )
    with torch.no_grad():
        distribution = network.get_distribution(network.obs_to_tensor(observations)[0], **masks)
    probabilities: Array = distribution.distribution.probs.double().cpu().numpy()
    return probabilities * model.action_mask[states] if masks else probabilities
