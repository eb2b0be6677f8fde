"""Agent files: a zip of NumPy arrays beside a JSON header. Loading runs no code from the file."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from bellgym.core.arrays import Array
from bellgym.core.files import PathLike, write_atomically

FORMAT, VERSION = "bellgym-agent", 1


def write_agent(path: PathLike, header: dict[str, Any], arrays: dict[str, Array]) -> None:
    text = json.dumps({"format": FORMAT, "version": VERSION} | header)
    members: dict[str, Any] = {"header": np.array(text)} | arrays
    with write_atomically(path) as file:
        np.savez(file, **members)


@contextmanager
def read_agent(path: PathLike) -> Iterator[tuple[dict[str, Any], Mapping[str, Array]]]:
    """The header and the arrays. Whatever goes wrong within the block is blamed on the file."""
    with Path(path).open("rb") as file:
        try:
            if not zipfile.is_zipfile(file):
                raise ValueError("it is cut short, or is not an agent file")
            file.seek(0)
            arrays = np.load(file, allow_pickle=False)
            header = json.loads(str(arrays["header"])) if "header" in arrays else {}
            if header.get("format") != FORMAT:
                raise ValueError("it is not a bellgym agent file")
            if header["version"] != VERSION:
                raise ValueError(f"its format version {header['version']} needs a newer bellgym")
            yield header, arrays
        except ValueError as error:
            raise ValueError(f"Cannot load {path}: {error}") from None
        except (
            *(LookupError, TypeError, AttributeError, EOFError, OSError, MemoryError, RuntimeError),
            *(zipfile.BadZipFile, zlib.error),
        ) as error:
            raise ValueError(f"Cannot load {path}: it is damaged ({error!r})") from None
