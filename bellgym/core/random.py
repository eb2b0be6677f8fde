"""Random numbers for compiled code: SplitMix64 (Steele, Lea and Flood, 2014).

A stream is a `uint64` array of one element, so it is copied and saved like any other array.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bellgym.core.jit import inlined

Random: TypeAlias = NDArray[np.uint64]


@inlined
def random_bits(n: int, rng: Random) -> int:
    """A draw from 0, ..., 2ⁿ − 1, for n up to 63."""
    # The ufuncs wrap round silently, also when compilation is switched off.
    bits = rng[0] = np.add(rng[0], np.uint64(0x9E3779B97F4A7C15))
    bits = np.multiply(bits ^ (bits >> np.uint64(30)), np.uint64(0xBF58476D1CE4E5B9))
    bits = np.multiply(bits ^ (bits >> np.uint64(27)), np.uint64(0x94D049BB133111EB))
    return int(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(64 - n)))


@inlined
def uniform(rng: Random) -> float:
    """A draw from [0, 1)."""
    return random_bits(53, rng) * 2.0**-53


@inlined
def happens(chance: float, rng: Random) -> bool:
    """True with this probability. It is known sooner than `uniform(rng) < chance`."""
    return random_bits(53, rng) < int(chance * 2.0**53)


@inlined
def below(n: int, rng: Random) -> int:
    """A draw from 0, ..., n − 1."""
    return int(uniform(rng) * n)


def _layer_widths() -> NDArray[np.float64]:
    """Cut the area under exp(−x²/2) into 128 equal layers. The lowest includes the tail."""
    tail, area = 3.442619855899, 9.91256303526217e-3
    widths = [area / math.exp(-tail * tail / 2), tail]
    while len(widths) < 128:
        widths.append(
            math.sqrt(-2 * math.log(area / widths[-1] + math.exp(-(widths[-1] ** 2) / 2)))
        )
    return np.array([*widths, 0.0])


_WIDTHS = _layer_widths()


@inlined
def normal(rng: Random) -> float:
    """A standard normal draw, by the ziggurat method (Marsaglia and Tsang, 2000)."""
    while True:
        draw = 128 * uniform(rng)
        layer = int(draw)
        wide, narrow = _WIDTHS[layer], _WIDTHS[layer + 1]
        x: float = (2 * (draw - layer) - 1) * wide
        if abs(x) < narrow:  # Wholly under the curve, as 97% of the draws are.
            return x
        if layer == 0:
            while True:
                excess = -math.log(1 - uniform(rng)) / narrow
                if -2 * math.log(1 - uniform(rng)) > excess * excess:
                    return math.copysign(narrow + excess, x)
        bottom, top = math.exp(-wide * wide / 2), math.exp(-narrow * narrow / 2)
        if bottom + uniform(rng) * (top - bottom) < math.exp(-x * x / 2):
            return x
