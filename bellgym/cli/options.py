"""The free-form options, which a command passes on to an env, a wrapper or an agent."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import gymnasium
from typer.core import TyperCommand

from bellgym.cli.common import DEFAULT_ENV


def _refuse_repeats(names: Iterable[str]) -> None:
    counts = Counter(name.replace("_", "-") for name in names)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise ValueError(f"The option {repeated[0]} is given twice. Give it once.")


class EachOptionOnce(TyperCommand):
    """A command that refuses a repeated option, where the parser would keep only the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        single = {name for one in self.params if not one.multiple for name in one.opts}
        _refuse_repeats(name for word in args if (name := word.partition("=")[0]) in single)
        return super().parse_args(ctx, args)


def parse_value(text: str) -> Any:
    """A number, true, false, none, a list such as 3,4, JSON, or else the text itself."""
    if re.fullmatch(r"-?[\d.]+(,-?[\d.]+)+", text):
        return [parse_value(part) for part in text.split(",")]
    words = {"true": True, "false": False, "none": None}
    for convert in (lambda word: words[word.lower()], int, float, json.loads):
        try:
            return convert(text)
        except (KeyError, ValueError, RecursionError):
            continue
    return text


def parse_options(words: list[str], layout: str | None = None) -> dict[str, Any]:
    """`--name value ...` as keyword arguments. Several values make a list, and none means True."""
    _refuse_repeats(word.partition("=")[0] for word in words if word.startswith("--"))
    given: dict[str, list[Any]] = {}
    values = None
    for word in words:
        if word.startswith("--"):
            name, equals, text = word[2:].partition("=")
            values = given[name.replace("-", "_")] = [parse_value(text)] if equals else []
        elif values is None:
            raise ValueError(f"Expected an option such as --slip 0.2, but got {word!r}.")
        else:
            values.append(parse_value(word))
    options = {name: x if len(x) > 1 else x[0] if x else True for name, x in given.items()}
    if isinstance(shape := options.get("shape"), str):
        options["shape"] = parse_value(shape.lower().replace("x", ","))
    return options | ({"layout": layout} if layout else {})


def env_and_options(first: str, words: list[str], layout: str | None) -> tuple[str, dict[str, Any]]:
    """The env that the arguments name: by id, by a map or a scene, or by default."""
    from bellgym.envs.arm.presets import SCENES

    if first.startswith("--"):  # The parser has taken a free-form option for the id.
        first, words = DEFAULT_ENV, [first, *words]
    options = parse_options(words, layout)
    if first.lower().endswith(".toml") or first in SCENES:
        env_id, key = "RobotArm-v0", "scene"
    elif _looks_like_id(first) and not Path(first).is_file():
        return first, options
    else:
        env_id, key = "GridWorld-v0", "layout"
    if key in options:
        raise ValueError(f"Name one {key}, not both {first} and {options[key]}.")
    return env_id, options | {key: first}


def _looks_like_id(word: str) -> bool:
    """A word near to a registered name counts too, so that the error can suggest the id."""
    from bellgym.envs.grid.loading import LAYOUT_NAMES

    has_version = re.search(r"-v\d+$", word, re.IGNORECASE)
    names = {spec.name.lower() for spec in gymnasium.registry.values()}
    is_near = word not in LAYOUT_NAMES and get_close_matches(word.lower(), names, cutoff=0.8)
    return bool(has_version or ":" in word or is_near)


def for_the_env(options: dict[str, Any]) -> dict[str, Any]:
    """Options that all go to the env. `--env.gamma` reaches it past a command's own `--gamma`."""
    _refuse_repeats(f"--{name.removeprefix('env.')}" for name in options)
    return {name.removeprefix("env."): value for name, value in options.items()}


def parse_wrapper(text: str) -> dict[str, Any]:
    """`rdr`, `rdr:bonus=50,gamma=0.9` or `module:Class:scale=2`, as a name and arguments."""
    name, _, arguments = text.rpartition(":")
    if not name or (arguments.lstrip("_")[:1].isupper() and "=" not in arguments):
        return {"name": text}
    pieces = re.split(r",(?=\s*(?:[A-Za-z_][\w-]*\s*(?:=|,|$)|$))", arguments)  # not in goal=3,4
    words = ["--" + re.sub(r"\s*=\s*", "=", piece.strip()) for piece in pieces if piece.strip()]
    return parse_options([f"--name={name}", *words]) | {"name": name}
