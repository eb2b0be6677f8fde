"""Which tile each symbol of a map stands for."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from reprlib import repr as brief
from string import digits
from typing import Any

import numpy as np

from bellgym.core.arrays import Ints
from bellgym.envs.grid.layout import FREE, LETTERS, START, WALL

#: In place of a tile: a table's cell with nothing in it, and a symbol that the legend lacks.
EMPTY, UNKNOWN = START + 1, START + 2

Name = str | float
#: Our letters, FrozenLake's F, the space, and the numbers 0 and 1.
OURS: dict[Name, int] = {letter: tile for tile, letter in enumerate(LETTERS)}
OURS |= {"F": FREE, " ": FREE, 0: FREE, 1: WALL}

_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]*)([.,][0-9]*)?(e[-+]?[0-9]+)?", re.IGNORECASE)
_TRUTH = {"false": 0.0, "true": 1.0}


def name_of(symbol: object) -> Name:
    """One name for all the spellings of a symbol, such as 1, "1", " 1.0e+00", b"1" and True."""
    if symbol is None or (isinstance(symbol, float) and math.isnan(symbol)):
        return ""
    text = symbol.decode("latin-1") if isinstance(symbol, bytes) else str(symbol)
    text = text.strip() or text[:1]
    if _NUMBER.fullmatch(text):
        return float(text.replace(",", "."))
    return _TRUTH.get(text.lower(), text)


def spelled(symbol: object) -> str:
    """A symbol as a user would type it in a legend."""
    name = name_of(symbol)
    return name if isinstance(name, str) else repr(name).removesuffix(".0")


class _Remembered(dict[Any, int]):
    """A function's results. A map has millions of cells, but only a few different ones."""

    def __init__(self, function: Callable[[Any], int]) -> None:
        self._function = function

    def __missing__(self, key: Any) -> int:
        self[key] = self._function(key)
        return self[key]


def _checked(given: object) -> dict[Name, int]:
    if not isinstance(given, Mapping):
        raise ValueError(
            'legend must give our letter for each of the map\'s, as in {"%": "#", "P": "S"}; got '
            f"{brief(given)}."
        )
    tiles: dict[Name, int] = {}
    for symbol, letter in given.items():
        if not isinstance(letter, str) or letter.upper() not in OURS:
            raise ValueError(
                f"legend gives {brief(letter)} for {symbol!r}, but each value must be one of our "
                "letters: # wall, . free, S start, G goal, H hole or C cliff."
            )
        name = "nan" if isinstance(symbol, float) and math.isnan(symbol) else name_of(symbol)
        if tiles.setdefault(name, OURS[letter.upper()]) != OURS[letter.upper()]:
            raise ValueError(f"legend gives two meanings for {spelled(symbol)!r}. Keep one.")
    return tiles


class Legend:
    """The user's `legend`, on top of the symbols that a kind of map has anyway."""

    def __init__(self, given: object = None, usual: Mapping[Name, int] = OURS) -> None:
        self.given = {} if given is None else _checked(given)
        self._tiles = {"": EMPTY, **usual, **self.given}
        self._by_symbol = _Remembered(self._look_up)
        self._by_code_point = _Remembered(lambda code: self._look_up(chr(code)))

    def _look_up(self, symbol: object) -> int:
        name = name_of(symbol)
        other_case = name.swapcase() if isinstance(name, str) else name
        return self._tiles.get(name, self._tiles.get(other_case, UNKNOWN))

    def tile(self, symbol: object) -> int:
        """The tile of one symbol."""
        return self._by_symbol[symbol]

    def tiles(self, row: Any) -> Ints:
        """The tiles of a string of letters, of an array of numbers, or of any other symbols."""
        if isinstance(row, str):
            return np.frombuffer(row.translate(self._by_code_point).encode(), np.uint8)
        if not isinstance(row, np.ndarray) or row.dtype.kind not in "biuf":
            return np.frombuffer(bytes(map(self._by_symbol.__getitem__, row)), np.uint8)
        tiles = np.full(row.shape, UNKNOWN, np.uint8)
        for name, tile in self._tiles.items():
            if not isinstance(name, str):  # By arithmetic, which is much quicker than by a mask.
                tiles -= (row == name) * np.uint8(UNKNOWN - tile)
        if "nan" in self._tiles:
            tiles[np.isnan(row)] = self._tiles["nan"]
        return tiles

    def has_free_letter(self, text: str) -> bool:
        """Whether some letter of a text, other than a space, stands for a free cell."""
        names = "".join(name for name in self._tiles if isinstance(name, str)) + digits
        letters = set(names + names.swapcase()) - {" "}
        return any(letter in text and self.tile(letter) == FREE for letter in letters)

    def example_for(self, symbols: Iterable[object]) -> str:
        """A legend for unknown symbols, with walls for the commonest and ends for single ones."""
        ends, others = iter("SG"), iter("#")
        example = {spelled(name): LETTERS[tile] for name, tile in self.given.items()}
        for symbol, count in Counter(map(spelled, symbols)).most_common(8):
            example[symbol or "nan"] = next(ends if count == 1 else others, ".")
        return json.dumps(example, ensure_ascii=False)
