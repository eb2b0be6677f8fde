"""Reading typed arguments by what each parameter expects, since Python takes "no" for true."""

import inspect
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from numbers import Real
from reprlib import repr as brief
from types import NoneType, SimpleNamespace, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

import numpy as np

from bellgym.experiments.originals import restored

_YES, _NO = ("true", "yes", "on"), ("false", "no", "off")
_FLAG_WORDS = {
    **dict.fromkeys([*_YES, "y", "t", "1", "enabled"], True),
    **dict.fromkeys([*_NO, "n", "f", "0", "disabled"], False),
}


class Expected(NamedTuple):
    """What a parameter says about its values.

    Attributes:
        default: Its default, or `inspect.Parameter.empty`.
        annotated: The types that its annotation allows; none if it tells nothing.
    """

    default: Any = inspect.Parameter.empty
    annotated: frozenset[Any] = frozenset()

    @property
    def types(self) -> frozenset[Any]:
        """The annotated types, or else the default's."""
        if self.annotated or self.default is None or self.default is inspect.Parameter.empty:
            return self.annotated
        is_numpy = isinstance(self.default, np.generic)
        return frozenset([type(self.default.item() if is_numpy else self.default)])


def _members(annotation: Any) -> frozenset[Any]:
    origin = get_origin(annotation)
    if origin in (Union, UnionType):
        return frozenset().union(*map(_members, get_args(annotation)))
    if origin is Literal:
        return frozenset(map(type, get_args(annotation)))
    return frozenset([origin or annotation])


def _annotated_types(function: Any, parameter: inspect.Parameter) -> frozenset[Any]:
    if parameter.annotation is not parameter.empty:
        # One at a time, since another annotation may name what only type checkers import.
        alone = SimpleNamespace(__annotations__={"it": parameter.annotation})
        with suppress(NameError, AttributeError, SyntaxError, TypeError):
            names = getattr(inspect.unwrap(function), "__globals__", {})
            types = _members(get_type_hints(alone, names)["it"])
            return frozenset() if types & {Any, object} else types
    return frozenset()


@lru_cache(256)
def parameters(creator: Any) -> dict[str, Expected]:
    """The named parameters of a function or a class, following `**kwargs` to the bases."""
    functions = [creator]
    if inspect.isclass(creator):
        functions = [vars(base)["__init__"] for base in creator.__mro__ if "__init__" in vars(base)]
    found: dict[str, Expected] = {}
    for function in functions:
        listed = inspect.signature(function).parameters.values()
        for one in listed:
            if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL) and one.name != "self":
                found.setdefault(one.name, Expected(one.default, _annotated_types(function, one)))
        if not any(one.kind is one.VAR_KEYWORD for one in listed):
            break
    return found


def _allows(types: frozenset[Any], value: object) -> bool:
    for kind in types:
        with suppress(TypeError):  # Not every annotation is a class.
            if isinstance(value, kind) or (kind is os.PathLike and isinstance(value, str)):
                return True
    return False


def _read(name: str, value: Any, expected: Expected) -> Any:
    types = expected.types
    word = value.strip().lower() if isinstance(value, str) else None
    if isinstance(value, dict) and "type" not in value:
        value = {key: _read(f"{name}.{key}", item, Expected()) for key, item in value.items()}
    if not types and word in _YES + _NO:
        raise ValueError(
            f"{name} has no default or annotation that says whether {value!r} is a flag or text. "
            "Write true or false without quotes, or annotate the parameter."
        )
    if bool in types and word in _FLAG_WORDS:
        return _FLAG_WORDS[word]
    if value is None and (NoneType in types or expected.default is None):
        return None
    if types - {NoneType} == {bool}:
        if value in (0, 1):
            return bool(value)
        raise ValueError(f"{name} must be true or false (or yes, no, on, off); got {brief(value)}.")
    is_numeric = bool(types & {bool, int, float, Real})
    is_text = word is not None and not _allows(types, value)
    if is_numeric and (is_text or (isinstance(value, bool) and bool not in types)):
        wanted = "true or false" if bool in types else "a number"
        raise ValueError(f"{name} must be {wanted}; got {brief(value)}.")
    return value


def read_arguments(given: Mapping[str, Any], expected: Mapping[str, Expected]) -> dict[str, Any]:
    """The arguments, with words such as "no" turned into flags where a flag is expected.

    Raises:
        ValueError: For text in place of a flag or a number, and for a flag in place of a number.
    """
    return {
        name: _read(name, value, expected.get(name, Expected())) for name, value in given.items()
    }


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


def arguments_for(given: Mapping[str, Any], expected: Mapping[str, Expected]) -> dict[str, Any]:
    """As `read_arguments`, in the types to call with. A file can write a tuple only as a list."""
    arguments = restored(read_arguments(given, expected))
    for name, value in arguments.items():
        types = expected.get(name, Expected()).types
        if tuple in types and not _allows(types, value):
            arguments[name] = _as_tuples(value)
    return dict(arguments)
