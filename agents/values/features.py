"""The kinds of features φ(x) that an agent can learn on."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from bellgym.agents.parts.settings import Part
from bellgym.agents.values.bases import (
    Basis,
    CosineBasis,
    GaussianBasis,
    IdentityBasis,
    TileAndBinBasis,
    TileBasis,
)
from bellgym.core import boxes, checks
from bellgym.core.arrays import Floats
from bellgym.core.bsplines import bspline_basis

_MOST_DENSE_FEATURES = 100_000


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
        limits: (low, high) of the inputs, in place of the space's bounds.
        hash_bits: If there are more than 2^hash_bits tiles, they share that many weights.
    """

    tilings: int = 8
    tiles: Any = 8
    limits: Any = None
    hash_bits: int = 20
    default_step = 0.3

    def basis(self, space: spaces.Box) -> Basis:
        return self._tilings(space, always_hashed=False)

    def _tilings(self, space: spaces.Box, always_hashed: bool) -> TileBasis:
        low, high, tiles = self._grid(space, "tiles", 1)
        n = checks.integer("tilings", self.tilings, 1, 4096)
        room = 2 ** checks.integer("hash_bits", self.hash_bits, 4, 30)
        offsets = np.outer(2 * np.arange(len(low)) + 1, np.arange(n)) % n / n
        per_tiling = math.prod(count + 1 for count in tiles)
        if n * per_tiling <= room and not always_hashed:
            size, mask, firsts = n * per_tiling, -1, per_tiling * np.arange(n)
            strides = per_tiling // np.cumprod(np.add(tiles, 1))
        else:
            size, mask = room, room - 1
            keys = (np.random.PCG64(0).random_raw(n + len(low)) % room).astype(np.int64)
            firsts, strides = keys[:n], keys[n:] | 1
        across = np.array(tiles, float)
        return TileBasis(size, n, low, 1 / (high - low), across, offsets, firsts, strides, mask)


@dataclass(frozen=True)
class TilesAndBins(Tiles):
    """`Tiles`, and for each input a row of bins as wide as a tile. All are hashed.

    Among many inputs, few points share a tile. The bins carry over what each input says by
    itself, and the tiles learn the rest. Each of the two takes half of an update.
    """

    def basis(self, space: spaces.Box) -> Basis:
        tiles, dims = self._tilings(space, always_hashed=True), space.low.size
        firsts = (np.random.PCG64(1).random_raw(dims) % tiles.n_features).astype(np.int64)
        level = math.sqrt(tiles.n_active / dims)
        return TileAndBinBasis(tiles.n_features, tiles.n_active + dims, tiles, firsts, level)


@dataclass(frozen=True)
class OneHot(Part):
    """One feature for each state of a finite space, which makes the weights a table."""


@dataclass(frozen=True)
class BSplines(Features):
    """Products of one B-spline per axis. (degree + 1)^dims of them are active, and sum to 1.

    Args:
        degree: 0 gives bins, 1 interpolates linearly, and higher degrees are smoother.
        intervals: How many polynomial pieces, of equal width, span each axis.
        limits: (low, high) of the inputs, in place of the space's bounds.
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
        limits: (low, high) of the inputs, in place of the space's bounds.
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
        limits: (low, high) of the inputs, in place of the space's bounds.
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
