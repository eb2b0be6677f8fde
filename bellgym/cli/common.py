"""What the commands share: free-form options, and the form of their output."""

import json
import math
import re
import sys
from contextlib import AbstractContextManager
from difflib import get_close_matches
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import gymnasium
import typer

DEFAULT_ENV = "GridWorld-v0"

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of text.")]
Out = Annotated[
    Path | None, typer.Option(help="The folder to write to; by default a new one in runs/.")
]
EnvName = Annotated[
    str, typer.Argument(help="A Gymnasium id; or a map or an arm's scene, as a file or by name.")
]
Layout = Annotated[str | None, typer.Option(help="GridWorld's map: a name or a file.")]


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


def output_folder(out: Path | None, name: str) -> Path:
    """`out`, or a folder that no earlier run has used."""
    stem = re.sub(r"[^\w.-]+", "-", name)
    out = out or next(p for n in count(1) if not (p := Path("runs", f"{stem}-{n}")).exists())
    out.mkdir(parents=True, exist_ok=True)
    return out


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
