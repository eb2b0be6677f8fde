"""The levels and orderings of the figures in Sutton and Barto's chapter 2, at fewer runs."""

import figure_2_2
import figure_2_4
import figure_2_5
import pytest
from book_helpers import drawn


def test_a_little_exploration_beats_none():
    numbers = drawn(figure_2_2, runs=300)
    rewards, best = (numbers[name][:, -100:].mean(axis=1) for name in ("rewards", "best"))
    assert numbers["best_mean"] == pytest.approx(1.54, abs=0.1)
    assert rewards[0] > rewards[2] < rewards[1]
    assert rewards == pytest.approx([1.37, 1.3, 1.0], abs=0.12)
    assert best == pytest.approx([0.8, 0.6, 1 / 3], abs=0.08)


def test_ucb_wins_once_it_has_tried_each_arm():
    ucb, dithering = drawn(figure_2_4, runs=300)["rewards"].values()
    assert ucb[:10].mean() == pytest.approx(0, abs=0.1)
    assert ucb[10] > max(ucb[9], ucb[12]) + 0.15  # the spike at step 11
    assert ucb[-500:].mean() > dithering[-500:].mean() + 0.05


def test_the_baseline_makes_the_gradient_bandit_work():
    best = [shares[-100:].mean() for shares in drawn(figure_2_5, runs=300)["best"].values()]
    assert best == sorted(best, reverse=True)
    assert best == pytest.approx([0.85, 0.72, 0.5, 0.27], abs=0.08)
