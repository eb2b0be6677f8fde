"""Reading users' text files, and writing files that are never left half done."""

import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias
from uuid import uuid4

PathLike: TypeAlias = str | os.PathLike[str]


def read_text(path: PathLike, max_megabytes: float) -> str:
    """A UTF-8 file's text, without its byte order mark and with `\\n` for every line end."""
    path = Path(path)
    if not path.is_file():
        raise ValueError(f"There is no file {path}.")
    if path.stat().st_size > max_megabytes * 1e6:
        raise ValueError(f"{path} is too large: the limit for such files is {max_megabytes} MB.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def read_toml(path: PathLike, max_megabytes: float) -> dict[str, Any]:
    """A TOML file's content."""
    try:
        return tomllib.loads(read_text(path, max_megabytes))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(f"{path} is not valid TOML: {error}.") from None


@contextmanager
def write_atomically(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` only once it is complete and on disk."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
