"""The command line on consoles that lack most of Unicode, and how it starts and ends."""

import io
import os
import sys

import pytest
import typer
from helpers import python

from bellgym import __version__, cli

COMMANDS = list(typer.main.get_command(cli.app).commands)


@pytest.fixture(params=["ascii", "cp1252"])
def bellgym(request, tmp_path, monkeypatch):
    """Runs a command, and gives its exit status and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        console = io.TextIOWrapper(io.BytesIO(), request.param)
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as stopped:  # noqa: PT012
            patch.setattr(sys, "argv", ["bellgym", *words])
            patch.setattr(sys, "stdout", console)
            patch.setattr(sys, "stderr", console)
            cli.main()
        console.seek(0)
        return stopped.value.code, console.read()

    return run


def test_version(bellgym):
    assert bellgym("--version") == (0, f"bellgym {__version__}\n")


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_help_needs_no_escapes(bellgym, command):
    status, text = bellgym(*command, "--help")
    assert status == 0
    assert "Usage" in text
    assert "\\u" not in text


def test_a_policy_keeps_its_directions_and_its_columns(bellgym, tmp_path):
    (tmp_path / "map.txt").write_text("S..\n.G.\n...\n")
    status, text = bellgym("solve", "map.txt", "--moves", "8")
    assert status == 0
    assert "v>  v <v\n >  G  <\n^>  ^ <^\n" in text


def test_a_message_spells_out_greek_and_escapes_the_rest(bellgym):
    status, text = bellgym("solve", "γ≤λΣ地.txt")
    assert status == 2
    assert "gamma<=lambdaSigma\\u5730.txt" in text


def test_a_file_that_users_code_leaves_open_is_still_written(tmp_path):
    (tmp_path / "mine.py").write_text(
        "log = open('log.txt', 'w')\nlog.write('kept')\ndef holds_the_module(): pass\n"
    )
    paths = os.pathsep.join([str(tmp_path), *sys.path])
    command = "-m", "bellgym", "solve", "mine:GridWorld-v0"
    assert python(*command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": paths}).returncode == 0
    assert (tmp_path / "log.txt").read_text() == "kept"
