"""The levels and orderings that Sutton and Barto report for prediction, at fewer runs."""

import example_6_2
import figure_5_1
import figure_5_3
import figure_6_2
import figure_7_2
import figure_9_1
import figure_9_2
import figure_11_2
import figure_11_5
import figure_12_6
import numpy as np
import pytest
from book_helpers import drawn
from numpy.testing import assert_allclose


def rms(errors, axis=None):
    return np.sqrt(np.mean(np.square(errors), axis))


def lowest(curves):
    return {name: min(curve.values()) for name, curve in curves.items()}


def test_blackjacks_values_sharpen_and_are_less_sure_with_an_ace():
    early, late, exact = drawn(figure_5_1).values()
    no_ace, ace = rms(early - exact, (0, 1))
    assert ace > 2 * no_ace
    assert rms(late - exact) < 0.04
    assert exact[1, 1, 1] == pytest.approx(-0.277204, abs=1e-6)


def test_weighted_importance_sampling_errs_less_at_first():
    numbers = drawn(figure_5_3, runs=40, episodes=1000)
    ordinary, weighted = numbers["errors"].values()
    assert numbers["exact"] == pytest.approx(-0.277204, abs=1e-6)
    assert weighted.max() < 0.8 < ordinary[:5].mean()
    assert max(ordinary[-1], weighted[-1]) < 0.03


def test_td_beats_monte_carlo_on_the_random_walk():
    errors = drawn(example_6_2, runs=20)["errors"]
    assert errors["TD", 0.05][-1] == pytest.approx(0.035, abs=0.012)
    assert errors["TD", 0.05][-1] < errors["TD", 0.15][-1]
    assert errors["TD", 0.1][25:].mean() < min(errors["MC", a][25:].mean() for a in (0.01, 0.04))


def test_it_does_so_in_batches_too():
    errors = drawn(figure_6_2, runs=30)
    assert errors["TD"][-6:].mean() < errors["MC"][-6:].mean() < 0.1


def test_a_middling_n_is_best():
    best = lowest(drawn(figure_7_2, runs=30, lengths=(1, 4, 64)))
    assert best[4] < best[1] < best[64]
    assert best[4] == pytest.approx(0.27, abs=0.03)


def test_gradient_monte_carlo_finds_each_groups_mean():
    numbers = drawn(figure_9_1)
    assert_allclose(numbers["learned"], numbers["best"], atol=0.04)
    assert numbers["shares"][499] == pytest.approx(0.0137, abs=2e-4)


def test_td_settles_at_its_fixed_point_which_is_further_from_the_truth():
    numbers = drawn(figure_9_2, runs=20, lengths=(1, 4, 64))
    assert_allclose(numbers["learned"], numbers["fixed point"], atol=0.04)
    assert numbers["fixed point"][-1] < numbers["true"][-100:].mean() - 0.07
    best = lowest(numbers["curves"])
    assert best[4] < min(best[1], best[64])


def test_bairds_weights_grow_under_td():
    for weights in drawn(figure_11_2).values():
        assert 200 < weights[-1, 7] < 450
        assert 5 < weights[-1, 6] < 10


def test_tdc_ends_the_bellman_error_but_not_the_value_error():
    for run in drawn(figure_11_5).values():
        assert run["√PBE"][-1] < 0.3
        assert run["√VE"][-1] == pytest.approx(2, abs=0.2)


def test_traces_match_the_lambda_return_only_at_small_steps():
    online, offline = drawn(figure_12_6, runs=30, decays=(0, 0.8, 1)).values()
    for best in (lowest(online), lowest(offline)):
        assert best[0.8] < best[0] < best[1]
    assert online[0.8][0.1] == pytest.approx(offline[0.8][0.1], abs=0.02)
    assert online[0.8][0.7] > offline[0.8][0.7]
