"""The main jobs of the lab's page, in Chromium."""

import re
import threading

import numba
import pytest

from bellgym.lab.grid.view import GridView

pytest_plugins = ["lab_fixtures"]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def enter(page, label, text):
    box = page.get_by_label(label, exact=True).first
    box.fill(text)
    box.press("Enter")
    return box


def load_map(page, expect, text, value):
    file = {"name": "map.txt", "mimeType": "text/plain", "buffer": text.encode()}
    page.get_by_label("Map file").set_input_files(file)
    expect(page.get_by_text(f"the start is worth {value}")).to_be_visible()


def middle_of(page, row, column, shape):
    box = page.get_by_label("The learner's map").bounding_box()
    size = min(box["height"] / shape[0], box["width"] / shape[1])
    x = box["x"] + box["width"] / 2 + (column + 0.5 - shape[1] / 2) * size
    return x, box["y"] + box["height"] / 2 + (row + 0.5 - shape[0] / 2) * size


def copied_python(page):
    press(page, "Python")
    code = page.get_by_role("textbox", name="Python").input_value()
    press(page, "Close")
    return code


def test_a_step_is_written_out_and_playing_reaches_the_optimum(page, expect):
    press(page, "Step")
    expect(page.locator(".equations")).to_contain_text("Q(s, a) + α·δ = 0 + 0.5 × (−1) = −0.5")
    page.get_by_label("Speed").press("End")
    press(page, "Play")
    expect(page.locator(".badge.right")).to_be_visible()
    variables = {}
    exec(copied_python(page), variables)
    assert variables["agent_gap"] == 0
    steps = f"{variables['agent'].num_timesteps:,} steps"
    expect(page.locator(".tally").first).to_contain_text(steps)


def test_the_maze_is_painted_while_the_agent_learns(page, expect):
    load_map(page, expect, "S.G\n...\n...", "95")
    press(page, "Play")
    expect(page.locator(".tally").first).to_contain_text(re.compile(r"^\d\d+ steps"))
    page.mouse.move(*middle_of(page, 0, 1, (3, 3)))
    page.mouse.down()
    page.mouse.move(*middle_of(page, 1, 1, (3, 3)))
    page.mouse.up()
    expect(page.get_by_text("the start is worth 77.38")).to_be_visible()  # 100 × 0.95⁵
    page.mouse.click(*middle_of(page, 2, 1, (3, 3)))
    expect(page.locator(".alert")).to_contain_text("unreachable")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    assert 'layout=["S#G", ".#.", "..."])\nagent.env = env' in copied_python(page)


def test_the_keyboard_alone_edits_and_steps(page, expect):
    load_map(page, expect, "S..G", "90.25")
    page.get_by_role("button", name="Load map").focus()
    for key in ["Tab", "5", "ArrowRight", "Enter", "n"]:
        page.keyboard.press(key)
    expect(page.get_by_text("the start is worth 100")).to_be_visible()
    expect(page.get_by_text("Goal (0, 1)")).to_be_visible()
    expect(page.locator(".tally").first).to_contain_text("1 step ")


def test_a_bad_setting_gets_a_message_beside_it_as_text(page, expect):
    box = enter(page, "Discount γ", "<img src=x>")
    message = page.locator("[data-key=gamma] .message")
    expect(message).to_contain_text("gamma must be a number, such as 0.5; got '<img src=x>'")
    expect(box).to_have_attribute("aria-invalid", "true")
    assert page.locator("img").count() == 0
    enter(page, "Discount γ", "1")
    expect(message).to_be_empty()
    expect(page.get_by_text("the start is worth 38")).to_be_visible()
    expect(box).to_be_focused()


def test_two_planners_race_to_the_end(page, expect):
    page.get_by_label("Examples").select_option("Value iteration against policy iteration")
    expect(page.locator(".board")).to_have_count(3)
    press(page, "Step")
    expect(page.locator(".equations")).to_contain_text("= 100")
    page.get_by_label("Speed").press("End")
    press(page, "Play")
    expect(page.locator(".badge.right")).to_have_count(2)
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_the_farmed_loop_is_drawn(page, expect):
    has_loop = """canvas => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return data.some((red, i) => red === 0x8a && data[i + 1] === 0x1f && data[i + 2] === 0x8f);
    }"""
    drawn = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
    page.get_by_label("Distance shaping").check()
    for bonus, verdict in [("", "keeps the optimal policy"), ("50", "farms the marked loop")]:
        enter(page, "Bonus", bonus)
        expect(page.get_by_text(verdict)).to_be_visible()
        page.evaluate(drawn)
        assert page.locator(".board canvas").first.evaluate(has_loop) == bool(bonus)


def test_a_link_restores_the_set_up_and_holds_no_token(page, expect, server):
    page.get_by_label("Map", exact=True).select_option("cliff")
    page.get_by_label("Kind of Learning rate α").select_option("VisitDecay")
    expect(page.get_by_label("Omega ω")).to_have_value("0.6")
    press(page, "Link")
    link = page.get_by_label("This link").input_value()
    press(page, "Close")
    expect(page).to_have_url(link)
    assert server.token not in link + page.content()
    other = page.context.new_page()
    other.goto(link)
    expect(other.get_by_label("Omega ω")).to_be_visible()
    assert copied_python(other) == copied_python(page)
    other.goto(link[:-20])
    expect(other.locator(".alert")).to_contain_text("This link is damaged")


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing compiles")
def test_the_page_says_when_something_compiles_and_still_responds(page, expect, monkeypatch):
    may_finish, frame = threading.Event(), GridView.frame

    def compiling_frame(view):
        numba.njit(lambda: 1)()
        may_finish.wait(60)
        return frame(view)

    monkeypatch.setattr(GridView, "frame", compiling_frame)
    press(page, "Restart")
    expect(page.get_by_role("status")).to_contain_text("Compiling")
    press(page, "Keys")
    expect(page.get_by_text("Play or pause")).to_be_visible()
    may_finish.set()
    expect(page.locator(".status")).to_be_empty()


def test_the_cascade_learns_and_the_camera_zooms(page, expect):
    page.get_by_role("tab", name="Positioning").click()
    stages = page.locator(".stages button")
    expect(stages).to_have_count(7)
    page.get_by_label("Speed").press("End")
    press(page, "Play")
    expect(page.locator(".camera")).to_contain_text(re.compile(r"\d,\d{3} episodes"))
    press(page, "Step")
    expect(page.locator(".stages .acting")).to_have_count(1)
    stages.nth(4).click()
    expect(page.locator(".camera .badge")).to_have_text("81×")
    enter(page, "Tolerance", "0.1")
    expect(stages).to_have_count(3)


@pytest.mark.parametrize("size", [(1024, 768), (1366, 768), (1920, 1080)])
def test_all_of_the_page_fits_the_screen(page, expect, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.get_by_label("Examples").select_option(index=2)
    expect(page.locator(".board")).to_have_count(3)
    for part in page.locator(".card, .toolbar button, .top button").all():
        expect(part).to_be_in_viewport(ratio=0.99)


def test_a_long_update_is_shown_whole(page, expect):
    page.set_viewport_size({"width": 1024, "height": 768})
    page.get_by_label("Method").first.select_option(label="ExpectedSarsa")
    expect(page.locator(".board").first).to_contain_text("ExpectedSarsa")
    for count in range(1, 6):
        press(page, "Step")
        expect(page.locator(".tally").first).to_contain_text(f"{count} step")
        expect(page.locator(".equations tr").last).to_be_in_viewport(ratio=0.99)
