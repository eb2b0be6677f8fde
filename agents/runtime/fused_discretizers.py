"""Gymnasium's `DiscretizeObservation` and `DiscretizeAction`, as layers of a compiled world."""

from typing import TYPE_CHECKING, Any

import numpy as np

from bellgym.envs.positioning.world import CommandMenu
from bellgym.wrappers.discretization import binned, bins_between

if TYPE_CHECKING:
    from bellgym.agents.runtime.fusion import Fusion

_MOST_COMMANDS = 10**5


def fuse_observation_bins(fusion: "Fusion", layer: Any) -> bool:
    # The wrapper first clips to just below the upper bound, so it never passes an edge above that.
    tops = zip(layer.bin_edges, layer.high - 1e-8, strict=True)
    bins = bins_between([np.where(edges > top, np.inf, edges) for edges, top in tops])
    if (world := binned(fusion.world, layer, bins)) is None:
        return False
    fusion.world = world
    return True


def fuse_action_bins(fusion: "Fusion", layer: Any) -> bool:
    if layer.multidiscrete or "action" in vars(layer) or layer.action_space.n > _MOST_COMMANDS:
        return False
    commands = [layer.action(action) for action in range(layer.action_space.n)]
    fusion.world = CommandMenu(fusion.world, np.array(commands, np.float32))
    return True
