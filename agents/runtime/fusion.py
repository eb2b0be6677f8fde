"""Compiling a stack of wrappers into one world. A layer is fused or stepped, never skipped."""

from bellgym.core.world import Env, is_known, layers
from bellgym.envs.shared.env import CompiledEnv
from bellgym.envs.shared.fusion import Fusion

__all__ = ["Fusion", "fuse"]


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
    return next((layer for layer in outer if not fusion.add(layer)), fusion)
