"""Noticing that an env is no longer as the agent left it, or is not the kind that it knows."""

from typing import Any

import numpy as np

from bellgym.core.spaces import space_signature
from bellgym.core.world import Env, layers
from bellgym.envs.shared.env import CompiledEnv

_FEW = 256
_NUMBERS = int, float, np.number


def env_fingerprint(env: Env) -> Any:
    """Changes when anyone steps, resets or alters the env, as far as that can be seen."""
    stack = list(layers(env))
    if isinstance(base := stack[0], CompiledEnv):
        return stack, base.task, base.default_task, base.n_resets, base.copies.elapsed.item(0)
    clocks = [vars(layer).get("_elapsed_steps") for layer in stack]
    generator = repr(base.np_random.bit_generator.state)
    return stack, clocks, generator, [_glance(value) for value in vars(base).values()]


def _glance(value: Any) -> Any:
    """A number or a few of them, as an env's state usually is. Anything else would take long."""
    if isinstance(value, np.ndarray):
        return value.tobytes() if value.size <= _FEW else None
    if isinstance(value, tuple | list) and len(value) <= _FEW:
        return [repr(entry) for entry in value if isinstance(entry, _NUMBERS)]
    return repr(value) if isinstance(value, _NUMBERS) else None


def spaces_of(env: Env) -> dict[str, str]:
    """What must stay the same for an agent's values to keep their meaning."""
    return {
        "observations": space_signature(env.observation_space),
        "actions": space_signature(env.action_space),
    }


def require_spaces(known: dict[str, str], found: dict[str, str]) -> None:
    """Refuse spaces that are not the known ones. Both are as `spaces_of` gives them."""
    for role, signature in found.items():
        if signature != known.get(role, signature):
            raise ValueError(
                f"The agent has learned on the {role} {known[role]}, but this env has {signature}. "
                "Spaces must have the same shape and bounds; for others, make a new agent."
            )
