"""Figures and results show themselves in a notebook."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from helpers import corridor, grid
from jupyter_client.manager import run_kernel

import bellgym
from bellgym.robots import Motion


def test_a_figure_is_shown_exactly_once_with_pyplot_or_without(monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    draw = "bellgym.plots.feature_images({'a': [[1, -1]]}, (1, 2))"
    cells = {
        f"import bellgym; {draw}": 1,
        f"figure = {draw}": 0,
        "import sys; assert 'matplotlib.pyplot' not in sys.modules; display(figure)": 1,
        "%matplotlib inline\nimport matplotlib.pyplot as plt; plt.plot([1, 2]);": 1,
        draw: 1,
    }
    with run_kernel(startup_timeout=120) as kernel:
        for code, n_pictures in cells.items():
            outputs = []
            reply = kernel.execute_interactive(code, output_hook=outputs.append, timeout=120)
            assert reply["content"]["status"] == "ok"
            assert sum("image/png" in x["content"].get("data", {}) for x in outputs) == n_pictures


@pytest.mark.parametrize(
    ("make", "text", "has_picture"),
    [
        (bellgym.solve, ">98.01<", True),
        (lambda env: bellgym.solve(env, horizon=5), "horizon</th>", False),
        (lambda env: bellgym.evaluate([3, 2, 3, 3], env), ">0.0%<", True),
        (lambda env: bellgym.evaluate([3] * 4, env, horizon=2), "horizon</th>", False),
        (lambda env: bellgym.evaluate_q(bellgym.solve(env).q + 2, env), ">2<", True),
        (bellgym.plan, "(0, 3)", True),
        (lambda env: bellgym.plan(bellgym.Model.from_env(env)), "0 → 1 → 2 → 3", False),
        (lambda env: bellgym.audit_shaping(env, reward=lambda *_: 10.0), ">no<", False),
        (lambda _: bellgym.solve(gym.make("FrozenLake-v1")), ">0.542026<", True),
        (lambda _: Motion(np.array([[0, 0], [0.3, 0.4]]), 0.5), ">0.5<", True),
    ],
)
def test_a_result_shows_its_numbers(make, text, has_picture):
    html = make(corridor(3))._repr_html_()
    assert text in html
    assert ("<img" in html) == has_picture


def test_a_solution_finds_its_map():
    best = bellgym.solve(grid(["S.", ".G"]))
    assert bellgym.plots.policy_figure(best.model, best).axes[0].images[0].get_size() == (2, 2)


def test_notes_stay_text():
    model = replace(bellgym.Model.from_env(corridor(3)), notes=("<script>a & b</script>",))
    assert "&lt;script&gt;a &amp; b" in bellgym.solve(model)._repr_html_()
