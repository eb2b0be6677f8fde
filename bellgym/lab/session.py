"""One open page: its views, and the answer to each of its requests, whatever carries them."""

import logging
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from bellgym.core import checks
from bellgym.core.jit import on_first_compile
from bellgym.lab import links
from bellgym.lab.arm.view import ArmView
from bellgym.lab.grid.view import GridView
from bellgym.lab.positioning import PositioningView
from bellgym.lab.view import View

#: The tabs, in order. The page draws each with `page/<name>/view.js`.
VIEWS: dict[str, type[View]] = {view.name: view for view in (GridView, ArmView, PositioningView)}
MOST_REQUEST_BYTES = 2**21


class Request(msgspec.Struct):
    """The page asks a view to do something."""

    view: str
    action: str
    arguments: dict[str, Any] = {}


def _listed(value: np.ndarray[Any, Any] | np.generic) -> Any:
    return value.tolist()


def _json(message: dict[str, Any]) -> str:
    """Numbers that are not finite become null."""
    return msgspec.json.encode(message, enc_hook=_listed).decode()


class Session:
    """Answers each request with one reply, in order. Before it, there may come a notice.

    Args:
        send: Takes each message for the page, as JSON.
    """

    def __init__(self, send: Callable[[str], None]) -> None:
        self._send = send
        self.views: dict[str, View] = {}

    def receive(self, text: str) -> None:
        """Answer a request. Whatever goes wrong becomes a message, and the page goes on."""
        try:
            with on_first_compile(lambda: self._send(_json({"notice": "compiling"}))):
                reply = _json(self._reply(msgspec.json.decode(text, type=Request)))
        except (ValueError, msgspec.DecodeError) as error:
            reply = _json({"error": str(error)})
        except Exception as error:
            logging.getLogger(__name__).exception("The lab could not answer a request.")
            reply = _json({"error": f"Something went wrong in the lab: {error!r}"})
        self._send(reply)

    def _reply(self, request: Request) -> dict[str, Any]:
        name = checks.one_of("view", request.view, VIEWS)
        if name not in self.views and request.action != "open":
            raise ValueError(f"The {name} view is not open yet.")
        view = self.views.get(name) or VIEWS[name]()
        reply = {"result": view.call(request.action, request.arguments), "frame": view.frame()}
        self.views[name] = view
        if view.has_new_scene:
            reply |= {"scene": view.scene(), "code": links.encode(view.setup)}
            reply |= {
                "controls": list(view.form.controls.values()),
                "examples": list(view.examples),
            }
            view.has_new_scene = False
        return reply
