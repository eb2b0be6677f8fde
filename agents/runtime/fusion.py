"""Compiling a stack of wrappers into one world. A layer is fused or stepped, never skipped."""

from functools import partial

import gymnasium as gym

from bellgym.agents.runtime.fusion_trial import agrees_with_steps
from bellgym.core.support import support
from bellgym.core.trials import env_stamp, once, stamp
from bellgym.core.users_code import is_ours, users_functions
from bellgym.core.world import Env, is_known, layers
from bellgym.envs.shared.env import CompiledEnv
from bellgym.envs.shared.fusion import Fusion
from bellgym.envs.standard.fusion import StandardFusion
from bellgym.envs.standard.recognition import standard_task

__all__ = ["Fusion", "fuse"]


def _compiled(env: Env) -> Fusion | Env:
    base, *outer = layers(env)
    if isinstance(base, CompiledEnv) and is_known(base) and Fusion.can_begin_with(base):
        fusion = Fusion(base, base.default_task, base.copies)
    elif task := standard_task(base):
        fusion = StandardFusion(task)
    else:
        return base
    return next((layer for layer in outer if not fusion.add(layer)), fusion)


def _needs_trial(layer: Env) -> bool:
    """Whether a user wrote the layer twice: once in Python, and once as a kernel."""
    if isinstance(layer, CompiledEnv):
        return not (is_ours(type(layer)) and is_ours(type(layer.default_task)))
    return isinstance(layer, gym.Wrapper) and not is_ours(type(support(layer)))


def fuse(env: Env) -> Fusion | Env:
    """The compiled stack, or else the innermost layer that cannot be compiled.

    Raises:
        ValueError: If a user's kernel does something else than its layer's Python methods.
    """
    fusion = _compiled(env)
    if isinstance(fusion, Fusion):
        for layer in filter(_needs_trial, layers(env)):
            kernels = tuple(users_functions(fusion.world))
            key = kernels, env_stamp(layer), stamp(vars(fusion.task))
            if not once(key, partial(agrees_with_steps, layer, _compiled)):
                return layer
    return fusion
