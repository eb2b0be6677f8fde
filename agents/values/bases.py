"""The kernels that compute features. `features.py` has the settings that build them."""

import math
from typing import NamedTuple, Protocol

from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import inlined, kernel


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
class TileAndBinBasis(NamedTuple):
    n_features: int
    n_active: int
    tiles: TileBasis  # hashed, and the bins share their weights
    firsts: Ints  # the number of each axis's first bin
    level: float

    def activate(self, point: Floats, indices: Ints, levels: Floats) -> None:
        tiles = self.tiles
        tiles.activate(point, indices, levels)
        for axis in range(len(point)):
            place = tiles.tiles[axis] * _share(point[axis], tiles.low[axis], tiles.per_unit[axis])
            indices[tiles.n_active + axis] = (self.firsts[axis] + int(place + 0.5)) & tiles.mask
            levels[tiles.n_active + axis] = self.level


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
