"""Using the lab as its page does, with a browser or without.

A test module gets the fixtures by `pytest_plugins = ["lab_helpers"]`.
"""

import json
import os
import shutil
import threading

import pytest

from bellgym.lab.session import Session

PATIENCE_MS = 180_000  # The first step may have to compile.


class Page:
    """One view, through the messages that the page exchanges with it.

    Attributes:
        view: The Python side.
        shown: The latest frame, scene, controls and so on.
    """

    def __init__(self, name, setup=None, code=""):
        self.name, self.messages, self.shown = name, [], {}
        self.session = Session(lambda text: self.messages.append(json.loads(text)))
        self.do("open", code=code)
        self.view = self.session.views[name]
        if setup is not None:
            self.view.apply(setup, afresh=True)
            self.do("restart")

    def ask(self, action, **arguments):
        request = {"view": self.name, "action": action, "arguments": arguments}
        self.session.receive(json.dumps(request))
        return self.messages[-1]

    def do(self, action, **arguments):
        reply = self.ask(action, **arguments)
        assert "error" not in reply, reply["error"]
        self.shown |= reply
        return reply

    def set(self, key, value):
        return self.do("set", key=key, value=value)

    def refusal(self, action, **arguments):
        before = dict(self.view.setup)
        message = self.ask(action, **arguments)["error"]
        assert self.view.setup == before
        assert "Something went wrong" not in message
        return message

    def run_python(self):
        """The variables that the copied program leaves."""
        variables = {}
        exec(self.do("as_python")["result"], variables)
        return variables


@pytest.fixture(scope="module")
def server():
    pytest.importorskip("starlette")
    from bellgym.lab.server import LabServer

    lab = LabServer(port=0)
    thread = threading.Thread(target=lab.run)
    thread.start()
    yield lab
    lab.stop()
    thread.join()


@pytest.fixture(scope="module")
def browser():
    is_required = os.environ.get("BELLGYM_REQUIRE_BROWSER") == "1"
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if is_required else pytest.skip)("the lab's page needs `chromium` on the PATH")
    if not is_required:
        pytest.importorskip("playwright")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, server):
    """The lab on a laptop's screen. It may raise no error, and ask for nothing from elsewhere."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    context.set_default_timeout(PATIENCE_MS)
    errors, addresses = [], []
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("console", lambda message: message.type == "error" and errors.append(message.text))
    context.on("request", lambda request: addresses.append(request.url))
    opened = context.new_page()
    opened.goto(server.address)
    opened.get_by_label("Seed", exact=True).wait_for()
    yield opened
    context.close()
    assert not errors
    assert all(url.startswith(f"http://127.0.0.1:{server.port}/") for url in addresses)
