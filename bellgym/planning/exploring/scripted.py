"""The methods of NumPy's and Python's generators, with `Chance` deciding every draw."""

import math
import random
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from bellgym.planning.exploring.chance import MOST_WAYS, Chance, Chances, TooManyWays
from bellgym.planning.exploring.draws import ContinuousNoise, Draw, Uniform
from bellgym.planning.exploring.interruptions import Refusal

_TAIL = 1e-18  # Values of an unbounded distribution that are less likely than this are left out.


@lru_cache(256)
def _even(n: int) -> Chances:
    if n < 1:
        raise ValueError("There is nothing to draw from.")
    if n > MOST_WAYS:
        raise TooManyWays
    return (1 / n,) * n


@lru_cache(256)
def _binomial(n: int, p: float) -> Chances:
    return tuple(math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1))


@lru_cache(256)
def _poisson(mean: float) -> Chances:
    chances = [math.exp(-mean)]
    while len(chances) < mean or chances[-1] > _TAIL:
        chances.append(chances[-1] * mean / len(chances))
    return tuple(chances)


def _many(draw: Callable[..., Any], size: Any, dtype: Any, *parameters: Any) -> Any:
    """One draw, or an array of them, with parameters that broadcast as in NumPy."""
    if size is None and all(map(np.isscalar, parameters)):
        return draw(*parameters)
    shape = np.broadcast_shapes(*map(np.shape, parameters)) if size is None else size
    drawn = np.empty(shape, dtype)
    columns = [np.broadcast_to(given, drawn.shape).ravel().tolist() for given in parameters]
    for k in range(drawn.size):
        drawn.flat[k] = draw(*(column[k] for column in columns))
    return drawn[()]


def _distinct(options: Any) -> tuple[Any, Any]:
    counts = Counter(options.tolist())
    return np.array(list(counts), options.dtype), np.array(list(counts.values()))


def _reseed(seed: Any = None) -> None:
    if seed is not None:
        raise Refusal(f"it seeds a generator with {seed!r}, so what it draws is not left to chance")


class ScriptedGenerator:
    """In place of `np.random.Generator`."""

    def __init__(self, chance: Chance) -> None:
        self._chance = chance

    def random(self, size: Any = None, dtype: Any = None) -> Any:
        return _many(lambda: Draw(0.0, {Uniform(self._chance): 1.0}), size, object)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        return _many(lambda a, b: a + (b - a) * self.random(), size, object, low, high)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return _many(lambda mean, sd: mean + sd * Draw(0.0, {None: 1.0}), size, object, loc, scale)

    def standard_normal(self, size: Any = None) -> Any:
        return self.normal(size=size)

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Any = None,
        dtype: Any = np.int64,
        endpoint: bool = False,
    ) -> Any:
        def draw(first: int, stop: int) -> Any:
            return dtype(int(first) + self._chance.choose(_even(int(stop) - int(first) + endpoint)))

        dtype = dtype if dtype in (int, bool) else np.dtype(dtype).type
        return _many(draw, size, dtype, *((0, low) if high is None else (low, high)))

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        def draw() -> int:
            chances = _even(n) if weights is None else tuple((weights / weights.sum()).tolist())
            k = self._chance.choose(chances)
            if weights is not None and not replace:
                weights[k] = 0
            return k

        options = np.asarray(a)
        n = len(options) if options.ndim else int(options)
        if p is None and replace and options.ndim == 1 and options.dtype != object:
            options, counts = _distinct(options)  # A deck of cards has fewer values than cards.
            n, p = len(options), None if len(options) == n else counts / n
        weights = np.array(p, float) if p is not None else None if replace else np.ones(n)
        if p is not None and (np.shape(p) != (n,) or abs(np.sum(p) - 1) > 1e-3 or min(p) < 0):
            raise ValueError(f"p must be {n} probabilities that sum to 1; got {p}.")
        chosen = _many(draw, size, np.int64)
        return options[chosen] if options.ndim else chosen

    def shuffle(self, x: Any) -> None:
        for i in reversed(range(1, len(x))):
            j = self._chance.choose(_even(i + 1))
            if isinstance(x, np.ndarray):
                x[[i, j]] = x[[j, i]]
            else:
                x[i], x[j] = x[j], x[i]

    def permutation(self, x: Any) -> Any:
        self.shuffle(shuffled := np.array(x) if np.ndim(x) else np.arange(x))
        return shuffled

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        return _many(lambda n, p: self._chance.choose(_binomial(int(n), float(p))), size, int, n, p)

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        return _many(lambda mean: self._chance.choose(_poisson(float(mean))), size, int, lam)

    def geometric(self, p: Any, size: Any = None) -> Any:
        def draw(p: float) -> int:
            n = len(_even(math.ceil(math.log(_TAIL) / math.log1p(-p)))) if p < 1 else 1
            return 1 + self._chance.choose(tuple([p * (1 - p) ** k for k in range(n)]))

        return _many(draw, size, int, p)

    def multinomial(self, n: int, pvals: Any) -> Any:
        counts, left = np.zeros(len(pvals), int), np.cumsum(pvals[::-1])[::-1]
        for k in np.flatnonzero(pvals):
            counts[k] = self.binomial(n - counts.sum(), min(pvals[k] / left[k], 1.0))
        return counts


class ScriptedRandomState(ScriptedGenerator):
    """In place of `np.random.RandomState`, and so of the functions in `np.random`."""

    random_sample = sample = ranf = ScriptedGenerator.random
    seed = staticmethod(_reseed)

    def rand(self, *shape: int) -> Any:
        return self.random(shape or None)

    def randn(self, *shape: int) -> Any:
        return self.normal(size=shape or None)

    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        return self.integers(low, high, size, dtype)


class ScriptedRandom(random.Random):
    """In place of `random.Random`, whose other methods are written in terms of these."""

    def __init__(self, chance: Chance) -> None:
        self._chance = chance

    def seed(self, a: Any = None, version: int = 2) -> None:
        _reseed(a)

    def _randbelow(self, n: int) -> int:
        return self._chance.choose(_even(n))

    def getrandbits(self, k: int) -> int:
        return self._randbelow(2**k)

    def random(self) -> Any:
        return Draw(0.0, {Uniform(self._chance): 1.0})

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> Any:
        return mu + sigma * Draw(0.0, {None: 1.0})

    normalvariate = gauss

    def binomialvariate(self, n: int = 1, p: float = 0.5) -> int:
        return self._chance.choose(_binomial(n, p))


def unsupported(name: str) -> Refusal:
    """The refusal for a method of a generator that is not among those above."""
    return ContinuousNoise(f"uses a generator's {name} for it")
