"""A running lab, and Chromium on its page. A module asks by `pytest_plugins = ["lab_fixtures"]`."""

import os
import shutil
import threading

import pytest

PATIENCE_MS = 180_000  # The first step may have to compile.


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


@pytest.fixture
def expect(browser):
    """Playwright's assertions, which wait."""
    from playwright.sync_api import expect

    return expect
