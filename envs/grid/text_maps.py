"""Maps written as letters: our own, and those of the MovingAI benchmarks."""

import re
from collections.abc import Iterable

import numpy as np

from bellgym.core.arrays import Ints
from bellgym.envs.grid.layout import FREE, LETTERS, START, WALL, check_size

_OURS = {letter: tile for tile, letter in enumerate(LETTERS)}
_MOVINGAI = dict.fromkeys(".GS", FREE) | dict.fromkeys("@OTW", WALL)
_UNKNOWN = 255
_HEADER = re.compile(
    r"\s*type\s+\w+\s+(?:(?:height\s+(\d{1,9})|width\s+(\d{1,9}))\s+){2}map[ \t]*\n", re.IGNORECASE
)


def _tiles(lines: Iterable[str], legend: dict[str, int], source: str, first_line: int) -> Ints:
    codes = np.full(256, _UNKNOWN, np.uint8)
    for letter, tile in legend.items():
        codes[[ord(letter), ord(letter.lower())]] = tile
    rows: list[Ints] = []
    for number, line in enumerate(lines, first_line):
        if not (letters := line.strip()):
            continue
        check_size(len(rows) + 1, len(letters))
        row = codes[np.frombuffer(letters.encode("ascii", "replace"), np.uint8)]
        if row.max() == _UNKNOWN:
            at = int(row.argmax())
            raise ValueError(
                f"{source}, line {number}, column {at + 1 + line.index(letters[0])}: unknown "
                f"letter {letters[at]!r}. The letters are {' '.join(legend)}"
            )
        if rows and len(row) != len(rows[0]):
            raise ValueError(
                f"{source} is ragged: line {number} has {len(row)} cells, but the first row has "
                f"{len(rows[0])}."
            )
        rows.append(row)
    if not rows:
        raise ValueError(f"{source} holds no map.")
    return np.array(rows)


def parse_map(text: str, source: str = "layout") -> Ints:
    """Tiles from our letters, or from a MovingAI map, which begins with "type"."""
    if text.lstrip()[:4].lower() == "type":
        return _parse_movingai(text, source)
    tiles = _tiles(text.split("\n"), _OURS, source, 1)
    if np.count_nonzero(tiles == START) > 1:
        raise ValueError(f'{source} has more than one S. Keep one, or use start="random".')
    return tiles


def _parse_movingai(text: str, source: str) -> Ints:
    header = _HEADER.match(text)
    if not header or None in header.groups():
        raise ValueError(
            f'{source} must begin with the lines "type octile", "height H", "width W" and "map".'
        )
    height, width = map(int, header.groups())
    check_size(height, width)
    lines = text[header.end() :].split("\n")
    tiles = _tiles(lines, _MOVINGAI, source, header.group().count("\n") + 1)
    if tiles.shape != (height, width):
        raise ValueError(
            f"{source} declares height {height} and width {width}, but has {tiles.shape[0]} rows "
            f"of {tiles.shape[1]} cells."
        )
    return tiles
