"""Short texts for numbers, swept values and settings."""

from typing import Any, TypeGuard

import numpy as np


def is_number(value: Any) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < np.inf


def number(value: float, digits: int = 3) -> str:
    if np.isnan(value):
        return "–"
    text = f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value + 0.0:.{digits}g}"
    return text.replace("inf", "∞").replace("e-0", "e-").replace("-", "−")


def brief_number(value: float, digits: int = 3) -> str:
    """For ticks and the cells of a heat map, as in 25k."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1000 * size:
            return number(value / size, max(digits, 3 * (abs(value) >= 99 * size))) + suffix
    return number(value, max(digits, 3 * (99 <= abs(value) < 1000)))


def value_text(value: Any) -> str:
    """A swept value. A table such as `{name = "replay", capacity = 5}` reads like a call."""
    if is_number(value):
        return number(value, 4).replace(",", "")
    if isinstance(value, list):
        return f"[{', '.join(map(value_text, value))}]"
    if isinstance(value, dict):
        arguments = ", ".join(f"{key}={value_text(x)}" for key, x in value.items() if key != "name")
        return f"{value.get('name', '')}({arguments})"
    return str(value)


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def for_chart(text: str, width: int = 60) -> str:
    """Shortened in the middle, and safe from being read as mathematics between dollar signs."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    if len(text) > width:
        text = f"{text[: width // 2]}…{text[1 - width // 2 :]}"
    return text.replace("$", r"\$")
