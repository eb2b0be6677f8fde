"""A study's content as nested tables and lists, and the places in it."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from reprlib import repr as brief
from typing import Any, TypeAlias

import gymnasium as gym
import numpy as np

from bellgym.agents.parts.settings import Part, to_data
from bellgym.core.files import PathLike, read_toml
from bellgym.experiments.env_makers import EnvMaker, EnvNames
from bellgym.experiments.originals import as_key, listed_like
from bellgym.planning import Model

MAX_DEPTH = 12
_OWN_LISTS = ("variants", "wrappers", "sweep")  # They are handed to no one as an argument.
#: The keys and the list positions that lead to a value.
Place: TypeAlias = tuple[Any, ...]


def dotted(place: Place) -> str:
    return ".".join(map(str, place))


def _is_env(place: Place) -> bool:
    """Whether an env belongs here: as `env` or its `id`, or among the values swept for either."""
    keys = [key for key in place if isinstance(key, str) and key not in ("variants", "sweep")]
    return keys in (["env"], ["env", "id"], ["env", "model"])


def _plain(data: Any, names: EnvNames, place: Place = ()) -> Any:
    if len(place) > MAX_DEPTH:
        raise ValueError(f"The study is nested more than {MAX_DEPTH} deep.")
    if _is_env(place) and isinstance(data, gym.Env):
        raise ValueError(
            "Each run needs an env of its own. Give the study a function that makes one, as in "
            f'"env": lambda: {type(data.unwrapped).__name__}(...).'
        )
    if _is_env(place) and (isinstance(data, Model) or callable(data)):
        return names.maker(data)
    original = data
    if isinstance(data, Part | np.ndarray | np.generic):
        data = to_data(data)
    if isinstance(data, dict) and not isinstance(data, Counter | defaultdict):
        return {as_key(key): _plain(item, names, (*place, key)) for key, item in data.items()}
    if isinstance(data, list | tuple | range):
        items = [_plain(item, names, (*place, key)) for key, item in enumerate(data)]
        return items if place[-1] in _OWN_LISTS else listed_like(original, items)
    if isinstance(data, Path):
        return str(data)
    if isinstance(data, str | int | type | EnvMaker | None):
        return data
    if type(data) is float and math.isfinite(data):
        return data
    raise ValueError(
        "A study holds only text, finite numbers, lists, plain dicts and classes, and for its env "
        f"a Model or a function; got {brief(data)}."
    )


def read_content(source: PathLike | dict[str, Any]) -> tuple[dict[str, Any], Path]:
    """A study's content as plain data, and the folder from which the paths of its files start."""
    is_file = not isinstance(source, dict)
    data = _plain(read_toml(source, max_megabytes=5) if is_file else source, EnvNames())  # type: ignore[arg-type]
    folder = Path(source).parent if is_file else Path.cwd()  # type: ignore[arg-type]
    if not isinstance(start := data.pop("files_from", ""), str):
        raise ValueError(f"files_from must be the path of a folder; got {brief(start)}.")
    return data, folder / start


def as_json(data: Any) -> Any:
    """Content with each class and each env of the user's replaced by its name."""
    if isinstance(data, dict):
        return {key: as_json(item) for key, item in data.items()}
    if isinstance(data, list | tuple):
        return list(map(as_json, data))
    return data.name if isinstance(data, EnvMaker) else to_data(data)


def _tables(
    data: Any, is_wanted: Callable[[dict[str, Any]], bool], place: Place = ()
) -> Iterator[tuple[Place, dict[str, Any]]]:
    if isinstance(data, dict) and is_wanted(data):
        yield place, data
    elif isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _tables(item, is_wanted, (*place, key))


def sweeps_in(data: Any) -> dict[Place, dict[str, Any]]:
    """Each outermost `{ sweep = [...] }`, by its place."""
    return dict(_tables(data, lambda table: "sweep" in table))


def _is_range(table: dict[str, Any]) -> bool:
    """An env, a variant, a wrapper or a part may have an argument of the same name."""
    has_list = any(isinstance(table.get(key), list) for key in ("range", "choices"))
    return has_list and table.keys().isdisjoint(["id", "env", "name", "type"])


def ranges_in(data: Any) -> dict[Place, dict[str, Any]]:
    """Each outermost `{ range = [...] }` or `{ choices = [...] }`, by its place."""
    return dict(_tables(data, _is_range))


def filled(data: Any, values: dict[Place, Any], place: Place = ()) -> Any:
    """A copy with other values in some places."""
    if place in values:
        return values[place]
    if isinstance(data, dict):
        return {key: filled(item, values, (*place, key)) for key, item in data.items()}
    if isinstance(data, list):
        return listed_like(data, (filled(x, values, (*place, k)) for k, x in enumerate(data)))
    return data
