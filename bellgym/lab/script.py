"""Writing the Python that reproduces what a view has done."""

from collections.abc import Iterator
from typing import Any

from bellgym.agents.parts.settings import Part

_WIDTH = 88


class Name(str):
    """A variable of the script."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def source(value: Any, indent: str = "") -> str:
    """Python for plain data, a part or a call. A long one is spread over several lines."""
    if isinstance(value, Call):
        opening, closing = f"{value.name}(", ")"
        items = [("", item) for item in value.arguments]
        items += [(f"{key}=", item) for key, item in value.keywords.items()]
    elif isinstance(value, list):
        opening, closing, items = "[", "]", [("", item) for item in value]
    elif isinstance(value, dict):
        opening, closing = "{", "}"
        items = [(f"{source(key)}: ", item) for key, item in value.items()]
    else:
        text = repr(value)
        is_simple = type(value) is str and '"' not in text and "'" not in value
        return f'"{text[1:-1]}"' if is_simple else text
    inner = indent + "    "
    texts = [lead + source(item, inner) for lead, item in items]
    line = opening + ", ".join(texts) + closing
    if len(indent) + len(line) < _WIDTH - 12 and "\n" not in line:
        return line
    return f"{opening}\n" + "".join(f"{inner}{text},\n" for text in texts) + indent + closing


class Call:
    """A call of a public class or function, under the name that a script knows it by."""

    def __init__(self, name: str, /, *arguments: Any, **keywords: Any) -> None:
        self.name, self.arguments, self.keywords = name, arguments, keywords

    def __str__(self) -> str:
        return source(self)


def making_env(env_id: str, options: dict[str, Any]) -> str:
    """The statement that makes the variable `env`."""
    return f"env = {Call('gym.make', env_id, **options)}"


def part_names(value: Any) -> Iterator[str]:
    """The classes of the parts within some settings, which a script must import."""
    if isinstance(value, Part):
        yield type(value).__name__
    if isinstance(value, Part | dict):
        for item in (vars(value) if isinstance(value, Part) else value).values():
            yield from part_names(item)


class Script:
    """The imports and the statements of a program."""

    def __init__(self) -> None:
        self._imports: dict[str, set[str]] = {}
        self.lines: list[str] = []

    def needs(self, module: str, *names: str) -> None:
        """Import these names from a module."""
        if names:
            self._imports.setdefault(module, set()).update(names)

    def extend(self, other: "Script") -> None:
        """Go on with another program, after a blank line."""
        for module, names in other._imports.items():
            self.needs(module, *names)
        self.lines += ["", *other.lines] if self.lines else other.lines

    def __str__(self) -> str:
        imports = ["import gymnasium as gym", "", "import bellgym"]
        for module, names in sorted(self._imports.items()):
            imports.append(f"from {module} import {', '.join(sorted(names))}")
        return "\n".join([*imports, "", *self.lines, ""])
