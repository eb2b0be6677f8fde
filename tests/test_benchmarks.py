"""The command that times everything. Nothing is timed here."""

import run
from timing import Row, supplied


def some_rows():
    yield Row("quick", 3e6, "a peer", 1e6, "steps/s", 2)
    yield Row("slow", 4, "a peer", 6, "ms", 2)
    supplied("A_PEERS_PYTHON", "its Python")


def rows_without_a_package():
    yield __import__("a_peer_that_is_absent")


def test_misses_and_missing_peers_are_named(monkeypatch, capsys):
    parts = f"{__name__}:rows_without_a_package,some_rows"
    monkeypatch.setitem(run.GROUPS, "trial", ("Trial", parts))
    absent, missed, unset = run.run_group("trial")
    assert capsys.readouterr().out.splitlines()[-2:] == [
        "| quick | 3M steps/s | a peer | 1M steps/s | 3.00× | 2× |",
        "| slow | 4 ms | a peer | 6 ms | 1.50× | 2×, **missed** |",
    ]
    assert "needs a_peer_that_is_absent. Install it" in absent
    assert missed == "Missed: slow, at 1.50× in place of 2×."
    assert unset.endswith("Set A_PEERS_PYTHON to its Python.")
