"""The levels and orderings that Sutton and Barto report, at fewer runs."""

import figure_6_5
import pytest
import redraw
from book_helpers import drawn


def test_redraw_refuses_an_unknown_figure(tmp_path, capsys):
    with pytest.raises(SystemExit):
        redraw.main(["6.5", "99.1", "--out", str(tmp_path)])
    assert "no figure_99_1" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_6_5_only_q_learning_is_drawn_to_the_left():
    numbers = drawn(figure_6_5, runs=400)
    single, double = numbers["shares"].values()
    assert numbers["exact"] == pytest.approx(0.05)
    assert single[:50].max() > 0.8
    assert double[5:].max() < 0.55
    assert 0.05 < double[-50:].mean() < 0.09 < single[-50:].mean() < 0.17
