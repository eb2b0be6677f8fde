"""Agent files: a zip of NumPy arrays beside a JSON header. Loading runs no code from the file."""

import json
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bellgym.agents.parts.settings import from_data, to_data
from bellgym.agents.runtime.record import Record
from bellgym.core import checks
from bellgym.core.arrays import Array
from bellgym.core.files import PathLike, write_atomically

FORMAT, VERSION = "bellgym-agent", 2
_SETTING = "settings."  # before the name of a setting that is an array
_OURS_IN_VERSION_1 = (
    *("QLearning", "Sarsa", "ExpectedSarsa", "DoubleQ", "DynaQ"),
    *("LinearQ", "LinearSarsa", "Cascade"),
)


class Stored(NamedTuple):
    """What a file says of an agent."""

    kind: str
    settings: dict[str, Any]
    spaces: dict[str, str]
    arrays: dict[str, Array]
    record: Record


def _is_data(value: Any) -> bool:
    try:
        json.dumps(to_data(value))
    except TypeError:
        return False
    return not isinstance(value, type)


def write_agent(path: PathLike, agent: Stored, chosen: Collection[str]) -> None:
    """Write a file. Of a `chosen` setting that is not data, such as a function, keep the name."""
    arrays = {k: v for k, v in agent.settings.items() if type(v) is np.ndarray and v.dtype != "O"}
    others = {k: v for k, v in agent.settings.items() if k not in arrays}
    data = {name: to_data(value) for name, value in others.items() if _is_data(value)}
    header = {
        "format": FORMAT,
        "version": VERSION,
        "agent": agent.kind,
        "settings": data,
        "tuples": [name for name in data if isinstance(others[name], tuple)],
        "functions": [name for name in others if name in chosen and name not in data],
        "spaces": agent.spaces,
        "num_timesteps": agent.record.steps,
    }
    members: dict[str, Any] = {
        "header": np.array(json.dumps(header)),
        "episode_returns": agent.record.returns,
        "episode_lengths": agent.record.lengths,
        **{_SETTING + name: array for name, array in arrays.items()},
        **agent.arrays,
    }
    with write_atomically(path) as file:
        np.savez(file, **members)


def _migrate_version_1(header: dict[str, Any], arrays: dict[str, Array], asker: str) -> None:
    """That version had bare class names, no spaces, and only one kind of model for Dyna-Q."""
    header |= {"tuples": [], "functions": [], "spaces": {}}
    if header["agent"] not in _OURS_IN_VERSION_1 or asker.endswith(f":{header['agent']}"):
        header["agent"] = f"__main__:{header['agent']}"
    if "model_slots" in arrays:
        header["settings"].setdefault("model", "latest")
    if (visits := arrays.get("exploration_visits")) is not None:
        shapes = {"onward": visits.shape, "hopes": len(visits), "scale": 1}
        arrays |= {f"exploration_{name}": np.zeros(shape) for name, shape in shapes.items()}
    if "q" in arrays:
        arrays["has_masks"] = np.array([np.isneginf(arrays["q"]).any()])


def _stored(
    header: dict[str, Any], arrays: dict[str, Array], functions: Mapping[str, Any]
) -> Stored:
    checks.known_keys("functions", functions, header["functions"])
    if missing := [name for name in header["functions"] if name not in functions]:
        raise ValueError(
            f"a file cannot hold a function, and the agent's {missing[0]} is one. Give it again: "
            f'load(path, env, functions={{"{missing[0]}": ...}})'
        )
    settings = {name: from_data(value) for name, value in header["settings"].items()}
    settings |= {name: tuple(settings[name]) for name in header["tuples"]}
    settings |= {k.removeprefix(_SETTING): v for k, v in arrays.items() if k.startswith(_SETTING)}
    steps = checks.integer("num_timesteps", header["num_timesteps"])
    record = Record(steps, arrays["episode_returns"], arrays["episode_lengths"])
    return Stored(header["agent"], settings | dict(functions), header["spaces"], arrays, record)


@contextmanager
def read_agent(path: PathLike, asker: str, functions: Mapping[str, Any]) -> Iterator[Stored]:
    """Read a file for the class called `asker`. Errors within the block are blamed on the file."""
    with Path(path).open("rb") as file:
        try:
            if not zipfile.is_zipfile(file):
                raise ValueError("it is cut short, or is not an agent file")
            file.seek(0)
            members = np.load(file, allow_pickle=False)
            header = json.loads(str(members["header"])) if "header" in members else {}
            if header.get("format") != FORMAT:
                raise ValueError("it is not a bellgym agent file")
            if header["version"] not in (1, VERSION):
                raise ValueError(f"its format version {header['version']} needs a newer bellgym")
            arrays = {name: np.asarray(members[name], order="C") for name in members}
            if header["version"] == 1:
                _migrate_version_1(header, arrays, asker)
            yield _stored(header, arrays, functions)
        except ValueError as error:
            raise ValueError(f"Cannot load {path}: {error}") from None
        except (
            *(LookupError, TypeError, AttributeError, EOFError, OSError, MemoryError, RuntimeError),
            *(zipfile.BadZipFile, zlib.error),
        ) as error:
            raise ValueError(f"Cannot load {path}: it is damaged ({error!r})") from None
