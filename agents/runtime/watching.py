"""Noticing that an env is no longer as the agent left it, or is not the kind that it knows."""

from typing import Any

from bellgym.core.spaces import space_signature
from bellgym.core.world import Env, layers
from bellgym.envs.shared.env import CompiledEnv


def env_fingerprint(env: Env) -> Any:
    """Changes when anyone steps, resets or alters the env, as far as that can be seen."""
    stack = list(layers(env))
    if isinstance(base := stack[0], CompiledEnv):
        return stack, base.task, base.default_task, base.n_resets, base.copies.elapsed.item(0)
    clocks = [vars(layer).get("_elapsed_steps") for layer in stack]
    return stack, clocks, repr(base.np_random.bit_generator.state)


def spaces_of(env: Env) -> dict[str, str]:
    """What must stay the same for an agent's values to keep their meaning."""
    return {
        "observations": space_signature(env.observation_space),
        "actions": space_signature(env.action_space),
    }


def require_spaces(known: dict[str, str], env: Env) -> None:
    """Refuse an env whose spaces are not those that `spaces_of` gave."""
    for role, signature in spaces_of(env).items():
        if signature != known.get(role, signature):
            raise ValueError(
                f"The agent has learned on the {role} {known[role]}, but this env has {signature}. "
                "Spaces must have the same shape and bounds; for others, make a new agent."
            )
