"""What the commands share: free-form options, and the form of their output."""

import atexit
import gc
import json
import math
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from bellgym.core.files import new_folder

DEFAULT_ENV = "GridWorld-v0"

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of text.")]
Out = Annotated[
    Path | None,
    typer.Option(help="The folder to write to, overwriting nothing; by default one in runs/."),
]
EnvName = Annotated[
    str, typer.Argument(help="A Gymnasium id; or a map or an arm's scene, as a file or by name.")
]
Layout = Annotated[str | None, typer.Option(help="GridWorld's map: a name or a file.")]


def output_folder(out: Path | None, name: str) -> Path:
    """`out`, or a folder that no earlier run has used."""
    if out is None:
        return new_folder(Path("runs"), re.sub(r"[^\w.-]+", "-", name))
    out.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=out).close()  # Fail before the work if it cannot be written to.
    return out


@contextmanager
def keeping(what: str, path: Path) -> Iterator[None]:
    """If the rest of a command fails, say where its main result already lies."""
    try:
        yield
    except BaseException:
        print(f"The {what} is saved in {path}.", file=sys.stderr)
        raise


def collect_less_garbage() -> None:
    """Save a short command a quarter of its time, which Python spends searching the libraries."""
    gc.set_threshold(20_000)
    # Users' code, which is named as module:name, may need the last collection to close its files.
    if not any(":" in word for word in sys.argv[1:]):
        atexit.register(gc.freeze)


def announcing_compilation() -> AbstractContextManager[None]:
    from bellgym.core.jit import on_first_compile

    message = "Compiling for this machine. That takes a few seconds, and only the first time."
    return on_first_compile(lambda: print(message, file=sys.stderr))


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def show(as_json: bool, data: dict[str, Any], lines: dict[str, Any]) -> None:
    """Print `data` as JSON, or else `lines` as a table of labels and text."""
    if as_json:
        print(json.dumps(_finite(data), default=str))
        return
    width = max(map(len, lines))
    for label, text in lines.items():
        print(f"{label:<{width}}  {text}")
