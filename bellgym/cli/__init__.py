"""The command line. Each command imports what it needs only when it runs."""

import sys
from typing import Annotated

import typer

from bellgym import __version__
from bellgym.cli.console import spell_out_missing_characters
from bellgym.cli.lab import lab
from bellgym.cli.listing import list_names
from bellgym.cli.options import EachOptionOnce
from bellgym.cli.plan import plan
from bellgym.cli.solve import solve
from bellgym.cli.sweep import sweep
from bellgym.cli.train import train
from bellgym.cli.tune import tune

app = typer.Typer(
    help="Train, solve and plan on environments whose optimum is known exactly.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_FREE_FORM = {"allow_extra_args": True, "ignore_unknown_options": True}
for _command in (train, solve, plan):
    app.command(cls=EachOptionOnce, context_settings=_FREE_FORM)(_command)
app.command(cls=EachOptionOnce)(sweep)
app.command(cls=EachOptionOnce)(lab)
app.command(cls=EachOptionOnce)(tune)
app.command("list")(list_names)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"bellgym {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run a command. A user's mistake ends in one message and the exit status 2."""
    spell_out_missing_characters()
    try:
        app()
    except (ValueError, OSError, ImportError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
