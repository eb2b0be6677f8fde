"""The levels and orderings that Sutton and Barto report, at fewer runs."""

import figure_3_2
import figure_3_5
import figure_4_1
import figure_4_2
import figure_4_3
import figure_6_5
import figure_8_2
import figure_10_2
import figure_12_11
import figure_13_1
import figure_13_2
import numpy as np
import pytest
import redraw
from book_helpers import drawn


def test_redraw_refuses_an_unknown_figure(tmp_path, capsys):
    with pytest.raises(SystemExit):
        redraw.main(["6.5", "99.1", "--out", str(tmp_path)])
    assert "no figure_99_1" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_redraw_writes_the_named_figures(tmp_path, capsys):
    redraw.main(["3.2", "figure_3_5.py", "--out", str(tmp_path)])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["figure_3_2.png", "figure_3_5.png"]
    assert "CPU time" in capsys.readouterr().out


def test_3_2_and_3_5_have_the_books_top_rows():
    assert figure_3_2.run()[:5].round(1).tolist() == [3.3, 8.8, 4.4, 5.3, 1.5]
    assert figure_3_5.run().values[:5].round(1).tolist() == [22.0, 24.4, 22.0, 19.4, 17.5]


def test_4_1_three_sweeps_give_the_final_actions():
    *_, (_, after_two), (_, after_three), (ten, _), (exact, final) = drawn(figure_4_1).values()
    assert ten[:4].round(1).tolist() == [0, -6.1, -8.4, -9.0]
    assert exact[:4] == pytest.approx([0, -14, -20, -22])
    assert (after_three == final).all()
    assert (after_two != final).any()


def test_4_2_four_improvements_reach_the_optimum():
    numbers = drawn(figure_4_2)
    assert len(numbers["moved"]) == 5
    assert numbers["values"] == pytest.approx(numbers["exact"])


def test_4_3_the_smallest_stake_has_the_books_peaks():
    numbers = drawn(figure_4_3)
    stakes = numbers["optimal"].argmax(axis=1)
    assert stakes[np.subtract([25, 26, 50, 51, 75], 1)].tolist() == [25, 1, 50, 1, 25]
    assert list(numbers["sweeps"].values())[-1] == pytest.approx(numbers["exact"], abs=1e-6)


def test_6_5_only_q_learning_is_drawn_to_the_left():
    numbers = drawn(figure_6_5, runs=400)
    single, double = numbers["shares"].values()
    assert numbers["exact"] == pytest.approx(0.05)
    assert single[:50].max() > 0.8
    assert double[5:].max() < 0.55
    assert 0.05 < double[-50:].mean() < 0.09 < single[-50:].mean() < 0.17


def test_8_2_planning_saves_episodes():
    numbers = drawn(figure_8_2)
    none, some, many = ((x < 25).argmax() + 1 for x in numbers["lengths"].values())
    assert none == pytest.approx(25, abs=7)
    assert (some, many) == pytest.approx((5, 3), abs=1)
    assert 14 < numbers["exact"] < numbers["lengths"][50][-20:].mean() < 18


def test_10_2_settles_at_the_books_levels():
    late = [lengths[400:].mean() for lengths in drawn(figure_10_2, runs=5).values()]
    assert late == pytest.approx([140, 130, 120], abs=12)
    assert late == sorted(late, reverse=True)


def test_12_11_true_online_leads_and_accumulating_traces_diverge():
    numbers = drawn(figure_12_11, runs=10, alphas=(0.4, 1.2))
    true_online, replacing, clearing, accumulating = numbers.values()
    assert true_online[0.4] > replacing[0.4] > clearing[0.4] > -550
    assert true_online[1.2] > max(clearing[1.2], -280)
    assert accumulating[0.4] > -400
    assert np.isnan(accumulating[1.2])


def test_13_1_nears_the_optimum_sooner_with_the_larger_safe_step():
    numbers = drawn(figure_13_1, runs=30)
    _, middle, small = numbers["returns"].values()
    assert numbers["exact"] == pytest.approx(-11.66, abs=0.01)
    assert middle[:3].mean() < -55
    assert middle[100:400].mean() > small[100:400].mean()
    assert middle[-100:].mean() == pytest.approx(numbers["exact"], abs=1.5)


def test_13_2_the_baseline_learns_sooner():
    with_baseline, without = drawn(figure_13_2, runs=30)["returns"].values()
    assert with_baseline[100:200].mean() > -14 > -20 > without[100:200].mean()
