"""Which keyword arguments a class takes."""

import inspect
from functools import lru_cache
from typing import Any


@lru_cache(256)
def keywords(cls: Any) -> tuple[str, ...] | None:
    """Their names without `env`, following `**kwargs` to the bases; None if it takes any."""
    found: list[str] = []
    for base in getattr(cls, "__mro__", ()):
        if "__init__" not in vars(base) or base is object:
            continue
        parameters = list(inspect.signature(base.__init__).parameters.values())[1:]
        found += [p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
        open_ended = [p.name for p in parameters if p.kind is p.VAR_KEYWORD]
        if not open_ended:
            return tuple(name for name in dict.fromkeys(found) if name != "env")
        if open_ended != ["kwargs"]:
            break
    return None
