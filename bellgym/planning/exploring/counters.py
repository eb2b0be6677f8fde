"""Stand-ins for what an env only keeps account of: a count of steps, say, or the path so far."""

import math
import operator
from collections.abc import Callable
from numbers import Real
from typing import Any, NoReturn

from bellgym.planning.exploring.interruptions import Interruption

#: A layer's number, and then the names that lead from that layer to an attribute.
Path = tuple[Any, ...]


class Matters(Interruption):
    """The env has used an attribute that was being kept out of its state."""

    def __init__(self, path: Path) -> None:
        self.path = path


class Tally:
    """A number whose value is withheld. Anything but adding to it shows that it matters.

    A count of steps may also be compared with a number, as a time limit does.

    Args:
        now: Its value, if it counts steps.
        flips: Gets, for each comparison, how many steps later the answer would change.
    """

    def __init__(self, path: Path, now: float | None, flips: dict[int, Path]) -> None:
        self.path, self.now, self._flips = path, now, flips

    def __add__(self, other: Any) -> "Tally":
        if isinstance(other, Tally):
            self._matters()
        is_known = self.now is not None and isinstance(other, Real)
        return Tally(self.path, self.now + other if is_known else None, self._flips)

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def _compare(self, compare: Callable[[Any, Any], Any], other: Any) -> bool:
        if self.now is None or not isinstance(other, Real):
            self._matters()
        answer = bool(compare(self.now, other))
        if math.isfinite(gap := float(other) - self.now):
            for change in (
                math.ceil(gap),
                math.floor(gap) + 1,
                math.floor(gap),
                math.ceil(gap) - 1,
            ):
                if change and compare(self.now + change, other) != answer:
                    self._flips.setdefault(change, self.path)
        return answer

    def _matters(self, *_: Any, **__: Any) -> NoReturn:
        raise Matters(self.path)

    def __format__(self, _: str) -> str:
        return "?"


def _comparison(compare: Callable[[Any, Any], Any]) -> Callable[[Tally, Any], bool]:
    return lambda self, other: self._compare(compare, other)


for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    setattr(Tally, f"__{_name}__", _comparison(getattr(operator, _name)))
for _name in ("bool", "hash", "index", "int", "float", "round", "neg", "abs", "rsub", "getattr"):
    setattr(Tally, f"__{_name}__", Tally._matters)
for _name in ("mul", "truediv", "floordiv", "mod", "divmod", "pow", "and", "or", "xor"):
    setattr(Tally, f"__{_name}__", Tally._matters)
    setattr(Tally, f"__r{_name}__", Tally._matters)
Tally.__array_ufunc__ = None  # type: ignore[attr-defined]


class Log(Tally):
    """A collection whose items are withheld. Anything but writing to it shows that it matters.

    Args:
        holds_numbers: Whether its items may be added to as well, as counts of visits are.
    """

    def __init__(self, path: Path, holds_numbers: bool) -> None:
        super().__init__(path, None, {})
        self._holds_numbers = holds_numbers

    def __add__(self, other: Any) -> "Log":
        return self

    __radd__ = __add__

    def _item(self, *_: Any) -> "Log":
        if not self._holds_numbers:
            self._matters()
        return self

    def _write(self, *_: Any) -> None:
        pass

    __getitem__ = get = _item
    __setitem__ = add = append = appendleft = clear = extend = fill = _write
    __array_ufunc__ = __contains__ = __delitem__ = __iter__ = __len__ = Tally._matters
    __repr__ = __copy__ = __deepcopy__ = __reversed__ = __invert__ = Tally._matters
