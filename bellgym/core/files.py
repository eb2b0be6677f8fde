"""Reading users' text files, and writing files without losing any."""

import os
import tomllib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias
from uuid import uuid4

PathLike: TypeAlias = str | os.PathLike[str]


def is_binary(path: PathLike) -> bool:
    """Whether a file is no text in any encoding: it is a picture, say."""
    with Path(path).open("rb") as file:
        head = file.read(4096)
    is_bitmap = head.startswith((b"P4\n", b"P5\n", b"P6\n"))
    return is_bitmap or (b"\0" in head and not head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)))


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
        if is_binary(path):
            raise ValueError(f"{path} is not a text file, as it must be here.") from None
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


def new_folder(parent: Path, stem: str) -> Path:
    """Make the first of the folders stem-1, stem-2, ... that nobody else has made."""
    parent.mkdir(parents=True, exist_ok=True)
    number = 1
    while True:
        with suppress(FileExistsError):
            (folder := parent / f"{stem}-{number}").mkdir()
            return folder
        number += 1


def _remove_empty(paths: Sequence[Path]) -> None:
    for path in paths:
        with suppress(FileNotFoundError):
            if not path.stat().st_size:
                path.unlink()


@contextmanager
def new_files(folder: Path, names: Sequence[str]) -> Iterator[list[Path]]:
    """Reserve these names in a folder. If one is taken, all get a number: path-2.csv, path-2.png.

    Each is reserved by making an empty file, which only one process can do. Those that are still
    empty at the end are removed.
    """
    reserved: list[Path] = []
    try:
        for number in count(1):
            with suppress(FileExistsError):
                for path in (folder / name for name in names):
                    numbered = path.with_stem(f"{path.stem}-{number}") if number > 1 else path
                    numbered.touch(exist_ok=False)
                    reserved.append(numbered)
                break
            _remove_empty(reserved)
            reserved.clear()
        yield reserved
    finally:
        _remove_empty(reserved)
