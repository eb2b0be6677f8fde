"""Features φ(x) for the linear agents. Each kind is a kernel, and a setting that builds it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from gymnasium import spaces

from bellgym.agents.parts.settings import Part
from bellgym.core import boxes, checks
from bellgym.core.arrays import Floats, Ints
from bellgym.core.bsplines import bspline_basis
from bellgym.core.jit import inlined, kernel

_MOST_DENSE_FEATURES = 100_000


class Basis(Protocol):
    """`n_features` functions of a point, of which only `n_active` are not zero at once."""

    @property
    def n_features(self) -> int: ...

    @property
    def n_active(self) -> int: ...

    def activate(self, point: Floats, indices: Ints, levels: Floats) -> None:
        """Write the numbers and the values of the active features."""


@inlined
def _share(x: float, low: float, per_unit: float) -> float:
    """Where x lies between its limits, from 0 to 1. Even NaN gives a share in that range."""
    share = (x - low) * per_unit
    return min(share, 1.0) if share > 0 else 0.0


@kernel
class IdentityBasis(NamedTuple):
    n_features: int
    n_active: int

    def activate(self, point: Floats, indices: Ints, levels: Floats) -> None:
        for i in range(self.n_active):
            indices[i], levels[i] = i, point[i] if i < len(point) else 1.0


@kernel
class TileBasis(NamedTuple):
    n_features: int
    n_active: int
    low: Floats
    per_unit: Floats
    tiles: Floats  # across each axis
    offsets: Floats  # (dims, tilings) as shares of a tile
    firsts: Ints  # the number of each tiling's first tile
    strides: Ints
    mask: int  # keeps the low bits of a hashed number, or all of an exact one

    def activate(self, point: Floats, indices: Ints, levels: Floats) -> None:
        for tiling in range(self.n_active):
            indices[tiling], levels[tiling] = self.firsts[tiling], 1.0
        for axis in range(len(point)):
            place = self.tiles[axis] * _share(point[axis], self.low[axis], self.per_unit[axis])
            stride = self.strides[axis]
            for tiling in range(self.n_active):
                tile = int(place + self.offsets[axis, tiling])
                indices[tiling] = (indices[tiling] + tile * stride) & self.mask


@kernel
class GaussianBasis(NamedTuple):
    n_features: int
    n_active: int
    low: Floats
    per_unit: Floats
    counts: Ints  # of centres on each axis
    width: float

    def activate(self, point: Floats, indices: Ints, levels: Floats) -> None:
        # A Gaussian is a product of one per axis, which needs far fewer exponentials.
        levels[0], done = 1.0, 1
        for axis in range(len(point) - 1, -1, -1):
            count = self.counts[axis]
            place = (count - 1) * _share(point[axis], self.low[axis], self.per_unit[axis])
            for centre in range(count - 1, -1, -1):
                factor = math.exp(-0.5 * ((place - centre) / self.width) ** 2)
                for i in range(done):
                    levels[centre * done + i] = factor * levels[i]
            done *= count
        levels[done] = 1.0
        for i in range(self.n_active):
            indices[i] = i


@kernel
class CosineBasis(NamedTuple):
    n_features: int
    n_active: int
    low: Floats
    per_unit: Floats
    frequencies: Floats  # (features, dims)

    def activate(self, point: Floats, indices: Ints, levels: Floats) -> None:
        for i in range(self.n_active):
            phase = 0.0
            for axis in range(len(point)):
                share = _share(point[axis], self.low[axis], self.per_unit[axis])
                phase += self.frequencies[i, axis] * share
            indices[i], levels[i] = i, math.cos(math.pi * phase)


class Features(Part, ABC):
    """A kind of features.

    All but `Identity` cover the observation space, or `limits=(low, high)` if given, and treat a
    point beyond as the nearest one inside. Counts are one number, or one for each axis.
    """

    #: By default an update moves Q(x, a) by this share of its error.
    default_step: ClassVar[float]

    @abstractmethod
    def basis(self, space: spaces.Box) -> Basis:
        """The compiled features of this space."""

    def _grid(self, space: spaces.Box, name: str, least: int) -> tuple[Floats, Floats, list[int]]:
        """The lows, the highs, and the field `name` as a count for each axis."""
        low, high = boxes.finite_limits(space, vars(self)["limits"], type(self).__name__)
        counts = boxes.per_axis(name, vars(self)[name], len(low))
        return low, high, [checks.integer(name, count, least, 10**6) for count in counts]

    def _dense(self, counts: list[int]) -> int:
        if (size := math.prod(counts)) > _MOST_DENSE_FEATURES:
            raise ValueError(
                f"{self} on {len(counts)} inputs makes over {_MOST_DENSE_FEATURES:,} features, "
                "all active at once. Use fewer, or Tiles."
            )
        return size


@dataclass(frozen=True)
class Identity(Features):
    """φ(x) = (x₁, …, xₙ, 1): the raw observation and a bias."""

    default_step = 0.02

    def basis(self, space: spaces.Box) -> Basis:
        return IdentityBasis(space.low.size + 1, space.low.size + 1)


@dataclass(frozen=True)
class Tiles(Features):
    """Several grids, shifted against each other. In each, the tile that holds x has φ = 1.

    Tiling t is shifted by t·(1, 3, 5, …) / tilings of a tile, which avoids diagonal artefacts.

    Args:
        tilings: How many grids, and so how many features are active.
        tiles: How many tiles span each axis. A grid has one more, to cover its shift.
        hash_bits: If there are more than 2^hash_bits tiles, they share that many weights.
    """

    tilings: int = 8
    tiles: Any = 8
    limits: Any = None
    hash_bits: int = 20
    default_step = 0.3

    def basis(self, space: spaces.Box) -> Basis:
        low, high, tiles = self._grid(space, "tiles", 1)
        n = checks.integer("tilings", self.tilings, 1, 4096)
        room = 2 ** checks.integer("hash_bits", self.hash_bits, 4, 30)
        offsets = np.outer(2 * np.arange(len(low)) + 1, np.arange(n)) % n / n
        per_tiling = math.prod(count + 1 for count in tiles)
        if n * per_tiling <= room:
            size, mask, firsts = n * per_tiling, -1, per_tiling * np.arange(n)
            strides = per_tiling // np.cumprod(np.add(tiles, 1))
        else:
            size, mask = room, room - 1
            keys = (np.random.PCG64(0).random_raw(n + len(low)) % room).astype(np.int64)
            firsts, strides = keys[:n], keys[n:] | 1
        across = np.array(tiles, float)
        return TileBasis(size, n, low, 1 / (high - low), across, offsets, firsts, strides, mask)


@dataclass(frozen=True)
class BSplines(Features):
    """Products of one B-spline per axis. (degree + 1)^dims of them are active, and sum to 1.

    Args:
        degree: 0 gives bins, 1 interpolates linearly, and higher degrees are smoother.
        intervals: How many polynomial pieces, of equal width, span each axis.
    """

    degree: int = 2
    intervals: Any = 10
    limits: Any = None
    default_step = 0.1

    def basis(self, space: spaces.Box) -> Basis:
        axes = zip(*self._grid(space, "intervals", 1), strict=True)
        return bspline_basis([np.linspace(low, high, n + 1) for low, high, n in axes], self.degree)


@dataclass(frozen=True)
class RadialBasis(Features):
    """φ_i(x) = exp(−‖x − c_i‖² / 2σ²) for centres c_i on a grid, and last a bias.

    Args:
        centers: How many lie along each axis, from one limit to the other.
        width: σ. It and all distances are measured in steps from one centre to the next.
    """

    centers: Any = 9
    width: float = 0.7
    limits: Any = None
    default_step = 0.1

    def basis(self, space: spaces.Box) -> Basis:
        low, high, counts = self._grid(space, "centers", 2)
        size, width = self._dense(counts) + 1, checks.number("width", self.width, 1e-3)
        return GaussianBasis(size, size, low, 1 / (high - low), np.array(counts), width)


@dataclass(frozen=True)
class Fourier(Features):
    """φ_c(x) = cos(π·c·u), where u is x scaled to [0, 1] (Konidaris, Osentoski and Thomas, 2011).

    Args:
        order: Each entry of c counts down from this to 0, so the last feature is the constant 1.
    """

    order: Any = 5
    limits: Any = None
    default_step = 0.05

    def basis(self, space: spaces.Box) -> Basis:
        low, high, orders = self._grid(space, "order", 0)
        counts = [order + 1 for order in orders]
        size = self._dense(counts)
        countdown = np.arange(size)[::-1, None] // (size // np.cumprod(counts)) % counts
        return CosineBasis(size, size, low, 1 / (high - low), np.array(countdown, float, order="C"))


def default_features(space: spaces.Box) -> Features:
    """Tiles for up to 8 inputs, over ±3 where an input has no bound. For more, `Identity`."""
    if space.low.size > 8:
        return Identity()
    low, high = boxes.bounds(space)
    if np.isfinite(high - low).all():
        return Tiles()
    low = np.where(np.isinf(low), np.minimum(-3, high - 6), low)
    high = np.where(np.isinf(high), np.maximum(3, low + 6), high)
    return Tiles(limits=[low.tolist(), np.where(high > low, high, low + 1).tolist()])
