"""`bellgym lab`."""

import threading
import webbrowser
from contextlib import suppress
from typing import Annotated

import typer

from bellgym.core.extras import require


def lab(
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="By default 8642, or any other if that is taken."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
) -> None:
    """Watch agents learn and planners plan, on a page in your browser."""
    for module in ("starlette", "uvicorn", "websockets"):
        require(module, "lab")
    from bellgym.lab.server import LabServer

    server = LabServer(port)
    print(f"The lab is at {server.address}\nPress Ctrl-C to stop it.", flush=True)
    if browser:  # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run()
