"""A random number that is not drawn until it is compared, so that `random() < 0.1` is exact."""

import math
import operator
import sys
from collections.abc import Callable, Iterable
from itertools import pairwise
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from bellgym.planning.exploring.chance import MOST_WAYS, Chance, TooManyWays
from bellgym.planning.exploring.interruptions import Refusal

_COMPARISONS = (np.less, np.less_equal, np.greater, np.greater_equal)
_SLIVER = 1e-13  # Thresholds that sum to 1 may miss it by this much, through rounding.


class ContinuousNoise(Refusal):
    """A continuous random number is used for more than a comparison or a reward."""

    def __init__(self, use: str = "it computes with it") -> None:
        super().__init__(
            f"it draws continuous noise, and {use}, so its outcomes cannot be listed. Draw from "
            "a finite set, as with choice() or random() < p"
        )


class NeedsValue(ContinuousNoise):
    """`float` was called on a draw, by code that has these globals."""

    def __init__(self, caller: Any) -> None:
        super().__init__()
        self.namespace = caller.f_globals if "float" in caller.f_code.co_names else None


class Uniform:
    """A number between 0 and 1, of which only an interval is known so far."""

    def __init__(self, chance: Chance) -> None:
        self.chance, self.low, self.high = chance, 0.0, 1.0

    def narrow(self, cuts: Iterable[float]) -> None:
        """Decide between which of these rising numbers it lies."""
        top = self.high - _SLIVER * (self.high - self.low > 1e-9)
        if inner := [cut for cut in cuts if self.low < cut < top]:
            edges, width = [self.low, *inner, self.high], self.high - self.low
            k = self.chance.choose(tuple([(b - a) / width for a, b in pairwise(edges)]))
            self.low, self.high = edges[k : k + 2]


class Draw:
    """offset + Σ weight·term, where a term is a `Uniform`, or None for other noise of mean 0."""

    def __init__(self, offset: float, terms: dict[Uniform | None, float]) -> None:
        self.offset, self.terms = offset, terms

    @property
    def expected(self) -> float:
        """The mean, given all that has been decided."""
        return self.offset + sum(w * (u.low + u.high) / 2 for u, w in self.terms.items() if u)

    def _uniform(self) -> tuple[Uniform, float]:
        (term, weight), *others = self.terms.items()
        if others or term is None:
            raise ContinuousNoise("what happens next depends on it")
        return term, weight

    def _among(self, thresholds: Iterable[float]) -> float:
        """A number that is on the same side of each threshold as this one."""
        term, weight = self._uniform()
        if weight:
            term.narrow(sorted({(x - self.offset) / weight for x in thresholds}))
        return self.expected

    def _compare(self, compare: Callable[[Any, Any], Any], other: Any) -> Any:
        if isinstance(other, Draw):
            return compare(self - other, 0)
        if not isinstance(other, Real):
            return NotImplemented
        return compare(self._among([float(other)]), float(other))

    def __lt__(self, other: Any) -> Any:
        return self._compare(operator.lt, other)

    def __le__(self, other: Any) -> Any:
        return self._compare(operator.le, other)

    def __gt__(self, other: Any) -> Any:
        return self._compare(operator.gt, other)

    def __ge__(self, other: Any) -> Any:
        return self._compare(operator.ge, other)

    def __add__(self, other: Any) -> Any:
        if isinstance(other, Draw):
            both = {x: self.terms.get(x, 0) + weight for x, weight in other.terms.items()}
            return Draw(self.offset + other.offset, self.terms | both)
        is_number = isinstance(other, Real)
        return Draw(self.offset + float(other), self.terms) if is_number else NotImplemented

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, Draw):
            raise ContinuousNoise
        if not isinstance(other, Real):
            return NotImplemented
        factor = float(other)
        terms = {term: weight * factor for term, weight in self.terms.items()}
        return Draw(self.offset * factor, terms) if factor else 0.0

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Any:
        return self * -1

    def __sub__(self, other: Any) -> Any:
        return self + other * -1

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __truediv__(self, other: Any) -> Any:
        return self * (1 / other)

    def __abs__(self) -> Any:
        return -self if self < 0 else self

    def __floor__(self) -> int:
        term, weight = self._uniform()
        low, high = sorted(self.offset + weight * end for end in (term.low, term.high))
        if high - low > MOST_WAYS:
            raise TooManyWays
        return math.floor(self._among(range(math.floor(low) + 1, math.ceil(high))))

    def __ceil__(self) -> int:
        return math.floor(self) + 1

    def __trunc__(self) -> int:
        return math.ceil(self) if self < 0 else math.floor(self)

    __int__ = __trunc__

    def __round__(self, digits: int | None = None) -> Any:
        if digits is None:
            return math.floor(self + 0.5)
        return round(round(self * 10**digits) / 10**digits, digits)

    def rint(self) -> float:
        return float(round(self))

    def __floordiv__(self, other: Any) -> float:
        return float(math.floor(self / other))

    def __mod__(self, other: Any) -> Any:
        return self - self // other * other

    def __float__(self) -> NoReturn:
        raise NeedsValue(sys._getframe(1))

    def _refuse(self, *_: Any) -> NoReturn:
        raise ContinuousNoise

    __pow__ = __rpow__ = __rtruediv__ = __hash__ = _refuse

    def __format__(self, _: str) -> str:
        return "?"

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        other = inputs[0] if inputs[-1] is self else inputs[-1]
        if ufunc in _COMPARISONS and np.asarray(other).dtype != object:
            value: Any = np.float64(self._among(np.unique(other).tolist()))
            return ufunc(*(value if given is self else given for given in inputs))
        try:
            return getattr(ufunc, method)(*(np.array(x, object) for x in inputs), **options)
        except TypeError:
            raise ContinuousNoise from None
