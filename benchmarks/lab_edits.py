"""How soon the lab shows an edit of a 50×50 map: python benchmarks/lab_edits.py [EDITS]

An edit is timed in Chromium, from the click until the new optimum and the learners have been drawn.
A busy machine inflates that, so the CPU times of Python and of the page's thread stand beside it.
"""

import shutil
import sys
import threading
import time

import numpy as np
from playwright.sync_api import sync_playwright

from bellgym.lab import links
from bellgym.lab.server import LabServer
from bellgym.lab.session import Session

TARGET_MS = 100
MAP = {"layout": "random", "rows": 50, "columns": 50, "gamma": 0.99}
SETUPS = {
    "Q-learning": MAP,
    "slip 0.2": MAP | {"slip": 0.2},
    "slip 0.2, γ = 1, −1 a step": MAP | {"slip": 0.2, "gamma": 1, "step_reward": -1},
    "slip 0.2, a race with Dyna-Q": MAP | {"slip": 0.2, "rival": "dyna-q"},
    "slip 0.2, the classic bonus": MAP | {"slip": 0.2, "agent.rdr": True, "agent.rdr.bonus": 50},
    "slip 0.2, both kinds of shaping": MAP | {"slip": 0.2, "agent.rdr": True, "agent.bp": True},
}
# The legend changes with the map, and the next screen refresh draws both. An alert is a refusal.
STOPWATCH = """() => { window.shown = new Promise((resolve) => {
    const watch = (selector, then) =>
        new MutationObserver(then).observe(document.querySelector(selector), { childList: true });
    addEventListener("pointerdown", ({ timeStamp }) => {
        const stop = () => resolve(performance.now() - timeStamp);
        watch(".legend", () => requestAnimationFrame(() => setTimeout(stop)));
        watch(".alert", () => document.querySelector(".alert").textContent && resolve(null));
    }, { once: true });
}) }"""


def page_cpu(tools):
    metrics = tools.send("Performance.getMetrics")["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


def time_edits(page, address, setup, edits, spent):
    """The milliseconds on the clock, and of both CPU times, for each edit."""
    page.goto("about:blank")
    page.goto(f"{address}#grid={links.encode(setup)}")
    page.get_by_text("the start is worth").wait_for()
    page.get_by_label("Speed").press("End")
    page.get_by_role("button", name="Play").click()
    page.wait_for_function("() => /\\d{3},\\d{3} steps/.test(document.body.innerText)")
    page.get_by_role("button", name="Pause").click()
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})
    box = page.get_by_label("The optimal map").bounding_box()
    middle = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
    reach, rng, times = 0.4 * min(box["width"], box["height"]), np.random.default_rng(0), []
    while len(times) < edits + 1:
        page.mouse.move(*(point := middle + rng.uniform(-reach, reach, 2)))
        page.wait_for_timeout(400)
        page.evaluate(STOPWATCH)
        began = page_cpu(tools)
        page.mouse.click(*point)
        if clock := page.evaluate("window.shown"):
            times.append((clock, 1000 * spent["paint"], 1000 * (page_cpu(tools) - began)))
    return times[1:]  # The first may have compiled.


def counting_cpu(spent):
    receive = Session.receive

    def counted(session, text):
        began, send = time.thread_time(), session._send

        def note_and_send(reply):
            if '"paint"' in text:
                spent["paint"] = time.thread_time() - began
            send(reply)

        session._send = note_and_send
        receive(session, text)
        session._send = send

    Session.receive = counted


def main(edits):
    server, spent = LabServer(port=0), {}
    counting_cpu(spent)
    threading.Thread(target=server.run, daemon=True).start()
    print(f"| set-up | median ms (target: {TARGET_MS}) | Python's CPU | the page's CPU |")
    print("|---|---|---|---|")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(300_000)
        for name, setup in SETUPS.items():
            medians = np.median(time_edits(page, server.address, setup, edits, spent), axis=0)
            print("| {} | {:.0f} | {:.0f} | {:.0f} |".format(name, *medians), flush=True)
    server.stop()


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20)
