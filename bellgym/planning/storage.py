"""A model's file: NumPy arrays and a header in JSON. Reading one runs no code from it."""

import json
import zipfile
import zlib
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from bellgym.core.arrays import Array
from bellgym.core.files import PathLike, write_atomically
from bellgym.planning.observations import Space

VERSION = 1
_FORMAT = "bellgym model"
_MOST_BYTES = 2**34
_CONTAINERS = {"tuple": tuple, "frozenset": frozenset}


def label_as_data(label: Hashable) -> Any:
    """A state in JSON's terms. One that is not made of plain values is kept as its `repr`."""
    for name, kind in _CONTAINERS.items():
        if isinstance(label, kind):
            return {name: list(map(label_as_data, label))}
    plain = label.item() if isinstance(label, np.generic) else label
    return plain if plain is None or isinstance(plain, int | float | str) else repr(plain)


def label_from_data(data: Any) -> Hashable:
    """The reverse of `label_as_data`."""
    if isinstance(data, dict):
        ((name, parts),) = data.items()
        data = _CONTAINERS[name](map(label_from_data, parts))
    hash(data)
    return data  # type: ignore[no-any-return]


def put_observations(space: Space, batch: Any, arrays: dict[str, Array]) -> dict[str, Any]:
    """Add a batch and its space to `arrays`, and return what the header must say of them."""
    if isinstance(space, spaces.Dict):
        return {"dict": {key: put_observations(x, batch[key], arrays) for key, x in space.items()}}
    if isinstance(space, spaces.Tuple):
        parts = zip(space, batch if isinstance(batch, tuple) else batch.T, strict=True)
        return {"tuple": [put_observations(*part, arrays) for part in parts]}
    kind, bounds = "text", np.zeros(2)
    if isinstance(space, spaces.Box):
        kind, bounds = "box", np.array([space.low, space.high])
    elif isinstance(space, spaces.Discrete):
        kind, bounds = "discrete", np.array([space.start, space.n])
    elif isinstance(space, spaces.MultiDiscrete):
        kind, bounds = "multi-discrete", np.array([space.start, space.nvec])
    elif isinstance(space, spaces.MultiBinary):
        kind, bounds = "multi-binary", np.zeros((2, *space.shape))
    elif not all(isinstance(observation, str) for observation in batch):
        raise ValueError(f"A model with observations in {space} cannot be saved.")
    name = f"observations_{len(arrays)}"
    arrays[name] = batch.astype(str if kind == "text" else space.dtype)
    arrays[f"{name}_bounds"] = bounds
    return {kind: name}


def get_observations(
    data: dict[str, Any], arrays: dict[str, Array], n_states: int
) -> tuple[Space, Any]:
    """The reverse of `put_observations`."""
    ((kind, content),) = data.items()
    if kind == "dict":
        found = {key: get_observations(part, arrays, n_states) for key, part in content.items()}
        named = [(key, part[0]) for key, part in found.items()]
        return spaces.Dict(named), {key: part[1] for key, part in found.items()}
    if kind == "tuple":
        inner, batches = zip(*(get_observations(x, arrays, n_states) for x in content), strict=True)
        return spaces.Tuple(inner), batches
    batch, (low, high) = arrays[content], arrays[f"{content}_bounds"]
    space: Space = {
        "box": lambda: spaces.Box(low, high, dtype=low.dtype.type),
        "discrete": lambda: spaces.Discrete(int(high), start=int(low)),
        "multi-discrete": lambda: spaces.MultiDiscrete(high, high.dtype, start=low),
        "multi-binary": lambda: spaces.MultiBinary(low.shape if low.ndim > 1 else low.size),
        "text": lambda: spaces.Text(max(map(len, batch)), min_length=0, charset="".join(batch)),
    }[kind]()  # type: ignore[no-untyped-call]
    if batch.shape != (n_states, *(space.shape or ())):
        raise ValueError(f"its observations have the shape {batch.shape}")
    return space, batch


def write(path: PathLike, header: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Write a model's file. An older one stays until the new one is complete."""
    text = json.dumps({"format": _FORMAT, "version": VERSION} | header)
    with write_atomically(path) as file:
        np.savez_compressed(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


def read(path: PathLike) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and the arrays of a model's file."""
    if not Path(path).is_file():
        raise ValueError(f"There is no file {path}.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise ValueError(f"it holds more than {_MOST_BYTES >> 30} GiB")
        with np.load(path, allow_pickle=False) as stored:
            header = json.loads(stored["header"].tobytes())
            version, arrays = {_FORMAT: int(header["version"])}[header["format"]], dict(stored)
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, MemoryError, NotImplementedError),
        *(AttributeError, LookupError, TypeError, ValueError, RecursionError),
    ) as error:
        raise ValueError(f"{path} is not a file that Model.save wrote: {error}") from None
    if version > VERSION:
        raise ValueError(f"{path} was saved by a newer bellgym. Upgrade to read it.")
    return header, arrays
