"""Reading a set-up, and describing the controls that edit it, in one pass.

A set-up is a flat dict of plain data. A view asks its form for each value that it needs, and each
question adds a control. So a set-up holds only what was asked for, whatever a link may bring.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from reprlib import repr as brief
from typing import Any, Literal, TypeAlias

import msgspec

from bellgym.core import checks

Setup: TypeAlias = dict[str, Any]


@dataclass
class Control:
    """One row of the side panel.

    Attributes:
        options: The values and labels of a choice, or of what a number may be replaced by.
        placeholder: What an empty box stands for.
    """

    key: str
    label: str
    kind: Literal["number", "flag", "choice"]
    value: Any
    section: str
    help: str = ""
    placeholder: str = ""
    options: list[tuple[Any, str]] = field(default_factory=list)


def _typed_number(name: str, given: Any) -> float:
    """A number, as it was stored or typed. A whole one becomes an int."""
    try:
        value = float(given.replace("−", "-")) if isinstance(given, str) else given
    except ValueError:
        raise ValueError(f"{name} must be a number, such as 0.5; got {brief(given)}.") from None
    value = checks.number(name, value)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


class Form:
    """The questions that a view asks of one set-up.

    Attributes:
        controls: The control of each question so far, by its key.
        setup: The answers that were given, and not left at their defaults.
        section: The heading under which the next controls stand.
    """

    def __init__(self, given: Mapping[str, Any]) -> None:
        self._given = {key: value for key, value in given.items() if value not in (None, "")}
        self.controls: dict[str, Control] = {}
        self.setup: Setup = {}
        self.section = ""

    def _answer(self, control: Control) -> Any:
        self.controls[control.key] = control
        if control.key in self._given:
            self.setup[control.key] = control.value
        return control.value

    def number(
        self,
        key: str,
        label: str,
        default: float | None = None,
        *,
        low: float = -math.inf,
        high: float = math.inf,
        instead: Mapping[str, str] | None = None,
        help: str = "",
    ) -> Any:
        """A box for a number. `instead` has the names and labels of what else it may hold."""
        name, value, options = key.rpartition(".")[2], self._given.get(key, default), instead or {}
        if value is not None and not (isinstance(value, str) and value in options):
            value = _typed_number(name, value)
            checks.number(name, value, low, high)
        control = Control(key, label, "number", value, self.section, help)
        control.options = list(options.items())
        return self._answer(control)

    def flag(self, key: str, label: str, default: bool = False, *, help: str = "") -> bool:
        """A switch."""
        value = checks.flag(key.rpartition(".")[2], self._given.get(key, default))
        return bool(self._answer(Control(key, label, "flag", value, self.section, help)))

    def choice(
        self, key: str, label: str, options: Mapping[Any, str], default: Any, *, help: str = ""
    ) -> Any:
        """A menu of values, each with its label."""
        value = checks.one_of(label, self._given.get(key, default), options)
        control = Control(key, label, "choice", value, self.section, help)
        control.options = list(options.items())
        return self._answer(control)

    def data(self, key: str, kind: Any, default: Any = None) -> Any:
        """A value of the type `kind` that has no control, since it is edited in the picture."""
        if key not in self._given:
            return default
        try:
            value = msgspec.convert(self._given[key], kind)
        except msgspec.ValidationError as error:
            raise ValueError(f"The set-up's {key} is damaged: {error}.") from None
        self.setup[key] = msgspec.to_builtins(value)
        return value

    def explain_blank(self, key: str, placeholder: object) -> None:
        """Say what a control stands for while it is left empty, once the library has decided."""
        if key in self.controls and placeholder is not None:
            is_float = isinstance(placeholder, float)
            self.controls[key].placeholder = f"{placeholder:g}" if is_float else str(placeholder)
