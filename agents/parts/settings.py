"""An agent's settings as plain data."""

from typing import Any, ClassVar

import numpy as np

from bellgym.agents.runtime.registry import Registry
from bellgym.core import checks
from bellgym.core.signatures import keywords


class Part:
    """A frozen dataclass that configures an agent, and can be written as JSON or TOML."""

    kinds: ClassVar[Registry] = Registry()

    def __init_subclass__(cls) -> None:
        Part.kinds.add(cls)

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self):  # for subclasses that are not frozen
            raise AttributeError(
                f"An agent would not notice a change to {type(self).__name__}.{name}. "
                f"Assign it a new {type(self).__name__}."
            )
        super().__setattr__(name, value)


def to_data(value: Any) -> Any:
    """Settings as dicts, lists and numbers. A part becomes {"type": its class, ...its fields}."""
    if isinstance(value, Part):
        return {"type": Registry.name_of(type(value))} | to_data(vars(value))
    if isinstance(value, type):
        return value.__name__
    if isinstance(value, dict):
        return {key: to_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_data(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def from_data(data: Any) -> Any:
    """The inverse of `to_data`."""
    if type(data) in (list, tuple):
        return type(data)(map(from_data, data))
    if not isinstance(data, dict):
        return data
    fields = {key: from_data(item) for key, item in data.items() if key != "type"}
    if "type" not in data:
        return fields
    kind = Part.kinds.find("type", str(data["type"]))
    checks.known_keys(kind.__name__, fields, keywords(kind) or ())
    try:
        return kind(**fields)
    except TypeError as error:
        raise ValueError(f"{kind.__name__} is incomplete: {error}") from None
