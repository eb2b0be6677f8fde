"""What `tune` found for each method, as its folder keeps it."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from bellgym.core.files import write_atomically

WINNERS, STUDY, TRIALS, MODELS = "winners.json", "best.toml", "trials.csv", "models"
SEARCH = "search"  # the folder of the trials
_VERSION = 1


class Winner(NamedTuple):
    """The best values that a search found for one method.

    Attributes:
        label: The method's setting among the results, which were measured on fresh seeds.
        parameters: The best value for each key that had a range.
        ranges: Those ranges, in words.
        trials: How many combinations of values were tried.
        measure: What ranked them.
        search_score: The winner's mean on the seeds that chose it. Since luck helped it to win,
            report `results.estimate(label, measure)` instead.
    """

    label: str
    parameters: dict[str, Any]
    ranges: dict[str, str]
    trials: int
    measure: str
    search_score: float


def read_winners(folder: Path) -> list[Winner]:
    """An empty list for the folder of an ordinary study."""
    if not (path := folder / WINNERS).is_file():
        return []
    content = json.loads(path.read_bytes())
    if (version := content["version"]) > _VERSION:
        raise ValueError(f"{path} has format version {version}, which needs a newer bellgym.")
    return [Winner(**one) for one in content["winners"]]


def write_winners(folder: Path, winners: list[Winner]) -> None:
    content = {"version": _VERSION, "winners": [one._asdict() for one in winners]}
    with write_atomically(folder / WINNERS) as file:
        file.write(json.dumps(content, indent=1).encode())
