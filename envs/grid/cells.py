"""From rows of cells to tiles. Every form of map comes this way."""

from collections.abc import Iterable, Iterator
from itertools import islice
from reprlib import repr as brief
from typing import Any, NamedTuple

import numpy as np

from bellgym.core.arrays import Array, Ints
from bellgym.envs.grid.layout import FREE, check_size
from bellgym.envs.grid.legend import EMPTY, UNKNOWN, Legend, name_of, spelled


class Row(NamedTuple):
    """A string of letters or a sequence of symbols, and where it stands, for error messages."""

    cells: Any
    place: str
    first_column: int = 1


def numbered(rows: Iterable[Any]) -> Iterator[Row]:
    """The rows of a list or an array."""
    return (Row(row, f"row {number}") for number, row in enumerate(rows, 1))


def tiles_of(rows: Iterable[Row], legend: Legend, source: str) -> Ints:
    """(rows, columns) The tile of each cell."""
    found: list[Ints] = []
    places, remaining = [], iter(rows)
    for row in remaining:
        check_size(len(found) + 1, len(row.cells))
        found.append(legend.tiles(row.cells))
        places.append(row.place)
        if found[-1].max() == UNKNOWN:
            raise _unknown_symbol(row, remaining, legend, source, is_first=len(found) == 1)
        if len(found[-1]) != len(found[0]):
            raise ValueError(
                f"{source} is ragged: {row.place} has {len(found[-1])} cells, but the first row "
                f"has {len(found[0])}."
            )
    if not found or (tiles := np.array(found)).min() == EMPTY:
        raise ValueError(f"{source} holds no map.")
    if tiles.max() == EMPTY:
        tiles = _without_empty_cells(tiles, places, source)
    return tiles


def tiles_of_numbers(array: Array, legend: Legend, source: str) -> Ints:
    """`tiles_of` a 2-D array of numbers, all at once unless there is a fault to point at."""
    if (tiles := legend.tiles(array)).max() < EMPTY:
        return tiles
    return tiles_of(numbered(array), legend, source)


def _without_empty_cells(tiles: Ints, places: list[str], source: str) -> Ints:
    """They are free if no symbol is. Otherwise they may only surround the map."""
    empty = tiles == EMPTY
    if not (tiles == FREE).any():
        return np.where(empty, np.uint8(FREE), tiles)
    (top, bottom), (left, right) = (np.flatnonzero(~empty.all(axis))[[0, -1]] for axis in (1, 0))
    inside = np.s_[top : bottom + 1, left : right + 1]
    if empty[inside].any():
        row, column = np.unravel_index(empty[inside].argmax(), empty[inside].shape)
        raise ValueError(
            f"{source}, {places[top + row]}, column {left + column + 1} is empty, though the map "
            'has a symbol for free cells. Fill it in, or pass legend={"": "."}.'
        )
    return tiles[inside].copy()


def _unknown_symbol(
    row: Row, later: Iterator[Row], legend: Legend, source: str, is_first: bool
) -> ValueError:
    unknown, others = (
        [one.cells[k] for one in rows for k in np.flatnonzero(legend.tiles(one.cells) == UNKNOWN)]
        for rows in ([row], islice(later, 20))
    )
    column = int(legend.tiles(row.cells).argmax())
    symbol = row.cells[column]
    where = f"{source}, {row.place}, column {row.first_column + column}"
    kind = "letter" if isinstance(name_of(symbol), str) and spelled(symbol) else "number"
    heading = " If the first row is a heading, delete it." * (is_first and not others)
    return ValueError(
        f"{where}: unknown {kind} {brief(spelled(symbol) or 'nan')}. Say what each stands for, as "
        f"in legend={legend.example_for(unknown + others)}, with # for wall, . free, S start, "
        f"G goal, H hole and C cliff.{heading}"
    )
