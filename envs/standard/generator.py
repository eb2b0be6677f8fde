"""NumPy's default generator in compiled code: PCG64 (O'Neill, 2014), draw for draw.

A generator is a row of `WORDS` unsigned numbers. The ufuncs below wrap round silently, also when
a kernel runs as plain Python.
"""

from typing import Any

import numpy as np

from bellgym.core.jit import inlined
from bellgym.core.random import Random

WORDS = 6
_HIGH, _LOW, _STRIDE_HIGH, _STRIDE_LOW, _HAS_SPARE, _SPARE = range(WORDS)
_FACTOR_HIGH, _FACTOR_LOW = np.uint64(0x2360ED051FC65DA4), np.uint64(0x4385DF649FCCF645)
_HALF, _LOWER_HALF = np.uint64(32), np.uint64(2**32 - 1)


def is_default(generator: Any) -> bool:
    """Whether a generator is of the kind that `reset(seed=...)` makes."""
    kind = np.random.Generator
    return type(generator) is kind and type(generator.bit_generator) is np.random.PCG64


def words_of(bits: np.random.BitGenerator) -> tuple[int, ...]:
    """The row for a NumPy generator as it stands."""
    saved = bits.state
    state, stride = (divmod(saved["state"][name], 2**64) for name in ("state", "inc"))
    return *state, *stride, saved["has_uint32"], saved["uinteger"]


def put_words(bits: np.random.BitGenerator, rng: Random) -> None:
    """Move a NumPy generator to where a row has got to."""
    high, low, stride_high, stride_low, has_spare, spare = rng.tolist()
    bits.state = {
        "bit_generator": "PCG64",
        "state": {"state": high << 64 | low, "inc": stride_high << 64 | stride_low},
        "has_uint32": has_spare,
        "uinteger": spare,
    }


@inlined
def _upper_product(a: Any, b: Any) -> Any:
    """The upper 64 of the 128 bits of a·b, by long multiplication."""
    a_low, a_high, b_low, b_high = a & _LOWER_HALF, a >> _HALF, b & _LOWER_HALF, b >> _HALF
    first = a_high * b_low + (a_low * b_low >> _HALF)
    second = a_low * b_high + (first & _LOWER_HALF)
    return a_high * b_high + (first >> _HALF) + (second >> _HALF)


@inlined
def _draw_64_bits(rng: Random) -> Any:
    """state ← state·factor + stride. Then its halves are mixed, and turned by its top bits."""
    high, low = rng[_HIGH], rng[_LOW]
    crossed = np.add(np.multiply(high, _FACTOR_LOW), np.multiply(low, _FACTOR_HIGH))
    high = np.add(np.add(crossed, rng[_STRIDE_HIGH]), _upper_product(low, _FACTOR_LOW))
    low = np.add(np.multiply(low, _FACTOR_LOW), rng[_STRIDE_LOW])
    high = np.add(high, np.uint64(low < rng[_STRIDE_LOW]))
    rng[_HIGH], rng[_LOW] = high, low
    mixed, turn = high ^ low, high >> np.uint64(58)
    return mixed >> turn | mixed << (np.uint64(64) - turn & np.uint64(63))


@inlined
def _draw_32_bits(rng: Random) -> Any:
    """Half of a draw. The other half is kept for the next call."""
    if rng[_HAS_SPARE]:
        rng[_HAS_SPARE] = 0
        return rng[_SPARE]
    bits = _draw_64_bits(rng)
    rng[_HAS_SPARE], rng[_SPARE] = 1, bits >> _HALF
    return bits & _LOWER_HALF


@inlined
def random(rng: Random) -> float:
    """What `Generator.random()` gives."""
    return float(np.int64(_draw_64_bits(rng) >> np.uint64(11))) * 2.0**-53


@inlined
def between(low: float, high: float, rng: Random) -> float:
    """What `Generator.uniform(low, high)` gives."""
    return low + (high - low) * random(rng)


@inlined
def choice(n: int, rng: Random) -> int:
    """The place of what `Generator.choice` takes from n things, by Lemire's method (2019)."""
    if n == 1:
        return 0
    size = np.uint64(n)
    while True:
        scaled = _draw_32_bits(rng) * size
        rest = scaled & _LOWER_HALF
        if rest >= size or rest >= np.uint64(2**32) % size:
            return int(np.int64(scaled >> _HALF))
