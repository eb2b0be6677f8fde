"""Turning a continuous observation into the number of a cell."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs

from bellgym.core import boxes, checks
from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.frozen import FixedSettings, read_only, writable
from bellgym.core.jit import hot_loop, kernel
from bellgym.core.spaces import Numbering
from bellgym.core.world import Env, Outcome, World, known_layer


@kernel
class Bins(NamedTuple):
    """A grid with any spacing. A point on an edge belongs to the bin above it."""

    edges: Floats  # (dims, most edges) between the bins
    counts: Ints  # of bins on each axis

    def cell_of(self, point: Array) -> int:
        """The row-major number of the cell that holds a point, or of the nearest cell."""
        cell = 0
        for axis in range(len(self.counts)):
            low, high = 0, self.counts[axis] - 1
            while low < high:
                middle = (low + high) // 2
                above = self.edges[axis, middle] <= point[axis]
                low, high = (middle + 1, high) if above else (low, middle)
            cell = cell * self.counts[axis] + low
        return cell


def bins_between(edges: Sequence[Array]) -> Bins:
    """The grid with these inner edges on each axis."""
    counts = np.array([len(row) + 1 for row in edges])
    return Bins(np.array([np.resize(row, counts.max()) for row in edges], float), counts)


@kernel
class Binned(NamedTuple):
    """A world whose observation is a cell's number."""

    inner: World
    bins: Bins

    def reset(self, i: int) -> None:
        self.inner.reset(i)

    def step(self, i: int, action: Any) -> Outcome:
        return self.inner.step(i, action)

    def state(self, i: int) -> Any:
        return self.inner.state(i)

    def observe(self, i: int) -> int:
        return self.bins.cell_of(self.inner.observe(i))


def binned(world: World, layer: Any, bins: Bins) -> World | None:
    """`world` as a discretising layer shows it; None if that layer has to be called instead."""
    is_continuous = not Numbering.suits(layer.env.observation_space)  # or else it sees a number
    fits = is_continuous and Numbering(layer.observation_space).size == bins.counts.prod()
    return Binned(world, bins) if fits else None


@hot_loop
def _cell_of(bins: Bins, point: Floats) -> int:
    return bins.cell_of(point)


def _growing_edges(reach: float, finest: float, bins: int) -> Floats:
    """The inner edges of bins over ±reach, whose widths grow by one factor from the middle out."""
    from scipy.optimize import brentq  # It is slow to import, and seldom needed.

    def outer_edges(growth: float) -> Floats:
        return finest * (np.cumsum(growth ** np.arange((bins + 1) // 2)) - bins % 2 / 2)

    too_fast = (2 * reach / finest) ** (1 / ((bins - 1) // 2))
    side = outer_edges(brentq(lambda growth: outer_edges(growth)[-1] - reach, 1, too_fast))[:-1]
    return np.concatenate([-side[::-1], [] if bins % 2 else [0.0], side])


@known_layer
class VariableDiscretization(
    FixedSettings, gym.ObservationWrapper[Any, Any, Any], RecordConstructorArgs
):
    """Bins each entry of a `Box` observation, more finely toward the goal, and numbers the cells.

    The j-th bin from the goal is finest·g^j wide, with g such that the bins reach the farther
    limit. The cells are numbered row-major. A value beyond the limits falls in the outermost bin.

    Args:
        bins: How many there are on each axis. By default just enough for g ≤ 2.
        finest: The width of the bin at the goal. By default its cell fits inside the env's
            `tolerance`, or else it is 1% of the range; and at most half an even bin's width.
        goal: The observation at the goal.
        limits: (low, high), in place of the space's bounds. Needed if those are infinite.

    Each of these is one number, or one for each axis.

    Attributes:
        edges: For each axis, the edges between its bins.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> env = bellgym.wrappers.VariableDiscretization(gym.make("Positioning-v0"), bins=5)
        >>> env.observation_space, env.observation([0.0, 0.0])
        (Discrete(25), 12)
    """

    also_fixed = ("edges", "observation_space", "action_space")

    def __init__(
        self, env: Env, bins: Any = None, finest: Any = None, goal: Any = 0.0, limits: Any = None
    ) -> None:
        RecordConstructorArgs.__init__(self, bins=bins, finest=finest, goal=goal, limits=limits)
        gym.ObservationWrapper.__init__(self, env)
        self._box = boxes.require_box(env.observation_space, type(self).__name__)
        low, high = boxes.finite_limits(self._box, limits, type(self).__name__)
        dims = len(low)
        centres = boxes.per_axis("goal", goal, dims)
        if ((centres < low) | (centres > high)).any():
            raise ValueError(f"goal must lie between {low} and {high}; got {goal!r}.")
        reach = np.maximum(high - centres, centres - low)

        if finest is None:
            tolerance = boxes.tolerance_of(env)
            fitting = 2 * tolerance / math.sqrt(dims) if tolerance else (high - low) / 100
            widths = np.minimum(fitting, reach / 3)
        else:
            widths = boxes.per_axis("finest", finest, dims)
            checks.number("finest", widths.min(), reach.max() * 1e-15)
        if bins is None:
            bins = np.maximum(3, 2 * np.ceil(np.log2(reach / widths + 1.5)) - 1)
        counts = [checks.integer("bins", n, 3, 10**6) for n in boxes.per_axis("bins", bins, dims)]
        if finest is None:
            widths = np.minimum(widths, reach / counts)
        if (widths * counts >= 2 * reach).any():
            raise ValueError(f"finest must be below {2 * reach / counts}, an even bin's width.")
        if math.prod(counts) >= 2**62:
            raise ValueError(f"{dims} entries make too many cells. Use fewer bins, or LinearQ.")

        axes = zip(centres, reach, widths, counts, strict=True)
        self.edges = read_only(tuple(centre + _growing_edges(*axis) for centre, *axis in axes))
        self._bins = bins_between(self.edges)
        self.observation_space = spaces.Discrete(math.prod(counts))

    def observation(self, observation: Any) -> int:
        """The number of the cell that holds an observation."""
        return int(_cell_of(self._bins, boxes.flat_points(self._box, observation)))

    def wrap_world(self, world: World) -> World | None:
        """This layer around a compiled world."""
        return binned(world, self, self._bins)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, edges=read_only(state["edges"]), _bins=writable(state["_bins"]))
