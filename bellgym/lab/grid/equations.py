"""An update as it is written on a blackboard, with enough digits for its numbers to add up."""

import math
import operator
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

ARROWS = "↑↓←→↖↗↙↘"  # in the order of GridWorld's actions
NEARLY_ZERO = "≈ 0"  # the result of a difference that is lost in rounding
_DIGITS, _MOST_DIGITS = 4, 12
_OPERATIONS = {"+": operator.add, "−": operator.sub, "×": operator.mul, "/": operator.truediv}


def number(value: float, digits: int = _DIGITS) -> str:
    """A rounded number, with a proper minus sign."""
    is_long = 10**digits <= abs(value) < 1e7
    text = f"{float(f'{value:.{digits}g}'):.0f}" if is_long else f"{value + 0.0:.{digits}g}"
    return text.replace("-", "−").replace("inf", "∞")


class Arithmetic(NamedTuple):
    """Numbers, or further arithmetic, with one sign between them."""

    sign: str
    terms: tuple["Term", ...]


Term: TypeAlias = float | Arithmetic


def plus(*terms: Term) -> Term:
    """A sum."""
    return terms[0] if len(terms) == 1 else Arithmetic("+", terms)


def minus(*terms: Term) -> Term:
    """The first, less the others."""
    return Arithmetic("−", terms)


def times(*terms: Term) -> Term:
    """A product."""
    return Arithmetic("×", terms)


def over(*terms: Term) -> Term:
    """A quotient."""
    return Arithmetic("/", terms)


def _written(term: Term, digits: int) -> str:
    if not isinstance(term, Arithmetic):
        return number(term, digits)
    texts = []
    for i, inner in enumerate(term.terms):
        text, is_sum = _written(inner, digits), isinstance(inner, Arithmetic) and inner.sign in "+−"
        is_bare = i == 0 and term.sign in "+−"
        needs_brackets = (is_sum and not is_bare) or (i > 0 and text.startswith("−"))
        texts.append(f"({text})" if needs_brackets else text)
    return f" {term.sign} ".join(texts)


def _as_read(term: Term, digits: int) -> Any:
    """What a reader gets from the rounded numbers."""
    if not isinstance(term, Arithmetic):
        return float(f"{term:.{digits}g}")
    return reduce(_OPERATIONS[term.sign], (_as_read(inner, digits) for inner in term.terms))


@dataclass(frozen=True)
class Equation:
    """One line, such as "δ =", "target − Q(s, a)", "8.5 − 2" and "= 6.5".

    Attributes:
        numbers: The formula with its numbers, or nothing if its value is only stated.
        value: The exact result.
    """

    subject: str
    formula: str
    numbers: str
    result: str
    value: float


def equation(subject: str, formula: str, arithmetic: Term | None, value: float) -> Equation:
    """A line whose numbers have as many digits as a difference of near values needs."""
    if arithmetic is None:
        return Equation(subject, formula, "", f"= {number(value)}", value)
    read = {digits: _as_read(arithmetic, digits) for digits in range(_DIGITS, _MOST_DIGITS + 1)}
    near = [digits for digits in read if math.isclose(read[digits], value, rel_tol=1e-3)]
    if not near:
        return Equation(subject, formula, _written(arithmetic, _DIGITS), NEARLY_ZERO, value)
    digits = next((n for n in near[:3] if number(read[n]) == number(value)), near[0])
    return Equation(subject, formula, _written(arithmetic, digits), f"= {number(value)}", value)


@dataclass(frozen=True)
class Explanation:
    """One update.

    Attributes:
        event: What happened.
        note: What else the step did.
        state: The one that the equations are about.
        changed: The states in which other values have changed.
    """

    event: str
    equations: list[Equation]
    note: str
    state: int | None
    changed: list[int]
