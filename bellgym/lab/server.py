"""The lab's web server. It listens on loopback only, and answers only its own page."""

import asyncio
import os
import secrets
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import PurePosixPath

import uvicorn
from starlette.applications import Starlette
from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from bellgym.lab.assets import MEDIA_TYPES, page_files
from bellgym.lab.links import USUAL_PORT
from bellgym.lab.session import MOST_REQUEST_BYTES, VIEWS, Session

_LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_REFUSAL = "Open the address that `bellgym lab` printed, with its token. Then try this one again."


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((_LOOPBACK, USUAL_PORT))
    try:
        return socket.create_server((_LOOPBACK, port or 0))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise OSError(f"Cannot listen on port {port}: {reason}. Choose another --port.") from None


def _matches(given: str | None, secret: str) -> bool:
    return secrets.compare_digest((given or "").encode(), secret.encode())


class LabServer:
    """Listens from the moment that it is made, and answers once it runs.

    The token opens the page and its socket. The page also gets a cookie, so that a link needs no
    token. Browsers show cookies to every port of a host, so this one opens only the page's files.

    Args:
        port: By default the usual one if that is free. 0 takes any.
    """

    def __init__(self, port: int | None = None) -> None:
        self._socket = _listen(port)
        self.port: int = self._socket.getsockname()[1]
        self.token, self._pass = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        self._cookie = f"bellgym-lab-{self.port}"
        # One thread does all the work, so the server can speak while something compiles.
        self._worker = ThreadPoolExecutor(1, "bellgym-lab")
        routes = [WebSocketRoute("/socket", self._converse), Route("/{name:path}", self._file)]
        config = uvicorn.Config(
            Starlette(routes=routes),
            ws="websockets-sansio",
            ws_max_size=MOST_REQUEST_BYTES,
            ws_per_message_deflate=False,
            ws_ping_interval=None,
            lifespan="off",
            proxy_headers=False,
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)

    @property
    def address(self) -> str:
        """The address that opens the page. Whoever has it can use this lab."""
        return f"http://{_LOOPBACK}:{self.port}/?token={self.token}"

    def run(self) -> None:
        """Answer until Ctrl-C or `stop`."""
        try:
            self._server.run([self._socket])
        finally:
            self._socket.close()
            self._worker.shutdown(wait=False, cancel_futures=True)

    def stop(self) -> None:
        """End `run`, from another thread."""
        self._server.should_exit = True

    def _is_own(self, connection: HTTPConnection) -> bool:
        """Whether it is addressed to us, and comes from no other site."""
        host = connection.headers.get("host")
        origin = connection.headers.get("origin", None if isinstance(connection, WebSocket) else "")
        hosts = [f"{name}:{self.port}".removesuffix(":80") for name in (_LOOPBACK, "localhost")]
        return host in hosts and origin in ("", f"http://{host}")

    def _has_token(self, connection: HTTPConnection) -> bool:
        return _matches(connection.query_params.get("token"), self.token)

    async def _file(self, request: Request) -> Response:
        is_known = self._has_token(request) or _matches(
            request.cookies.get(self._cookie), self._pass
        )
        if not (is_known and self._is_own(request)):
            return PlainTextResponse(_REFUSAL, 403, _HEADERS)
        name = request.path_params["name"] or "index.html"
        if name not in page_files():
            return PlainTextResponse("The lab has no such page.", 404, _HEADERS)
        text = page_files()[name]
        if name == "index.html":
            text = text.replace("{views}", " ".join(VIEWS))
        response = Response(text, 200, _HEADERS, MEDIA_TYPES[PurePosixPath(name).suffix])
        response.set_cookie(self._cookie, self._pass, httponly=True)
        return response

    async def _converse(self, page: WebSocket) -> None:
        if not (self._has_token(page) and self._is_own(page)):
            await page.close()
            return
        await page.accept()
        loop = asyncio.get_running_loop()

        def send(text: str) -> None:
            with suppress(WebSocketDisconnect, RuntimeError):  # The page has gone meanwhile.
                asyncio.run_coroutine_threadsafe(page.send_text(text), loop).result(timeout=30)

        session = Session(send)
        while (message := await page.receive())["type"] == "websocket.receive":
            await loop.run_in_executor(self._worker, session.receive, message.get("text") or "")
