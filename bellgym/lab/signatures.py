"""Controls that are made from the library's own signatures and docstrings."""

import inspect
import math
import re
from collections.abc import Collection
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from bellgym.agents.parts.settings import Part
from bellgym.lab.form import Form

#: Any other argument is labelled with its name.
_LABELS = {
    "c": "c",
    "epsilon": "Epsilon ε",
    "gamma": "Discount γ",
    "initial_q": "Initial Q",
    "learning_rate": "Learning rate α",
    "n_steps": "n steps",
    "omega": "Omega ω",
    "rotation_deg": "Rotation in °",
    "trace_decay": "Trace decay λ",
}
#: What a schedule begins with, since its arguments have no defaults.
_FIRST_VALUES = {"start": 1, "end": 0.1, "steps": 10_000}
#: Larger counts could make one step take minutes, or fill the memory.
_MOST_COUNT, _MOST = 1000, {"capacity": 10**6, "steps": math.inf}
_ARGUMENT = re.compile(r"^    (\w+): (.+(?:\n        .+)*)", re.MULTILINE)


class Argument(NamedTuple):
    """A constructor's argument, with the types that its annotation allows."""

    default: Any
    types: tuple[Any, ...]
    help: str

    @property
    def parts(self) -> dict[str, type]:
        """The library's parts that it takes, such as each way to explore."""
        bases = tuple(kind for kind in self.types if isinstance(kind, type))
        return {
            name: part
            for name, part in Part.kinds.ours.items()
            if issubclass(part, bases) and not inspect.isabstract(part)
        }


def _plain(text: str) -> str:
    return " ".join(text.replace("`", "").split())


def summary(documented: object) -> str:
    """The first paragraph of a docstring."""
    return _plain((inspect.getdoc(documented) or "").split("\n\n")[0])


@cache
def arguments_of(cls: type) -> dict[str, Argument]:
    """The arguments of a class. Each is explained by the nearest docstring that names it."""
    helps: dict[str, str] = {}
    for base in reversed(cls.__mro__):
        helps |= _ARGUMENT.findall(inspect.cleandoc(base.__doc__ or ""))
    constructor = inspect.unwrap(cls.__init__)  # type: ignore[misc]
    hints, found = get_type_hints(constructor), {}
    for name, parameter in list(inspect.signature(constructor).parameters.items())[1:]:
        hint = hints.get(name)
        types = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
        is_required = parameter.default is parameter.empty
        default = _FIRST_VALUES.get(name) if is_required else parameter.default
        found[name] = Argument(default, types, _plain(helps.get(name, "")))
    return found


def _ask(form: Form, key: str, name: str, argument: Argument) -> Any:
    """The argument's value. One that no control suits keeps its default."""
    (default, types, help_text), parts = argument, argument.parts
    label, names = _LABELS.get(name, name.replace("_", " ").capitalize()), {x: x for x in parts}
    if float in types or int in types:
        most = math.inf if float in types else _MOST.get(name, _MOST_COUNT)
        value = form.number(key, label, default, high=most, instead=names, help=help_text)
    elif parts:
        none = "Off" if bool in types else "Default"
        value = form.choice(key, label, {None: none} | names, None, help=help_text)
    elif set(types) - {NoneType} == {bool}:
        value = form.flag(key, label, default, help=help_text)
    elif get_origin(types[0]) is Literal:
        options = {word: str(word) for word in get_args(types[0])}
        value = form.choice(key, label, options, default, help=help_text)
    else:
        return default
    if value not in parts:
        return value
    form.controls[key].help = summary(parts[value])
    return parts[value](**ask_arguments(form, parts[value], f"{key}.", keep_defaults=True))


def ask_arguments(
    form: Form,
    cls: type,
    prefix: str,
    *,
    only: Collection[str] | None = None,
    without: Collection[str] = (),
    keep_defaults: bool = False,
) -> dict[str, Any]:
    """Add a control for each argument of a class, and give those that differ from the defaults.

    Args:
        form: Where the controls go.
        cls: The class.
        prefix: What each control's key begins with.
        only: The arguments to ask for, if not all.
        without: Arguments to leave out.
        keep_defaults: Give those that are at their defaults too.
    """
    arguments, chosen = arguments_of(cls), {}
    for name in arguments if only is None else only:
        if name not in without:
            value = _ask(form, prefix + name, name, arguments[name])
            if keep_defaults or value != arguments[name].default:
                chosen[name] = value
    return chosen


def explain_defaults(form: Form, prefix: str, settings: Any) -> None:
    """Show in each empty control what an agent has made of it."""
    for name, value in settings.items():
        form.explain_blank(
            prefix + name, type(value).__name__ if isinstance(value, Part) else value
        )
