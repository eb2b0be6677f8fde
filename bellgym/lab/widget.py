"""The lab in a notebook."""

from typing import Any

import anywidget
import traitlets

from bellgym.core import checks
from bellgym.lab import links
from bellgym.lab.assets import page_files
from bellgym.lab.session import VIEWS, Session


class Lab(anywidget.AnyWidget):
    """The lab as a notebook widget, with the same views as `bellgym lab`. It needs no server.

    Args:
        start: The view to open first: "grid", "arm" or "positioning". Or a link that was copied
            from a lab, to open its set-up.

    Example:
        >>> from bellgym.lab import Lab
        >>> Lab("grid")
        Lab('grid')
    """

    _esm = page_files()["notebook.js"]
    _css = page_files()["lab.css"]
    _modules = traitlets.Dict().tag(sync=True)
    _views = traitlets.List(list(VIEWS)).tag(sync=True)
    _address = traitlets.Unicode(f"http://127.0.0.1:{links.USUAL_PORT}/").tag(sync=True)
    _start = traitlets.Unicode().tag(sync=True)

    def __init__(self, start: str = "grid") -> None:
        name, _, code = start.strip().rpartition("#")[2].partition("=")
        name = checks.keyword("The view", name, VIEWS)
        if code:
            links.decode(code)
        modules = {path: text for path, text in page_files().items() if path.endswith(".js")}
        super().__init__(_modules=modules, _start=f"{name}={code}" if code else name)
        self._sessions: dict[str, Session] = {}
        self.on_msg(self._receive)

    def _receive(self, _: object, message: dict[str, str], buffers: Any) -> None:
        """Each display of the widget is a page with a session of its own."""
        page = message["page"]
        if "text" not in message:
            self._sessions.pop(page, None)
            return
        if page not in self._sessions:
            self._sessions[page] = Session(lambda text: self.send({"page": page, "text": text}))
        self._sessions[page].receive(message["text"])

    def __repr__(self) -> str:
        return f"Lab({self._start!r})"
