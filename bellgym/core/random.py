"""Random numbers for compiled code: SplitMix64 (Steele, Lea and Flood, 2014).

A stream is a `uint64` array of one element, so it is copied and saved like any other array.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bellgym.core.jit import inlined

Random: TypeAlias = NDArray[np.uint64]


@inlined
def uniform(rng: Random) -> float:
    """A draw from [0, 1)."""
    # The ufuncs wrap round silently, also when compilation is switched off.
    bits = rng[0] = np.add(rng[0], np.uint64(0x9E3779B97F4A7C15))
    bits = np.multiply(bits ^ (bits >> np.uint64(30)), np.uint64(0xBF58476D1CE4E5B9))
    bits = np.multiply(bits ^ (bits >> np.uint64(27)), np.uint64(0x94D049BB133111EB))
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@inlined
def below(n: int, rng: Random) -> int:
    """A draw from 0, ..., n − 1."""
    return int(uniform(rng) * n)
