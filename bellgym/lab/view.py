"""What every view of the lab is: a set-up, the library's objects for it, and what they show."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, TypeVar, get_type_hints

import msgspec

from bellgym.core import checks
from bellgym.lab import links
from bellgym.lab.form import Form, Setup

Method = TypeVar("Method", bound=Callable[..., Any])
_ACTIONS: set[Callable[..., Any]] = set()


def action(method: Method) -> Method:
    """Let the page call a view's method. Its arguments are checked against their annotations."""
    _ACTIONS.add(method)
    return method


class View(ABC):
    """One tab of the lab. It refuses with a `ValueError`, and then nothing has changed.

    Attributes:
        name: Its name in links, and that of its folder in `page/`.
        examples: Set-ups by their titles. It opens with the first.
        form: The questions that `build` asked of the current set-up.
        has_new_scene: Whether the page has yet to be sent `scene` and the controls.
    """

    name: ClassVar[str]
    examples: ClassVar[Mapping[str, Setup]]

    def __init__(self) -> None:
        self.form = Form({})
        self.has_new_scene = True
        self._put_aside: Setup = {}  # the values of controls that went with an earlier choice

    @abstractmethod
    def build(self, form: Form, *, afresh: bool) -> None:
        """Ask for the set-up, and make its objects. Unless `afresh`, keep what was learned."""

    @abstractmethod
    def scene(self) -> dict[str, Any]:
        """What the page draws that changes only with the set-up. It may hold NumPy arrays."""

    @abstractmethod
    def frame(self) -> dict[str, Any]:
        """What the page draws that any action may change."""

    @abstractmethod
    def python(self) -> str:
        """A program that does what the view has done."""

    @property
    def setup(self) -> Setup:
        """The current set-up."""
        return self.form.setup

    def apply(self, setup: Mapping[str, Any], *, afresh: bool = False) -> None:
        """Take on another set-up."""
        form = Form(setup)
        self.build(form, afresh=afresh)
        self.form, self.has_new_scene = form, True
        if afresh:
            self._put_aside = {}

    def call(self, name: str, given: Mapping[str, Any]) -> Any:
        """Do what the page asks, if that is an `action`."""
        method = getattr(type(self), name, None)
        if not inspect.isfunction(method) or method not in _ACTIONS:
            raise ValueError(f"The {self.name} view has no action {name!r}.")
        types = get_type_hints(method, include_extras=True)
        try:
            inspect.signature(method).bind(self, **given)
            arguments = {key: msgspec.convert(value, types[key]) for key, value in given.items()}
        except (TypeError, msgspec.ValidationError) as error:
            raise ValueError(f"Bad arguments for {name}: {error}.") from None
        return method(self, **arguments)

    @action
    def open(self, code: str = "") -> None:
        """Begin with the set-up in a link's code, or else with the first example."""
        self.apply(links.decode(code) if code else next(iter(self.examples.values())), afresh=True)

    @action
    def open_example(self, title: str) -> None:
        """Begin one of the `examples`."""
        self.apply(self.examples[checks.one_of("title", title, self.examples)], afresh=True)

    @action
    def restart(self) -> None:
        """Forget what was learned."""
        self.apply(self.setup, afresh=True)

    @action
    def set(self, key: str, value: str | float | bool | None) -> None:
        """Change one control. Those that belong to it keep their values if these still suit.

        So do those that went away, when they come back.
        """
        setup = self.setup_with(checks.one_of("key", key, self.form.controls), value)
        own = {
            name: x for name, x in (self._put_aside | setup).items() if name.startswith(f"{key}.")
        }
        bare = {name: x for name, x in setup.items() if name not in own}
        try:
            self.apply(bare | own)
        except ValueError:
            if not own:
                raise
            self.apply(bare)
        aside = (self._put_aside | own).items()
        self._put_aside = {name: x for name, x in aside if name != key and name not in self.setup}

    def setup_with(self, key: str, value: Any) -> Setup:
        """The set-up after one control has changed."""
        return self.setup | {key: value}

    @action
    def as_python(self) -> str:
        """Give the page the view's `python`."""
        return self.python()
