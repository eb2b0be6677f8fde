"""The levels and orderings that Sutton and Barto report for control and for planning."""

import figure_5_2
import figure_8_4
import figure_8_5
import figure_10_5
import numpy as np
import pytest
from agent_helpers import rms
from book_helpers import drawn


def test_monte_carlo_es_finds_the_best_blackjack_policy():
    numbers = drawn(figure_5_2, episodes=2_000_000)
    q, exact = numbers["q"], numbers["exact"]
    lowest_stick = 12 + exact.argmax(-1).sum(axis=1)
    assert lowest_stick.tolist() == [
        [17, 13, 13, 12, 12, 12, 17, 17, 17, 17],
        [19, 18, 18, 18, 18, 18, 18, 18, 19, 19],
    ]
    is_clear = np.ptp(exact, axis=-1) > 0.1
    assert is_clear.sum() > 140
    assert (q.argmax(-1) == exact.argmax(-1))[is_clear].all()
    assert rms(q.max(-1) - exact.max(-1)) < 0.03


def steps_per_goal(rewards):
    return 500 / (rewards[-1] - rewards[-501])


def test_dyna_q_plus_gets_round_the_block_sooner():
    numbers = drawn(figure_8_4, runs=40)
    plus, plain = numbers["rewards"].values()
    assert numbers["exact"][-1] == pytest.approx(1000 / 10 + 2000 / 16)
    assert plus[1200] - plus[1020] < 1  # Both are stuck for a while.
    assert plain[1200] - plain[1020] < 1
    assert plus[-1] > 1.2 * plain[-1]
    assert 16 < steps_per_goal(plus) < 22


def test_only_dyna_q_plus_finds_the_shortcut():
    plus, plain = drawn(figure_8_5, runs=20)["rewards"].values()
    assert 10 < steps_per_goal(plus) < 15 < 16 < steps_per_goal(plain) < 20
    assert plus[-1] > plain[-1]


def test_differential_sarsa_keeps_servers_for_those_who_pay_most():
    numbers = drawn(figure_10_5)
    accepts, gains = numbers["accepts"][1:8], numbers["gains"]
    assert accepts[:, 2:].all()
    assert not accepts[:3, 0].any()
    assert gains["best"] == pytest.approx(2.747642)
    assert gains["greedy"] > 2.72
    assert rms((numbers["values"] - numbers["exact values"])[:7]) < 0.5
