"""The lab's Positioning view, without a browser."""

import math

import numpy as np
import pytest
from lab_helpers import Page

from bellgym.lab.positioning import PositioningView


def learn(page, steps):
    while (left := steps - page.shown["frame"]["steps"]) > 0:
        page.do("advance", steps=left)
    return page.shown["frame"]


@pytest.mark.parametrize("title", PositioningView.examples)
def test_the_arrows_come_to_point_at_the_target(title):
    page = Page("positioning", PositioningView.examples[title])
    assert not np.any(page.shown["frame"]["moves"])
    moves, n = np.array(learn(page, 30_000)["moves"]), page.shown["scene"]["cells"]
    middles = np.indices((n, n)).reshape(2, -1).T - n // 2
    inward = (moves * middles).sum(axis=2)[:-1, middles.any(axis=1)] < 0
    assert inward.mean() > 0.9


def test_the_trail_is_one_episode_that_ends_within_the_tolerance():
    page = Page("positioning")
    learn(page, 5000)
    for _ in range(2):
        while not (frame := page.do("advance", steps=1)["frame"])["has_ended"]:
            pass
    distances = [math.hypot(*error) for error in frame["trail"]]
    assert distances[-1] <= 1e-3 < min(distances[:-1])
    assert len(distances) - 1 == page.run_python()["agent"].episode_lengths[-1]


def test_python_repeats_the_run():
    page = Page("positioning", {"noise": 0.2, "agent.exploration": "EpsilonGreedy", "seed": 3})
    frame, copied = learn(page, 2000), page.run_python()["agent"]
    assert np.array_equal(copied.q, page.view.agent.q)
    ends = [0, *(episodes for episodes, _ in frame["curve"])]
    means = [part.mean() for part in np.split(copied.episode_lengths, ends[1:-1])]
    assert [steps for _, steps in frame["curve"]] == pytest.approx(means)
    assert ends[-1] == frame["episodes"] == len(copied.episode_lengths)


def test_too_fine_a_cascade_is_refused():
    page = Page("positioning")
    assert "26 stages" in page.refusal("set", key="tolerance", value="1e-12")
    assert "odd" in page.refusal("set", key="agent.cells", value="4")


@pytest.fixture(autouse=True)
def _in_a_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # The copied program saves a picture.
