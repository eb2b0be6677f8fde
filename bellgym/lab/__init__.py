"""The lab: an interactive page, driven by the library itself, for a browser or a notebook."""

from typing import TYPE_CHECKING, Any

from bellgym.core.extras import require

if TYPE_CHECKING:
    from bellgym.lab.widget import Lab

__all__ = ["Lab"]


def __getattr__(name: str) -> Any:
    if name != "Lab":
        raise AttributeError(f"module 'bellgym.lab' has no attribute {name!r}")
    require("anywidget", "lab")
    from bellgym.lab.widget import Lab  # The server does without anywidget, which loads slowly.

    return Lab
