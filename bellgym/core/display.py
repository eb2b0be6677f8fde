"""Results that show themselves in a notebook."""

from pkgutil import resolve_name
from typing import ClassVar


class Displayed:
    """A result that a notebook shows as a card, with its main numbers and a picture.

    The function that makes the card is named like an entry point. So a result depends on no
    drawing code, and Matplotlib loads only when something is shown.
    """

    _card: ClassVar[str] = "bellgym.plots.cards:card"

    def _repr_html_(self) -> str:
        return str(resolve_name(self._card)(self))
