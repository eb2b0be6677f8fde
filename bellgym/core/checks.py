"""Checks on arguments. Compiled code trusts its input, so everything passes through here first."""

import math
from collections.abc import Collection, Iterable
from contextlib import suppress
from difflib import get_close_matches
from numbers import Integral, Real
from reprlib import repr as brief
from typing import TypeVar

Option = TypeVar("Option")

#: What books and other libraries call some of our arguments.
_SYNONYMS = {
    **dict.fromkeys(["alpha", "beta", "lr", "step_size"], "learning_rate"),
    **dict.fromkeys(["epsilon", "temperature"], "exploration"),
    **dict.fromkeys(["lam", "lambda", "lambda_"], "trace_decay"),
    **dict.fromkeys(["discount", "discount_factor"], "gamma"),
    **dict.fromkeys(["episodes", "total_timesteps"], "steps"),
}


def number(
    name: str,
    value: object,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    above: float = -math.inf,
) -> float:
    """`value` as a finite float within [low, high], and strictly greater than `above`."""
    if isinstance(value, Real) and not isinstance(value, bool):
        with suppress(OverflowError):
            if low <= (result := float(value)) <= high and result > above and abs(result) < 1e300:
                return result
    limits = {"above": above, "at least": low, "at most": high}
    wanted = " and ".join(f"{word} {x:g}" for word, x in limits.items() if math.isfinite(x))
    raise ValueError(
        f"{name} must be a finite number{wanted and ', '}{wanted}; got {brief(value)}."
    )


def integer(name: str, value: object, low: int = 0, high: int = 2**62) -> int:
    """`value` as an int within [low, high]. A whole float, such as 1e6, counts."""
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if whole and not isinstance(value, bool) and low <= (result := int(value)) <= high:  # type: ignore[call-overload]
        return int(result)
    wanted = f"from {low:,} to {high:,}" if high < 2**62 else f"of at least {low:,}"
    raise ValueError(f"{name} must be a whole number {wanted}; got {brief(value)}.")


def flag(name: str, value: object) -> bool:
    """`value` as a bool. Text such as "false" is refused, since it would count as true."""
    return bool(one_of(name, value, (False, True)))


def discount(gamma: object) -> float:
    """A discount factor."""
    return number("gamma", gamma, 0, 1)


def suggestion(word: object, known: Iterable[object]) -> str:
    """A sentence that names the nearest known word, or nothing."""
    typed, options = str(word).lower(), {str(option).lower(): str(option) for option in known}
    if _SYNONYMS.get(typed) in options:
        typed = _SYNONYMS[typed]
    nearest = get_close_matches(typed, options, n=1)
    return f" Did you mean {options[nearest[0]]!r}?" if nearest else ""


def one_of(name: str, value: object, options: Collection[Option]) -> Option:
    """The option that equals `value`."""
    for option in options:
        if getattr(value, "ndim", 0) == 0 and value == option:
            return option
    raise ValueError(
        f"{name} must be one of {', '.join(map(repr, options))}; got {brief(value)}."
        + suggestion(value, options)
    )


def keyword(name: str, value: object, options: Collection[str]) -> str:
    """The lower-case option that was typed in a file, in any case, with any spaces around it."""
    return one_of(name, value.strip().lower() if isinstance(value, str) else value, options)


def known_keys(name: str, given: Iterable[object], known: Collection[str]) -> None:
    """Refuse a key that would otherwise be ignored."""
    for key in given:
        if key not in known:
            hint = suggestion(key, known) or f" It takes: {', '.join(known) or 'nothing'}."
            raise ValueError(f"{name} has no setting {key!r}.{hint}")
