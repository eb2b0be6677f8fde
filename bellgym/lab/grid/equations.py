"""An update as it is written on a blackboard."""

from dataclasses import dataclass

ARROWS = "↑↓←→↖↗↙↘"  # in the order of GridWorld's actions


def number(value: float) -> str:
    """Four digits, with a proper minus sign."""
    text = f"{value:.0f}" if 1e4 <= abs(value) < 1e7 else f"{value + 0.0:.4g}"
    return text.replace("-", "−").replace("inf", "∞")


def term(value: float) -> str:
    """A number that follows an operator."""
    return f"({number(value)})" if value < 0 else number(value)


@dataclass
class Equation:
    """`subject` is followed by the `formula`, then by its `numbers`, and then by their result.

    Attributes:
        subject: Such as "δ =" or "Q(s, a) ←".
        numbers: Arithmetic that comes to `value`, or nothing if that is only stated.
        result: `value` as it is shown.
    """

    subject: str
    formula: str
    numbers: str
    value: float
    result: str = ""

    def __post_init__(self) -> None:
        self.result = number(self.value)


@dataclass
class Explanation:
    """One update.

    Attributes:
        event: What happened.
        note: What else the step did.
        states: The state that the equations are about, and then those that it looked ahead to.
        changed: The other states whose values have changed.
    """

    event: str
    equations: list[Equation]
    note: str
    states: list[int]
    changed: list[int]
