"""The lab as a widget. A small stand-in for the notebook carries its messages."""

import pytest
from lab_helpers import Page

from bellgym import lab

pytest_plugins = ["lab_fixtures"]
pytest.importorskip("anywidget")

NOTEBOOK = """async (state) => {
    const listeners = [];
    const model = {
        get: (name) => state[name],
        on: (_, listener) => listeners.push(listener),
        send: async (message) => {
            for (const reply of await toKernel(message)) listeners.forEach((hear) => hear(reply));
        },
    };
    document.head.appendChild(document.createElement("style")).textContent = state._css;
    const blob = new Blob([state._esm], { type: "text/javascript" });
    const widget = (await import(URL.createObjectURL(blob))).default;
    for (const el of document.querySelectorAll("output")) await widget.render({ model, el });
}"""


def test_two_displays_of_a_link_run_apart_and_need_no_server(browser, expect):
    code = Page("grid", {"layout": "cliff", "gamma": 1}).shown["code"]
    widget, replies = lab.Lab(f"http://127.0.0.1:8642/#grid={code}"), []
    widget.send = replies.append

    def to_kernel(message):
        replies.clear()
        widget._handle_custom_msg(message, [])
        return replies

    page = browser.new_page(offline=True)
    page.expose_function("toKernel", to_kernel)
    page.set_content("<output></output><output></output>")
    names = ["_esm", "_css", "_modules", "_views", "_start", "_address"]
    page.evaluate(NOTEBOOK, widget.get_state(names))
    first, second = page.locator(".bellgym-lab").all()
    expect(first).to_contain_text("the start is worth −13")
    first.get_by_role("button", name="Step").click()
    expect(first).to_contain_text("Q(s, a) + α·δ")
    expect(second).to_contain_text("0 steps")
    second.get_by_role("tab", name="Positioning").click()
    expect(second).to_contain_text("Stage 7")
    page.close()


@pytest.mark.parametrize(("start", "words"), [("gird", "'grid'"), ("#grid=AAAA", "damaged")])
def test_a_bad_start_is_refused_at_once(start, words):
    with pytest.raises(ValueError, match=words):
        lab.Lab(start)
